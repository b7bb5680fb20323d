//! How the GPUs of one host reach each other. Works on a snapshot and asks no hardware.

mod bandwidth;
mod tree;

pub(crate) use bandwidth::{link_bandwidth, nvlink_rate, pcie_bandwidth, pcie_generation};
pub(crate) use tree::derive;
