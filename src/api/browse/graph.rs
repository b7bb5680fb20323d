//! One level of the folded graph: the parts of the open scope and of those around it, and the data that flows between them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Item;
use super::fold::Group;
use super::rows::Table;
use super::tally;
use crate::analysis::placement::{NodeId, Placement};
use crate::api::place::lines::{Tally, device_of, slot};
use crate::api::{Attachment, Query, Session};
use crate::base::diagnostic::Result;

/// Joins the labels from the whole graph down to a scope. No node's name may have it.
const TRAIL_SEPARATOR: char = '|';
/// Before a node's name, asks for the innermost scope that holds that node.
pub(crate) const SCOPE_OF_NODE: &str = "@";
/// With no scope asked for, a part that has this percentage of the ops is opened: the rest is a wrapper round it.
const DOMINANT_PERCENT: u64 = 75;
const OUTSIDE: u16 = u16::MAX;
/// The scopes around the open one are drawn, from the nearest out, as far as these allow. Its parent always is.
const MOST_SCOPES: usize = 4;
const MOST_PARTS: usize = 48;
/// The devices outside the scopes that get a box on each side; further ones share the last box.
const MOST_PORTS: usize = 6;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DrawLevel {
    pub ticket: u32,
    /// The `id` of a part or of a step of the trail.
    pub scope: Option<String>,
    pub search: String,
    pub selected: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Level {
    /// From the whole graph down to the open scope.
    pub trail: Vec<Part>,
    /// How many of the trail's last steps are drawn as frames, one inside another.
    pub frames: u8,
    /// Those of the open scope come first.
    pub parts: Vec<Part>,
    pub links: Vec<Link>,
    /// The parts that hold a match of the search, and the one that holds the selected op.
    pub matches: BTreeSet<u16>,
    pub selected: Option<u16>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    /// An op's name, or the scope to open.
    pub id: String,
    pub label: String,
    pub kind: PartKind,
    pub tally: Tally,
    /// How many frames are around it.
    pub depth: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum PartKind {
    Op(String),
    /// An inlined call, with its function.
    Call(String),
    Scope,
    /// Stands for the ops of one device that are outside the outermost frame.
    Port,
}

/// The data edges from one part to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub from: u16,
    pub to: u16,
    /// How many of them go from one device to another.
    pub crossing: u32,
}

#[derive(Default)]
pub(super) struct Folding {
    root: Option<Group>,
    /// The last level, with the scope that was asked for and the part that each node is in.
    drawn: Option<(Option<String>, Level, Vec<u16>)>,
}

impl Query for DrawLevel {
    type Answer = Level;

    fn answer(self, _: &[Attachment], session: &mut Session) -> Result<Level> {
        let shown = super::shown(session, self.ticket)?;
        let search = Some(self.search).filter(|search| !search.trim().is_empty());
        let found = search.map(|search| shown.order(&Table::Ops { search, order: None }));
        let (placement, Folding { root, drawn }) = (&*shown.placement, &mut shown.folding);
        drawn.take_if(|drawn| drawn.0 != self.scope);
        let (_, level, owners) = drawn.get_or_insert_with(|| {
            let root = root.get_or_insert_with(|| Group::whole(placement));
            let (level, owners) = level(placement, root, self.scope.as_deref());
            (self.scope, level, owners)
        });
        let owner = |item: &Item| if let Item::Node(node) = *item { Some(owners[node as usize]) } else { None };
        let matches =
            found.iter().flat_map(|found| found.iter()).filter_map(owner).filter(|&part| part != OUTSIDE).collect();
        let selected = self.selected.and_then(|name| placement.find(&name)).map(|node| owners[node as usize]);
        Ok(Level { matches, selected: selected.filter(|&part| part != OUTSIDE), ..level.clone() })
    }
}

impl Level {
    /// The steps of the trail that are frames, after the one that holds them.
    pub(crate) fn framed(&self) -> &[Part] {
        &self.trail[self.trail.len().saturating_sub(usize::from(self.frames) + 1)..]
    }
}

/// Splits the groups down to a scope. Gives the index of each among its siblings.
fn open(placement: &Placement, mut group: &mut Group, scope: Option<&str>) -> Vec<usize> {
    let node = scope.and_then(|scope| placement.find(scope.strip_prefix(SCOPE_OF_NODE)?));
    let mut labels = scope.unwrap_or_default().split(TRAIL_SEPARATOR).skip(1);
    let mut path = Vec::new();
    loop {
        let (label, total) = (labels.next(), group.nodes.len() as u64);
        let is_next = |part: &Group| match (node, scope) {
            (Some(node), _) => part.nodes.binary_search(&node).is_ok(),
            (None, Some(_)) => Some(&*part.label) == label,
            (None, None) => part.nodes.len() as u64 * 100 >= total * DOMINANT_PERCENT,
        };
        let Some(next) = group.parts(placement).iter().position(|part| part.nodes.len() > 1 && is_next(part)) else {
            return path;
        };
        group = &mut group.parts(placement)[next];
        path.push(next);
    }
}

fn level(placement: &Placement, root: &mut Group, scope: Option<&str>) -> (Level, Vec<u16>) {
    let path = open(placement, root, scope);
    let (mut groups, mut trail) = (vec![&*root], vec![part(placement, root, None)]);
    for (step, &next) in path.iter().enumerate() {
        groups.push(&groups[step].known_parts()[next]);
        trail.push(part(placement, groups[step + 1], trail.last()));
    }
    let (mut owners, mut parts) = (vec![OUTSIDE; placement.node_count() as usize], Vec::new());
    let mut outermost = groups.len();
    for (step, group) in groups.iter().enumerate().rev().take(MOST_SCOPES) {
        if step + 2 < groups.len() && parts.len() + group.known_parts().len() > MOST_PARTS {
            break;
        }
        outermost = step;
        for (_, member) in group.known_parts().iter().enumerate().filter(|(index, _)| path.get(step) != Some(index)) {
            member.nodes.iter().for_each(|&node| owners[node as usize] = parts.len() as u16);
            // For now the depth counts outwards from the open scope.
            parts.push(Part { depth: (path.len() - step) as u8, ..part(placement, member, trail.get(step)) });
        }
    }
    // The whole graph needs no frame.
    let frames = (groups.len() - outermost.max(1)) as u8;
    parts.iter_mut().for_each(|part| part.depth = frames - part.depth);
    let mut level = Level { trail, frames, parts, ..Level::default() };
    add_links(placement, &owners, &mut level);
    (level, owners)
}

fn part(placement: &Placement, group: &Group, parent: Option<&Part>) -> Part {
    let (id, kind) = match (&group.nodes[..], parent) {
        (_, None) => (group.label.clone(), PartKind::Scope),
        (&[node], _) => (placement.name(node), PartKind::Op(placement.op(node).to_owned())),
        (_, Some(parent)) => {
            let kind = function_of(placement, group).map_or(PartKind::Scope, PartKind::Call);
            (format!("{}{TRAIL_SEPARATOR}{}", parent.id, group.label), kind)
        }
    };
    Part { id, label: group.label.clone(), kind, tally: tally(placement, group.nodes.iter().copied()), depth: 0 }
}

/// The function whose inlined call the group is, if it is one. A run has its parent's prefix, and is none.
fn function_of(placement: &Placement, group: &Group) -> Option<String> {
    let name = group.prefix.strip_suffix('/').filter(|name| name.ends_with(&group.label))?;
    let calls = std::iter::successors(placement.call_of(group.nodes[0]), |&call| placement.call_parent(call));
    let call = calls.map(|call| placement.call(call)).find(|call| call.name.len() <= name.len())?;
    (call.name == name).then_some(call.function)
}

fn add_links(placement: &Placement, owners: &[u16], level: &mut Level) {
    let width = level.parts.len() + 2 * MOST_PORTS;
    let mut crossings: Vec<Option<u32>> = vec![None; width * width];
    let mut ports = [Vec::new(), Vec::new()];
    for edge in placement.edges().iter().filter(|edge| !edge.is_control()) {
        let ends = [edge.source, edge.target];
        if owners[edge.source as usize] == owners[edge.target as usize] {
            continue;
        }
        let [from, to] = [0, 1].map(|side| match owners[ends[side] as usize] {
            OUTSIDE => port(placement, ends[side], ["from", "to"][side], &mut ports[side], level),
            part => usize::from(part),
        });
        let crosses = matches!(ends.map(|node| placement.device(node)), [Some(a), Some(b)] if a != b);
        *crossings[from * width + to].get_or_insert(0) += u32::from(crosses);
    }
    let link = |(at, crossing): (usize, Option<u32>)| {
        Some(Link { from: (at / width) as u16, to: (at % width) as u16, crossing: crossing? })
    };
    level.links = crossings.into_iter().enumerate().filter_map(link).collect();
}

/// The part that stands for an outside node. `ports` holds the device and the part of those made so far.
fn port(placement: &Placement, node: NodeId, side: &str, ports: &mut Vec<(usize, usize)>, level: &mut Level) -> usize {
    let slot = slot(placement, node);
    if let Some(&(_, part)) = ports.iter().find(|port| port.0 == slot).or(ports.get(MOST_PORTS - 1)) {
        return part;
    }
    let device = device_of(placement, node).filter(|_| ports.len() + 1 < MOST_PORTS);
    let label = format!("{side} {}", device.as_ref().map_or("elsewhere".to_owned(), |device| device.label()));
    let parent = level.framed()[0].id.clone();
    ports.push((slot, level.parts.len()));
    level.parts.push(Part { id: parent, label, kind: PartKind::Port, tally: vec![(device, 0)], depth: 0 });
    level.parts.len() - 1
}
