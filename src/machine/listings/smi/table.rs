//! The table of plain `nvidia-smi`. It is read cell by cell, so it survives losing its line breaks.

use crate::base::diagnostic::Diagnostic;
use crate::base::wording::bytes;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

pub(in crate::machine::listings) fn read(text: &str, _marks: &mut Marks) -> Reading {
    let heading = scan::after(text, "| NVIDIA-SMI ").or_else(|| scan::after(text, "| Bus-Id"));
    if heading.is_none() && scan::find(text, "MiB /").is_none() {
        return Ok(None);
    }
    let mut roster = Roster::default();
    let mut cells = text.split('|');
    let mut before = "";
    while let Some(cell) = cells.next() {
        if let Some(gpu) = gpu_row(before, cell, cells.clone())? {
            roster.add_gpu(gpu, cell)?;
        } else if let Some((ordinal, index, total)) = mig_row(before, cell)
            && let Some(gpu) = roster.gpu_mut(ordinal).filter(|gpu| gpu.mig.len() == index as usize)
        {
            // The table gives no profile, only a size.
            gpu.mig.extend(scan::size(total, 20)?.map(bytes));
        }
        before = cell;
    }
    if let Some(heading) = heading.filter(|_| roster.len() == 0) {
        return Err(Fault::cut(heading, "it ends before the first GPU"));
    }
    if is_unclosed(scan::tail(text, 400)) {
        let message = "the table has no bottom border, so GPUs after the last one shown may be missing";
        roster.notes.push(Diagnostic::warning("maybe_cut", message).hint("paste all that `nvidia-smi` prints"));
    }
    let heading = scan::head(heading.unwrap_or_default(), 200);
    let version = |label| scan::after(heading, label)?.split_whitespace().next().and_then(scan::known);
    let driver_version = version("Driver Version:").or_else(|| version("KMD Version:"));
    let cuda_version = version("CUDA Version:").or_else(|| version("CUDA UMD Version:"));
    roster.into_machine(Host { driver_version, cuda_version, ..Host::default() })
}

/// Whether the text ends without a border after a GPU, or in the middle of the next GPU's first row.
fn is_unclosed(tail: &str) -> bool {
    let Some((_, rest)) = tail.rsplit_once("MiB /") else { return false };
    let last_cell = rest.rsplit_once('|').map_or("", |(_, cell)| cell.trim_start_matches(' '));
    !rest.contains('+') || (last_cell.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains("Processes"))
}

/// `|   0  Tesla T4   Off | 00000000:00:04.0 Off |`, with its memory a line further down.
fn gpu_row<'a>(first: &str, second: &str, rest: impl Iterator<Item = &'a str>) -> Result<Option<Device>> {
    let (number, model) = scan::digits(first.trim());
    let Some(bus_id) = scan::bus_id(second).filter(|_| !number.is_empty() && model.starts_with(' ')) else {
        return Ok(None);
    };
    let ordinal = scan::ordinal(number)?;
    let below = Vec::from_iter(rest.take(5));
    let [.., fan, memory, _] = below[..] else { return Err(no_memory(second, ordinal)) };
    let total = match memory.rsplit_once('/') {
        _ if below.len() < 5 => return Err(no_memory(second, ordinal)),
        Some((_, total)) if total.contains('B') => scan::size(total, 20)?,
        _ => None,
    };
    let modes = ["On", "Off", "TCC", "WDDM", "MCDM", "N/A", "ERR!"];
    let model = modes.iter().find_map(|mode| model.strip_suffix(mode)).unwrap_or(model);
    let problem = (fan.contains("ERR!") || first.contains("ERR!")).then(|| "nvidia-smi shows ERR! for it".to_owned());
    let gpu = roster::gpu(ordinal);
    Ok(Some(Device { model: scan::known(model), memory_bytes: total, bus_id: Some(bus_id), problem, ..gpu }))
}

fn no_memory(piece: &str, ordinal: u32) -> Fault {
    Fault::cut(piece, format!("it ends before the memory of GPU {ordinal}"))
}

/// `|  0    2   0   1  |  22MiB / 71424MiB |`: the GPU, the instance's number on it and its size.
fn mig_row<'a>(first: &str, second: &'a str) -> Option<(u32, u32, &'a str)> {
    let (_, total) = scan::head(second, 80).split_once("MiB /")?;
    let mut numbers = first.split_ascii_whitespace().map(str::parse::<u32>);
    Some((numbers.next()?.ok()?, numbers.nth(2)?.ok()?, total))
}
