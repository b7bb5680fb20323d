//! What a platform says of itself, as opposed to its devices.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::machine::snapshot::Snapshot;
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

impl BackEnd {
    pub(crate) fn new(name: &str, state: BackEndState, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), state, detail: detail.into() }
    }
}

#[cfg(target_arch = "wasm32")]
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
