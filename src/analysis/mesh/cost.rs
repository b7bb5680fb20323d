//! Estimated times of collectives, by the formulas of the scaling book (jax-ml/scaling-book). None is measured.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, duration, quoted, rate};
use crate::machine::topology::{TpuDevice, TpuTopology};

const SECONDS_PER_HOP: f64 = 1e-6;

/// Seconds for one mesh axis. `None` where there is no formula or no published rate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub all_gather: Option<f64>,
    pub reduce_scatter: Option<f64>,
    pub all_reduce: Option<f64>,
    pub all_to_all: Option<f64>,
    /// What the times rest on, or why they are unknown.
    pub basis: String,
}

/// The devices that one collective runs over.
pub(super) struct Group {
    /// Within one slice.
    pub devices: u32,
    pub slices: u32,
    pub wiring: Wiring,
    pub load: u32,
}

/// How a group is joined within a slice. `hops` is the length of one step.
pub(super) enum Wiring {
    /// It uses no link between chips.
    None,
    /// Whole wrapped axes of these lengths.
    Torus(Vec<u32>),
    Ring {
        hops: u32,
    },
    Line {
        hops: u32,
    },
}

impl Estimate {
    pub(crate) const COLLECTIVES: [&str; 4] = ["all-gather", "reduce-scatter", "all-reduce", "all-to-all"];

    fn new(gather: Option<f64>, all_to_all: Option<f64>, basis: String) -> Self {
        Self {
            all_gather: gather,
            reduce_scatter: gather,
            all_reduce: gather.map(|time| 2.0 * time),
            all_to_all,
            basis,
        }
    }

    pub(super) fn unknown(why: &str) -> Self {
        Self::new(None, None, why.to_owned())
    }

    /// The times in the order of [`Self::COLLECTIVES`].
    pub(crate) fn cells(&self) -> [String; 4] {
        let cell = |time: Option<f64>| match time {
            Some(0.0) => "0".to_owned(),
            Some(seconds) => duration(seconds),
            None => "unknown".to_owned(),
        };
        [self.all_gather, self.reduce_scatter, self.all_reduce, self.all_to_all].map(cell)
    }
}

impl Group {
    /// `bytes` is the size of the gathered, or unreduced, array.
    pub(super) fn estimate(&self, topology: &TpuTopology, bytes: u64) -> Estimate {
        let Some(generation) = topology.generation else { return Estimate::unknown("the generation is not known") };
        let (bytes, spec) = (bytes as f64, generation.spec());
        let within = match (&self.wiring, spec.link_bytes_per_second) {
            (Wiring::None, _) if self.devices == 1 || self.slices > 1 => {
                Estimate::new(Some(0.0), Some(0.0), "nothing is sent".to_owned())
            }
            (Wiring::None, _) => Estimate::unknown("no rate is published between the cores of a chip"),
            (_, None) => Estimate::unknown(&format!("no link rate is published for {generation}")),
            (_, Some(link)) => self.over_links(bytes, link),
        };
        if self.slices == 1 {
            return within;
        }
        let hosts = topology.host_count().div_ceil(topology.slices as usize);
        let bandwidth = hosts as f64 * spec.dcn_bytes_per_second;
        let across = (SECONDS_PER_HOP * f64::from(self.slices) / 2.0).max(bytes / bandwidth);
        let network = format!(
            "the network between slices, {} at {}, with the size taken as all that a slice exchanges",
            counted(hosts, "host"),
            rate(spec.dcn_bytes_per_second)
        );
        let basis = if self.load == 0 {
            network
        } else {
            format!("the slower of {network}, and within a slice {}", within.basis)
        };
        Estimate::new(
            within.all_gather.map(|time| time.max(across)),
            within.all_to_all.map(|time| time.max(bytes / (4.0 * bandwidth))),
            basis,
        )
    }

    fn over_links(&self, bytes: f64, link: f64) -> Estimate {
        let (one_way, devices) = (link / f64::from(self.load), f64::from(self.devices));
        let both_ways = 2.0 * one_way;
        let mut links = format!("links of {} each way", rate(link));
        if self.load > 1 {
            links += &format!(", divided by {0} because {0} routes share a link", self.load);
        }
        let ring = |hops: f64, axes: f64| Some((SECONDS_PER_HOP * hops / 2.0).max(bytes / (axes * both_ways)));
        match self.wiring {
            Wiring::Torus(ref lengths) => {
                let longest = lengths.iter().copied().max().unwrap_or(1);
                let chips: u32 = lengths.iter().product();
                let all_to_all = bytes * f64::from(longest) / (4.0 * f64::from(chips) * both_ways);
                let gather = ring(lengths.iter().sum::<u32>().into(), lengths.len() as f64);
                Estimate::new(
                    gather,
                    Some(all_to_all),
                    format!("{} on {links}", counted(lengths.len(), "wrapped axis")),
                )
            }
            Wiring::Ring { hops } => {
                let gather = ring(devices * f64::from(hops), 1.0);
                Estimate::new(gather, Some(bytes / (4.0 * both_ways)), format!("a ring of {} on {links}", self.devices))
            }
            Wiring::Line { hops } => {
                let step = (SECONDS_PER_HOP * f64::from(hops)).max(bytes / (devices * one_way));
                let basis = format!("a line of {} on {links}; all-to-all has no formula for a line", self.devices);
                Estimate::new(Some((devices - 1.0) * step), None, basis)
            }
            Wiring::None => Estimate::unknown("no link is used"),
        }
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

/// Reads `33554432`, `33,554,432 B`, `32MiB`, `1.5 GB` or `1e9`. A bare `K`, `M`, `G` or `T` is binary.
pub(crate) fn parse_size(text: &str) -> Result<u64> {
    let compact = text.to_ascii_lowercase().replace([' ', ',', '_'], "");
    let digits = compact.trim().trim_end_matches(char::is_alphabetic);
    let unit = &compact.trim()[digits.len()..];
    let scale = match unit {
        "" | "b" | "byte" | "bytes" => Some(1.0),
        _ => unit.split_at_checked(1).and_then(|(prefix, rest)| {
            let power = "kmgtp".find(prefix)? as i32 + 1;
            match rest {
                "b" => Some(1000f64.powi(power)),
                "" | "i" | "ib" => Some(1024f64.powi(power)),
                _ => None,
            }
        }),
    };
    let bytes = scale.zip(digits.parse::<f64>().ok()).map(|(scale, number)| (scale * number).round());
    bytes.filter(|bytes| (1.0..u64::MAX as f64).contains(bytes)).map(|bytes| bytes as u64).ok_or_else(|| {
        Diagnostic::error("bad_size", format!("{} is not a size from 1 byte to 16 EiB", quoted(text)))
            .hint("write it like `32MiB`, `1.5GB` or `33554432`")
    })
}
