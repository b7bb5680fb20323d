//! What is said of the tables and the op that the page browses.

use std::rc::Rc;

use super::tables::{CALL_NODES, COPIES, Columns, MOVED, OPS};
use crate::api::browse::{Change, NodeFacts, Table, Term};
use crate::api::place::Reason;
use crate::base::wording::{list, quoted};
use crate::machine::device::DeviceName;
use crate::view::document::Fact;
use crate::view::table::Column;

const CALLS: Columns = &[
    ("Call", 215),
    ("Function", 145),
    ("Policy", 105),
    ("Inlined", 70),
    ("Requested", 100),
    ("Where its own ops run", 235),
];

pub(crate) fn columns_of(table: &Table) -> Rc<[Column]> {
    let columns = match table {
        Table::Ops { .. } => OPS,
        Table::Calls { .. } | Table::AllCalls => CALLS,
        Table::CallNodes(_) => CALL_NODES,
        Table::Moved(_) => MOVED,
        Table::Copies | Table::NewCopies(_) => COPIES,
    };
    columns.iter().map(|&(title, width)| Column::new(title, width)).collect()
}

/// `culprit` is the term of the search that is to blame.
pub(crate) fn why_empty(table: &Table, culprit: Option<&Term>) -> String {
    let noun = match table {
        Table::Ops { .. } => "op",
        Table::Calls { .. } => "call",
        Table::Copies => return "No tensor is known to go from one device to another.".to_owned(),
        _ => return "There are none.".to_owned(),
    };
    let Some(Term { key, values, .. }) = culprit else {
        return format!("No {noun} matches all the terms together. A `-` before a term excludes its matches.");
    };
    let (values, keys) = (list(values.iter().map(|value| quoted(value)), "or"), table.search_keys());
    let usage = format!("Search for a word, or use {}.", list(keys.iter().map(|key| format!("`{key}:`")), "or"));
    match &**key {
        "" => format!("No {noun} matches {values}. {usage}"),
        key if !keys.contains(&key) => format!("{} is not a key for {noun}s. {usage}", quoted(&format!("{key}:"))),
        "reason" => {
            let reasons = list(Reason::ALL.map(Reason::word), "or");
            format!("No op has the reason {values}. Use a word of the Reason column, or {reasons}.")
        }
        key => format!("No {noun} has {values} for `{key}:`."),
    }
}

/// Which placement an op is explained in: the other side of a change, or else the one that is shown. `compared` is
/// indexed by [`Change`]. With nothing to compare, there is no title.
pub(crate) fn side_title(side: Option<Change>, compared: [bool; 2], other_machine: &str) -> Option<String> {
    let machine = if side == Some(Change::Machine) { quoted(other_machine) } else { "this machine".to_owned() };
    let with = if side == Some(Change::WhatIf) { "Without the what-if" } else { "With the what-if" };
    match compared {
        [false, false] => None,
        [true, false] => Some(with.to_owned()),
        [false, true] => Some(format!("On {machine}")),
        [true, true] => Some(format!("On {machine}, {}", with.to_ascii_lowercase())),
    }
}

pub(crate) fn node_facts(node: &NodeFacts) -> Vec<Fact> {
    let request = |request: &str| Some(if request.is_empty() { "nothing" } else { request }.to_owned());
    let mut facts = vec![("Op", Some(node.op.clone())), ("Requested", request(&node.written_request))];
    facts.extend((node.request != node.written_request).then(|| ("After inlining", request(&node.request))));
    facts.push(("Device", Some(node.device.as_ref().map_or("none".to_owned(), DeviceName::label))));
    facts
}
