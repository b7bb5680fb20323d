//! For input that comes with no word on what it is: a drop, a paste, or a string in JavaScript.

use super::{Kind, as_log, as_logged, is_driver_failure, no_listing, not_known, other_model, other_thing, script};
use crate::analysis::diagnose::{Failure, is_error_line, unrecognised};
pub(crate) use crate::analysis::model_file::HEAD_BYTES;
use crate::analysis::model_file::{self, zip};
use crate::analysis::program;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{self, Paste};
use crate::machine::presets;

const LONGEST_NAME: usize = 200;
const REFUSAL: &str = "unknown_format";
/// Parts of the names that frameworks give devices, and quote in their errors.
const DEVICE_MARKS: [&str; 8] = ["Device(", "device:", "/job:", "PU:", "pu:", "cuda:", "xla:", "tf.devices"];

/// Whether a file is meant as a model, from its first [`HEAD_BYTES`]. That takes in any zip archive and the formats of
/// other frameworks, which may be huge: opening them as a model says what is wrong, and never reads their weights.
pub(crate) fn is_model(head: &[u8]) -> bool {
    model_file::looks_like_model(head) || zip::is_zip(&model_file::unpacked(head)) || other_model(head).is_some()
}

/// A damaged listing or model still has its kind, so that its reader can say what is wrong.
///
/// # Errors
/// Fails with kind `unknown_format` for anything else, and names it if it is a known thing, a script or an error.
pub(crate) fn detect(bytes: &[u8]) -> Result<Kind> {
    if is_model(&bytes[..bytes.len().min(HEAD_BYTES)]) {
        return Ok(Kind::Model);
    }
    if program::is_program(&bytes[..bytes.len().min(HEAD_BYTES)]) {
        return Ok(Kind::Program);
    }
    if let Some(refusal) = script::refusal(REFUSAL, bytes) {
        return Err(refusal);
    }
    // An error often lists devices too, so it is looked for first.
    if let Some(log) = as_log(bytes) {
        // Among the listings of a cluster, a host whose driver fails is a fault of that cluster.
        return Ok(if is_driver_failure(&log) && no_listing(bytes).is_none() { Kind::Machine } else { Kind::Log });
    }
    let logged = if text::is_binary(bytes) { Paste::default() } else { as_logged(bytes) };
    let failure = Failure::find(&logged);
    let problem = no_listing(bytes);
    if problem.is_none() && failure.as_ref().is_none_or(|failure| has_listing_beside(failure, &logged)) {
        return Ok(Kind::Machine);
    }
    let is_raised = failure.as_ref().is_some_and(|failure| failure.raised_at.is_some());
    let thing = other_thing(bytes).filter(|thing| !is_raised || thing.taken_for != [Kind::Machine]);
    Err(match (thing, failure, problem) {
        (Some(thing), ..) => Diagnostic::error(REFUSAL, format!("it is {}", thing.what)).hint(thing.hint),
        (_, Some(failure), problem) => Diagnostic::error(REFUSAL, not_known(&failure)).amended(|it| {
            // The last hint is about turning logs on, which has nothing to do with this error.
            it.hints.extend(unrecognised().hints.into_iter().take(2));
            it.hints.extend(problem.is_none().then(|| "to look at the devices that it names, give them without the error".into()));
        }),
        (.., Some(empty_list)) if logged.text().trim_ascii_end().ends_with("[]") => empty_list,
        _ => Diagnostic::error(REFUSAL, "it is not a listing of devices, a TensorFlow model or a known error").hint(
            "give what `nvidia-smi` or `jax.devices()` prints, a SavedModel or GraphDef, or the error or the log of a job",
        ),
    })
}

/// Whether devices were listed for their own sake, and not only by the error or by the log of the run that it ended.
fn has_listing_beside(failure: &Failure, logged: &Paste) -> bool {
    let paste = logged.borrowed().undecorated();
    let mut lines = paste.text().split('\n').enumerate();
    let rest = logged.keeping(|whole| {
        let (index, line) = lines.next().unwrap_or_default();
        match failure.raised_at {
            Some(start) => {
                !whole.contains(".cc:") && (index < start || !DEVICE_MARKS.iter().any(|it| line.contains(it)))
            }
            None => !is_error_line(line, whole.trim_end_matches('\n')),
        }
    });
    no_listing(rest.text().as_bytes()).is_none()
}

/// Whether a string is meant as the name of a built-in machine, be it misspelt, and not as a listing.
pub(crate) fn is_built_in_name(text: &str) -> bool {
    let name = text.trim();
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains('\n') || no_listing(name.as_bytes()).is_none() {
        return false;
    }
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:=,-".contains(&byte))
        || presets::open(name, None).err().is_none_or(|problem| problem.kind != "unknown_source")
        || !presets::nearest_names(name).is_empty()
}
