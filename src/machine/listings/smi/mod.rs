//! What `nvidia-smi` prints. Each form describes one host and numbers its GPUs by nvidia-smi's index.

pub(super) mod csv;
mod csv_rows;
mod grid;
pub(super) mod list;
pub(super) mod matrix;
mod nvlinks;
pub(super) mod peers;
pub(super) mod report;
pub(super) mod table;

use super::scan;
use crate::machine::snapshot::{Fabric, PcieLink};

/// From its state, status, cluster UUID and clique. A board that is in no fabric with other hosts has a UUID of zeros.
fn fabric([state, status, uuid, clique]: [&str; 4]) -> Option<Fabric> {
    let has_joined = matches!((state.trim(), status.trim()), ("Completed" | "", "Success" | ""));
    let is_uuid = uuid.trim().len() == 36 && uuid.contains(|c: char| c.is_ascii_hexdigit() && c != '0');
    let clique_id = scan::leading_number(clique).filter(|_| has_joined && is_uuid)?;
    Some(Fabric { cluster_uuid: uuid.trim().to_ascii_lowercase(), clique_id })
}

/// From the current generation and width, then the most of each.
fn pcie_link(cells: [&str; 4]) -> Option<PcieLink> {
    let [generation, width, max_generation, max_width] = cells.map(scan::leading_number);
    Some(PcieLink { generation, width, max_generation, max_width }).filter(|link| *link != PcieLink::default())
}
