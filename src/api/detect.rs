//! Says what some bytes are, from their content alone, for every front.

mod foreign;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::foreign::Foreign;
use super::{Attachment, Query, Session};
use crate::analysis::diagnose::diagnose;
pub(crate) use crate::analysis::model_file::HEAD_BYTES;
use crate::analysis::model_file::{self, ModelFile, zip};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{self, Paste};
use crate::machine::snapshot::Snapshot;
use crate::machine::{listings, presets};

/// How much text is read again only to word a refusal.
const SAMPLE_BYTES: usize = 1 << 20;
const LONGEST_NAME: usize = 200;

/// What a question can be asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Model,
    /// A listing of devices, or a saved snapshot.
    Machine,
    /// An error or a log that can be diagnosed.
    Log,
}

queries!(Detect: Detect);

/// Asks [`detect`] about the first attachment.
#[derive(Serialize, Deserialize)]
pub(crate) struct Detect;

impl Query for Detect {
    type Answer = Kind;

    fn answer(self, session: &mut Session) -> Result<Kind> {
        detect((*session.attachment(0)?).as_ref())
    }
}

/// Whether a file is meant as a model, from its first [`HEAD_BYTES`]. That takes in any zip archive and the formats of
/// other frameworks, which may be huge: opening them as a model says what is wrong, and never reads their weights.
pub(crate) fn is_model(head: &[u8]) -> bool {
    model_file::looks_like_model(head) || zip::is_zip(&model_file::unpacked(head)) || other_model(head).is_some()
}

/// A damaged listing or model still has its kind, so that its reader can say what is wrong.
///
/// # Errors
/// Fails with kind `unknown_format` for anything else, and names it if it is a known thing.
pub(crate) fn detect(bytes: &[u8]) -> Result<Kind> {
    if is_model(&bytes[..bytes.len().min(HEAD_BYTES)]) {
        return Ok(Kind::Model);
    }
    // An error often lists devices too, so it is looked for first.
    if is_log(bytes) {
        return Ok(Kind::Log);
    }
    let Some(problem) = no_listing(bytes) else { return Ok(Kind::Machine) };
    Err(match other_thing(bytes) {
        Some(thing) => Diagnostic::error(&problem.kind, format!("it is {}", thing.what)).hint(thing.hint),
        None => problem.hint("it is no TensorFlow model either, nor an error or log that can be diagnosed"),
    })
}

/// Whether a string is meant as the name of a built-in machine, be it misspelt, and not as a listing.
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
pub(crate) fn is_built_in_name(text: &str) -> bool {
    let name = text.trim();
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains('\n') || no_listing(name.as_bytes()).is_none() {
        return false;
    }
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:=,-".contains(&byte))
        || presets::open(name, None).err().is_none_or(|problem| problem.kind != "unknown_source")
        || presets::nearest(&name.to_ascii_lowercase(), presets::catalogue().iter().map(|entry| entry.name)).is_some()
}

/// [`model_file::open`], with its refusal explained.
pub(crate) fn open_model(file: Attachment) -> Result<ModelFile> {
    model_file::open(file.clone()).map_err(|problem| explain_refusal(problem, Kind::Model, (*file).as_ref()))
}

/// [`listings::read`], with its refusal of a file explained.
pub(crate) fn open_listings(files: &[(&str, &[u8])]) -> Result<Snapshot> {
    listings::read(files).map_err(|problem| {
        match files.iter().find(|&&file| files.len() == 1 || listings::read(&[file]).is_err()) {
            Some((_, bytes)) => explain_refusal(problem, Kind::Machine, bytes),
            None => problem,
        }
    })
}

/// Makes a reader's refusal of `bytes` say what they are instead of the `wanted` kind. Leaves other errors alone.
pub(crate) fn explain_refusal(mut problem: Diagnostic, wanted: Kind, bytes: &[u8]) -> Diagnostic {
    let (refusal, noun, _) = wanted.words();
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let of_kind = |kind: Kind| (format!("it reads as {}, not as {noun}", kind.words().1), Some(kind.words().2));
    let of_thing = |thing: &Foreign| match thing.what.split(", ").next() {
        Some(name) if !thing.taken_for.contains(&wanted) => (format!("it is {name}, not {noun}"), None),
        _ => (format!("it is {}", thing.what), Some(thing.hint)),
    };
    // A model names devices, so it may have been taken for a damaged listing.
    let (message, hint) = if wanted != Kind::Model && model_file::looks_like_model(bytes) {
        of_kind(Kind::Model)
    } else if let Some(thing) = other_model(bytes).filter(|_| wanted != Kind::Model || problem.kind == refusal) {
        of_thing(thing)
    } else if problem.kind != refusal {
        return problem;
    } else if wanted != Kind::Log && is_log(sample) {
        of_kind(Kind::Log)
    } else if wanted != Kind::Machine && no_listing(sample).is_none() {
        of_kind(Kind::Machine)
    } else if let Some(thing) = other_thing(bytes).filter(|thing| thing.taken_for.contains(&wanted)) {
        of_thing(thing)
    } else {
        return problem;
    };
    if problem.kind != refusal {
        problem.hints.clear();
    }
    (problem.kind, problem.message) = (refusal.to_owned(), message);
    problem.hints.splice(0..0, hint.map(String::from));
    problem
}

impl Kind {
    /// The kind of error with which its reader refuses other things, what to call it, and what to do with one.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Model => ("not_a_model", "a TensorFlow model", "place it on a machine to see where its ops run"),
            Self::Machine => ("unknown_format", "a listing of devices", "give it as the machine to look at"),
            Self::Log => ("unrecognised", "an error or log that can be diagnosed", "diagnose it to see what it means"),
        }
    }
}

fn is_log(bytes: &[u8]) -> bool {
    !text::is_binary(bytes) && diagnose(bytes, &|_| {}).is_ok()
}

/// The refusal of bytes that hold no listing, not even a damaged one.
fn no_listing(bytes: &[u8]) -> Option<Diagnostic> {
    let problem = listings::read(&[("", bytes)]).err().filter(|problem| problem.kind == "unknown_format")?;
    Some(problem.amended(|it| it.subject = None))
}

fn other_model(bytes: &[u8]) -> Option<&'static Foreign> {
    foreign::identify(bytes, None).filter(|thing| thing.taken_for == [Kind::Model])
}

fn other_thing(bytes: &[u8]) -> Option<&'static Foreign> {
    let paste = (!text::is_binary(bytes)).then(|| Paste::new(&bytes[..bytes.len().min(SAMPLE_BYTES)]).undecorated());
    foreign::identify(bytes, paste.as_ref().map(Paste::text))
}
