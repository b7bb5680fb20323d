//! For input that comes with no word on what it is: a drop, a paste, or a string in JavaScript.

use super::{Kind, is_log, no_listing, other_model, other_thing};
pub(crate) use crate::analysis::model_file::HEAD_BYTES;
use crate::analysis::model_file::{self, zip};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::presets;

const LONGEST_NAME: usize = 200;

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
pub(crate) fn is_built_in_name(text: &str) -> bool {
    let name = text.trim();
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains('\n') || no_listing(name.as_bytes()).is_none() {
        return false;
    }
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:=,-".contains(&byte))
        || presets::open(name, None).err().is_none_or(|problem| problem.kind != "unknown_source")
        || presets::nearest(&name.to_ascii_lowercase(), presets::catalogue().iter().map(|entry| entry.name)).is_some()
}
