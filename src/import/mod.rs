//! Turns pasted text into a snapshot. Finds each format from the content, and invents nothing that it does not show.

mod clean;

pub(crate) use clean::clean;

use crate::diagnostic::Result;
use crate::snapshot::{Device, Origin, Snapshot};
use crate::topology::proto;

/// Reads listings that are all about one machine. Each comes with what to call it in messages.
pub(crate) fn read(files: &[(&str, &[u8])]) -> Result<Snapshot> {
    let mut devices = Vec::new();
    for (_, bytes) in files {
        if proto::looks_like(bytes) {
            return Ok(Snapshot::of_tpu(proto::parse(bytes)?, Origin::Imported));
        }
        for line in clean(bytes).lines().filter(|line| !line.trim().is_empty()) {
            devices.push(Device::new(line.trim().parse()?, Origin::Imported));
        }
    }
    Ok(Snapshot::of_devices(devices))
}
