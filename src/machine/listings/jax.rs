//! `jax.devices()` and `jax.local_devices()`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::brackets::Brackets;
use super::fault::{Fault, Reading, Result};
use super::jax_info::{Summary, hosts_unknown};
use super::marks::Marks;
use super::{roster, scan};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, number};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{MAX_DEVICES, Origin, Snapshot};
use crate::machine::topology::{Generation, TpuDevice, TpuTopology};

/// libtpu starts the ids of slice `s` at `s + 1` times this.
const SLICE_STRIDE: u32 = 100_000;

/// The ends of the class names, in lower case and without `Device`.
const CLASSES: [(&str, &str); 7] = [
    ("tpu", "TPU"),
    ("cpu", "CPU"),
    ("gpu", "GPU"),
    ("cuda", "GPU"),
    ("rocm", "GPU"),
    ("metal", "GPU"),
    ("sycl", "GPU"),
];

/// Each device by type, slice and id, with whether it has coordinates. One without borrows the fields that it has.
type Found = BTreeMap<(&'static str, u32, u32), (TpuDevice, bool)>;

/// Takes text whose lines are joined.
pub(super) fn read(text: &str, marks: &mut Marks) -> Reading {
    let mut found = Found::new();
    let (mut brackets, mut gap) = (Brackets::default(), None);
    for (before, rest) in scan::around(text, "(id=") {
        let class = scan::tail(before, 12).to_ascii_lowercase();
        let class = class.strip_suffix("device").unwrap_or(&class);
        let Some(&(_, kind)) = CLASSES.iter().find(|(end, _)| class.ends_with(end)) else { continue };
        let (arguments, mut after) = scan::arguments(rest)?;
        let mut device = repr(arguments)?;
        // `MegaScalePjRtDevice(wrapped=TpuDevice(…), slice_id=1)`
        if scan::tail(before, 20).contains("wrapped=") {
            let (wrapper, rest) = scan::arguments(after)?;
            (device.0.slice_index, after) = (field(wrapper, "slice_id=")?.unwrap_or(0), rest);
        }
        insert(&mut found, kind, device, arguments)?;
        gap = gap.or(after.trim_start_matches([',', ' ']).strip_prefix("..."));
        let start = before.trim_end_matches(|c: char| c.is_alphabetic() || "(=".contains(c));
        marks.used(brackets.item(text, start, after));
    }
    if found.is_empty() {
        read_strings(text, &mut found, marks)?;
        read_pathways(text, &mut found, &mut brackets, marks)?;
    }
    brackets.check_closed()?;
    let summary = Summary::find(text, marks)?;
    let kind = found.keys().map(|key| key.0).max();
    if let Some(summary) =
        summary.as_ref().filter(|summary| found.len() < summary.total && (gap.is_some() || kind.is_none()))
    {
        return summary.describe(kind).map(Some);
    }
    let snapshot = match found.values().any(|(_, has_coords)| *has_coords) {
        _ if found.is_empty() => return Ok(None),
        true => slices(&found, summary.and_then(|summary| summary.generation()))?,
        false => processes(&found),
    };
    if let Some(gap) = gap {
        marks.doubt(Fault::maybe_cut(gap, "the list is shortened with `...`, so devices are missing"));
    }
    Ok(Some(snapshot))
}

fn field(arguments: &str, key: &str) -> Result<Option<u32>> {
    scan::after(arguments, key).map(|rest| scan::ordinal(scan::until(rest, &[',']))).transpose()
}

/// The arguments after `id=`.
fn repr(arguments: &str) -> Result<(TpuDevice, bool)> {
    let process = ["process_index=", "host_id=", "task="].into_iter().find(|key| arguments.contains(key));
    let coords = scan::after(arguments, "coords=").map(numbers).transpose()?;
    let [x, y, z, _] = coords.unwrap_or_default();
    let device = TpuDevice {
        id: scan::ordinal(scan::until(arguments, &[',']))?,
        coords: [x, y, z],
        core_on_chip: field(arguments, "core_on_chip=")?.unwrap_or(0),
        process_index: field(arguments, process.unwrap_or("process="))?.unwrap_or(0),
        slice_index: field(arguments, "slice_index=")?.unwrap_or(0),
    };
    Ok((device, coords.is_some()))
}

/// Up to four numbers in brackets.
fn numbers(text: &str) -> Result<[u32; 4]> {
    let mut numbers = [0; 4];
    for (number, part) in
        numbers.iter_mut().zip(scan::until(text.trim_start_matches(['(', '[', ' ']), &[')', ']']).split(','))
    {
        *number = scan::ordinal(part.trim())?;
    }
    Ok(numbers)
}

/// What `str` gives for a TPU device: `TPU_3(process=0,(1,1,0,0))`.
fn read_strings(text: &str, found: &mut Found, marks: &mut Marks) -> Result<()> {
    for (before, rest) in scan::around(text, "TPU_") {
        let (id, rest) = scan::digits(rest);
        let Some(rest) = rest.strip_prefix("(process=").or_else(|| rest.strip_prefix("(host=")) else { continue };
        let (arguments, after) = scan::arguments(rest)?;
        let (process, place) = arguments.split_once(',').unwrap_or_default();
        marks.used(&text[before.len()..text.len() - after.len()]);
        let ([x, y, z, core_on_chip], process_index) = (numbers(place)?, scan::ordinal(process)?);
        let device =
            TpuDevice { id: scan::ordinal(id)?, coords: [x, y, z], core_on_chip, process_index, slice_index: 0 };
        insert(found, "TPU", (device, true), rest)?;
    }
    Ok(())
}

/// `device(144,TPU_DEVICE,coords=[0,0,0,0],vtask=0,slice=0,…)`
fn read_pathways<'a>(text: &'a str, found: &mut Found, brackets: &mut Brackets<'a>, marks: &mut Marks) -> Result<()> {
    for (before, rest) in scan::around(text, ",TPU_DEVICE,coords=") {
        let id = scan::ordinal(scan::tail(before, 20).rsplit('(').next().unwrap_or_default())?;
        let (arguments, after) = scan::arguments(rest)?;
        marks.used(brackets.item(text, before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '('), after));
        let [x, y, z, core_on_chip] = numbers(arguments)?;
        let [process_index, slice_index] =
            [field(arguments, "task=")?, field(arguments, "slice=")?].map(Option::unwrap_or_default);
        insert(
            found,
            "TPU",
            (TpuDevice { id, coords: [x, y, z], core_on_chip, process_index, slice_index }, true),
            rest,
        )?;
    }
    Ok(())
}

fn insert(found: &mut Found, kind: &'static str, device: (TpuDevice, bool), piece: &str) -> Result<()> {
    let is_tpu = kind == "TPU";
    // A GPU's slice is its host, and says nothing that its process does not.
    let key = (kind, if is_tpu { device.0.slice_index } else { 0 }, device.0.id);
    let device = (device.0, device.1 && is_tpu);
    if *found.entry(key).or_insert(device) != device && is_tpu {
        let message = format!("device {} is listed twice, with different coordinates or processes", key.2);
        return Err(Fault::contradiction(piece, message).hint("give the devices of one job"));
    }
    Fault::check_limit(piece, found.len(), MAX_DEVICES, "device")
}

fn slices(found: &Found, generation: Option<Generation>) -> Result<Snapshot> {
    let mut devices = Vec::from_iter(found.values().filter(|it| it.1).map(|it| it.0));
    // A wrapped device shows its id, and sometimes its process, as they are within its own slice.
    let repeats = |part: fn(&TpuDevice) -> u32| {
        !devices.iter().map(|device| (part(device), device.slice_index)).unique().map(|pair| pair.0).all_unique()
    };
    let (ids_repeat, processes_repeat) = (repeats(|device| device.id), repeats(|device| device.process_index));
    let processes = devices.iter().map(|device| device.process_index + 1).max().unwrap_or(0);
    for device in &mut devices {
        if ids_repeat {
            device.id = device.id.saturating_add(SLICE_STRIDE.saturating_mul(device.slice_index + 1));
        }
        if processes_repeat {
            device.process_index = device.process_index.saturating_add(processes.saturating_mul(device.slice_index));
        }
    }
    let topology = TpuTopology::from_devices(devices, generation)?;
    let (listed, places) = (topology.devices.len(), topology.slice_capacity() * topology.slices as usize);
    let mut snapshot = Snapshot::of_tpu(topology, Origin::Imported);
    snapshot.notes.extend((listed < places).then(|| {
        let message = format!("the list has {} of a slice of at least {}", counted(listed, "device"), number(places));
        Diagnostic::note("part_of_slice", message)
            .hint("`jax.devices()` lists them all, `jax.local_devices()` one host's")
    }));
    Ok(snapshot)
}

/// Devices without coordinates: one task for each process.
fn processes(found: &Found) -> Snapshot {
    let is_alone = found.values().all(|(device, _)| device.process_index == 0);
    let mut counts: BTreeMap<(&str, u32), u32> = BTreeMap::new();
    let mut devices = Vec::new();
    for (&(kind, _, id), (device, _)) in found {
        let count = counts.entry((kind, device.process_index)).or_default();
        // The ids of CPUs jump from one process to the next.
        let ordinal = if is_alone && kind == "GPU" { id } else { *count };
        *count += 1;
        let job = if is_alone { "localhost" } else { "worker" };
        devices.push(roster::named(DeviceName::full(job, device.process_index as i32, kind, ordinal as i32)));
    }
    let mut snapshot = Snapshot::of_devices(devices);
    snapshot.notes.extend((is_alone && snapshot.hosts[0].gpus().count() > 8).then(hosts_unknown));
    snapshot
}
