//! The tables. The order of a table's rows is worked out once, and only the rows in sight are put into words.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::search::{self, Term};
use super::{Compared, Item, Shown, call_tree, tally};
use crate::analysis::placement::{CallId, NodeId, Placement, Role, Route};
use crate::api::place::lines::{
    Field, Line, call_node_line, copy_line, moved_line, node_line, short_request, slot, within,
};
use crate::api::{Attachment, Query, Session};
use crate::base::diagnostic::Result;
use crate::base::wording::{bytes, counted};

/// More tables than a view shows at once.
const ORDERS_KEPT: usize = 8;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub ticket: u32,
    pub table: Table,
    pub start: u32,
    pub count: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Table {
    Ops {
        search: String,
        order: Option<OpOrder>,
    },
    /// `toggled` names the calls that the user opened or folded.
    Calls {
        search: String,
        toggled: Vec<String>,
    },
    /// The tree of calls with nothing folded.
    AllCalls,
    CallNodes(String),
    Copies,
    Moved(Change),
    NewCopies(Change),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpOrder {
    /// Name, device, op or reason.
    pub column: u8,
    pub descending: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Change {
    WhatIf,
    Machine,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Window {
    pub total: u32,
    /// How many rows [`Table::unfolded`] has.
    pub unfolded: u32,
    pub start: u32,
    pub lines: Vec<Line>,
    /// The term to blame, if a search has found nothing.
    pub culprit: Option<Term>,
}

pub(super) type Orders = Vec<(Table, Rc<Vec<Item>>)>;

impl Table {
    /// What an export holds.
    pub(crate) fn unfolded(&self) -> Self {
        match self {
            Self::Calls { .. } if self.terms().is_empty() => Self::AllCalls,
            _ => self.clone(),
        }
    }

    pub(crate) fn search_keys(&self) -> &'static [&'static str] {
        if matches!(self, Self::Calls { .. }) { search::CALL_KEYS } else { search::OP_KEYS }
    }

    fn terms(&self) -> Vec<Term> {
        match self {
            Self::Ops { search, .. } | Self::Calls { search, .. } => search::terms(search),
            _ => Vec::new(),
        }
    }
}

impl Query for Rows {
    type Answer = Window;

    fn answer(self, _: &[Attachment], session: &mut Session) -> Result<Window> {
        let shown = super::shown(session, self.ticket)?;
        let order = shown.order(&self.table);
        let items = order.iter().skip(self.start as usize).take(self.count as usize);
        let lines = items.filter_map(|&item| shown.line(&self.table, item)).collect();
        let total = order.len() as u32;
        let unfolded = if self.table.unfolded() == Table::AllCalls { shown.placement.call_count() } else { total };
        let finds = |terms: &[Term]| !shown.matching(&self.table, terms).is_empty();
        let culprit = (total == 0).then(|| search::culprit(&self.table.terms(), self.table.search_keys(), &finds));
        Ok(Window { total, unfolded, start: self.start, lines, culprit: culprit.flatten() })
    }
}

impl Shown {
    pub(super) fn order(&mut self, table: &Table) -> Rc<Vec<Item>> {
        let kept = self.orders.iter().position(|(kept, _)| kept == table).map(|index| self.orders.remove(index).1);
        let order = kept.unwrap_or_else(|| Rc::new(self.work_out_order(table)));
        self.orders.insert(0, (table.clone(), order.clone()));
        self.orders.truncate(ORDERS_KEPT);
        order
    }

    fn members(&self) -> &[Vec<NodeId>] {
        self.members.get_or_init(|| call_tree::members(&self.placement))
    }

    /// The numbers of calls or of nodes.
    fn matching(&self, table: &Table, terms: &[Term]) -> Vec<u32> {
        match table {
            Table::Calls { .. } => search::matching_calls(&self.placement, self.members(), terms),
            _ => search::matching_nodes(&self.placement, terms),
        }
    }

    fn work_out_order(&self, table: &Table) -> Vec<Item> {
        let (placement, terms) = (&*self.placement, table.terms());
        let changed = |change: &Change, count: fn(&Compared) -> usize| {
            (0..self.changes[*change as usize].as_ref().map_or(0, count) as u32).map(Item::Changed).collect()
        };
        match table {
            Table::Ops { order, .. } => {
                let nodes = self.matching(table, &terms);
                let nodes = if let Some(order) = order { sorted(placement, &nodes, *order) } else { nodes };
                nodes.into_iter().map(Item::Node).collect()
            }
            Table::Calls { toggled, .. } if terms.is_empty() => call_tree::order(placement, Some(toggled)),
            Table::Calls { .. } => {
                self.matching(table, &terms).into_iter().map(|call| Item::Call { call, depth: 0, open: None }).collect()
            }
            Table::AllCalls => call_tree::order(placement, None),
            Table::CallNodes(call) => {
                let nodes: Vec<_> =
                    placement.find_call(call).into_iter().flat_map(|call| placement.call_nodes(call)).collect();
                let in_role =
                    |role| nodes.iter().filter(move |&&node| placement.role(node) == role).copied().map(Item::Node);
                [Role::Input, Role::Body, Role::Output, Role::Control].into_iter().flat_map(in_role).collect()
            }
            Table::Copies => {
                let mut order = Vec::new();
                for (route, Route { copies, .. }) in (0..).zip(placement.transfers()) {
                    order.push(Item::Route(route));
                    order.extend((0..copies.len() as u32).map(|index| Item::Copy { route, index }));
                }
                order
            }
            Table::Moved(change) => {
                changed(change, |change| change.comparison.moved.len() + change.comparison.added.len())
            }
            Table::NewCopies(change) => changed(change, |change| change.comparison.new_copies.len()),
        }
    }

    fn line(&self, table: &Table, item: Item) -> Option<Line> {
        let placement = &*self.placement;
        Some(match (item, table) {
            (Item::Node(node), Table::CallNodes(call)) => call_node_line(placement, call, node),
            (Item::Node(node), _) => node_line(placement, node, None),
            (Item::Call { call, depth, open }, _) => {
                call_line(placement, call, &self.members()[call as usize], depth, open)
            }
            (Item::Route(route), _) => route_line(placement, &placement.transfers()[route as usize]),
            (Item::Copy { route, index }, _) => {
                copy_line(placement, placement.transfers()[route as usize].copies[index as usize])
            }
            (Item::Changed(index), Table::Moved(change)) => {
                let Compared { before, after, comparison } = self.changes[*change as usize].as_ref()?;
                moved_line(before, after, comparison, index as usize)
            }
            (Item::Changed(index), Table::NewCopies(change)) => {
                let change = self.changes[*change as usize].as_ref()?;
                copy_line(&change.after, change.comparison.new_copies[index as usize])
            }
            (Item::Changed(_), _) => return None,
        })
    }
}

/// Ties keep the graph's order.
fn sorted(placement: &Placement, nodes: &[NodeId], order: OpOrder) -> Vec<NodeId> {
    let (mut text, mut keyed) = (String::new(), Vec::with_capacity(nodes.len()));
    for &node in nodes {
        let start = text.len();
        match order.column {
            0 => placement.write_name(node, &mut text),
            1 => {}
            2 => text.push_str(placement.op(node)),
            _ => text.push_str(placement.reason(node).word()),
        }
        keyed.push((if order.column == 1 { slot(placement, node) } else { 0 }, start..text.len(), node));
    }
    keyed.sort_by(|a, b| {
        let ordering = a.0.cmp(&b.0).then_with(|| text.as_bytes()[a.1.clone()].cmp(&text.as_bytes()[b.1.clone()]));
        (if order.descending { ordering.reverse() } else { ordering }).then(a.2.cmp(&b.2))
    });
    keyed.into_iter().map(|(.., node)| node).collect()
}

fn call_line(placement: &Placement, id: CallId, members: &[NodeId], depth: u16, open: Option<bool>) -> Line {
    let call = placement.call(id);
    let parent = call.parent.map(|parent| placement.call(parent).name).unwrap_or_default();
    let label = if depth > 0 { within(&call.name, &parent) } else { &call.name }.to_owned();
    let itself = call.node.filter(|_| !call.inlined);
    let fields = vec![
        Field::Branch { label, parent, depth, open },
        Field::Text(call.function),
        Field::Text(call.policy.word().to_owned()),
        Field::Text(if call.inlined { "yes" } else { "no" }.to_owned()),
        Field::Request(short_request(&call.request)),
        Field::Tally(tally(placement, members.iter().copied().chain(itself))),
    ];
    Line { key: Some(call.name), fields }
}

fn route_line(placement: &Placement, route: &Route) -> Line {
    let [from, to] = [route.from, route.to].map(|device| placement.devices()[device as usize].label());
    let is_exact = route.unsized_count == 0 && route.copies.iter().all(|copy| copy.exact);
    let size = match route.bytes {
        0 if !is_exact => "of unknown size".to_owned(),
        size => format!("{}{}", if is_exact { "" } else { "at least " }, bytes(size)),
    };
    Line {
        key: None,
        fields: vec![Field::Text(format!("{from} → {to}: {}, {size}", counted(route.copies.len(), "copy")))],
    }
}
