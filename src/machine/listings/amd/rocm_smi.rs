//! `rocm-smi`: its concise table, and the `GPU[0] : key: value` lines of its `--show…` options.

use std::collections::BTreeMap;

use super::gpus::{Gpus, model};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Host};

pub(super) const BANNER: &str = "ROCm System Management Interface";
pub(super) const FOOTER: &str = "End of ROCm SMI Log";

pub(super) fn read(text: &str, marks: &mut Marks) -> Reading {
    if [" SCLK", " VBIOS", "GPU[", BANNER].iter().all(|sign| scan::find(text, sign).is_none()) {
        return Ok(None);
    }
    let mut gpus = Gpus::default();
    // The banner of this run, the header of the table being read, and a GPU's line that no end has followed yet.
    let (mut banner, mut header, mut unclosed) = (None, None, None);
    let (mut has_gpus, mut cards) = (false, BTreeMap::new());
    for line in text.lines().map(str::trim_ascii) {
        if line.contains(BANNER) || line.contains(FOOTER) {
            gpus.end_run(line)?;
            if let Some(last) = unclosed.take().filter(|_| line.contains(BANNER)) {
                marks.doubt(no_end(last));
            } else if has_gpus && line.contains(FOOTER) {
                marks.used_through(banner.unwrap_or(line), line);
            }
            (banner, header, has_gpus) = (line.contains(BANNER).then_some(line), None, false);
        } else if is_header(line) {
            gpus.end_run(line)?;
            header = Some(line);
        } else if let Some(first) = header {
            if let Some(gpu) = row(line)? {
                if card(line).is_some_and(|card| *cards.entry(gpu.ordinal()).or_insert(card) != card) {
                    let message = format!("GPU {} has other ids here than at first", gpu.ordinal());
                    return Err(Fault::contradiction(line, message).hint(roster::LABEL_HOSTS));
                }
                gpus.add(gpu, line)?;
                (unclosed, has_gpus) = (Some(line), true);
                marks.used_through(banner.unwrap_or(first), line);
            } else if line.starts_with("===") && unclosed.take().is_some() {
                gpus.end_run(line)?;
                marks.used_through(first, line);
                header = None;
            } else if line.starts_with("...") || line.starts_with('…') {
                marks.doubt(Fault::cut(line, "rows are left out of the table"));
            }
        } else if let Some(gpu) = fact(line)? {
            gpus.add(gpu, line)?;
            (unclosed, has_gpus) = (banner.and(Some(line)), true);
            marks.used_through(banner.unwrap_or(line), line);
        }
    }
    if let Some(last) = unclosed {
        marks.doubt(no_end(last));
    }
    marks.doubts.truncate(1);
    match (gpus.into_machine(Host::default())?, header) {
        (None, Some(header)) => Err(Fault::cut(header, "no GPU follows the header")),
        (machine, _) => Ok(machine),
    }
}

pub(super) fn no_end(line: &str) -> Fault {
    Fault::cut(line, "its closing line is missing, so more may have followed")
}

/// Of the concise table, or of `--showhw`.
fn is_header(line: &str) -> bool {
    let has = |columns: [&str; 2]| columns.iter().all(|column| line.contains(column));
    matches!(line.split_ascii_whitespace().next(), Some("GPU" | "Device"))
        && (has([" Temp", " SCLK"]) || has([" Temp", " Power"]) || has([" DID", " VBIOS"]))
}

/// The columns change with each release, but the first is always the GPU's number.
fn row(line: &str) -> Result<Option<Device>> {
    let (number, rest) = scan::digits(line);
    let words = || rest.split_ascii_whitespace();
    // Where a row is wrapped, its second part may start with a partition's number and a clock.
    let is_row = !number.is_empty()
        && rest.starts_with([' ', '\t'])
        && words().next().is_some_and(|word| !word.ends_with("hz"))
        && words().nth(3).is_some()
        && ["%", "N/A", "0x", "hz", "ABLED"].iter().any(|sign| rest.contains(sign));
    if !is_row {
        return Ok(None);
    }
    Ok(Some(Device { bus_id: words().find_map(scan::bus_id), ..roster::gpu(scan::ordinal(number)?) }))
}

/// The device id and the GUID in a row, which are all that tells the tables of two hosts apart.
fn card(row: &str) -> Option<(&str, Option<u32>)> {
    let mut words = row.split_ascii_whitespace().skip_while(|word| !word.starts_with("0x"));
    Some((words.next()?.trim_end_matches(','), words.next()?.parse().ok()))
}

/// The GPU's number, the key and the value. Markdown may have eaten the brackets.
pub(super) fn keyed(line: &str) -> Option<(&str, &str, &str)> {
    let (number, rest) = scan::digits(line.strip_prefix("GPU")?.strip_prefix(['[', ' '])?);
    let (key, value) = scan::skip(rest.trim_start_matches(']'), ":")?.split_once(':')?;
    (!number.is_empty()).then(|| (number, key.trim_ascii(), value.trim_ascii()))
}

fn fact(line: &str) -> Result<Option<Device>> {
    let Some((number, key, value)) = keyed(line) else { return Ok(None) };
    let gpu = scan::ordinal(number).map(roster::gpu);
    Ok(Some(match key.to_ascii_lowercase().as_str() {
        "card series" | "device name" => Device { model: model(value), ..gpu? },
        "pci bus" => Device { bus_id: scan::bus_id(value), ..gpu? },
        "vram total memory (b)" => Device { memory_bytes: scan::size(value, 0)?, ..gpu? },
        "gpu id" | "device id" | "unique id" | "card vendor" | "compute partition" => gpu?,
        _ => return Ok(None),
    }))
}
