//! What `nvidia-smi` prints. Each form describes one host and numbers its GPUs by nvidia-smi's index.

pub(super) mod csv;
mod grid;
pub(super) mod list;
pub(super) mod matrix;
pub(super) mod report;
pub(super) mod table;

use super::scan;
use crate::snapshot::PcieLink;

/// From the current generation and width, then the most of each.
fn pcie_link(cells: [&str; 4]) -> Option<PcieLink> {
    let [generation, width, max_generation, max_width] = cells.map(scan::leading_number);
    Some(PcieLink { generation, width, max_generation, max_width }).filter(|link| *link != PcieLink::default())
}
