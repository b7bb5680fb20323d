//! Where a graph becomes too large to place. Each limit is far above real use.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::number;

pub(super) struct Limit {
    most: u64,
    what: &'static str,
}

pub(super) const NODES: Limit = Limit { most: 5_000_000, what: "nodes after inlining" };
pub(super) const EDGES: Limit = Limit { most: 25_000_000, what: "edges and colocation labels made by inlining" };
pub(super) const NAME_BYTES: Limit = Limit { most: 2_000_000_000, what: "bytes of names after inlining" };
pub(super) const PORTS: Limit = Limit { most: 50_000_000, what: "declared inputs and outputs" };
pub(super) const CALLS: Limit = Limit { most: 5_000_000, what: "calls and branches" };
pub(super) const CALL_DEPTH: Limit = Limit { most: 2_000, what: "levels of nested calls" };
/// The one recursion of the engine, so it must fit a browser's stack.
pub(super) const INSPECTION_DEPTH: Limit = Limit { most: 100, what: "levels of uninlined calls that return resources" };

impl Limit {
    #[inline]
    pub(super) fn check(&self, count: u64) -> Result<()> {
        if count <= self.most { Ok(()) } else { Err(self.refusal()) }
    }

    fn refusal(&self) -> Diagnostic {
        Diagnostic::error("limit", format!("the graph goes past the limit of {} {}", number(self.most), self.what))
            .hint("place one of its functions at a time")
    }
}
