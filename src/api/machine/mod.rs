//! Turns a SOURCE into a snapshot.

use serde::{Deserialize, Serialize};

use super::{Query, Session};
use crate::device::DeviceName;
use crate::diagnostic::{Diagnostic, Result};
use crate::snapshot::{Device, Host, Origin, Snapshot};

queries!(Machine: OpenMachine);

/// Reads a built-in name, or the attached listings, all about one machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenMachine {
    /// A built-in name such as `v5p-128` or `cpu=1,gpu=2`.
    pub name: Option<String>,
    /// What to call each attachment in messages.
    pub files: Vec<String>,
    pub slices: Option<u32>,
    /// The TPU generation, for a listing that does not tell it.
    pub generation: Option<String>,
}

impl Query for OpenMachine {
    type Answer = Snapshot;

    fn answer(self, session: &mut Session) -> Result<Snapshot> {
        let file = session.attachment(0).map_err(|_| Diagnostic::error("unknown_source", "no such machine"))?;
        let mut hosts: Vec<Host> = Vec::new();
        for line in String::from_utf8_lossy((*file).as_ref()).lines() {
            let device = Device::new(line.parse::<DeviceName>()?, Origin::Imported);
            match hosts.last_mut().filter(|host| host.devices[0].name.same_task(&device.name)) {
                Some(host) => host.devices.push(device),
                None => hosts.push(Host { devices: vec![device], ..Host::default() }),
            }
        }
        Ok(Snapshot { hosts, ..Snapshot::default() })
    }
}
