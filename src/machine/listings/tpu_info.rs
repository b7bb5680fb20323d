//! What `tpu-info` prints: the chips of one host, and the memory that a running program may use of each.

use itertools::Itertools;

use super::fault::{Fault, Reading, Result};
use super::format::{Format, Role, format};
use super::marks::Marks;
use super::{roster, scan};
use crate::base::wording::{counted, parse_size, quoted};
use crate::machine::snapshot::{Device, Host, Origin};
use crate::machine::topology::Generation;

pub(super) static FORMATS: &[Format] = &[format("tpu-info", "tpu-info", Role::Driver, read)];

const BARS: [char; 3] = ['│', '┃', '|'];
const CORNERS: [char; 7] = ['┏', '┌', '╭', '┡', '└', '╰', '+'];
/// No TPU host has more.
const MOST_DEVICES: usize = 8;

/// A chip's path, its generation and its number of devices.
type Chip<'a> = (&'a str, Generation, u32);

fn read(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, " chip ").is_none() || scan::find(text, "TPU").is_none() {
        return Ok(None);
    }
    let (mut chips, mut limits) = (Vec::new(), Vec::new());
    // The first bar of a row may have gone with a prefix.
    let is_drawn = |line: &&str| line.starts_with(BARS) || line.starts_with(CORNERS) || line.ends_with('|');
    let mut lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()).peekable();
    while let Some(first) = lines.next() {
        if !is_drawn(&first) {
            let titles = ["TPU ", "TensorCore ", "Libtpu version", "Accelerator type", "Connected to libtpu"];
            if titles.iter().any(|title| first.starts_with(title)) {
                marks.used(first);
            }
            continue;
        }
        let mut table = vec![first];
        while let Some(line) = lines.next_if(|line| is_drawn(line) && !table[table.len() - 1].starts_with(['└', '╰']))
        {
            table.push(line);
        }
        let listed: Vec<Chip> = table.iter().filter_map(|line| chip(line).transpose()).try_collect()?;
        let has = |words: &[&str]| table.iter().any(|line| words.iter().any(|word| line.contains(word)));
        if listed.is_empty() && !has(&["Duty cycle", "HBM ", "TensorCore", "P999", "metrics unavailable"]) {
            continue;
        }
        marks.used_through(first, table[table.len() - 1]);
        limits.extend(table.iter().filter_map(|line| parse_size(cells(line).nth(1)?.split_once("GiB /")?.1).ok()));
        if let Some(fault) = cut(&table) {
            marks.doubt(fault);
        } else if !chips.is_empty() && !listed.is_empty() && listed != chips {
            let hint = "give the listing of each host as a file of its own";
            return Err(Fault::contradiction(first, "this table has other chips than the first").hint(hint));
        }
        if chips.is_empty() {
            chips = listed;
        }
    }
    marks.doubts.truncate(1);
    let Some(&(path, ..)) = chips.first() else { return Ok(None) };
    let kinds = chips.iter().flat_map(|&(_, generation, count)| (0..count).map(move |_| (generation, count)));
    if kinds.clone().count() > MOST_DEVICES {
        let message = format!("it lists {}, which no one host has", counted(kinds.count(), "device"));
        return Err(Fault::contradiction(path, message));
    }
    // The rows on memory have the slice's ids, which do not tell the chip.
    let limit = limits.iter().all_equal_value().ok().copied();
    let device = |((generation, count), ordinal): ((Generation, u32), u32)| Device {
        model: Some(generation.kind().to_owned()),
        memory_bytes: Some(generation.memory_bytes(count)),
        usable_memory_bytes: limit.filter(|&limit| limit <= generation.memory_bytes(count)),
        ..Device::local("TPU", ordinal, Origin::Imported)
    };
    Ok(Some(roster::machine(kinds.zip(0..).map(device).collect(), Host::default())))
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split(BARS).map(str::trim_ascii).filter(|cell| !cell.is_empty())
}

/// `│ /dev/accel0 │ TPU v4 chip │ 1 │ …`
fn chip(line: &str) -> Result<Option<Chip<'_>>> {
    let Some((path, kind, count)) = cells(line).next_tuple() else { return Ok(None) };
    let kind = kind.strip_suffix(" chip").filter(|_| path.starts_with("/dev/") || path == "N/A");
    let Some(kind) = kind else { return Ok(None) };
    let generation = kind.parse().map_err(|problem| Fault::at(line, problem))?;
    match count.parse() {
        Ok(count @ (1 | 2)) => Ok(Some((path, generation, count))),
        _ => Err(Fault::malformed(line, format!("a chip has 1 or 2 devices, not {}", quoted(count)))),
    }
}

/// A box ends in a border. A Markdown table has none, so only a short last row tells.
fn cut(table: &[&str]) -> Option<Fault> {
    let last = table[table.len() - 1];
    let is_whole = match table.iter().any(|line| line.starts_with(CORNERS) || line.starts_with('│')) {
        true => last.starts_with(['└', '╰', '+']) && table.len() > 1,
        false => last.ends_with('|') && cells(last).count() >= cells(table[0]).count(),
    };
    (!is_whole).then(|| Fault::cut(last, "a table has no end, so rows may be missing"))
}

#[cfg(test)]
pub(super) const SAMPLES: &[(&str, &str, &str)] = &[(
    "tpu-info.txt",
    "TPU Chips
┏━━━━━━━━━━━━━┳━━━━━━━━━━━━━━┳━━━━━━━━━┳━━━━━━┓
┃ Chip        ┃ Type         ┃ Devices ┃ PID  ┃
┡━━━━━━━━━━━━━╇━━━━━━━━━━━━━━╇━━━━━━━━━╇━━━━━━┩
│ /dev/vfio/0 │ TPU v5e chip │ 1       │ 77   │
│ /dev/vfio/1 │ TPU v5e chip │ 1       │ 77   │
└─────────────┴──────────────┴─────────┴──────┘
TPU Runtime Utilization
┏━━━━━━━━┳━━━━━━━━━━━━━━━━━━━━━━┳━━━━━━━━━━━━┓
┃ Device ┃ Memory usage         ┃ Duty cycle ┃
┡━━━━━━━━╇━━━━━━━━━━━━━━━━━━━━━━╇━━━━━━━━━━━━┩
│ 4      │ 2.00 GiB / 15.50 GiB │     50.00% │
│ 5      │ 3.00 GiB / 15.50 GiB │     50.00% │
└────────┴──────────────────────┴────────────┘
",
    "CPU:0; TPU:0 TPU v5 lite 16 GiB may use 15.5 GiB; TPU:1 TPU v5 lite 16 GiB may use 15.5 GiB",
)];

#[cfg(test)]
mod tests {
    use super::SAMPLES;
    use crate::base::testing::test;
    use crate::machine::listings::tests::{digest, note_kinds, open, refusal};

    const BOX: &str = SAMPLES[0].1;

    fn markdown() -> String {
        let rows = BOX.lines().filter(|line| !line.starts_with(['┏', '└'])).map(|line| format!("{line}\n"));
        String::from_iter(rows).replace(['│', '┃', '┡', '╇', '┩'], "|").replace('━', "-")
    }

    #[test]
    fn boxes_ascii_and_markdown_read_alike() {
        let ascii = BOX.replace(['┏', '┓', '└', '┘'], "+").replace(['│', '┃', '┡', '┩'], "|");
        let ascii = ascii.replace(['━', '─', '┳', '┴', '╇'], "-");
        for text in [BOX, &ascii, &markdown(), markdown().trim_end(), &BOX.repeat(2)] {
            let snapshot = open(text);
            assert_eq!((digest(&snapshot).as_str(), snapshot.notes.len()), (SAMPLES[0].2, 0), "{text}");
        }
    }

    #[test]
    fn a_chip_of_two_devices_shares_its_memory_between_them() {
        for (kind, device) in [("TPU v3", "TPU v3 16 GiB"), ("TPU7x", "TPU7x 96 GiB")] {
            let text = format!("| Chip | Type | Devices | PID |\n| /dev/vfio/0 | {kind} chip | 2 | None |\n");
            assert_eq!(digest(&open(&text)), format!("CPU:0; TPU:0 {device}; TPU:1 {device}"));
        }
    }

    #[test]
    fn what_is_cut_or_does_not_fit_is_said() {
        for (text, end) in [(BOX, "77   │\n"), (BOX, "│ /dev/vfio/1"), (&markdown(), "| /dev/vfio/1 |")] {
            assert_eq!(note_kinds(&open(text.split_inclusive(end).next().unwrap())), ["cut_short"], "{end}");
        }
        assert!(
            refusal(&format!("{BOX}{}", BOX.replace("v5e", "v6e"))).contains("line 16: this table has other chips")
        );
        assert!(refusal(&BOX.replace("v5e", "v99")).contains("`TPU v99` is not a TPU generation"));
    }
}
