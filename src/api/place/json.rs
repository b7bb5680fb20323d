//! A report as JSON. Long lists are made one item at a time, so a million nodes are never in memory as text.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use super::{Change, Expectation, Report};
use crate::analysis::placement::{CallId, NodeId, Placement, ReasonGroup, Route, Transfer};

/// How many copies of each route a summary lists.
const SUMMARY_COPIES: usize = 10;

/// A list of so many items, and how to make each.
struct List<'a, T>(usize, &'a dyn Fn(usize) -> T);

impl<T: Serialize> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.0).map(self.1))
    }
}

#[derive(serde::Serialize)]
struct Node<'a> {
    name: String,
    op: &'a str,
    device: Option<&'a str>,
    reason: &'static str,
    why: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    written_request: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    request: &'a str,
    /// Its place in `calls`.
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
}

/// A placement with its devices spelled out once.
struct Named<'a> {
    placement: &'a Placement,
    devices: Vec<String>,
}

impl<'a> Named<'a> {
    fn new(placement: &'a Placement) -> Self {
        Self { placement, devices: placement.devices().iter().map(ToString::to_string).collect() }
    }

    fn device(&self, node: NodeId) -> Option<&str> {
        self.placement.device(node).map(|device| &*self.devices[device as usize])
    }

    fn node(&self, node: NodeId) -> Node<'_> {
        let placement = self.placement;
        Node {
            name: placement.name(node),
            op: placement.op(node),
            device: self.device(node),
            reason: placement.reason(node).word(),
            why: placement.why(node),
            written_request: placement.written_request(node),
            request: placement.request(node),
            call: placement.call_of(node),
            role: placement.call_of(node).map(|_| placement.role(node).word()),
        }
    }

    fn nodes(&self, nodes: &[NodeId]) -> Value {
        nodes.iter().map(|&node| json!(self.node(node))).collect()
    }

    fn counts(&self, counts: &[u32]) -> Value {
        self.devices.iter().zip(counts).map(|(device, &count)| (device.clone(), Value::from(count))).collect()
    }

    fn copy(&self, copy: &Transfer) -> Value {
        json!({
            "source": self.placement.name(copy.source),
            "output": copy.output,
            "target": self.placement.name(copy.target),
            "from": self.device(copy.source),
            "to": self.device(copy.target),
            "type": self.placement.tensor_type(copy.source, copy.output),
            "bytes": copy.bytes,
            "exact": copy.exact,
        })
    }

    fn route(&self, route: &Route, most: usize) -> Value {
        json!({
            "from": self.devices[route.from as usize],
            "to": self.devices[route.to as usize],
            "count": route.copies.len(),
            "bytes": route.bytes,
            "unsized": route.unsized_count,
            "copies": route.copies.iter().take(most).map(|copy| self.copy(copy)).collect::<Value>(),
        })
    }

    fn change(&self, Change { after, comparison }: &Change) -> Value {
        let (named, summary) = (Named::new(after), after.summary());
        let moved = |&(before, now): &(NodeId, NodeId)| {
            json!({
                "name": after.name(now),
                "op": after.op(now),
                "from": self.device(before),
                "to": named.device(now),
                "reason": after.reason(now).word(),
                "why": after.why(now),
            })
        };
        json!({
            "ok": summary.ok,
            "headline": comparison.headline,
            "counts": named.counts(&summary.counts),
            "moved": comparison.moved.iter().map(moved).collect::<Value>(),
            "added": named.nodes(&comparison.added),
            "new_copies": comparison.new_copies.iter().map(|copy| named.copy(copy)).collect::<Value>(),
            "gone_copies": comparison.gone_copies,
            "new_errors": comparison.new_errors,
            "fixed_errors": comparison.fixed_errors,
        })
    }

    fn expectation(&self, expectation: &Expectation) -> Value {
        json!({
            "met": expectation.is_met(),
            "device": expectation.device,
            "offenders": self.nodes(&expectation.offenders),
            "allowed": expectation.allowed,
            "unused": expectation.unused,
        })
    }
}

fn group(group: &ReasonGroup) -> Value {
    let ops: Value = group.ops.iter().map(|(op, count)| (op.clone(), Value::from(*count))).collect();
    json!({ "reason": group.reason.word(), "count": group.count, "ops": ops })
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { placement, summary, .. } = self;
        let named = Named::new(placement);
        let most_copies = if self.lists { usize::MAX } else { SUMMARY_COPIES };
        let call = |call| {
            let mut info = json!(placement.call(call));
            info["nodes"] = named.nodes(&Vec::from_iter(placement.call_nodes(call)));
            info
        };
        let parts = [
            ("ok", Some(summary.ok.into())),
            ("headline", Some(summary.headline.as_str().into())),
            ("entry", Some(summary.entry.as_str().into())),
            ("default_device", Some(summary.default_device.map(|device| &*named.devices[device as usize]).into())),
            ("counts", Some(named.counts(&summary.counts))),
            ("unplaced", Some(summary.unplaced.into())),
            ("cpu_ops", Some(summary.cpu_groups.iter().map(group).collect())),
            ("errors", Some(json!(summary.errors))),
            ("warnings", Some(json!(summary.warnings))),
            ("transfers", Some(placement.transfers().iter().map(|route| named.route(route, most_copies)).collect())),
            ("explain", self.chain.as_ref().map(|chain| json!(chain))),
            ("compare", self.compared.as_ref().map(|change| named.change(change))),
            ("expect_on", self.expectation.as_ref().map(|expectation| named.expectation(expectation))),
            ("call", self.call.map(call)),
            ("what_if", self.what_if.as_ref().map(|change| named.change(change))),
        ];
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in &parts {
            value.iter().try_for_each(|value: &Value| map.serialize_entry(key, value))?;
        }
        if let Some(body) = &self.body {
            map.serialize_entry("body", body)?;
        }
        if self.lists {
            map.serialize_entry("nodes", &List(summary.node_count as usize, &|node| named.node(node as NodeId)))?;
            map.serialize_entry("calls", &List(summary.call_count as usize, &|call| placement.call(call as CallId)))?;
        }
        map.end()
    }
}
