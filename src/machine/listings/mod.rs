//! Turns pasted text into a snapshot. Finds each format from the content, and invents nothing that it does not show.
//!
//! Every reader is shown the whole cleaned text and picks out its own part, so one paste may hold several listings.

mod combine;
mod fault;
mod foreign;
mod formats;
mod hosts;
mod hwloc;
mod jax;
mod mlir;
mod names;
mod nccl;
mod roster;
mod scan;
mod smi;
mod tensorflow;
#[cfg(test)]
mod tests;
mod wiring;
mod xml;

use std::borrow::Cow;

pub(crate) use mlir::write_mlir;

use self::formats::{FALLBACKS, FORMATS, Format, Listing};
use crate::base::diagnostic::Result;
use crate::base::text::{self, MAX_PREFIX_WORDS};
use crate::machine::snapshot::{Origin, Snapshot};
use crate::machine::topology::proto;

/// Reads listings that are all about one machine, or saved snapshots of the hosts of one cluster. Each comes with what
/// to call it in messages. An error of kind `unknown_format` means that a file holds no listing at all.
pub(crate) fn read(files: &[(&str, &[u8])]) -> Result<Snapshot> {
    let mut listings = Vec::new();
    for &(label, bytes) in files {
        let found = read_file(bytes).map_err(|problem| problem.about(label))?;
        let file = (files.len() > 1).then_some(label);
        listings.extend(found.into_iter().map(|listing| Listing { file, ..listing }));
    }
    let snapshot = combine::combine(listings)?;
    snapshot.check().map_err(|problem| match files {
        [(label, _)] => problem.about(*label),
        _ => problem,
    })?;
    Ok(snapshot)
}

fn read_file(bytes: &[u8]) -> Result<Vec<Listing<'static>>> {
    if proto::looks_like(bytes) {
        return Ok(vec![formats::TOPOLOGY.listing(Snapshot::of_tpu(proto::parse(bytes)?, Origin::Imported))]);
    }
    foreign::check_is_text(bytes)?;
    let text = text::decode(bytes);
    let saved = hosts::read_saved(&text)?;
    if !saved.is_empty() {
        return Ok(saved);
    }
    if let Some(listing) = hosts::read_labelled(&text)? {
        return Ok(vec![listing]);
    }
    read_text(text)
}

fn read_text(text: Cow<'_, str>) -> Result<Vec<Listing<'static>>> {
    let mut text = text::undecorated(text);
    for _ in 0..MAX_PREFIX_WORDS {
        let Some(label) = text::shared_word(&text).filter(|word| text::is_label(word)) else { break };
        text = text::without_word(&text, label);
    }
    let mut listings = read_any_format(&text)?;
    if listings.is_empty() && scan::find(&text, "\\n").is_some() {
        // The listing may be a string in a log of JSON, or in a Python repr.
        listings = read_any_format(&text.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\""))?;
    }
    listings.first_mut().ok_or_else(|| foreign::explain(&text))?.snapshot.notes.extend(smi::lost_gpu(&text));
    Ok(listings)
}

fn read_any_format(text: &str) -> Result<Vec<Listing<'static>>> {
    let listings = read_behind_prefix(text, &FORMATS, |_| true)?;
    if listings.is_empty() { read_behind_prefix(text, &FALLBACKS, text::can_end_prefix) } else { Ok(listings) }
}

/// Reads the text as it stands or, failing that, without the words that start all its lines.
fn read_behind_prefix(
    text: &str,
    formats: &'static [Format],
    ends_prefix: fn(&str) -> bool,
) -> Result<Vec<Listing<'static>>> {
    let (mut text, mut is_due) = (Cow::Borrowed(text), true);
    let mut outcome = Ok(Vec::new());
    for _ in 0..=MAX_PREFIX_WORDS {
        match is_due.then(|| formats::read(&text, formats)) {
            Some(Ok(listings)) if !listings.is_empty() => return Ok(listings),
            Some(Err(problem)) if problem.kind == "too_large" => return Err(problem),
            Some(attempt) => outcome = outcome.and(attempt),
            None => {}
        }
        let Some(word) = text::shared_word(&text) else { break };
        (is_due, text) = (ends_prefix(word), text::without_word(&text, word));
    }
    outcome
}
