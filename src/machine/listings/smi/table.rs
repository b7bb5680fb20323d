//! The table of plain `nvidia-smi`. It is read cell by cell, so it survives losing its line breaks.

use crate::base::wording::bytes;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

/// More bytes than the heading takes, or a GPU's rows.
const LONGEST_BLOCK: usize = 1500;
const NARROWEST_RULE: usize = 78;

/// Stops before a second table of the same GPUs.
pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let (mut roster, mut host) = (Roster::default(), Host::default());
    // The heading that no GPU has followed yet, and the latest GPU or MIG instance.
    let (mut heading, mut last) = (None, None);
    let mut cells = text.split('|');
    let mut before = "";
    while let Some(cell) = cells.next() {
        if cell.starts_with(" NVIDIA-SMI ") || cell.starts_with(" Bus-Id") && heading.is_none() {
            heading = Some(cell);
        } else if let Some(gpu) = gpu_row(before, cell, cells.clone(), heading.is_some() || last.is_some())? {
            let [driver, cuda] = versions(heading.unwrap_or_default());
            if roster.contains(&gpu.name) || last.is_some() && driver.is_some() && driver != host.driver_version {
                break;
            }
            (host.driver_version, host.cuda_version) = (host.driver_version.or(driver), host.cuda_version.or(cuda));
            roster.add_gpu(gpu, cell)?;
            marks.used_through(heading.take().unwrap_or(before), rule_below(text, cell).unwrap_or(cell));
            last = Some(cell);
        } else if let Some((ordinal, index, total)) = mig_row(before, cell)
            && let Some(gpu) = roster.gpu_mut(ordinal).filter(|gpu| gpu.mig.len() == index as usize)
        {
            // The table gives no profile, only a size.
            gpu.mig.extend(scan::size(total, 20)?.map(bytes));
            marks.used_through(before, rule_below(text, cell).unwrap_or(cell));
            last = Some(cell);
        }
        before = cell;
    }
    let Some(last) = last else {
        return heading.map_or(Ok(None), |heading| Err(Fault::cut(heading, "it ends before the first GPU")));
    };
    let below = |rule: &str| scan::rest_from(text, &rule[rule.len()..]).trim_ascii();
    let is_whole = |rule: &str| {
        !below(rule).is_empty()
            || rule.ends_with('+') && (rule.matches('+').count() >= 4 || rule.len() >= NARROWEST_RULE)
    };
    // A row that is begun below the last rule, and never finished.
    let is_last = |rule: &str| {
        below(rule)
            .strip_prefix('|')
            .is_none_or(|row| row.len() > NARROWEST_RULE || row.contains('|') || row.contains("Processes"))
    };
    let rule = rule_below(text, last);
    if !rule.is_some_and(|rule| is_whole(rule) && is_last(rule)) {
        let end = scan::head(scan::rest_from(text, last), LONGEST_BLOCK / 3).trim_ascii_end();
        marks.doubt(Fault::maybe_cut(&end[end.len()..], "it has no bottom border, so further GPUs may be missing"));
    } else if let Some(rest) = rule.map(below).filter(|it| it.starts_with("...") || it.starts_with('…')) {
        marks.doubt(Fault::maybe_cut(rest, "the dots may stand for further GPUs"));
    }
    roster.into_machine(host)
}

/// Of the driver and of CUDA.
fn versions(heading: &str) -> [Option<String>; 2] {
    let heading = scan::head(heading, 200);
    let version = |label| scan::after(heading, label)?.split_whitespace().next().and_then(scan::known);
    [["Driver Version:", "KMD Version:"], ["CUDA Version:", "CUDA UMD Version:"]]
        .map(|it| it.into_iter().find_map(version))
}

/// The `+----+----+` that closes the block in which the cell stands.
fn rule_below<'a>(text: &'a str, cell: &str) -> Option<&'a str> {
    let block = scan::head(scan::rest_from(text, cell), LONGEST_BLOCK);
    let start = scan::around(block, "+").find(|(before, _)| before.ends_with([' ', '\n', '|']))?.0.len();
    block[start..].split_ascii_whitespace().next()
}

/// `|   0  Tesla T4   Off | 00000000:00:04.0 Off |`, with its memory a line further down. `is_sure` says that the cells
/// are those of nvidia-smi's table.
fn gpu_row<'a>(
    first: &str,
    second: &str,
    rest: impl Iterator<Item = &'a str>,
    is_sure: bool,
) -> Result<Option<Device>> {
    let (number, model) = scan::digits(first.trim_ascii_start());
    if number.is_empty() || !model.starts_with(' ') || model.trim_ascii().is_empty() {
        return Ok(None);
    }
    // An integrated GPU is on no PCI bus.
    let bus_id = scan::bus_id(second);
    if bus_id.is_none() && !(is_sure && second.split_ascii_whitespace().eq(["N/A", "N/A"])) {
        return Ok(None);
    }
    let below = Vec::from_iter(rest.take(5));
    if !is_sure && !below.iter().any(|cell| cell.contains("MiB /")) {
        return Ok(None);
    }
    let ordinal = scan::ordinal(number)?;
    let [_, _, fan, memory, _] = below[..] else {
        return Err(Fault::cut(second, format!("it ends before the memory of GPU {ordinal}")));
    };
    let total = match memory.rsplit_once('/') {
        Some((_, total)) if total.contains('B') => scan::size(total, 20)?,
        _ => None,
    };
    let modes = ["On", "Off", "TCC", "WDDM", "MCDM", "N/A", "ERR!"];
    let model = modes.iter().find_map(|mode| model.trim_end().strip_suffix(mode)).unwrap_or(model);
    let problem = (fan.contains("ERR!") || first.contains("ERR!")).then(|| "nvidia-smi shows ERR! for it".to_owned());
    Ok(Some(Device { model: scan::known(model), memory_bytes: total, bus_id, problem, ..roster::gpu(ordinal) }))
}

/// `|  0    2   0   1  |  22MiB / 71424MiB |`: the GPU, the instance's number on it and its size.
fn mig_row<'a>(first: &str, second: &'a str) -> Option<(u32, u32, &'a str)> {
    let mut numbers = first.split_ascii_whitespace().map(str::parse::<u32>);
    let (gpu, index) = (numbers.next()?.ok()?, numbers.nth(2)?.ok()?);
    Some((gpu, index, scan::head(second, 80).split_once("MiB /")?.1))
}
