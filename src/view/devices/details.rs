//! The facts of one device, its host and the platform, as names and values.

use super::list::{Field, core_of, pcie};
use crate::base::wording::{bytes, counted, joined, list, number, rate};
use crate::machine::platform::{Facts, Utilisation};
use crate::machine::snapshot::{ChosenPlatform, Device, Fabric, Host, Nic, PcieLink, Snapshot};
use crate::machine::topology::{HostLocation, TpuDevice, TpuTopology};
use crate::view::document::Fact;

/// Keeps the facts that are known.
fn known(facts: impl IntoIterator<Item = Fact>) -> impl Iterator<Item = Fact> {
    facts.into_iter().filter(|fact| fact.1.is_some())
}

fn coordinates(coords: [u32; 3]) -> String {
    format!("({})", joined(coords, ","))
}

fn listed(items: Vec<String>, separator: &str) -> Option<String> {
    (!items.is_empty()).then(|| items.join(separator))
}

pub(crate) fn device_facts(device: &Device, snapshot: &Snapshot) -> Vec<Fact> {
    let text = |field: Field| field.value(device, snapshot).map(|value| value.text);
    let mut facts = vec![("Model", text(Field::Model)), ("Memory", text(Field::Memory))];
    facts.extend(known([("Usable memory", text(Field::Usable))]));
    if Field::Capability.applies_to(device) {
        facts.push(("Compute capability", text(Field::Capability)));
    }
    let cpus = if device.name.has_type("CPU") { "Logical CPUs" } else { "Nearest CPUs" };
    facts.extend(known([
        ("MIG instances", listed(device.mig.clone(), ", ")),
        ("CUDA ordinal", text(Field::CudaOrdinal)),
        ("HIP ordinal", device.hip_ordinal.map(number)),
        ("Bus id", text(Field::BusId)),
        ("PCIe link", device.pcie.and_then(pcie_link)),
        ("NVLink-C2C to the CPU", device.c2c_bytes_per_second.map(|speed| rate(speed as f64) + " each way")),
        ("NVLink fabric", device.fabric.as_ref().map(fabric_name)),
        ("NVLinks to switches", device.nvlinks_to_switches.map(number)),
        ("NUMA node", text(Field::Numa)),
        (cpus, device.cpus.clone()),
        ("UUID", device.uuid.clone()),
    ]));
    if let Some((tpu, core)) = snapshot.tpu.as_ref().zip(core_of(device, snapshot)) {
        facts.extend(known([
            ("TPU id", Some(core.id.to_string())),
            ("Chip", Some(coordinates(core.coords))),
            ("Core on the chip", Some(core.core_on_chip.to_string())),
            ("Slice", (tpu.slices > 1).then(|| core.slice_index.to_string())),
            ("Host location", tpu.host_location(core.process_index).as_ref().map(host_location)),
        ]));
    }
    facts.push(("Origin", text(Field::Origin)));
    facts
}

pub(super) fn fabric_name(fabric: &Fabric) -> String {
    format!("{}, clique {}", fabric.cluster_uuid, fabric.clique_id)
}

fn pcie_link(link: PcieLink) -> Option<String> {
    match (pcie(link.generation, link.width), pcie(link.max_generation, link.max_width)) {
        (Some(now), Some(most)) if now != most => Some(format!("{now}, of at most {most}")),
        (now, most) => now.or(most.map(|most| format!("at most {most}"))),
    }
}

fn host_location(host: &HostLocation) -> String {
    format!("process {} at {}, with {}", host.id, coordinates(host.coords), counted(host.cores.len(), "device"))
}

/// Free memory, temperature and power, as far as they are known.
pub(crate) fn readings(device: &Device, latest: Option<&Utilisation>) -> String {
    let used = latest.and_then(|figures| figures.memory_used_bytes);
    let parts = [
        device.memory_bytes.map(|total| match used {
            Some(used) => format!("{} of {} free", bytes(total.saturating_sub(used)), bytes(total)),
            None => bytes(total),
        }),
        latest.and_then(|figures| figures.temperature_celsius).map(|degrees| format!("{degrees:.0} °C")),
        latest.and_then(|figures| figures.power_watts).map(|watts| format!("{watts:.0} W")),
    ];
    joined(parts.iter().flatten(), " · ")
}

pub(crate) fn host_facts(host: &Host) -> Vec<Fact> {
    let nodes = host.numa_nodes.iter().map(|node| {
        let parts = [node.cpus.as_ref().map(|cpus| format!("CPUs {cpus}")), node.memory_bytes.map(bytes)];
        format!("{}: {}", node.id, listed(parts.into_iter().flatten().collect(), ", ").as_deref().unwrap_or("unknown"))
    });
    let card = |nic: &Nic| nic.problem.as_ref().map_or_else(|| nic.name.clone(), |why| format!("{} ({why})", nic.name));
    let none = host.lists_all_nics.then(|| "none for RDMA".to_owned());
    known([
        ("Problem", host.problem.clone()),
        ("System", host.operating_system.clone()),
        ("Driver", host.driver_version.clone()),
        ("CUDA", host.cuda_version.clone()),
        ("NVSwitches", host.nvswitch_count.filter(|&count| count > 0).map(number)),
        ("NUMA nodes", listed(nodes.collect(), "\n")),
        ("Network cards", listed(host.nics.iter().map(card).collect(), ", ").or(none)),
        ("GPU variables", listed(host.gpu_variables.clone(), "\n")),
    ])
    .collect()
}

pub(crate) fn platform_facts(facts: &Facts, chosen: &ChosenPlatform) -> Vec<Fact> {
    let copy = |direct| if direct { "yes" } else { "no" }.to_owned();
    let reset = facts.last_reset.as_ref().map_or_else(
        || "none".to_owned(),
        |reset| {
            let reason = if reset.reason.is_empty() { "no reason given" } else { &reset.reason };
            format!("{reason}{}", if reset.tear_down_only { " (tear-down only)" } else { "" })
        },
    );
    let mut rows = vec![
        ("Name", Some(facts.name.clone())),
        ("Chosen because", Some(chosen.reason.clone())),
        ("Runtime version", Some(facts.runtime_version.to_string())),
        ("Memory limit", facts.memory_limit.map(|limit| bytes(limit) + " on the default device")),
        ("Device-to-device copy", facts.device_to_device_copy.map(copy)),
    ];
    rows.extend(known([("Host location", facts.host_location.as_ref().map(host_location))]));
    rows.push(("Last reset", Some(reset)));
    rows
}

pub(crate) fn slice_facts(tpu: &TpuTopology) -> Vec<Fact> {
    let chips_per_host = tpu.chips_per_host();
    vec![
        ("Chip version", tpu.generation.map(|generation| generation.kind().to_owned())),
        ("Chip bounds", Some(joined(tpu.bounds, " × "))),
        ("Slices", Some(number(tpu.slices))),
        ("Hosts", Some(number(tpu.host_count()))),
        ("Chips per host", Some(number(chips_per_host))),
        ("Devices per chip", Some(number(tpu.devices_per_chip))),
        ("Devices per host", Some(number(chips_per_host.saturating_mul(tpu.devices_per_chip)))),
    ]
}

/// Answers a device id, or the coordinates of a chip of the first slice.
pub(crate) fn look_up(tpu: &TpuTopology, question: &str) -> String {
    let words = question.split([',', ' ', '(', ')', '[', ']']).filter(|word| !word.is_empty());
    let host = |core: &TpuDevice| {
        let coords = core.host_coords(tpu.host_bounds());
        format!(
            "host {} at {}",
            tpu.id_for_host(core.slice_index, coords).unwrap_or(core.process_index),
            coordinates(coords)
        )
    };
    let coords = match words.map(|word| word.parse().ok()).collect::<Option<Vec<u32>>>().as_deref() {
        Some(&[id]) => {
            let Some(core) = tpu.core_for_id(id) else { return format!("No device has the id {id}.") };
            let chip = coordinates(core.coords);
            return format!("Device {id} is core {} of chip {chip}, on {}.", core.core_on_chip, host(core));
        }
        Some(&[x, y]) => [x, y, 0],
        Some(&[x, y, z]) => [x, y, z],
        _ => return "Give a device id such as 3, or a chip such as 1,0,0.".to_owned(),
    };
    let cores = Vec::from_iter((0..tpu.devices_per_chip).filter_map(|index| tpu.core_at(0, coords, index)));
    let chip = coordinates(coords);
    match cores.first() {
        Some(core) => {
            let (plural, ids) = (if cores.len() > 1 { "s" } else { "" }, list(cores.iter().map(|core| core.id), "and"));
            format!("Chip {chip} holds device{plural} {ids}, on {}.", host(core))
        }
        None if tpu.has_chip(coords) => format!("Only other slices list a chip at {chip}."),
        None => format!("There is no chip at {chip}."),
    }
}
