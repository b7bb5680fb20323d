//! Meshes of GPUs or CPUs. JAX lays those in the order of their ids, whatever the wiring.

use super::grid::{block_order, for_each_send};
use super::{AxisKind, AxisReport, Estimate, MeshAxis, Reach};
use crate::machine::interconnect::is_fast;
use crate::machine::snapshot::{Device, LinkClass, Origin, Snapshot};

/// What `jax.devices()` would give: the GPUs, or without any the CPUs. An id is an index here.
pub(crate) struct PlainDevices<'a> {
    machine: &'a Snapshot,
    pub device_type: &'static str,
    /// Each with the index of its host.
    pub devices: Vec<(usize, &'a Device)>,
}

impl<'a> PlainDevices<'a> {
    pub(crate) fn of(machine: &'a Snapshot) -> Self {
        let device_type = if machine.devices().any(|device| device.name.has_type("GPU")) { "GPU" } else { "CPU" };
        let mut devices = Vec::new();
        for (index, host) in machine.hosts.iter().enumerate() {
            devices.extend(
                host.devices.iter().filter(|device| device.name.has_type(device_type)).map(|device| (index, device)),
            );
        }
        if !devices.is_sorted_by_key(|(host, device)| (*host, device.ordinal())) {
            devices.sort_by_key(|(host, device)| (*host, device.ordinal()));
        }
        Self { machine, device_type, devices }
    }

    /// The number of devices on each host that has any. A hybrid mesh takes hosts for its slices.
    pub(crate) fn host_sizes(&self) -> Vec<usize> {
        self.devices.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).collect()
    }

    pub(crate) fn lay_out(&self, axes: &[MeshAxis], estimate: bool) -> (Vec<u32>, Vec<AxisReport>) {
        let (ids, shape) = (block_order(axes), MeshAxis::shape(axes));
        let report = |axis| {
            let reach = (shape[axis] > 1).then(|| self.reach(&shape, &ids, axis));
            AxisReport {
                kind: if reach.is_some() { AxisKind::DeviceOrder } else { AxisKind::Single },
                description: reach.map_or_else(|| "one device".to_owned(), |reach| self.describe(reach)),
                max_hops: None,
                max_link_load: None,
                estimate: estimate.then(|| Estimate::unknown("the formulas are for a TPU's torus")),
                reach,
            }
        };
        let reports = (0..shape.len()).map(report).collect();
        (ids.into_iter().map(|id| id as u32).collect(), reports)
    }

    fn reach(&self, shape: &[u32], ids: &[usize], axis: usize) -> Reach {
        let mut reach =
            Reach { within_host: false, worst_link: None, leaves_nvlink_domain: Some(false), leaves_host: false };
        let mut all_known = true;
        for_each_send(shape, axis, |sender, receiver| {
            let ((host, from), (other_host, to)) = (self.devices[ids[sender]], self.devices[ids[receiver]]);
            let leaves = if host == other_host {
                let link = self.machine.hosts[host].link(from.ordinal(), to.ordinal());
                let class = link.filter(|_| self.device_type == "GPU").map(|link| link.class);
                reach.within_host = true;
                all_known &= class.is_some();
                reach.worst_link = reach.worst_link.into_iter().chain(class).min_by_key(|class| class.rank());
                class.map(|class| !is_fast(class))
            } else {
                reach.leaves_host = true;
                self.host_ends_domain(from)
            };
            reach.leaves_nvlink_domain = match (reach.leaves_nvlink_domain, leaves) {
                (Some(true), _) | (_, Some(true)) => Some(true),
                (so_far, this) => so_far.and(this),
            };
        });
        // An unknown link might be worse than any other but the worst there is.
        Reach { worst_link: reach.worst_link.filter(|&class| all_known || class == LinkClass::Sys), ..reach }
    }

    /// Listings do not show NVLink between hosts, which exists from compute capability 9.0 (GH200) on.
    fn host_ends_domain(&self, gpu: &Device) -> Option<bool> {
        if self.machine.nvlink_spans_hosts {
            return Some(false);
        }
        let too_old = gpu.compute_capability.is_some_and(|capability| capability.major < 9);
        (self.device_type == "GPU"
            && (too_old || (self.machine.origin == Origin::Simulated && !self.machine.hosts[0].links.is_empty())))
        .then_some(true)
    }

    fn describe(&self, reach: Reach) -> String {
        let host = if reach.leaves_host { "leaves the host" } else { "stays on the host" };
        let has_xgmi =
            self.machine.hosts.iter().flat_map(|host| &host.links).any(|link| matches!(link.class, LinkClass::Xgmi(_)));
        let fabric = if has_xgmi { "XGMI" } else { "NVLink" };
        match reach.leaves_nvlink_domain {
            _ if self.device_type != "GPU" => host.to_owned(),
            Some(true) if reach.leaves_host => format!("leaves the host and the {fabric} domain"),
            Some(true) => format!("{host}, but not within an {fabric} domain"),
            Some(false) => format!("{host}, within the {fabric} domain"),
            None => format!("{host}; the source does not tell whether {fabric} joins it"),
        }
    }
}
