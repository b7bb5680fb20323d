//! Gathers nodes into a cluster, with one note for all the nodes that it is about.

use indexmap::IndexMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sort as _;
use crate::base::wording::{counted, list, quoted};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster;
use crate::machine::snapshot::{Device, Host, MAX_DEVICES, Origin, Snapshot};

/// How many nodes a note names.
const NAMED: usize = 3;

/// What a scheduler tells of one node.
#[derive(Clone, Default)]
pub(super) struct Entry {
    pub memory_bytes: Option<u64>,
    pub accelerators: Vec<Device>,
    pub driver_version: Option<String>,
    pub problems: Vec<String>,
    pub notes: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) struct Inventory {
    hosts: IndexMap<Option<String>, Host>,
    devices: usize,
    /// By their messages, each with the places of its hosts.
    notes: IndexMap<String, (Diagnostic, Vec<usize>)>,
}

impl Entry {
    /// Adds GPUs that are all like `gpu`, and returns them.
    pub(super) fn add_gpus(&mut self, count: u32, gpu: &Device, piece: &str) -> Result<&mut [Device]> {
        let first = self.accelerators.len();
        roster::check_gpu_count(first.saturating_add(count as usize), piece)?;
        let ordinals = first as u32..first as u32 + count;
        self.accelerators.extend(ordinals.map(|ordinal| Device { name: roster::gpu(ordinal).name, ..gpu.clone() }));
        Ok(&mut self.accelerators[first..])
    }
}

impl Inventory {
    /// A node that is listed again, as sinfo does for each of its partitions, counts once.
    pub(super) fn add(&mut self, name: Option<&str>, mut entry: Entry, piece: &str) -> Result<()> {
        let cpu = Device { memory_bytes: entry.memory_bytes, ..Device::local("CPU", 0, Origin::Imported) };
        let host = Host {
            name: name.map(str::to_owned),
            devices: [cpu].into_iter().chain(entry.accelerators).collect(),
            driver_version: entry.driver_version,
            problem: (!entry.problems.is_empty()).then(|| list(entry.problems, "and")),
            ..Host::default()
        };
        // Repeats count too, which bounds the work that a table of long host lists can ask for.
        self.devices += host.devices.len();
        Fault::check_limit(piece, self.devices, MAX_DEVICES, "device")?;
        let place = self.hosts.get_index_of(&host.name).unwrap_or(self.hosts.len());
        if self.hosts.get_index(place).is_some_and(|(_, known)| *known != host) {
            let warning = Diagnostic::warning("several_runs", "listed again with other facts; the first are shown");
            entry.notes = vec![warning.hint("give the output of one command")];
        }
        self.hosts.entry(host.name.clone()).or_insert(host);
        for note in entry.notes {
            self.notes.entry(note.message.clone()).or_insert((note, Vec::new())).1.push(place);
        }
        Ok(())
    }

    /// `left_out` has the name and last line of each node that lacks the `part` that tells its cards.
    pub(super) fn finish(self, left_out: &[(&str, &str)], part: &str, marks: &mut Marks) -> Reading {
        let Some(&(_, line)) = left_out.first() else { return Ok(self.into_cluster()) };
        let missing = format!("the {part} of {} is missing", nodes(left_out.iter().map(|it| it.0)));
        let cluster = self.into_cluster().ok_or_else(|| Fault::cut(line, &missing))?;
        marks.doubt(Fault::cut(line, format!("{missing}, and such a node is left out")));
        Ok(Some(cluster))
    }

    pub(super) fn into_cluster(self) -> Option<Snapshot> {
        let mut hosts = Vec::from_iter(self.hosts.into_values());
        if hosts.len() > 1 {
            hosts.iter_mut().zip(0..).for_each(|(host, task)| host.become_task("worker", task));
        }
        let about_nodes = |(note, mut places): (Diagnostic, Vec<usize>)| {
            places.small_sort();
            places.dedup();
            let names = Vec::from_iter(places.iter().filter_map(|&place| hosts[place].name.as_deref()));
            if names.is_empty() {
                note
            } else {
                note.amended(|it| it.message = format!("{}: {}", nodes(names.into_iter()), it.message))
            }
        };
        let scope = "a scheduler counts all the cards of a node, free or in use, and does not tell how they are wired";
        let notes = self.notes.into_values().map(about_nodes).chain([Diagnostic::note(Snapshot::INVENTORY, scope)]);
        let notes = notes.collect();
        (!hosts.is_empty()).then(|| Snapshot { hosts, notes, ..Snapshot::default() })
    }
}

fn nodes<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = (names.len() > NAMED).then(|| counted(names.len() - NAMED, "other node"));
    list(names.take(NAMED).map(quoted).chain(more), "and")
}
