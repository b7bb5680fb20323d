//! Says what some bytes are, from their content alone, for every front.

mod foreign;
mod script;
#[cfg(test)]
mod tests;
#[cfg(any(target_arch = "wasm32", test))]
mod unlabelled;

use serde::{Deserialize, Serialize};

use self::foreign::Foreign;
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use self::unlabelled::*;
use super::Attachment;
use crate::analysis::diagnose::{Diagnosis, Failure, glance};
use crate::analysis::model_file::{self, ModelFile};
use crate::analysis::program;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{self, Paste};
use crate::machine::listings;
use crate::machine::snapshot::Snapshot;

/// How much text is read again only to word a refusal.
const SAMPLE_BYTES: usize = 1 << 20;

/// What a question can be asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Model,
    /// A listing of devices, or a saved snapshot.
    Machine,
    /// An error or a log that can be diagnosed.
    Log,
    /// A compiled XLA program.
    Program,
}

/// [`model_file::open`], with its refusal explained.
pub(crate) fn open_model(file: Attachment, version: Option<u64>) -> Result<ModelFile> {
    model_file::open(file.clone(), version).map_err(|problem| explain_refusal(problem, Kind::Model, (*file).as_ref()))
}

/// [`listings::read`], with its refusal of a file explained. A script is refused even if it names devices.
pub(crate) fn open_listings(files: &[(&str, &[u8])]) -> Result<Snapshot> {
    let script = |(label, bytes): &(&str, &[u8])| Some(script::refusal(Kind::Machine.words().0, bytes)?.about(*label));
    if let Some(refusal) = files.iter().find_map(script) {
        return Err(refusal);
    }
    listings::read(files).map_err(|problem| {
        match files.iter().find(|(label, _)| files.len() == 1 || problem.subject.as_deref() == Some(label)) {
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
    } else if wanted != Kind::Program && program::is_program(&bytes[..bytes.len().min(model_file::HEAD_BYTES)]) {
        of_kind(Kind::Program)
    } else if let Some(thing) = other_model(bytes).filter(|_| wanted != Kind::Model || problem.kind == refusal) {
        of_thing(thing)
    } else if problem.kind != refusal {
        return problem;
    } else if let Some(script) = script::refusal(refusal, bytes) {
        problem.hints.splice(0..0, script.hints.into_iter().filter(|_| wanted != Kind::Program));
        (script.message, None)
    } else if let Some(failure) = (wanted == Kind::Log).then(|| unknown_error(bytes)).flatten() {
        (failure, None)
    } else if let Some(log) = (wanted != Kind::Log).then(|| as_log(sample)).flatten() {
        // nvidia-smi prints its driver's failure in place of the listing.
        let thing = other_thing(bytes).filter(|thing| is_driver_failure(&log) && thing.taken_for.contains(&wanted));
        thing.map_or_else(|| of_kind(Kind::Log), of_thing)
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
            Self::Program => {
                (program::NOT_HLO, "the HLO of a compiled program", "open it as a program to see what it sends")
            }
            Self::Log => ("unrecognised", "an error or log that can be diagnosed", "diagnose it to see what it means"),
        }
    }
}

/// What an error that is not known was seen to be.
fn unknown_error(bytes: &[u8]) -> Option<String> {
    (!text::is_binary(bytes)).then(|| Failure::find(&as_logged(bytes))).flatten().as_ref().map(not_known)
}

fn not_known(failure: &Failure) -> String {
    format!("it is {}, but its message is not one that can be diagnosed", failure.what)
}

fn as_logged(bytes: &[u8]) -> Paste<'_> {
    Paste::new(bytes).without_json_records().unescaped()
}

fn is_driver_failure(log: &Diagnosis) -> bool {
    !log.findings.is_empty() && log.findings.iter().all(|it| it.kind == "driver_mismatch")
}

fn as_log(bytes: &[u8]) -> Option<Diagnosis> {
    glance(Some(bytes).filter(|_| text::is_gzip(bytes) || !text::is_binary(bytes))?)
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
