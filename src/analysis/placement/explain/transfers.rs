//! The tensors that cross from one device to another. Sizes come from shapes in the file; none is inferred.

use std::cmp::Reverse;

use crate::analysis::graph::attr::{Attr, Shape};
use crate::analysis::graph::proto::lookup;
use crate::analysis::placement::graph::Port;
use crate::analysis::placement::kinds::Class;
use crate::analysis::placement::{DeviceId, NodeId, Placement};
use crate::base::sort::Sort as _;
use crate::base::wording::joined;

/// The copies from one device to another.
pub(crate) struct Route {
    pub from: DeviceId,
    pub to: DeviceId,
    /// The sum of the sizes that are known.
    pub bytes: u64,
    pub unsized_count: u32,
    /// Largest first.
    pub copies: Vec<Transfer>,
}

/// One tensor sent to one device, however many nodes read it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transfer {
    pub source: NodeId,
    pub output: u32,
    /// The first consumer on that device.
    pub target: NodeId,
    pub bytes: Option<u64>,
    /// If not, each unknown dimension was counted as 1.
    pub exact: bool,
}

impl Placement {
    /// By pair of devices, most bytes first.
    pub(crate) fn transfers(&self) -> &[Route] {
        self.routes.get_or_init(|| self.find_routes())
    }

    fn find_routes(&self) -> Vec<Route> {
        let mut crossing = Vec::new();
        for edge in self.edges().iter().filter(|edge| !edge.is_control()) {
            if let (Some(from), Some(to)) = (self.device(edge.source), self.device(edge.target))
                && from != to
            {
                crossing.push([from, to, edge.source, edge.output, edge.target]);
            }
        }
        crossing.sort_unstable();
        crossing.dedup_by(|later, first| later[..4] == first[..4]);
        let route = |edges: &[[u32; 5]]| {
            let mut copies: Vec<_> = edges
                .iter()
                .map(|&[_, _, source, output, target]| self.transfer(Port(source, output), target))
                .collect();
            sort(&mut copies);
            let bytes = copies.iter().filter_map(|copy| copy.bytes).fold(0, u64::saturating_add);
            let unsized_count = copies.iter().filter(|copy| copy.bytes.is_none()).count() as u32;
            Route { from: edges[0][0], to: edges[0][1], bytes, unsized_count, copies }
        };
        let mut routes: Vec<_> = crossing.chunk_by(|a, b| a[..2] == b[..2]).map(route).collect();
        routes.small_sort_by_key(|route| (Reverse((route.bytes, route.copies.len())), route.from, route.to));
        routes
    }

    fn transfer(&self, Port(source, output): Port, target: NodeId) -> Transfer {
        let element = self.facts().kind(source).output(output).bytes();
        let shape = element.and_then(|_| self.shape(Port(source, output)));
        let size = |(shape, element): (&Shape, u64)| {
            shape.iter().fold(element, |size, &length| size.saturating_mul(length.try_into().unwrap_or(1)))
        };
        let exact = shape.as_ref().is_some_and(|shape| shape.iter().all(|&length| length >= 0));
        Transfer { source, output, target, bytes: shape.as_ref().zip(element).map(size), exact }
    }

    /// Like `float32[?,128]`, or the element type alone where the file gives no shape.
    pub(crate) fn tensor_type(&self, source: NodeId, output: u32) -> String {
        let length = |length: i64| if length < 0 { "?".to_owned() } else { length.to_string() };
        let shape =
            self.shape(Port(source, output)).map(|shape| format!("[{}]", joined(shape.into_iter().map(length), ",")));
        format!("{}{}", self.facts().kind(source).output(output).base(), shape.unwrap_or_default())
    }

    /// Looks back through nodes that only hand a value on.
    fn shape(&self, mut port: Port) -> Option<Shape> {
        const MOST_HOPS: usize = 64;
        /// Up to this version a `Placeholder` wrote an unknown shape as a scalar.
        const OLD_PLACEHOLDERS: i64 = 21;
        for _ in 0..MOST_HOPS {
            let Port(node, output) = port;
            let (kind, input) = (self.facts().kind(node).class, self.graph.first_input(node));
            if let Some(shape) = self.attr(node, "_output_shapes").and_then(|shapes| shapes.shape_at(output as usize)) {
                return Some(shape);
            }
            let declared = |node, name| self.attr(node, name)?.shape();
            port = match self.op(node) {
                "Const" => return declared(node, "value"),
                "Placeholder" => {
                    return declared(node, "shape")
                        .filter(|shape| !shape.is_empty() || self.cx.model.producer() > OLD_PLACEHOLDERS);
                }
                "PlaceholderWithDefault" | "Variable" | "VariableV2" => return declared(node, "shape"),
                "ReadVariableOp" => {
                    let mut handles =
                        std::iter::successors(input, |handle| self.graph.first_input(handle.0)).take(MOST_HOPS);
                    let variable = handles.find(|handle| !self.facts().kind(handle.0).class.passes_on())?.0;
                    return declared(variable, "shape").filter(|_| self.op(variable) == "VarHandleOp");
                }
                _ if kind == Class::IdentityN => self.graph.inputs(node).find(|edge| edge.input == output)?.port(),
                // The branches or iterations that meet in a `Merge` may differ in shape.
                _ if kind.passes_on() && kind != Class::Merge => input?,
                _ => return None,
            };
        }
        None
    }

    fn attr(&self, node: NodeId, name: &str) -> Option<Attr<'_>> {
        let (found, file) = (self.graph.node(node), self.cx.model.bytes());
        // A function keeps the attributes of its arguments in a message of their own.
        let field =
            if self.cx.machine.default.is_some() && self.cx.kinds[found.kind].class == Class::Argument { 1 } else { 5 };
        lookup(found.definition.read(file), field, name.as_bytes()).map(Attr)
    }
}

/// Largest first.
pub(super) fn sort(copies: &mut [Transfer]) {
    copies.small_sort_by_key(|copy| (Reverse(copy.bytes), copy.source, copy.output, copy.target));
}
