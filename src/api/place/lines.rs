//! A node, a call or a copy as one line of a table.

use serde::{Deserialize, Serialize};

use crate::analysis::placement::{Comparison, NodeId, Placement, Transfer};
use crate::machine::device::DeviceName;

#[derive(Serialize, Deserialize)]
pub(crate) struct Line {
    /// The op or call that it selects. A heading has none.
    pub key: Option<String>,
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Field {
    Text(String),
    /// A node's name, of which the end matters most.
    Name(String),
    /// A name without the call that it is in. The line's key has all of it.
    Inner(String),
    /// A node, and the index of one of its outputs.
    Output(String, u32),
    /// A reason, which may name other nodes.
    Why(String),
    /// A requested device, which may be empty.
    Request(String),
    Device(Option<DeviceName>),
    Tally(Tally),
    /// A size, if known, and whether it is exact or a lower bound.
    Bytes(Option<u64>, bool),
    /// A call's name within its parent. `open` is `None` for a leaf.
    Branch {
        label: String,
        parent: String,
        depth: u16,
        open: Option<bool>,
    },
}

pub(crate) fn node_line(placement: &Placement, node: NodeId, before: Option<Field>) -> Line {
    let name = placement.name(node);
    let mut fields = vec![Field::Name(name.clone())];
    fields.extend(before);
    fields.extend([
        Field::Device(device_of(placement, node)),
        Field::Text(placement.op(node).to_owned()),
        Field::Why(placement.why(node)),
    ]);
    Line { key: Some(name), fields }
}

pub(crate) fn moved_line(before: &Placement, after: &Placement, comparison: &Comparison, index: usize) -> Line {
    match comparison.moved.get(index) {
        Some(&(old, new)) => node_line(after, new, Some(Field::Device(device_of(before, old)))),
        None => node_line(after, comparison.added[index - comparison.moved.len()], Some(Field::Text("new".to_owned()))),
    }
}

pub(crate) fn call_node_line(placement: &Placement, call: &str, node: NodeId) -> Line {
    let name = placement.name(node);
    let fields = vec![
        Field::Text(placement.role(node).word().to_owned()),
        Field::Inner(within(&name, call).to_owned()),
        Field::Text(placement.op(node).to_owned()),
        Field::Request(short_request(placement.written_request(node))),
        Field::Request(short_request(placement.request(node))),
        Field::Device(device_of(placement, node)),
        Field::Why(placement.why(node)),
    ];
    Line { key: Some(name), fields }
}

/// A name without the call that it is in. The nodes that inlining adds have `Func/` before that.
pub(in crate::api) fn within<'a>(name: &'a str, call: &str) -> &'a str {
    let inner = |name: &'a str| name.strip_prefix(call)?.strip_prefix('/');
    inner(name).or_else(|| inner(name.strip_prefix("Func/")?)).unwrap_or(name)
}

pub(crate) fn copy_line(placement: &Placement, copy: Transfer) -> Line {
    let source = placement.name(copy.source);
    let fields = vec![
        Field::Output(source.clone(), copy.output),
        Field::Device(device_of(placement, copy.source)),
        Field::Name(placement.name(copy.target)),
        Field::Device(device_of(placement, copy.target)),
        Field::Text(placement.tensor_type(copy.source, copy.output)),
        Field::Bytes(copy.bytes, copy.exact),
    ];
    Line { key: Some(source), fields }
}

/// How many ops each device has, in the machine's order. `None` stands for those without a device.
pub(crate) type Tally = Vec<(Option<DeviceName>, u32)>;

/// The index of a node's device, or one past the last if it has none.
pub(in crate::api) fn slot(placement: &Placement, node: NodeId) -> usize {
    placement.device(node).map_or(placement.devices().len(), |device| device as usize)
}

pub(in crate::api) fn device_of(placement: &Placement, node: NodeId) -> Option<DeviceName> {
    placement.devices().get(slot(placement, node)).cloned()
}

/// A request without the parts that every local device has.
pub(in crate::api) fn short_request(request: &str) -> String {
    let request =
        request.strip_prefix("/job:localhost/replica:0/task:0").filter(|rest| !rest.is_empty()).unwrap_or(request);
    request.strip_prefix("/device:").unwrap_or(request).to_owned()
}
