//! The JSON of a placement. Long lists are made one item at a time, so a million nodes are never in memory as text.

use std::borrow::Cow;
use std::ops::Range;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use super::expectation::Expectation;
use super::model::OpenedFile;
use super::report::{Change, PlaceReport};
use crate::analysis::placement::{self, CallId, CallInfo, NodeId, Problem, Reason, ReasonGroup, Role, Step, Transfer};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::LinesRead;

/// How many copies of each route a summary lists.
const SUMMARY_COPIES: usize = 10;

#[derive(Serialize, JsonSchema)]
struct Placement<'a> {
    ok: bool,
    headline: &'a str,
    /// What was placed.
    entry: &'a str,
    default_device: Option<&'a str>,
    counts: Counts<'a>,
    unplaced: u32,
    cpu_ops: Vec<CpuOps<'a>>,
    /// The first is the one at which TensorFlow stops.
    errors: &'a [Problem],
    warnings: &'a [Problem],
    /// Which file of a folder or zip was opened, if there was a choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    opened: Option<&'a OpenedFile>,
    /// That choice in words, and what is doubtful about the machine.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [Diagnostic],
    /// The lines that were used of each listing.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    read: &'a [LinesRead],
    transfers: Vec<Transfers<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<&'a [Step]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compare: Option<Comparison<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expect_on: Option<Expected<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<CallWithNodes<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    what_if: Option<Comparison<'a>>,
    /// The body of `call`, if it was not inlined.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<&'a PlaceReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<List<'a, PlacedNode<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<List<'a, CallInfo>>,
    /// The functions of each `If`, `Case` and `While` that is not lowered, if there is any.
    #[serde(skip_serializing_if = "Option::is_none")]
    branches: Option<List<'a, CallInfo>>,
}

#[derive(Serialize, JsonSchema)]
struct PlacedNode<'a> {
    name: String,
    op: &'a str,
    device: Option<&'a str>,
    reason: Reason,
    why: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    written_request: &'a str,
    /// After the callers' policies.
    #[serde(skip_serializing_if = "str::is_empty")]
    request: &'a str,
    /// An index into `calls`.
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
}

#[derive(Serialize, JsonSchema)]
struct CpuOps<'a> {
    reason: Reason,
    count: u32,
    ops: Counts<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Transfers<'a> {
    from: &'a str,
    to: &'a str,
    count: usize,
    bytes: u64,
    r#unsized: u32,
    copies: List<'a, Copy<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Copy<'a> {
    source: String,
    output: u32,
    target: String,
    from: &'a str,
    to: &'a str,
    r#type: String,
    bytes: Option<u64>,
    /// False where an unknown dimension was counted as 1.
    exact: bool,
}

#[derive(Serialize, JsonSchema)]
struct Comparison<'a> {
    ok: bool,
    headline: &'a str,
    counts: Counts<'a>,
    moved: List<'a, Moved<'a>>,
    added: List<'a, PlacedNode<'a>>,
    new_copies: List<'a, Copy<'a>>,
    gone_copies: u32,
    new_errors: &'a [Problem],
    fixed_errors: &'a [Problem],
}

#[derive(Serialize, JsonSchema)]
struct Moved<'a> {
    name: String,
    op: &'a str,
    from: Option<&'a str>,
    to: Option<&'a str>,
    reason: Reason,
    why: String,
}

#[derive(Serialize, JsonSchema)]
struct Expected<'a> {
    met: bool,
    device: &'a str,
    offenders: List<'a, PlacedNode<'a>>,
    /// What would fail or stray at the first call.
    hazards: &'a [Problem],
    allowed: u32,
    unused: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct CallWithNodes<'a> {
    #[serde(flatten)]
    call: CallInfo,
    nodes: Vec<PlacedNode<'a>>,
}

/// An object of counts by name, in this order.
#[derive(JsonSchema)]
#[schemars(inline, with = "std::collections::BTreeMap<String, u32>")]
struct Counts<'a>(Vec<(&'a str, u32)>);

/// So many items, and how to make each.
#[derive(JsonSchema)]
#[schemars(inline, with = "Vec<T>")]
struct List<'a, T>(usize, Box<dyn Fn(usize) -> T + 'a>);

impl Serialize for Counts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl<T: Serialize> Serialize for List<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.0).map(&self.1))
    }
}

fn list<'a, I: std::marker::Copy, T>(items: &'a [I], make: impl Fn(I) -> T + 'a) -> List<'a, T> {
    List(items.len(), Box::new(move |index| make(items[index])))
}

/// A placement with its devices spelled out once.
struct Named<'a> {
    placement: &'a placement::Placement,
    devices: Vec<String>,
}

impl<'a> Named<'a> {
    fn new(placement: &'a placement::Placement) -> Self {
        Self { placement, devices: placement.devices().iter().map(ToString::to_string).collect() }
    }

    fn device(&self, node: NodeId) -> Option<&str> {
        self.placement.device(node).map(|device| &*self.devices[device as usize])
    }

    fn node(&self, node: NodeId) -> PlacedNode<'_> {
        let placement = self.placement;
        PlacedNode {
            name: placement.name(node),
            op: placement.op(node),
            device: self.device(node),
            reason: placement.reason(node),
            why: placement.why(node),
            written_request: placement.written_request(node),
            request: placement.request(node),
            call: placement.call_of(node),
            role: placement.call_of(node).map(|_| placement.role(node)),
        }
    }

    fn counts(&self, counts: &[u32]) -> Counts<'_> {
        Counts(self.devices.iter().map(String::as_str).zip(counts.iter().copied()).collect())
    }

    fn copy(&self, Transfer { source, output, target, bytes, exact }: Transfer) -> Copy<'_> {
        let [from, to] = [source, target].map(|node| self.device(node).unwrap_or_default());
        let r#type = self.placement.tensor_type(source, output);
        let [source, target] = [source, target].map(|node| self.placement.name(node));
        Copy { source, output, target, from, to, r#type, bytes, exact }
    }

    fn transfers(&self, most: usize) -> Vec<Transfers<'_>> {
        let routes = self.placement.transfers().iter().map(|route| Transfers {
            from: &self.devices[route.from as usize],
            to: &self.devices[route.to as usize],
            count: route.copies.len(),
            bytes: route.bytes,
            r#unsized: route.unsized_count,
            copies: list(&route.copies[..most.min(route.copies.len())], |copy| self.copy(copy)),
        });
        routes.collect()
    }

    fn comparison(&'a self, (change, after): &'a (&Change, Named)) -> Comparison<'a> {
        let (comparison, summary) = (&change.comparison, change.after.summary());
        let moved = |(before, now)| {
            let PlacedNode { name, op, device, reason, why, .. } = after.node(now);
            Moved { name, op, from: self.device(before), to: device, reason, why }
        };
        Comparison {
            ok: summary.ok,
            headline: &comparison.headline,
            counts: after.counts(&summary.counts),
            moved: list(&comparison.moved, moved),
            added: list(&comparison.added, |node| after.node(node)),
            new_copies: list(&comparison.new_copies, |copy| after.copy(copy)),
            gone_copies: comparison.gone_copies,
            new_errors: &comparison.new_errors,
            fixed_errors: &comparison.fixed_errors,
        }
    }

    fn expected(&'a self, expectation: &'a Expectation) -> Expected<'a> {
        let Expectation { device, offenders, hazards, allowed, unused, .. } = expectation;
        let offenders = list(offenders, |node| self.node(node));
        Expected { met: expectation.is_met(), device, offenders, hazards, allowed: *allowed, unused }
    }
}

fn cpu_ops(ReasonGroup { reason, count, ops }: &ReasonGroup) -> CpuOps<'_> {
    CpuOps { reason: *reason, count: *count, ops: Counts(ops.iter().map(|(op, count)| (&**op, *count)).collect()) }
}

impl Serialize for PlaceReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { placement, summary, lists, .. } = self;
        let named = &Named::new(placement);
        let changes = [self.compared.as_ref().map(|(_, change)| change), self.what_if.as_ref()];
        let changes = changes.map(|change| change.map(|change| (change, Named::new(&change.after))));
        let [compare, what_if] = changes.each_ref().map(|change| change.as_ref().map(|it| named.comparison(it)));
        let call = |call| CallWithNodes {
            call: placement.call(call),
            nodes: placement.call_nodes(call).map(|node| named.node(node)).collect(),
        };
        let calls = |ids: Range<CallId>| List(ids.len(), Box::new(move |at| placement.call(ids.start + at as CallId)));
        let branches = placement.placed_call_count()..placement.call_count();
        let json = Placement {
            ok: summary.ok,
            headline: &summary.headline,
            entry: &summary.entry,
            default_device: summary.default_device.map(|device| &*named.devices[device as usize]),
            counts: named.counts(&summary.counts),
            unplaced: summary.unplaced,
            cpu_ops: summary.cpu_groups.iter().map(cpu_ops).collect(),
            errors: &summary.errors,
            warnings: &summary.warnings,
            opened: self.opened.as_ref(),
            notes: &self.notes,
            read: &self.read,
            transfers: named.transfers(if *lists { usize::MAX } else { SUMMARY_COPIES }),
            explain: self.chain.as_deref(),
            compare,
            expect_on: self.expectation.as_ref().map(|expectation| named.expected(expectation)),
            call: self.call.map(call),
            what_if,
            body: self.body.as_deref(),
            nodes: lists.then(|| List(summary.node_count as usize, Box::new(|node| named.node(node as NodeId)))),
            calls: lists.then(|| calls(0..branches.start)),
            branches: (*lists && !branches.is_empty()).then(|| calls(branches)),
        };
        json.serialize(serializer)
    }
}

impl JsonSchema for PlaceReport {
    fn schema_name() -> Cow<'static, str> {
        Placement::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Placement::json_schema(generator)
    }
}
