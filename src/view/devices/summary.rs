//! The machine in one sentence.

use super::list::{DIFFERS, PROBLEM};
use crate::base::wording::{bytes, counted};
use crate::machine::snapshot::{Device, Origin, Snapshot};
use crate::view::document::Phrase;

/// The devices of one type. `model` and `memory_each` are set while all of them agree.
struct Tally<'a> {
    kind: &'a str,
    count: u64,
    model: Option<&'a str>,
    memory_each: Option<u64>,
    memory_in_all: Option<u64>,
}

pub(super) fn sentence(snapshot: &Snapshot, differing_hosts: usize) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    let mut say = |text: String, filter: Option<&str>| phrases.push(Phrase { text, filter: filter.map(str::to_owned) });
    let tallies = tally(snapshot);
    let only_cpus = tallies.iter().all(|tally| tally.kind == "CPU");
    for (index, tally) in tallies.iter().enumerate() {
        if index > 0 {
            say(if index + 1 == tallies.len() { " and " } else { ", " }.to_owned(), None);
        }
        say(counted(tally.count, tally.kind), Some(tally.kind));
        if only_cpus || tally.kind != "CPU" {
            say(tally.aside(), None);
        }
    }
    if tallies.is_empty() {
        say("No devices".to_owned(), None);
    }
    let place = match &snapshot.hosts[..] {
        [host] => host.name.clone().unwrap_or_else(|| "one host".to_owned()),
        hosts => counted(hosts.len(), "host"),
    };
    say(format!(" on {place}."), None);
    if only_cpus && snapshot.origin == Origin::Measured {
        say(" No GPU or TPU was found.".to_owned(), None);
    }
    let troubled = snapshot.devices().filter(|device| device.problem.is_some()).count();
    for (count, noun, verbs, rest, filter) in [
        (troubled, "device", ["has", "have"], "a problem", PROBLEM),
        (differing_hosts, "host", ["differs", "differ"], "from the rest", DIFFERS),
    ] {
        if count > 0 {
            say(" ".to_owned(), None);
            say(counted(count, noun), Some(filter));
            say(format!(" {} {rest}.", verbs[usize::from(count > 1)]), None);
        }
    }
    phrases
}

/// Accelerators first.
fn tally(snapshot: &Snapshot) -> Vec<Tally<'_>> {
    /// A pasted list can invent a type on every line.
    const MOST_KINDS: usize = 8;
    let mut tallies: Vec<Tally> = Vec::new();
    for device in snapshot.devices() {
        match tallies.iter().position(|tally| tally.kind == device.device_type()) {
            Some(index) => tallies[index].add(device),
            None if tallies.len() < MOST_KINDS => tallies.push(Tally::of(device)),
            None => {}
        }
    }
    if let Some(cpus) = tallies.iter().position(|tally| tally.kind == "CPU") {
        tallies[cpus..].rotate_left(1);
    }
    tallies
}

impl<'a> Tally<'a> {
    fn of(device: &'a Device) -> Self {
        let (model, memory) = (device.model.as_deref(), device.memory_bytes);
        Self { kind: device.device_type(), count: 1, model, memory_each: memory, memory_in_all: memory }
    }

    fn add(&mut self, device: &Device) {
        self.count += 1;
        self.model = self.model.filter(|_| self.model == device.model.as_deref());
        self.memory_each = self.memory_each.filter(|_| self.memory_each == device.memory_bytes);
        self.memory_in_all = self.memory_in_all.zip(device.memory_bytes).and_then(|(sum, more)| sum.checked_add(more));
    }

    fn aside(&self) -> String {
        let several = self.count > 1;
        let parts = [
            self.model.map(str::to_owned),
            self.memory_each.map(|each| bytes(each) + if several { " each" } else { "" }),
            self.memory_in_all.filter(|_| several).map(|all| bytes(all) + " in all"),
        ];
        let parts = Vec::from_iter(parts.into_iter().flatten());
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
    }
}
