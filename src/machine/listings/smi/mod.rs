//! What `nvidia-smi` prints. Each form describes one host and numbers its GPUs by nvidia-smi's index.

pub(super) mod csv;
mod grid;
pub(super) mod list;
pub(super) mod matrix;
pub(super) mod report;
pub(super) mod table;

use super::scan;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::quoted;
use crate::machine::snapshot::PcieLink;

/// nvidia-smi leaves out a GPU that it cannot reach, and says so on a line of its own.
pub(super) fn lost_gpu(text: &str) -> Option<Diagnostic> {
    let line = scan::until(scan::after(text, "Unable to determine the device handle for ")?, &['\n']);
    let message = format!("nvidia-smi could not reach a GPU, which is not listed: {}", quoted(line));
    Some(Diagnostic::warning("gpu_lost", message).hint("`dmesg | grep Xid` tells why"))
}

/// From the current generation and width, then the most of each.
fn pcie_link(cells: [&str; 4]) -> Option<PcieLink> {
    let [generation, width, max_generation, max_width] = cells.map(scan::leading_number);
    Some(PcieLink { generation, width, max_generation, max_width }).filter(|link| *link != PcieLink::default())
}
