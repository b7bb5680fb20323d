//! Finds the HLO module in what a user gives, or says what was given instead.

use std::borrow::Cow;

use memchr::memmem;

use crate::analysis::model_file::{self, compressed};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{Paste, is_binary, is_gzip};
use crate::base::wording::bytes;

/// The kind of error for anything that is no program at all.
pub(crate) const NOT_HLO: &str = "not_a_program";
pub(super) const GIVE_COMPILED: &str = "give the text of `jax.jit(step).lower(*args).compile().as_text()`, or the folder \
    that `XLA_FLAGS=--xla_dump_to=dump` writes";
const HEADER: &str = "HloModule ";
/// A wasm module could not hold much more, with what is read from it.
const MAX_BYTES: u64 = compressed::MAX_UNPACKED_BYTES;

/// Whether a file is meant as a program, from its first few kilobytes. That takes in those that will be refused, but
/// not an error that quotes one, nor a module that lists TensorFlow's devices.
pub(crate) fn is_program(head: &[u8]) -> bool {
    let head = model_file::unpacked(head);
    let paste = Paste::new(&head).undecorated();
    let is_mlir = is_stablehlo(paste.text()) && !paste.text().contains("tf.devices");
    let mut lines = paste.text().lines().map(|line| line.trim_start_matches([' ', '\t', '\'', '"']));
    let starts = |line: &str| starts_module(line) || is_mlir && line.starts_with("module @");
    lines.find(|line| starts(line) || line.contains("Error: ")).is_some_and(starts)
}

fn starts_module(text: &str) -> bool {
    text.strip_prefix(HEADER).is_some_and(|rest| rest.split([',', '\n']).next().is_some_and(|name| !name.contains(' ')))
}

fn is_stablehlo(text: &str) -> bool {
    text.contains("module @") && ["stablehlo.", "mhlo.", "func.func"].iter().any(|mark| text.contains(mark))
}

pub(super) fn unpacked(content: &[u8]) -> Result<Cow<'_, [u8]>> {
    let too_large = || {
        Diagnostic::error("limit", format!("the text goes past the limit of {}", bytes(MAX_BYTES)))
            .hint("loop over the layers with `jax.lax.scan`, or compile fewer of them")
    };
    if is_gzip(content) {
        let content = compressed::unpack(content, MAX_BYTES);
        return content.map(Cow::Owned).map_err(|problem| if problem.kind == "limit" { too_large() } else { problem });
    }
    if content.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(content.into()) }
}

/// The text with its modules at the start of their lines, as XLA writes them.
pub(super) fn cleaned(content: &[u8]) -> Result<Paste<'_>> {
    if is_binary(content) {
        return Err(Diagnostic::error(NOT_HLO, "it is not the text of an HLO module").hint(GIVE_COMPILED));
    }
    let paste = Paste::new(content);
    let Some((before, after)) = paste.text().split_once(HEADER) else { return Err(refusal(paste.text())) };
    Ok(match before.chars().next_back() {
        None | Some('\n') => paste,
        // A notebook shows a string that is not printed as Python would write it.
        Some('\'' | '"') if after.lines().next().is_some_and(|line| line.contains("\\n")) => {
            Paste::of_text(super::hlo::unquoted(&paste.text()[before.len()..]))
        }
        _ => paste.undecorated(),
    })
}

/// Each runs to the start of the next.
pub(super) fn modules(text: &str) -> Result<Vec<&str>> {
    let is_start =
        |&at: &usize| text[..at].trim_end_matches([' ', '\t']).bytes().next_back().is_none_or(|it| it == b'\n');
    let starts = Vec::from_iter(memmem::find_iter(text.as_bytes(), HEADER).filter(is_start).chain([text.len()]));
    let modules = Vec::from_iter(starts.windows(2).map(|pair| &text[pair[0]..pair[1]]));
    if modules.is_empty() { Err(refusal(text)) } else { Ok(modules) }
}

fn refusal(text: &str) -> Diagnostic {
    let (kind, message) = if is_stablehlo(text) {
        ("not_compiled", "it is StableHLO, which has not been compiled, so it lacks the collectives that XLA adds")
    } else if text.contains("ROOT ") && text.contains(" = ") {
        ("cut_short", "the HLO text is cut: it has no line that starts with `HloModule`")
    } else if text.trim().is_empty() {
        (NOT_HLO, "it is empty, and holds no HLO module")
    } else {
        (NOT_HLO, "it is not the text of an HLO module")
    };
    Diagnostic::error(kind, message).hint(GIVE_COMPILED)
}
