//! Turns pasted text into a snapshot. Finds each format from the content, and invents nothing that it does not show.
//!
//! Every reader is shown the whole cleaned text and picks out its own part, so one paste may hold several listings.

mod amd;
mod combine;
mod facts;
mod fault;
mod formats;
mod hosts;
mod hwloc;
mod jax;
mod linux;
mod marks;
mod mlir;
mod names;
mod nccl;
mod roster;
mod scan;
mod schedulers;
mod smi;
mod tensorflow;
#[cfg(test)]
mod tests;
mod tpu_info;
mod wiring;
mod xml;

pub(crate) use mlir::write_mlir;

use self::formats::{FALLBACKS, FORMATS, Format, Listing};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{self, Paste, PrefixEnd};
use crate::base::wording::quoted;
use crate::machine::snapshot::{Origin, Snapshot};
use crate::machine::topology::proto;

const TRY_A_LISTING: &str = "give what one of these prints: `nvidia-smi`, `nvidia-smi topo -m`, `jax.devices()`, `tf.config.list_logical_devices()`";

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
    if text::is_binary(bytes) {
        return Err(Diagnostic::error("unknown_format", "it is binary, not a listing of devices").hint(TRY_A_LISTING));
    }
    let paste = Paste::new(bytes);
    let saved = hosts::read_saved(&paste)?;
    if !saved.is_empty() {
        return Ok(saved);
    }
    if let Some(listing) = hosts::read_labelled(&paste)? {
        return Ok(vec![listing]);
    }
    read_text(paste)
}

fn read_text(paste: Paste) -> Result<Vec<Listing<'static>>> {
    let mut paste = paste.undecorated().without_labels();
    let (mut listings, length) = (read_any_format(&paste)?, paste.text().len());
    if listings.is_empty() {
        // The listing may be a string in a log of JSON, or in a Python repr.
        paste = paste.unescaped();
        if paste.text().len() < length {
            listings = read_any_format(&paste)?;
        }
    }
    listings.first_mut().ok_or_else(|| unknown(paste.text()))?.snapshot.notes.extend(smi::lost_gpu(paste.text()));
    Ok(listings)
}

fn read_any_format(paste: &Paste) -> Result<Vec<Listing<'static>>> {
    let listings = read_behind_prefix(paste, FORMATS, PrefixEnd::AnyWord)?;
    if listings.is_empty() { read_behind_prefix(paste, FALLBACKS, PrefixEnd::NoPlainWord) } else { Ok(listings) }
}

/// A fault may be the work of a prefix, so it counts only if nothing is found behind one.
fn read_behind_prefix(paste: &Paste, formats: &'static [&[Format]], end: PrefixEnd) -> Result<Vec<Listing<'static>>> {
    let mut first_fault = None;
    let found = paste.find_behind_prefix(end, |paste| match formats::read(paste, formats) {
        Ok(listings) if listings.is_empty() => None,
        Err(problem) if problem.kind != "too_large" => {
            first_fault.get_or_insert(problem);
            None
        }
        outcome => Some(outcome),
    });
    found.or(first_fault.map(Err)).unwrap_or(Ok(Vec::new()))
}

fn unknown(text: &str) -> Diagnostic {
    if text.trim().ends_with("[]") {
        return Diagnostic::error("unknown_format", "the list is empty, so it names no device")
            .hint("the program saw no GPU; `nvidia-smi` shows whether the machine has one");
    }
    let start = quoted(scan::until(scan::head(text.trim(), 60), &['\n']));
    let message = format!("it is in no format that describes devices; it starts with {start}");
    Diagnostic::error("unknown_format", message).hint(TRY_A_LISTING)
}
