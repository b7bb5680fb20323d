//! Estimated times, by the formulas of the scaling book (jax-ml/scaling-book). None is measured.

use super::traffic::{Traffic, Wiring};
use crate::analysis::collectives::operation::{Algorithm, Limit, Operation, Time};
use crate::base::wording::{counted, rate};
use crate::machine::topology::{TpuDevice, TpuTopology};

const SECONDS_PER_HOP: f64 = 1e-6;

impl Traffic<'_> {
    /// `bytes` is the size of one group's array, gathered or before it is reduced.
    pub(crate) fn time(&self, operation: Operation, bytes: u64) -> Time {
        self.time_of(operation, bytes, 1.0)
    }

    /// The same where each group has an array of its own, so that those of a slice share its network.
    pub(crate) fn time_for_each_group(&self, operation: Operation, bytes: u64) -> Time {
        self.time_of(operation, bytes, self.topology.slice_capacity() as f64 / f64::from(self.devices))
    }

    fn time_of(&self, operation: Operation, bytes: u64, arrays_per_slice: f64) -> Time {
        if operation == Operation::AllReduce {
            // It is a reduce-scatter and then an all-gather, which take the same time.
            let half = self.time_of(Operation::AllGather, bytes, arrays_per_slice);
            return Time { seconds: half.seconds.map(|seconds| 2.0 * seconds), ..half };
        }
        let Some(generation) = self.topology.generation else { return Time::unknown("the generation is not known") };
        let (bytes, spec) = (bytes as f64, generation.spec());
        let within = match (self.wiring, spec.link_bytes_per_second) {
            (Wiring::None, _) if self.devices == 1 || self.slices > 1 => Time::nothing(),
            (Wiring::None, _) => Time::unknown("no rate is published between the cores of a chip"),
            (_, None) => Time::unknown(format!("no link rate is published for {generation}")),
            (_, Some(link)) => self.over_links(operation, bytes, link),
        };
        if self.slices == 1 {
            return within;
        }
        let Some(each) = spec.dcn_bytes_per_second else {
            return Time::unknown(format!("no rate is known for the network between {generation} slices"));
        };
        let chips = self.topology.torus().chip_count();
        let bandwidth = chips as f64 * each / arrays_per_slice;
        let across = match operation {
            Operation::AllToAll => bytes / (4.0 * bandwidth),
            _ => (SECONDS_PER_HOP * f64::from(self.crossings) / 2.0).max(bytes / bandwidth),
        };
        let network = format!(
            "the network between slices, {} at {} each, with the size taken as all that a slice exchanges",
            counted(chips, "chip"),
            rate(each)
        );
        let basis = match self.wiring {
            Wiring::None => network,
            _ => format!("the slower of {network}, and within a slice {}", within.basis),
        };
        let limit = match within.seconds {
            Some(seconds) if across > seconds => {
                Some(if across > bytes / bandwidth { Limit::Latency } else { Limit::Network })
            }
            _ => within.limit,
        };
        Time { seconds: within.seconds.map(|seconds| seconds.max(across)), basis, limit, ..within }
    }

    fn over_links(&self, operation: Operation, bytes: f64, link: f64) -> Time {
        let (one_way, devices) = (link / f64::from(self.max_link_load), f64::from(self.devices));
        let both_ways = 2.0 * one_way;
        let mut links = format!("links of {} each way", rate(link));
        if self.max_link_load > 1 {
            links += &format!(", divided by {0} because {0} routes share a link", self.max_link_load);
        }
        // A latency, and a time on the wire.
        let rings = |hops: f64, count: f64| (SECONDS_PER_HOP * hops / 2.0, bytes / (count * both_ways));
        let (gather, all_to_all, basis) = match self.wiring {
            Wiring::Torus => {
                let lengths = self.directions.iter().map(|&direction| f64::from(self.topology.bounds[direction]));
                let (longest, chips) = (lengths.clone().fold(1.0, f64::max), lengths.clone().product::<f64>());
                let basis = format!("{} on {links}", counted(lengths.len(), "wrapped axis"));
                let gather = rings(lengths.sum(), self.directions.len() as f64);
                (gather, Some(bytes * longest / (4.0 * chips * both_ways)), basis)
            }
            Wiring::Ring { hops } => {
                let basis = format!("a ring of {} on {links}", self.devices);
                (rings(devices * f64::from(hops), 1.0), Some(bytes / (4.0 * both_ways)), basis)
            }
            Wiring::Line { hops } => {
                let step = [SECONDS_PER_HOP * f64::from(hops), bytes / (devices * one_way)];
                let basis = format!("a line of {} on {links}; all-to-all has no formula for a line", self.devices);
                (step.map(|time| (devices - 1.0) * time).into(), None, basis)
            }
            Wiring::None => return Time::unknown("no link is used"),
        };
        let (times, algorithm) = match operation {
            Operation::AllToAll => (all_to_all.map(|wire| (0.0, wire)), Algorithm::SendRecv),
            _ => (Some(gather), Algorithm::Ring),
        };
        Time {
            seconds: times.map(|(latency, wire)| latency.max(wire)),
            basis,
            limit: times.map(|(latency, wire)| if latency > wire { Limit::Latency } else { Limit::TpuLink }),
            algorithm: times.map(|_| algorithm),
            ..Time::default()
        }
    }
}

/// An estimate for sends that all run at once: that of the busiest link, or of the busiest device's network.
pub(crate) fn sends_time(topology: &TpuTopology, hops: u32, link_bytes: f64, network_bytes: f64) -> Time {
    let Some(generation) = topology.generation else { return Time::unknown("the generation is not known") };
    let over = |bytes: f64, rate: Option<f64>| if bytes > 0.0 { Some(bytes / rate?) } else { Some(0.0) };
    let Some(on_links) = over(link_bytes, generation.spec().link_bytes_per_second) else {
        return Time::unknown(format!("no link rate is published for {generation}"));
    };
    let per_chip = network_bytes * f64::from(topology.devices_per_chip);
    let Some(on_network) = over(per_chip, generation.spec().dcn_bytes_per_second) else {
        return Time::unknown(format!("no rate is known for the network between {generation} slices"));
    };
    if on_links + on_network == 0.0 {
        return Time::unknown("no rate is published between the cores of a chip");
    }
    let times =
        [(SECONDS_PER_HOP * f64::from(hops), Limit::Latency), (on_links, Limit::TpuLink), (on_network, Limit::Network)];
    let (seconds, limit) = times.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unzip();
    Time {
        seconds,
        limit,
        algorithm: Some(Algorithm::SendRecv),
        ..Time::unknown("the busiest link of the shortest routes")
    }
}

/// An estimate for one device sending to another of its slice, over one link for each axis along which they differ.
pub(crate) fn transfer_seconds(topology: &TpuTopology, from: &TpuDevice, to: &TpuDevice, bytes: u64) -> Option<f64> {
    let links = (0..3).filter(|&axis| from.coords[axis] != to.coords[axis]).count();
    let link = topology
        .generation?
        .spec()
        .link_bytes_per_second
        .filter(|_| links > 0 && from.slice_index == to.slice_index)?;
    let latency = SECONDS_PER_HOP * f64::from(topology.torus().distance(from.coords, to.coords));
    Some(latency.max(bytes as f64 / (links as f64 * link)))
}
