//! The machine in one sentence.

use super::list::{DIFFERS, HIDDEN, HOST_PROBLEM, PROBLEM};
use crate::base::sort::Sort as _;
use crate::base::wording::{bytes, counted};
use crate::machine::snapshot::{Device, Origin, Snapshot};
use crate::view::document::Phrase;

pub(super) fn sentence(snapshot: &Snapshot, differing_hosts: usize) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    let mut say = |text: String, filter: Option<&str>| phrases.push(Phrase { text, filter: filter.map(str::to_owned) });
    let nics = || snapshot.hosts.iter().flat_map(|host| &host.nics);
    let is_about_nics = is_about_nics(snapshot);
    let groups = if is_about_nics { Vec::new() } else { by_type(snapshot) };
    let only_cpus = groups.iter().all(|(kind, _)| *kind == "CPU");
    for (index, (kind, devices)) in groups.iter().enumerate() {
        if index > 0 {
            say(if index + 1 == groups.len() { " and " } else { ", " }.to_owned(), None);
        }
        say(counted(devices.len(), kind), Some(kind));
        if only_cpus || *kind != "CPU" {
            say(aside(devices), None);
        }
    }
    if is_about_nics {
        say(counted(nics().count(), "network card"), None);
    } else if groups.is_empty() {
        say("No devices".to_owned(), None);
    }
    let place = match &snapshot.hosts[..] {
        [host] => host.name.clone().unwrap_or_else(|| "one host".to_owned()),
        hosts => counted(hosts.len(), "host"),
    };
    say(format!(" on {place}."), None);
    if is_about_nics {
        say(" The source lists no GPU.".to_owned(), None);
    } else if only_cpus && snapshot.origin == Origin::Measured {
        say(" No GPU or TPU was found.".to_owned(), None);
    }
    let troubled = snapshot.devices().filter(|device| device.problem.is_some()).count();
    let hidden = snapshot.devices().filter(|device| device.hidden.is_some()).count();
    let troubled_hosts = snapshot.hosts.iter().filter(|host| host.problem.is_some()).count();
    for (count, noun, verbs, rest, filter) in [
        (hidden, "GPU", ["is", "are"], "hidden from programs", Some(HIDDEN)),
        (troubled, "device", ["has", "have"], "a problem", Some(PROBLEM)),
        (nics().filter(|nic| nic.problem.is_some()).count(), "network card", ["has", "have"], "a problem", None),
        (troubled_hosts, "host", ["has", "have"], "a problem", Some(HOST_PROBLEM)),
        (differing_hosts, "host", ["differs", "differ"], "from the rest", Some(DIFFERS)),
    ] {
        if count > 0 {
            say(" ".to_owned(), None);
            say(counted(count, noun), filter);
            say(format!(" {} {rest}.", verbs[usize::from(count > 1)]), None);
        }
    }
    phrases
}

/// Whether it is a listing of network cards, whose hosts have a CPU only because every host has.
pub(super) fn is_about_nics(snapshot: &Snapshot) -> bool {
    snapshot.hosts.iter().any(|host| !host.nics.is_empty())
        && snapshot.devices().all(|it| it.name.has_type("CPU") && it.model.is_none() && it.memory_bytes.is_none())
        && snapshot.origin != Origin::Measured
}

/// Accelerators first.
fn by_type(snapshot: &Snapshot) -> Vec<(&str, Vec<&Device>)> {
    /// A pasted list can invent a type on every line.
    const MOST_KINDS: usize = 8;
    let mut groups: Vec<(&str, Vec<&Device>)> = Vec::new();
    for device in snapshot.devices() {
        match groups.iter().position(|(kind, _)| *kind == device.device_type()) {
            Some(index) => groups[index].1.push(device),
            None if groups.len() < MOST_KINDS => groups.push((device.device_type(), vec![device])),
            None => {}
        }
    }
    groups.small_sort_by_key(|(kind, _)| *kind == "CPU");
    groups
}

/// What all of the devices share, and their memory together. There is at least one.
fn aside(devices: &[&Device]) -> String {
    let (first, several) = (devices[0], devices.len() > 1);
    let each = first.memory_bytes.filter(|_| devices.iter().all(|device| device.memory_bytes == first.memory_bytes));
    let in_all = devices.iter().try_fold(0, |sum: u64, device| sum.checked_add(device.memory_bytes?));
    let parts = [
        first.model.clone().filter(|_| devices.iter().all(|device| device.model == first.model)),
        each.map(|each| bytes(each) + if several { " each" } else { "" }),
        in_all.filter(|_| several).map(|all| bytes(all) + " in all"),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
