//! What is said in words about a slice, a device and a route.

use super::Arrangement;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{bytes, joined, list, number, quoted};
use crate::machine::topology::{TpuDevice, TpuTopology};
use crate::view::document::Fact;

const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

pub(super) fn wrapped_axes(topology: &TpuTopology) -> Option<String> {
    let wrap = topology.wrap?;
    let axes = (0..3).filter(|&axis| wrap[axis]).map(|axis| AXIS_NAMES[axis]);
    Some(if wrap.contains(&true) { list(axes, "and") } else { "none".to_owned() })
}

pub(crate) fn of_slice(topology: &TpuTopology) -> Vec<Fact> {
    let mut facts = vec![("Kind", topology.generation.map(|generation| generation.kind().to_owned()))];
    facts.extend(topology.alias().map(|alias| ("Accelerator type", Some(alias.to_owned()))));
    facts.extend([
        ("Physical layout", Some(format!("{} chips", joined(topology.bounds, " × ")))),
        ("Wrap-around", wrapped_axes(topology)),
        ("Hosts", Some(number(topology.host_count()))),
        ("Chips per host", Some(format!("{} ({})", topology.chips_per_host(), joined(topology.host_bounds(), " × ")))),
        ("Devices per chip", Some(number(topology.devices_per_chip))),
        ("HBM per device", topology.memory_bytes().map(bytes)),
    ]);
    facts
}

pub(crate) fn of_device(topology: &TpuTopology, device: &TpuDevice) -> Vec<Fact> {
    let earlier = |other: &&TpuDevice| (other.process_index, other.id) < (device.process_index, device.id);
    let host = topology.host_location(device.process_index);
    let mut facts = vec![
        ("Id", Some(topology.explained_id(device))),
        // In a partial listing, the devices before it are not all known.
        (
            "Index in jax.devices()",
            topology.is_complete().then(|| topology.devices.iter().filter(earlier).count().to_string()),
        ),
        ("Process", Some(device.process_index.to_string())),
        ("Coordinates", Some(place(device.coords))),
        ("Core on chip", Some(device.core_on_chip.to_string())),
    ];
    facts.extend((topology.slices > 1).then(|| ("Slice", Some(device.slice_index.to_string()))));
    facts.push(("Host coordinates", host.as_ref().map(|host| place(host.coords))));
    facts.push((
        "Devices on its host",
        host.map(|host| shortened(host.cores.iter().map(|core| core.id.to_string()), ", ")),
    ));
    facts
}

pub(crate) fn of_route(topology: &TpuTopology, from: &TpuDevice, to: &TpuDevice) -> Vec<Fact> {
    let mut facts = Vec::new();
    if topology.slices > 1 {
        facts.extend([("From", from), ("To", to)].map(|(end, device)| (end, Some(topology.explained_id(device)))));
    }
    if from.slice_index != to.slice_index {
        facts.push(("Route", Some("over the data-centre network (DCN)".to_owned())));
        return facts;
    }
    let torus = topology.torus();
    let leg = |axis: usize| {
        let (hops, forward) = torus.leg(axis, from.coords[axis], to.coords[axis]);
        let round = if forward == (to.coords[axis] < from.coords[axis]) { " (wrapping around)" } else { "" };
        (hops > 0).then(|| format!("{hops} in {}{}{round}", if forward { "+" } else { "−" }, AXIS_NAMES[axis]))
    };
    let legs = joined((0..3).filter_map(leg), ", then ");
    let chips = torus.route(from.coords, to.coords);
    facts.extend([
        ("Hops", Some(number(chips.len() - 1))),
        ("Route", Some(if legs.is_empty() { "within one chip".to_owned() } else { legs })),
        ("Chips", Some(shortened(chips.into_iter().map(place), " → "))),
    ]);
    let assumed =
        if topology.twisted { Some("a plain torus") } else { topology.wrap.is_none().then_some("no wrap-around") };
    facts.extend(assumed.map(|assumed| ("Assuming", Some(assumed.to_owned()))));
    facts
}

/// The device meant by an id (`12`), by coordinates with an optional core (`1,2,0,1`), or by `host` and either of those.
pub(crate) fn find(topology: &TpuTopology, text: &str) -> Result<TpuDevice> {
    let lower = text.trim().to_ascii_lowercase();
    let host = lower.strip_prefix("host");
    let words = host.unwrap_or(&lower).split([',', ' ', '(', ')', '[', ']']).filter(|word| !word.is_empty());
    let numbers: Vec<u32> = words.map(|word| word.parse().ok()).collect::<Option<_>>().unwrap_or_default();
    let at = |index: usize| numbers.get(index).copied().unwrap_or(0);
    let (coords, first_of) = ([at(0), at(1), at(2)], |process| topology.cores_of_host(process).first().copied());
    let found = match (host, numbers.len()) {
        (None, 1) => topology.core_for_id(at(0)).copied().ok_or("no device has that id"),
        (None, 2..=4) if !topology.has_chip(coords) => Err("no chip is there"),
        (None, 2..=4) => topology.core_at(0, coords, at(3)).copied().ok_or("the chip has no such core"),
        (Some(_), 1) => first_of(at(0)).ok_or("no host has that number"),
        (Some(_), 2..=3) => topology.id_for_host(0, coords).and_then(first_of).ok_or("no host is there"),
        _ => Err("it is neither an id nor coordinates"),
    };
    found.map_err(|why| {
        let last = topology.devices.last().map(|last| format!("`{}`, `{}`", last.id, joined(last.coords, ",")));
        Diagnostic::warning("not_found", format!("{} is not found: {why}", quoted(text)))
            .hint(format!("try {} or `host 0`", last.unwrap_or_default()))
    })
}

/// A device's tooltip.
pub(super) fn label(topology: &TpuTopology, arrangement: Option<&Arrangement>, index: usize) -> String {
    let TpuDevice { id, coords: [x, y, z], core_on_chip, process_index, slice_index, .. } = topology.devices[index];
    let slice = if topology.slices > 1 { format!("slice {slice_index}, ") } else { String::new() };
    let mut label = format!("Device {id}\n{slice}chip ({x},{y},{z}), core {core_on_chip}, host {process_index}");
    if let Some(index) = arrangement.and_then(|mesh| Some(mesh.named_index(mesh.position(index)?, None))) {
        label.extend(["\n", &index]);
    }
    label
}

/// A sentence on how to read the ids of several slices.
pub(super) fn id_note(topology: &TpuTopology) -> Option<String> {
    let last = topology.devices.last().filter(|_| topology.slices > 1)?;
    let (id, slice, chip) = (last.id, last.slice_index, place(last.coords));
    Some(format!("Each slice has its own range of ids: {id} is in slice {slice}, on chip {chip}."))
}

pub(super) fn place(coords: [u32; 3]) -> String {
    format!("({})", joined(coords, ","))
}

/// The first dozen items and the last.
fn shortened(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items: Vec<String> = items.collect();
    if items.len() > 14 {
        items.drain(13..items.len() - 1);
        "…".clone_into(&mut items[12]);
    }
    items.join(separator)
}
