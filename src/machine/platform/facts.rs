//! What a platform says of itself, as opposed to its devices.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Platform;
use crate::base::diagnostic::Result;
use crate::machine::device::ShortDevice;
use crate::machine::snapshot::{Host, Link, LinkClass, Snapshot};
use crate::machine::topology::HostLocation;

/// All of a platform's facts at once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Facts {
    pub name: String,
    pub memory_limit: Option<u64>,
    pub device_to_device_copy: Option<bool>,
    pub host_location: Option<HostLocation>,
    pub runtime_version: RuntimeVersion,
    pub back_ends: Vec<BackEnd>,
    pub last_reset: Option<Reset>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reset {
    /// Leaves the platform down, holding no device, until the next reset.
    pub tear_down_only: bool,
    pub reason: String,
}

/// One source of facts, such as NVML.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BackEnd {
    pub name: String,
    pub state: BackEndState,
    /// What it found, or why it found nothing.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BackEndState {
    Working,
    /// Not installed, or not asked for.
    Missing,
    Denied,
    /// It answered with an error.
    Failed,
    Hung,
    Crashed,
    TornDown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RuntimeVersion {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
    /// Whose version it is.
    pub metadata: String,
}

impl Facts {
    pub(crate) async fn gather(platform: &dyn Platform) -> Result<Self> {
        Ok(Self {
            name: platform.name().to_owned(),
            memory_limit: platform.memory_limit().await?,
            device_to_device_copy: platform.device_to_device_copy().await?,
            host_location: platform.host_location().await?,
            runtime_version: platform.runtime_version().await?,
            back_ends: platform.back_ends().await?,
            last_reset: platform.last_reset().await?,
        })
    }
}

impl BackEnd {
    pub(crate) fn new(name: &str, state: BackEndState, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), state, detail: detail.into() }
    }
}

impl BackEndState {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Missing => "missing",
            Self::Denied => "denied",
            Self::Failed => "failed",
            Self::Hung => "hung",
            Self::Crashed => "crashed",
            Self::TornDown => "torn down",
        }
    }
}

impl RuntimeVersion {
    /// Reads the first three numbers of a version such as `12.4`; those left out are 0.
    pub(crate) fn new(numbers: &str, metadata: impl Into<String>) -> Self {
        let mut numbers = numbers.split(['.', '-']);
        let [major, minor, patch] = [(); 3].map(|()| numbers.next().and_then(|n| n.parse().ok()).unwrap_or(0));
        Self { major, minor, patch, metadata: metadata.into() }
    }

    /// The CUDA driver's version where the first host tells it, and otherwise our own.
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        match snapshot.hosts.first().and_then(|host| host.cuda_version.as_ref()) {
            Some(cuda) => Self::new(cuda, "CUDA"),
            None => Self::new(env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_NAME")),
        }
    }
}

impl fmt::Display for RuntimeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{} ({})", self.major, self.minor, self.patch, self.metadata)
    }
}

pub(super) fn memory_limit(snapshot: &Snapshot) -> Option<u64> {
    let devices = &snapshot.hosts.first()?.devices;
    let short: Vec<_> = devices.iter().filter_map(|device| ShortDevice::of(&device.name)).collect();
    let default = Some(ShortDevice::default_among(&short));
    let device = devices.iter().find(|device| ShortDevice::of(&device.name) == default)?;
    device.usable_memory_bytes.or(device.memory_bytes)
}

pub(super) fn device_to_device_copy(snapshot: &Snapshot) -> Option<bool> {
    match &snapshot.tpu {
        Some(topology) => Some(topology.devices.len() > 1),
        None => snapshot.hosts.first().and_then(peers_can_copy),
    }
}

fn peers_can_copy(host: &Host) -> Option<bool> {
    let direct = |link: &Link| {
        link.peer_to_peer.or(matches!(link.class, LinkClass::NvLink(_) | LinkClass::Xgmi(_)).then_some(true))
    };
    if host.links.iter().any(|link| direct(link) == Some(true)) {
        return Some(true);
    }
    let accelerators =
        host.devices.iter().filter(|device| matches!(device.device_type(), "GPU" | "TPU")).count() as u64;
    let pairs = accelerators * accelerators.saturating_sub(1) / 2;
    let ruled_out = host.links.iter().filter(|link| direct(link) == Some(false)).count() as u64;
    (ruled_out >= pairs).then_some(false)
}
