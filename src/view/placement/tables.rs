//! The tables of nodes, calls and copies, and the facts about one call.

use crate::api::place::CallInfo;
use crate::api::place::lines::{Field, Line, Tally};
use crate::base::wording::{bytes, number};
use crate::machine::device::DeviceName;
use crate::view::document::Fact;
use crate::view::table::{Cell, Row};

/// Titles, with their usual widths in pixels.
pub(crate) type Columns = &'static [(&'static str, u32)];

pub(crate) const OPS: Columns = &[("Name", 235), ("Device", 85), ("Op", 130), ("Reason", 380)];
pub(crate) const MOVED: Columns = &[("Name", 200), ("Before", 80), ("After", 80), ("Op", 80), ("Reason", 420)];
pub(crate) const COPIES: Columns =
    &[("Source", 215), ("From", 85), ("Consumer", 215), ("To", 85), ("Tensor", 130), (">Bytes", 90)];
pub(crate) const CALL_NODES: Columns = &[
    ("Role", 50),
    ("Name", 120),
    ("Op", 70),
    ("Requested", 90),
    ("After inlining", 115),
    ("Final device", 100),
    ("Reason", 420),
];

pub(crate) fn row(line: &Line) -> Row {
    let (key, mut more) = (line.key.clone().unwrap_or_default(), Vec::new());
    let cell = |field: &Field| match field {
        Field::Request(request) if request.is_empty() => Cell::text("nothing"),
        Field::Text(text) | Field::Why(text) | Field::Name(text) | Field::Request(text) => Cell::text(text),
        Field::Inner(name) => {
            more.push(("Full name", Cell::text(&key)));
            Cell::text(name)
        }
        Field::Output(node, index) => {
            more.push(("Output", Cell::index(*index)));
            Cell::standing_for(format!("{node}:{index}"), node.clone())
        }
        Field::Device(device) => device.as_ref().map_or(Cell::text("none"), Cell::device),
        Field::Tally(tally) => Cell::text(tally_text(tally).join(", ")),
        Field::Bytes(size, exact) => {
            more.push(("Lower bound", Cell::known(*size, |_| Cell::yes_or_no(!exact))));
            size_cell(*size, *exact)
        }
        Field::Branch { parent, .. } => {
            more.push(("Parent", Cell::text(parent)));
            Cell::text(&key)
        }
    };
    Row { cells: line.fields.iter().map(cell).collect(), heading: line.key.is_none(), key, more }
}

pub(super) fn size_cell(size: Option<u64>, exact: bool) -> Cell {
    Cell::known(size, |size| Cell::number(size as f64, format!("{}{}", if exact { "" } else { "≥ " }, bytes(size))))
}

pub(crate) fn tally_text(tally: &Tally) -> Vec<String> {
    let text = |(device, count): &(Option<DeviceName>, u32)| match device {
        Some(device) => format!("{} on {}", number(*count), device.label()),
        None => format!("{} without a device", number(*count)),
    };
    tally.iter().map(text).collect()
}

pub(crate) fn call_facts(call: &CallInfo) -> Vec<Fact> {
    let request = match (&*call.written_request, &*call.request) {
        (_, "") => "no device".to_owned(),
        (written, request) if written == request => request.to_owned(),
        ("", request) => format!("{request}, which it takes from its own caller"),
        (written, request) => format!("{request}; the file says {written}"),
    };
    let op = if call.op == call.function { "direct call" } else { &call.op };
    let facts = [
        ("Call", format!("{}, a {op}", call.name)),
        ("Function", call.function.clone()),
        ("Policy", format!("{}: {}", call.policy.word(), call.policy_reason)),
        ("Inlined", inlined(call)),
        ("Requested device", request),
    ];
    facts.map(|(name, value)| (name, Some(value))).into()
}

pub(super) fn inlined(call: &CallInfo) -> String {
    call.not_inlined_reason.as_ref().map_or("yes".to_owned(), |why| format!("no: {why}"))
}
