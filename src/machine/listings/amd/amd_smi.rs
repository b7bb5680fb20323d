//! The table of plain `amd-smi`, and the `KEY: value` blocks of `amd-smi list` and `amd-smi static`.

use super::gpus::{Gpus, model};
use crate::base::wording::parse_size;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Host};

pub(super) fn read_table(text: &str, marks: &mut Marks) -> Reading {
    let Some(heading) = scan::after(text, " GPU-Name |").or_else(|| scan::after(text, "| AMD-SMI ")) else {
        return Ok(None);
    };
    let (mut gpus, mut host) = (Gpus::default(), Host::default());
    let mut lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    // The first line of the box being read, whether it is amd-smi's, and a GPU's line that no border has followed yet.
    let (mut top, mut is_table, mut unclosed) = (None, false, None);
    while let Some(line) = lines.next() {
        if !line.starts_with(['|', '+']) {
            (top, is_table) = (None, false);
            continue;
        }
        let top = *top.get_or_insert(line);
        is_table |= line.contains("| AMD-SMI ") || line.contains(" GPU-Name |");
        if !is_table {
            continue;
        }
        marks.used_through(top, line);
        if let Some(version) = scan::after(&line.replace("Version", "version"), "amdgpu version:") {
            let version = version.split_ascii_whitespace().next().filter(|it| scan::leading_number(it).is_some());
            host.driver_version = host.driver_version.or(version.and_then(scan::known));
        } else if scan::bus_id(&line[1..]).is_some() {
            let below = lines.next().unwrap_or(&line[line.len()..]);
            gpus.add(gpu_rows(line, below)?, below)?;
            marks.used_through(top, below);
            unclosed = Some(below);
        } else if line.starts_with('+') && unclosed.take().is_some() {
            gpus.end_run(line)?;
        }
    }
    if let Some(line) = unclosed {
        marks.doubt(Fault::cut(line, "the table has no bottom border, so GPUs may be missing"));
    }
    gpus.into_machine(host)?.map(Some).ok_or_else(|| Fault::cut(heading, "it ends before the first GPU"))
}

/// `| 0000:1b:00.0  model | … |`, and below it `| number  HIP id  … | …  283/196592 MB |`.
fn gpu_rows(first: &str, second: &str) -> Result<Device> {
    let (address, name) = scan::until(&first[1..], &['|']).split_once(' ').unwrap_or_default();
    let ["", ids, usage, ""] = Vec::from_iter(second.splitn(4, '|'))[..] else {
        return Err(Fault::cut(second, "a GPU's second row is not whole"));
    };
    let mut ids = ids.split_ascii_whitespace();
    let gpu = roster::gpu(scan::ordinal(ids.next().unwrap_or(second))?);
    Ok(Device {
        model: model(name),
        bus_id: scan::bus_id(address),
        hip_ordinal: ids.next().and_then(scan::leading_number),
        memory_bytes: usage.rsplit_once('/').and_then(|(_, total)| memory(total)),
        ..gpu
    })
}

/// amd-smi writes MB for MiB, and GB for GiB.
fn memory(text: &str) -> Option<u64> {
    parse_size(text.trim_ascii().strip_suffix('B')?).ok()
}

pub(super) fn read_list(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, "BDF: ").is_none() && scan::find(text, "MARKET_NAME: ").is_none() {
        return Ok(None);
    }
    let mut gpus = Gpus::default();
    let mut lines = text.lines().filter_map(entry).peekable();
    // How many lines the GPU before had, and the last line of all with whether its GPU had fewer.
    let (mut length_before, mut end) = (0, None);
    while let Some((first, key, number)) = lines.next() {
        if key != "GPU" || number.parse::<u32>().is_err() {
            continue;
        }
        let (mut gpu, mut last, mut length) = (roster::gpu(scan::ordinal(number)?), first, 0);
        let mut is_described = false;
        while let Some((line, key, value)) = lines.next_if(|(_, key, _)| !["GPU", "CPU"].contains(key)) {
            match key {
                "BDF" => gpu.bus_id = scan::bus_id(value),
                "MARKET_NAME" => gpu.model = model(value),
                "UUID" => gpu.uuid = scan::known(value).filter(|uuid| uuid.len() == 36),
                "HIP_ID" => gpu.hip_ordinal = value.parse().ok(),
                "SIZE" | "VRAM_SIZE" => gpu.memory_bytes = gpu.memory_bytes.or(memory(value)),
                "NODE" => gpu.numa_node = value.parse().ok(),
                _ => {}
            }
            is_described |= key == "BDF" || key == "MARKET_NAME";
            (last, length) = (line, length + 1);
        }
        // Other commands, such as `amd-smi metric`, print blocks too.
        if !is_described && (length > 1 || end.is_none()) {
            continue;
        }
        if gpus.is_in_run(gpu.ordinal()) {
            gpus.end_run(first)?;
            length_before = 0;
        }
        gpus.add(gpu, first)?;
        marks.used_through(first, last);
        // A partition has fewer lines than the first of its card.
        let ends_in_name = entry(last).is_some_and(|it| it.1 == "MARKET_NAME") && scan::ends_text(text, last);
        end = Some((last, length < length_before || !is_described || ends_in_name && length_before == 0));
        length_before = if length_before == 0 { length } else { length.min(length_before) };
    }
    match end {
        Some((last, true)) => marks.doubt(Fault::cut(last, "the last GPU lacks some of its lines")),
        Some((last, false)) => gpus.end_run(last)?,
        None => {}
    }
    gpus.into_machine(Host::default())
}

/// The line, its key and its value.
fn entry(line: &str) -> Option<(&str, &str, &str)> {
    let (key, value) = line.trim_ascii().split_once(':')?;
    let is_key = !key.is_empty() && key.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    is_key.then(|| (line, key, value.trim_ascii()))
}
