//! What is measured on a live device. Nothing here is ever estimated or simulated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{bytes, number};
use crate::machine::device::DeviceName;

/// One device's figures at one moment. `None` where its back end does not tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Utilisation {
    pub device: DeviceName,
    pub busy_percent: Option<f32>,
    pub memory_used_bytes: Option<u64>,
    pub temperature_celsius: Option<f32>,
    pub power_watts: Option<f32>,
    /// Why the figures have stopped, such as "fell off the bus".
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ExecutorState {
    /// Why this device cannot be probed; `None` if it can.
    pub unavailable: Option<Diagnostic>,
    /// `None` until the manager is created, which its first use does.
    pub infeed: Option<QueueState>,
    pub outfeed: Option<QueueState>,
}

/// A live infeed or outfeed manager.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct QueueState {
    /// Queued items and reserved slots.
    pub depth: u32,
    /// `None` for a queue with no bound.
    pub capacity: Option<u32>,
    /// The items that have passed through since it was created.
    pub transfers: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProbeRequest {
    pub device: DeviceName,
    /// The buffer sizes in bytes, measured in this order.
    pub sizes: Vec<u64>,
    /// About how long to spend on each size.
    pub milliseconds: u32,
}

/// One burst of buffers, there and back. At most about 50 a second are sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProbeSample {
    /// Since the probe began.
    pub seconds: f64,
    /// The size of each buffer.
    pub bytes: u64,
    pub infeed_bytes_per_second: f64,
    pub outfeed_bytes_per_second: f64,
    /// The most that each queue held during the burst.
    pub infeed_depth: u32,
    pub outfeed_depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProbeReport {
    pub device: DeviceName,
    /// How the bytes travelled, such as "CUDA copies from and to pinned host memory".
    pub method: String,
    /// The link to the host, such as "PCIe 4.0 x16", and its nominal bytes a second one way.
    pub nominal: Option<(String, f64)>,
    /// One for each size asked for.
    pub measurements: Vec<Measurement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Measurement {
    pub bytes: u64,
    /// Whether every buffer came back as it was sent.
    pub verified: bool,
    pub transfers: u64,
    /// Medians over bursts that fill the queue.
    pub infeed_bytes_per_second: f64,
    pub outfeed_bytes_per_second: f64,
    /// Medians for one buffer through an empty queue.
    pub infeed_latency_seconds: f64,
    pub outfeed_latency_seconds: f64,
}

impl ProbeReport {
    /// What to tell the user beside any figure.
    pub(crate) const SCOPE: &str = "These are buffer transfers through the infeed and outfeed queues. \
        No XLA program consumes them.";
}

impl ProbeRequest {
    pub(crate) const MOST_BYTES: u64 = 256 << 20;
    const MOST_SIZES: usize = 16;
    const MOST_MILLISECONDS: u32 = 5_000;

    /// From 4 KiB, where latency dominates, to 16 MiB, where the link does.
    pub(crate) fn new(device: DeviceName) -> Self {
        Self { device, sizes: vec![4 << 10, 64 << 10, 1 << 20, 16 << 20], milliseconds: 300 }
    }

    /// Refuses a request past the limits. Every platform calls it, because requests also come over the bridge.
    pub(crate) fn check(&self) -> Result<()> {
        let (message, hint) = if !(1..=Self::MOST_SIZES).contains(&self.sizes.len()) {
            (format!("a probe cannot take {} sizes", self.sizes.len()), format!("give 1 to {}", Self::MOST_SIZES))
        } else if let Some(size) = self.sizes.iter().find(|size| !(1..=Self::MOST_BYTES).contains(size)) {
            let hint = format!("choose a size from 1 B to {}", bytes(Self::MOST_BYTES));
            (format!("a probe cannot send buffers of {} bytes", number(*size)), hint)
        } else if self.milliseconds > Self::MOST_MILLISECONDS {
            let hint = format!("the most is {} ms", number(Self::MOST_MILLISECONDS));
            (format!("a probe cannot spend {} ms on each size", number(self.milliseconds)), hint)
        } else {
            return Ok(());
        };
        Err(Diagnostic::error("probe_limit", message).hint(hint))
    }
}
