//! The device list: its columns, and the order of its lines. Cells are made only for the lines in sight.

use std::cmp::Ordering;

use crate::api::devices::Outlier;
use crate::base::wording::{bytes, counted, joined};
use crate::machine::snapshot::{Device, Host, Snapshot};
use crate::view::table::Cell;

/// Filters that are not searched for as text.
pub(super) const PROBLEM: &str = "is:problem";
pub(super) const DIFFERS: &str = "is:different";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Device,
    Model,
    Memory,
    Usable,
    Capability,
    CudaOrdinal,
    TpuId,
    Chip,
    Numa,
    Pcie,
    BusId,
    Origin,
}

/// A known fact, which sorts by its number and then by its text.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) struct Value {
    pub number: Option<u64>,
    pub text: String,
}

/// A host's heading, or one of its devices, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub host: usize,
    pub device: Option<usize>,
}

impl Field {
    pub(crate) const ALL: [Self; 12] = [
        Self::Device,
        Self::Model,
        Self::Memory,
        Self::Usable,
        Self::Capability,
        Self::CudaOrdinal,
        Self::TpuId,
        Self::Chip,
        Self::Numa,
        Self::Pcie,
        Self::BusId,
        Self::Origin,
    ];

    /// The columns that have something to tell about this machine.
    pub(crate) fn of(snapshot: &Snapshot) -> Vec<Self> {
        let tells = |field: Self, device: &Device| match field {
            Self::Usable => device.usable_memory_bytes.is_some() && device.memory_bytes.is_none(),
            Self::CudaOrdinal => device.cuda_ordinal.is_some_and(|ordinal| ordinal != device.ordinal()),
            Self::Model | Self::Memory => true,
            _ => field.value(device, snapshot).is_some(),
        };
        Self::ALL.into_iter().filter(|&field| snapshot.devices().any(|device| tells(field, device))).collect()
    }

    /// Its word in links, its title as a table takes it, and its least width in pixels.
    pub(crate) fn column(self) -> (&'static str, &'static str, u32) {
        match self {
            Self::Device => ("device", "Device", 146),
            Self::Model => ("model", "Model", 190),
            Self::Memory => ("memory", ">Memory", 88),
            Self::Usable => ("usable", ">Usable", 84),
            Self::Capability => ("capability", "Compute", 84),
            Self::CudaOrdinal => ("cuda", ">CUDA id", 80),
            Self::TpuId => ("tpu", ">TPU id", 72),
            Self::Chip => ("chip", "Chip, core", 110),
            Self::Numa => ("numa", ">NUMA", 68),
            Self::Pcie => ("pcie", "PCIe", 88),
            Self::BusId => ("bus", "Bus id", 108),
            Self::Origin => ("origin", "Origin", 92),
        }
    }

    /// A CPU's compute capability is not unknown: it has none.
    pub(super) fn applies_to(self, device: &Device) -> bool {
        match self {
            Self::Capability | Self::CudaOrdinal => device.name.has_type("GPU"),
            Self::TpuId | Self::Chip => device.name.has_type("TPU"),
            Self::Numa | Self::Pcie | Self::BusId => !device.device_type().ends_with("CPU"),
            _ => true,
        }
    }

    pub(crate) fn value(self, device: &Device, snapshot: &Snapshot) -> Option<Value> {
        let text = |text: &str| Value { number: None, text: text.to_owned() };
        let ranked = |number: u64, text: String| Value { number: Some(number), text };
        let index = |index: u32| ranked(index.into(), index.to_string());
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let size = |size: u64| ranked(size, bytes(size));
        match self {
            Self::Device => Some(text(&device.name.to_string())),
            Self::Model => device.model.as_deref().map(text),
            Self::Memory => device.memory_bytes.map(size),
            Self::Usable => device.usable_memory_bytes.map(size),
            Self::Capability => device.compute_capability.map(|cc| ranked(pair(cc.major, cc.minor), cc.to_string())),
            Self::CudaOrdinal => device.cuda_ordinal.map(index),
            Self::TpuId => device.tpu_id.map(index),
            Self::Chip => snapshot.tpu.as_ref()?.core_for_id(device.tpu_id?).map(|core| {
                let place = core.coords.iter().fold(0, |place, &along| place << 20 | u64::from(along));
                ranked(place, format!("({}), {}", joined(core.coords, ","), core.core_on_chip))
            }),
            Self::Numa => device.numa_node.map(index),
            Self::Pcie => device.pcie.and_then(|link| {
                Some(ranked(
                    pair(link.width.unwrap_or(0), link.generation.unwrap_or(0)),
                    pcie(link.generation, link.width)?,
                ))
            }),
            Self::BusId => device.bus_id.as_deref().map(text),
            Self::Origin => Some(text(device.origin.word())),
        }
    }

    pub(crate) fn cell(self, device: &Device, snapshot: &Snapshot) -> Cell {
        match self.value(device, snapshot) {
            Some(Value { number: Some(number), text }) if self.column().1.starts_with('>') => {
                Cell::number(number as f64, text)
            }
            Some(value) => Cell::text(value.text),
            None if self.applies_to(device) => Cell::unknown(),
            None => Cell::default(),
        }
    }

    /// Names sort by type and then by ordinal, so that `GPU:2` comes before `GPU:10`.
    fn sort_key(self, device: &Device, snapshot: &Snapshot) -> Option<Value> {
        if self != Self::Device {
            return self.value(device, snapshot);
        }
        let (task, kind) = (device.name.task.unwrap_or(0) as u64, device.device_type());
        Some(Value { number: Some(task), text: format!("{kind} {:010}", device.ordinal()) })
    }
}

/// Such as `4.0 x16`.
pub(super) fn pcie(generation: Option<u32>, width: Option<u32>) -> Option<String> {
    let parts = [generation.map(|generation| format!("{generation}.0")), width.map(|width| format!("x{width}"))];
    Some(joined(parts.iter().flatten(), " ")).filter(|text| !text.is_empty())
}

/// Such as `x8 of 16`. A lower generation is no fault, because an idle GPU drops to one.
pub(crate) fn narrow_link(device: &Device) -> Option<String> {
    let (width, most) = (device.pcie?.width?, device.pcie?.max_width?);
    (width < most).then(|| format!("x{width} of {most}"))
}

/// What follows a host's label in its heading.
pub(crate) fn host_summary(host: &Host) -> String {
    let parts = [
        host.name.as_ref().map(|_| host.task().to_string()),
        Some(counted(host.devices.len(), "device")),
        host.driver_version.as_ref().map(|version| format!("driver {version}")),
    ];
    joined(parts.iter().flatten(), " · ")
}

/// The devices that `filter` keeps, under their hosts. A sort orders each host's devices, then the hosts by their first.
pub(crate) fn lines(snapshot: &Snapshot, outliers: &[Outlier], filter: &str, sort: Option<(Field, bool)>) -> Vec<Line> {
    let filter = filter.trim().to_ascii_lowercase();
    let is_type = snapshot.devices().any(|device| device.device_type().eq_ignore_ascii_case(&filter));
    // A whole name means that host alone: `node1` must not bring `node10`.
    let names_host = |host: &Host| host.label().eq_ignore_ascii_case(&filter);
    let is_host = !filter.is_empty() && snapshot.hosts.iter().any(names_host);
    let holds = |text: Option<&str>| text.is_some_and(|text| text.to_ascii_lowercase().contains(&filter));
    let keeps = |index: usize, host: &Host, device: &Device| match &*filter {
        "" => true,
        PROBLEM => device.problem.is_some(),
        DIFFERS => outliers.binary_search_by_key(&index, |outlier| outlier.index).is_ok(),
        _ if is_type => device.device_type().eq_ignore_ascii_case(&filter),
        _ if is_host => names_host(host),
        _ => [&host.name, &device.model, &device.bus_id, &device.uuid, &Some(device.name.to_string())]
            .into_iter()
            .any(|text| holds(text.as_deref())),
    };
    let descending = sort.is_some_and(|(_, descending)| descending);
    let (mut groups, mut leaders) = (Vec::new(), Vec::new());
    for (index, host) in snapshot.hosts.iter().enumerate() {
        let kept = host.devices.iter().enumerate().filter(|(_, device)| keeps(index, host, device));
        let key = |device| sort.and_then(|(field, _)| field.sort_key(device, snapshot));
        let mut devices = Vec::from_iter(kept.map(|(place, device)| (key(device), place)));
        order(&mut devices, descending);
        leaders.extend(devices.first().map(|first| (first.0.clone(), index)));
        groups.push(Vec::from_iter(devices.iter().map(|device| device.1)));
    }
    order(&mut leaders, descending);
    let mut lines = Vec::new();
    for (_, host) in leaders {
        lines.push(Line { host, device: None });
        lines.extend(groups[host].iter().map(|&device| Line { host, device: Some(device) }));
    }
    lines
}

/// What is unknown comes last in either direction.
fn order(items: &mut [(Option<Value>, usize)], descending: bool) {
    items.sort_by(|(a, _), (b, _)| {
        let known = if descending { b.partial_cmp(a) } else { a.partial_cmp(b) };
        a.is_none().cmp(&b.is_none()).then(known.unwrap_or(Ordering::Equal))
    });
}
