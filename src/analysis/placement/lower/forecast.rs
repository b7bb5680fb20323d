//! Looks ahead through the functions that will be inlined, to find recursion and to refuse a huge graph at once.

use super::Lowering;
use crate::analysis::placement::body::Body;
use crate::analysis::placement::call::Stay;
use crate::analysis::placement::kinds::{CalleeId, KindId};
use crate::analysis::placement::{import, limits};
use crate::base::diagnostic::Result;

#[derive(Default)]
pub(super) struct Forecast {
    callees: Vec<Outlook>,
}

#[derive(Clone, Copy, Default)]
struct Outlook {
    /// Known once the search has left the function.
    size: Option<Size>,
    entered: bool,
    /// Why no call of this function can be inlined.
    stays: Option<Stay>,
}

/// At least this many, counting those that are replaced later.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: u64,
    /// The inlined calls, each of which takes at most one of the nodes away again.
    calls: u64,
    edges: u64,
    name_bytes: u64,
}

/// A function that the search is in.
struct Visit {
    callee: CalleeId,
    calls: Vec<CalleeId>,
    next: usize,
    own: Size,
}

impl Lowering<'_> {
    /// About how many nodes and edges there will be.
    pub(super) fn forecast(&mut self, body: &Body) -> Result<(usize, usize)> {
        let calls = self.inlined_by(body);
        calls.iter().try_for_each(|&callee| self.survey(callee))?;
        let own = Size { nodes: body.nodes.len() as u64, edges: body.edges.len() as u64, ..Size::default() };
        let size = self.total(own, &calls);
        // A count that has saturated is past the limit, whatever is taken away.
        limits::NODES.check(size.nodes.saturating_sub(size.calls).max(size.nodes / 2))?;
        limits::EDGES.check(size.edges)?;
        limits::NAME_BYTES.check(size.name_bytes)?;
        // Control flow and the edges around calls come on top.
        Ok(((size.nodes + (size.nodes - own.nodes) / 4) as usize, (2 * size.edges - own.edges) as usize))
    }

    /// Why a call stays, as far as the node tells.
    pub(super) fn node_stays(&self, kind: KindId) -> Option<Stay> {
        let inlined = self.inlines_all || self.cx.kinds[kind].marks.multi_device;
        self.left_to_compiler(kind).or((!inlined).then_some(Stay::Session))
    }

    /// Why a call stays, as far as its function tells.
    pub(super) fn function_stays(&mut self, callee: CalleeId) -> Result<Option<Stay>> {
        self.survey(callee)?;
        Ok(self.outlook(callee).stays)
    }

    /// Visits a function and all that it would inline, depth first.
    fn survey(&mut self, callee: CalleeId) -> Result<()> {
        let mut path = Vec::from_iter(self.enter(callee)?);
        while let Some(visit) = path.last_mut() {
            if let Some(&next) = visit.calls.get(visit.next) {
                visit.next += 1;
                path.extend(self.enter(next)?);
            } else if let Some(Visit { callee, calls, own, .. }) = path.pop() {
                let size = if self.outlook(callee).stays.is_some() { Size::default() } else { self.total(own, &calls) };
                self.outlook(callee).size = Some(size);
            }
        }
        Ok(())
    }

    fn enter(&mut self, callee: CalleeId) -> Result<Option<Visit>> {
        let outlook = self.outlook(callee);
        if std::mem::replace(&mut outlook.entered, true) {
            if outlook.size.is_none() {
                outlook.stays = Some(Stay::Recursive);
            }
            return Ok(None);
        }
        let body = import::function(self.cx, callee, self.report)?;
        let function = self.cx.kinds.callee(callee).function;
        let attr = |name| function.and_then(|function| self.cx.model.function_attr(function, name));
        let stays = match (attr("api_implements"), attr("_noinline")) {
            _ if !body.is_valid => Some(Stay::Broken),
            (Some(_), _) => Some(Stay::ApiImplements),
            (_, noinline) => noinline.is_some_and(|value| value.is_true()).then_some(Stay::NoInline),
        };
        self.outlook(callee).stays = stays;
        let calls = if stays.is_some() { Vec::new() } else { self.inlined_by(&body) };
        // An `Identity` replaces each argument and result. The output control node and the stand-in are new.
        let own = Size {
            nodes: body.nodes.len() as u64 + 2,
            calls: 1,
            edges: body.edges.len() as u64 + 1,
            name_bytes: body.name_bytes(self.cx.model.bytes()),
        };
        Ok(Some(Visit { callee, calls, next: 0, own }))
    }

    fn inlined_by(&self, body: &Body) -> Vec<CalleeId> {
        let mut calls = Vec::new();
        for node in &body.nodes {
            let kind = &self.cx.kinds[node.kind];
            if !kind.callees.is_empty() {
                let lowered = if kind.class.is_call() {
                    self.node_stays(node.kind).is_none()
                } else {
                    self.lowers_flow(node.kind)
                };
                calls.extend(kind.callees.iter().filter(|_| lowered));
            }
        }
        calls
    }

    fn total(&mut self, own: Size, calls: &[CalleeId]) -> Size {
        calls.iter().fold(own, |sum, &callee| {
            let size = self.outlook(callee).size.unwrap_or_default();
            Size {
                nodes: sum.nodes.saturating_add(size.nodes),
                calls: sum.calls.saturating_add(size.calls),
                edges: sum.edges.saturating_add(size.edges),
                name_bytes: sum.name_bytes.saturating_add(size.name_bytes),
            }
        })
    }

    fn outlook(&mut self, callee: CalleeId) -> &mut Outlook {
        let callees = &mut self.forecast.callees;
        callees.resize(callees.len().max(callee as usize + 1), Outlook::default());
        &mut callees[callee as usize]
    }
}
