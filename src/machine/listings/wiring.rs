//! Builds a host's PCI tree from the XML elements above its cards. Branches without a GPU or a NIC are left out.

use rustc_hash::FxHashMap;

use super::fault::Result;
use super::xml::Element;
use super::{roster, scan};
use crate::base::diagnostic::Diagnostic;
use crate::machine::interconnect;
use crate::machine::snapshot::{Device, Host, LinkClass, Origin, PciKind, PciNode, Snapshot};

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<PciNode>,
    /// From an element's index to its node's.
    places: FxHashMap<usize, u32>,
}

/// An element that stands for a node of the tree, with the attribute that holds its address.
pub(super) type Step<'a> = (PciKind, Element<'a>, &'static str);

pub(super) fn switch<'a>(element: Element<'a>, address: &'static str) -> Step<'a> {
    (PciKind::Switch, element, address)
}

pub(super) fn no_nvlinks(why: &str) -> Diagnostic {
    Diagnostic::note("no_nvlinks", format!("the file shows no NVLinks, but {why}, so the machine may have some"))
        .hint("`nvidia-smi topo -m` shows them")
}

impl Tree {
    /// Adds the path above a card, given nearest first, and returns the card's parent.
    pub(super) fn insert<'a>(&mut self, path: impl Iterator<Item = Step<'a>>, numa_node: Option<u32>) -> Option<u32> {
        let mut parent = None;
        for (kind, element, address) in Vec::from_iter(path).into_iter().rev() {
            parent = Some(*self.places.entry(element.index).or_insert_with(|| {
                self.nodes.push(PciNode { kind, parent, numa_node, bus_id: scan::bus_id(element.attribute(address)) });
                self.nodes.len() as u32 - 1
            }));
        }
        parent
    }

    /// The machine with its link classes. `direct` is as for [`interconnect::derive`].
    pub(super) fn into_machine(
        self,
        host: Host,
        gpus: Vec<Device>,
        direct: &[(u32, u32, LinkClass)],
    ) -> Result<Snapshot> {
        let mut snapshot = roster::machine(gpus, Host { pci: self.nodes, ..host });
        // The limits bound the work that follows.
        snapshot.check()?;
        snapshot.notes.extend(interconnect::derive(&mut snapshot.hosts[0], direct, Origin::Imported));
        Ok(snapshot)
    }
}
