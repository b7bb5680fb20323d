//! `nvidia-smi topo -p2p r`: which GPUs can read each other's memory.

use super::grid::{Cell, labels, next_matrix};
use crate::machine::listings::fault::Reading;
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Host, Link, LinkClass, Origin};

pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let mut labels = labels(text).peekable();
    // The reader of `topo -m` reports a damaged matrix of either kind.
    while let Ok(Some(matrix)) = next_matrix(&mut labels) {
        // The matrices for NVLink, PCIe and atomics look the same, and do not tell of peer access as a whole.
        let above = scan::tail(&text[..text.len() - scan::rest_from(text, matrix.start).len()], 200);
        let is_other =
            above.rsplit_once("-p2p ").is_some_and(|(_, capability)| capability.starts_with(['n', 'p', 'a']));
        if !matrix.tells_peer_access() || is_other {
            continue;
        }
        matrix.mark(text, marks);
        let link = |(a, b, cell)| Link {
            peer_to_peer: if let Cell::PeerToPeer(works) = cell { works } else { None },
            ..Link::new(matrix.ordinals[a], matrix.ordinals[b], LinkClass::Sys, Origin::Imported)
        };
        let host = Host { links: matrix.pairs().map(link).collect(), ..Host::default() };
        return Ok(Some(roster::machine(matrix.ordinals.iter().copied().map(roster::gpu).collect(), host)));
    }
    Ok(None)
}
