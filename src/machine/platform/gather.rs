//! Asks a platform for all its facts, and works out those that its snapshot tells.

use super::{Facts, Platform};
use crate::base::diagnostic::Result;
use crate::machine::interconnect::is_fast;
use crate::machine::snapshot::{Host, Link, Snapshot};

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

pub(super) fn device_to_device_copy(snapshot: &Snapshot) -> Option<bool> {
    match &snapshot.tpu {
        Some(topology) => Some(topology.devices.len() > 1),
        None => snapshot.hosts.first().and_then(peers_can_copy),
    }
}

fn peers_can_copy(host: &Host) -> Option<bool> {
    let direct = |link: &Link| link.peer_to_peer.or(is_fast(link.class).then_some(true));
    if host.links.iter().any(|link| direct(link) == Some(true)) {
        return Some(true);
    }
    let accelerators =
        host.devices.iter().filter(|device| matches!(device.device_type(), "GPU" | "TPU")).count() as u64;
    let pairs = accelerators * accelerators.saturating_sub(1) / 2;
    let ruled_out = host.links.iter().filter(|link| direct(link) == Some(false)).count() as u64;
    (ruled_out >= pairs).then_some(false)
}
