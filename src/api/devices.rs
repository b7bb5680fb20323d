//! What devices does a machine have?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Question, Report, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::cluster;
use crate::machine::device::{ComputeCapability, DeviceName};
use crate::machine::interconnect::{Numbering, Wiring};
use crate::machine::snapshot::{Device, Host, Origin, Snapshot};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct DevicesOptions {}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Devices<'a> {
    #[serde(skip)]
    pub machine: &'a Snapshot,
    pub title: &'a str,
    pub origin: Origin,
    pub default_device: Option<&'a DeviceName>,
    pub devices: Vec<Listed<'a>>,
    /// Hosts that differ from the majority.
    pub outliers: Vec<Outlier>,
    pub notes: Vec<Diagnostic>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Device")]
pub(crate) struct Listed<'a> {
    /// The full TensorFlow name.
    name: &'a DeviceName,
    r#type: &'a str,
    /// The device's size or, where only that is known, what a framework may use of it.
    memory_bytes: Option<u64>,
    /// Like "9.0".
    compute_capability: Option<ComputeCapability>,
    /// What a framework says that it may use.
    usable_memory_bytes: Option<u64>,
    model: Option<&'a str>,
    host: Option<&'a str>,
    bus_id: Option<&'a str>,
    uuid: Option<&'a str>,
    numa_node: Option<u32>,
    origin: Origin,
    problem: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Outlier {
    /// Its place among the machine's hosts.
    #[serde(skip)]
    pub index: usize,
    pub host: String,
    pub differences: Vec<String>,
}

impl<'a> Question<'a> for DevicesOptions {
    type Input = &'a Snapshot;
    type Report = Devices<'a>;

    fn answer(&self, machine: &'a Snapshot, _: &mut Session) -> Result<Devices<'a>> {
        let outlier = |cluster::Outlier { host, differences }| Outlier {
            index: host,
            host: machine.hosts[host].label(),
            differences,
        };
        let numbering = Wiring::of(machine, 0).ok().and_then(|wiring| Numbering::order_warning(&wiring));
        Ok(Devices {
            machine,
            title: &machine.title,
            origin: machine.origin,
            default_device: machine.default_device().map(|device| &device.name),
            devices: machine.hosts.iter().flat_map(|host| host.devices.iter().map(|it| Listed::of(host, it))).collect(),
            outliers: cluster::outliers(machine).into_iter().map(outlier).collect(),
            notes: machine.notes.iter().cloned().chain(numbering).collect(),
        })
    }
}

impl Report for Devices<'_> {}

#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "only the command line writes MLIR"))]
impl Devices<'_> {
    /// A module with a `tf.devices` attribute.
    pub(crate) fn mlir(&self) -> String {
        crate::machine::listings::write_mlir(&self.machine.runtime_devices())
    }
}

impl<'a> Listed<'a> {
    fn of(host: &'a Host, device: &'a Device) -> Self {
        Self {
            name: &device.name,
            r#type: device.device_type(),
            memory_bytes: device.memory_bytes.or(device.usable_memory_bytes),
            compute_capability: device.compute_capability,
            usable_memory_bytes: device.usable_memory_bytes,
            model: device.model.as_deref(),
            host: host.name.as_deref(),
            bus_id: device.bus_id.as_deref(),
            uuid: device.uuid.as_deref(),
            numa_node: device.numa_node,
            origin: device.origin,
            problem: device.problem.as_deref(),
        }
    }
}
