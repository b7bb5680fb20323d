//! A snapshot as text for other programs.

use serde::{Deserialize, Serialize};

use crate::api::{Query, Session};
use crate::base::csv;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::cluster;
use crate::machine::device::{ComputeCapability, DeviceName};
use crate::machine::listings;
use crate::machine::snapshot::{Device, Host, Origin, Snapshot, ascii_json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WriteMachine {
    pub snapshot: Snapshot,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Form {
    /// What `devices --json` prints.
    Json,
    Csv,
    /// A module with a `tf.devices` attribute.
    Mlir,
    /// What `snapshot` prints.
    Saved,
}

impl Query for WriteMachine {
    type Answer = String;

    fn answer(self, _: &mut Session) -> Result<String> {
        let snapshot = &self.snapshot;
        Ok(match self.form {
            Form::Json => ascii_json(serde_json::to_string(&Report::of(snapshot)).unwrap_or_default()),
            Form::Csv => csv::write([COLUMNS.map(str::to_owned)].into_iter().chain(rows(snapshot).map(Row::cells))),
            Form::Mlir => listings::write_mlir(&snapshot.runtime_devices()),
            Form::Saved => snapshot.to_line(),
        })
    }
}

#[derive(Serialize)]
struct Report<'a> {
    title: &'a str,
    origin: Origin,
    default_device: Option<&'a DeviceName>,
    devices: Vec<Row<'a>>,
    outliers: Vec<OutlierRow>,
    notes: &'a [Diagnostic],
}

#[derive(Serialize)]
struct OutlierRow {
    host: String,
    differences: Vec<String>,
}

const COLUMNS: [&str; 12] = [
    "name",
    "type",
    "memory_bytes",
    "compute_capability",
    "usable_memory_bytes",
    "model",
    "host",
    "bus_id",
    "uuid",
    "numa_node",
    "origin",
    "problem",
];

#[derive(Serialize)]
struct Row<'a> {
    name: &'a DeviceName,
    r#type: &'a str,
    /// The device's size or, where only that is known, what a framework may use of it.
    memory_bytes: Option<u64>,
    compute_capability: Option<ComputeCapability>,
    usable_memory_bytes: Option<u64>,
    model: Option<&'a str>,
    host: Option<&'a str>,
    bus_id: Option<&'a str>,
    uuid: Option<&'a str>,
    numa_node: Option<u32>,
    origin: Origin,
    problem: Option<&'a str>,
}

impl<'a> Report<'a> {
    fn of(snapshot: &'a Snapshot) -> Self {
        let outlier =
            |it: cluster::Outlier| OutlierRow { host: snapshot.hosts[it.host].label(), differences: it.differences };
        Self {
            title: &snapshot.title,
            origin: snapshot.origin,
            default_device: snapshot.default_device().map(|device| &device.name),
            devices: rows(snapshot).collect(),
            outliers: cluster::outliers(snapshot).into_iter().map(outlier).collect(),
            notes: &snapshot.notes,
        }
    }
}

fn rows(snapshot: &Snapshot) -> impl Iterator<Item = Row<'_>> {
    snapshot.hosts.iter().flat_map(|host| host.devices.iter().map(|device| Row::of(host, device)))
}

impl<'a> Row<'a> {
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

    fn cells(self) -> [String; 12] {
        fn cell(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        // A terminal may be where this ends up.
        let text = |value: Option<&str>| cell(value.map(crate::base::wording::printable));
        [
            self.name.to_string(),
            self.r#type.to_owned(),
            cell(self.memory_bytes),
            cell(self.compute_capability),
            cell(self.usable_memory_bytes),
            text(self.model),
            text(self.host),
            text(self.bus_id),
            text(self.uuid),
            cell(self.numa_node.map(u64::from)),
            self.origin.word().to_owned(),
            text(self.problem),
        ]
    }
}
