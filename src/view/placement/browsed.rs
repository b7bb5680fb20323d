//! What is said of the tables and the op that the page browses.

use std::rc::Rc;

use super::tables::{CALL_NODES, COPIES, Columns, MOVED, OPS};
use crate::api::browse::{NodeFacts, Table};
use crate::api::place::Reason;
use crate::base::wording::list;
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

pub(crate) fn why_empty(table: &Table) -> String {
    match table {
        Table::Ops { search, .. } if !search.is_empty() => format!(
            "No op matches. Search for part of a name, or for `op:MatMul`, `device:GPU:1`, or `reason:` with {}. A `-` before a term excludes it.",
            list(Reason::ALL.map(Reason::word), "or")
        ),
        Table::Calls { .. } => {
            "No call matches. Search for part of a name, or for `policy:single_device` or `inlined:no`.".to_owned()
        }
        Table::Copies => "No tensor is known to go from one device to another.".to_owned(),
        _ => "There are none.".to_owned(),
    }
}

pub(crate) fn node_facts(node: &NodeFacts) -> Vec<Fact> {
    let request = |request: &str| Some(if request.is_empty() { "nothing" } else { request }.to_owned());
    let mut facts = vec![("Op", Some(node.op.clone())), ("Requested", request(&node.written_request))];
    facts.extend((node.request != node.written_request).then(|| ("After inlining", request(&node.request))));
    facts.push(("Device", Some(node.device.as_ref().map_or("none".to_owned(), DeviceName::label))));
    facts
}
