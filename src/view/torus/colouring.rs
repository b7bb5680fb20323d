//! What the colour and the small print of each device say.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Arrangement, facts};
use crate::api::mesh::{LinkLoad, Sharding, link_loads};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, list, number, quoted};
use crate::machine::topology::{TpuDevice, TpuTopology};
use crate::view::scene::{Paint, Scene, Swatch};
use crate::view::traffic::Traffic;

#[derive(Clone, PartialEq)]
pub(crate) enum Colouring {
    Host,
    /// By the ring that a device is in along this axis.
    Axis(usize),
    /// By how many of this axis's routes share each link.
    Load(usize),
    /// By the first axis, which is the replica.
    Replica,
    Shard(Rc<Sharding>),
    /// By what a program sends.
    Traffic(Rc<Traffic>),
}

/// A colouring that is on offer.
pub(crate) struct Choice {
    /// What links and flags call it, such as `load:model`.
    pub key: String,
    pub label: String,
    pub colouring: Colouring,
}

impl Colouring {
    /// By host, and by the rings and the link load of each mesh axis that has any length. The default comes first.
    pub(crate) fn choices(mesh: Option<&Arrangement>) -> Vec<Choice> {
        let axes = mesh.iter().flat_map(|mesh| mesh.axes.iter().enumerate().rev()).filter(|(_, axis)| axis.1 > 1);
        let of_axes = |key: &'static str, label: &'static str, colouring: fn(usize) -> Self| {
            axes.clone().map(move |(axis, (name, _))| Choice {
                key: format!("{key}:{name}"),
                label: format!("{label} {name}"),
                colouring: colouring(axis),
            })
        };
        let host = Choice { key: "host".to_owned(), label: "host".to_owned(), colouring: Self::Host };
        of_axes("axis", "rings of", Self::Axis)
            .chain(of_axes("load", "link load of", Self::Load))
            .chain([host])
            .collect()
    }
}

impl Choice {
    /// The choice with this key. `axis` and `load` alone mean the last axis, and the empty key the default.
    pub(crate) fn find<'a>(choices: &'a [Self], key: &str) -> Result<&'a Self> {
        let key = key.trim();
        let named = |choice: &&Self| key.is_empty() || choice.key == key || choice.key.split(':').next() == Some(key);
        choices.iter().find(named).ok_or_else(|| {
            let keys = list(choices.iter().map(|choice| quoted(&choice.key)), "or");
            Diagnostic::error("usage", format!("this picture cannot be coloured by {}", quoted(key)))
                .hint(format!("use {keys}"))
        })
    }
}

/// A colouring, worked out for one layout.
pub(super) struct Colours<'a> {
    pub colouring: &'a Colouring,
    pub topology: &'a TpuTopology,
    pub arrangement: Option<&'a Arrangement>,
    /// Empty unless colouring by load.
    pub loads: Vec<LinkLoad>,
    /// The most routes on any link that leaves each chip.
    chip_loads: Vec<u32>,
    /// The load at the top of the scale, which layouts that are compared share.
    pub most_load: u32,
}

impl<'a> Colours<'a> {
    pub(super) fn new(
        colouring: &'a Colouring,
        topology: &'a TpuTopology,
        arrangement: Option<&'a Arrangement>,
    ) -> Self {
        let mut colours =
            Self { colouring, topology, arrangement, loads: Vec::new(), chip_loads: Vec::new(), most_load: 0 };
        if let (&Colouring::Load(axis), Some(mesh)) = (colouring, arrangement) {
            let shape: Vec<u32> = mesh.axes.iter().map(|axis| axis.1 as u32).collect();
            let ids: Vec<u32> = mesh.devices().iter().map(|&device| topology.devices[device].id).collect();
            colours.loads = link_loads(topology, &shape, &ids, axis);
            colours.chip_loads = vec![0; topology.torus().chip_count() * topology.slices as usize];
            for link in &colours.loads {
                let chip = colours.chip(link.slice_index, link.hop.from);
                colours.chip_loads[chip] = colours.chip_loads[chip].max(link.load);
                colours.most_load = colours.most_load.max(link.load);
            }
        }
        colours
    }

    /// If so, each device is a plain patch of colour, which reads better from afar and paints faster.
    pub(super) fn is_large(&self) -> bool {
        self.topology.devices.len() > 1024
    }

    fn chip(&self, slice: u32, coords: [u32; 3]) -> usize {
        let torus = self.topology.torus();
        slice as usize * torus.chip_count() + torus.chip_index(coords)
    }

    /// Whether arrows are drawn between the chips.
    pub(super) fn has_arrows(&self) -> bool {
        matches!(self.colouring, Colouring::Axis(_) | Colouring::Load(_) | Colouring::Traffic(_))
    }

    /// Devices of one group share a colour. `None` for a device that is in none.
    fn group(&self, device: usize) -> Option<usize> {
        let placed = || self.arrangement.and_then(|arrangement| Some((arrangement, arrangement.position(device)?)));
        match self.colouring {
            Colouring::Host => Some(self.topology.devices[device].process_index as usize),
            Colouring::Axis(axis) => placed().map(|(mesh, position)| mesh.ring_number(position, *axis)),
            Colouring::Replica => placed().map(|(replicas, position)| replicas.along(position, 0)),
            Colouring::Shard(sharding) => placed().map(|(_, position)| sharding.device_shards[position] as usize),
            Colouring::Traffic(traffic) => traffic.group(self.topology.devices[device].id),
            Colouring::Load(_) => None,
        }
    }

    pub(super) fn paint(&self, device: usize) -> Paint {
        let TpuDevice { slice_index, coords, .. } = self.topology.devices[device];
        match (self.group(device), self.chip_loads.get(self.chip(slice_index, coords))) {
            (Some(group), _) => Paint::of_group(group),
            (None, _)
                if let Colouring::Traffic(traffic) = self.colouring
                    && self.is_large() =>
            {
                let chip = self.topology.core_at(slice_index, coords, 0);
                chip.and_then(|first| traffic.busiest_paint(first.id)).unwrap_or(Paint::NEUTRAL)
            }
            (None, Some(&load @ 1..)) => self.load_paint(load),
            (None, _) => Paint::NEUTRAL,
        }
    }

    pub(super) fn load_paint(&self, load: u32) -> Paint {
        Paint::ramp(0.3 + 0.7 * (load - 1) as f32 / (self.most_load.max(2) - 1) as f32)
    }

    pub(super) fn load_width(&self, load: u32) -> f32 {
        1.5 + 2.0 * (load - 1) as f32 / (self.most_load.max(2) - 1) as f32
    }

    /// The small print under a device's id, which says in words what its colour says.
    pub(super) fn note(&self, device: usize) -> String {
        let placed = self.arrangement.and_then(|arrangement| Some((arrangement, arrangement.position(device)?)));
        match (self.colouring, placed) {
            (Colouring::Traffic(traffic), _) if !traffic.groups.names.is_empty() => {
                traffic.tag(self.topology.devices[device].id).unwrap_or_default()
            }
            (Colouring::Shard(sharding), Some((_, position))) => format!("s{}", sharding.device_shards[position]),
            (_, Some((mesh, position))) => mesh.index_text(position, 0..mesh.axes.len()),
            (_, None) => String::new(),
        }
    }

    /// A device's tooltip, which also says in words what its colour says.
    pub(super) fn label(&self, device: usize) -> String {
        let label = facts::label(self.topology, self.arrangement, device);
        let TpuDevice { slice_index, coords, .. } = self.topology.devices[device];
        match (self.colouring, self.chip_loads.get(self.chip(slice_index, coords))) {
            (Colouring::Shard(_), _) => format!("{label}\nshard {}", self.note(device)),
            (Colouring::Traffic(traffic), _) => label + &traffic.tooltip(self.topology.devices[device].id),
            (_, Some(&load)) => format!("{label}\n{} on its busiest link", counted(load, "route")),
            _ => label,
        }
    }

    pub(super) fn add_legend(&self, scene: &mut Scene) {
        if let Colouring::Traffic(traffic) = self.colouring {
            return traffic.explain(scene);
        }
        if let Colouring::Load(_) = self.colouring {
            let mut shown = 0;
            for load in (0..4).map(|step| 1 + step * self.most_load.saturating_sub(1) / 3) {
                if load > std::mem::replace(&mut shown, load) && load <= self.most_load {
                    scene.add_legend(
                        Swatch::Line(self.load_paint(load), self.load_width(load) + 1.0),
                        counted(load, "route"),
                    );
                }
            }
            return;
        }
        let mut firsts = BTreeMap::new();
        for device in 0..self.topology.devices.len() {
            let Some(group) = self.group(device) else { continue };
            firsts.entry(group).or_insert(device);
            if firsts.len() > Paint::CATEGORY_COUNT {
                return scene.caption += "Colours repeat. ";
            }
        }
        for (group, device) in firsts {
            scene.add_legend(Swatch::Outline(Paint::of_group(group)), self.group_name(group, device));
        }
    }

    fn group_name(&self, group: usize, member: usize) -> String {
        match (self.colouring, self.arrangement) {
            (Colouring::Axis(axis), Some(mesh)) if mesh.axes.len() > 1 => {
                mesh.named_index(mesh.position(member).unwrap_or(0), Some(*axis))
            }
            (Colouring::Axis(_), _) => "all devices, in one ring".to_owned(),
            (Colouring::Replica, _) => format!("replica {group}"),
            (Colouring::Shard(sharding), _) => format!("s{group} {}", sharding.label(group as u32)),
            _ => format!("host {}", number(group)),
        }
    }
}
