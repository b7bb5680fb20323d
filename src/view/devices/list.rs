//! The device list: its columns, and the order of its lines. Cells are made only for the lines in sight.

use super::program_name;
use crate::api::devices::Outlier;
use crate::base::sort::Sort as _;
use crate::base::wording::{counted, joined};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Device, Host, Snapshot};
use crate::machine::topology::TpuDevice;
use crate::view::table::{Cell, Column, Meaning, Row, Table};

/// Filters that are not searched for as text.
pub(super) const PROBLEM: &str = "is:problem";
pub(super) const HIDDEN: &str = "is:hidden";
pub(super) const HOST_PROBLEM: &str = "is:host-problem";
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

/// What a device sorts by: numbers, and then text.
type SortKey = ([u64; 3], String);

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

    /// Its word in links, its title as a table takes it, and its usual width in pixels.
    pub(crate) fn column(self) -> (&'static str, &'static str, u32) {
        match self {
            Self::Device => ("device", "Device", 146),
            Self::Model => ("model", "Model", 190),
            Self::Memory => ("memory", ">Memory", 88),
            Self::Usable => ("usable", ">Usable memory", 124),
            Self::Capability => ("capability", "Compute capability", 160),
            Self::CudaOrdinal => ("cuda", ">CUDA ordinal", 116),
            Self::TpuId => ("tpu", ">TPU id", 72),
            Self::Chip => ("chip", "Chip and core", 116),
            Self::Numa => ("numa", ">NUMA", 68),
            Self::Pcie => ("pcie", "PCIe", 88),
            Self::BusId => ("bus", "Bus id", 108),
            Self::Origin => ("origin", "Origin", 92),
        }
    }

    pub(crate) fn table_column(self) -> Column {
        let (_, title, width) = self.column();
        Column::new(title, width)
    }

    /// A CPU's compute capability is not unknown: it has none.
    pub(super) fn applies_to(self, device: &Device) -> bool {
        match self {
            Self::Capability => device.name.has_type("GPU"),
            Self::CudaOrdinal => device.name.has_type("GPU") && device.hidden.is_none(),
            Self::TpuId | Self::Chip => device.name.has_type("TPU"),
            Self::Numa | Self::Pcie | Self::BusId => !device.device_type().ends_with("CPU"),
            _ => true,
        }
    }

    /// `None` where it is not known.
    pub(super) fn value(self, device: &Device, snapshot: &Snapshot) -> Option<Cell> {
        match self {
            Self::Device => Some(Cell::text(&device.name)),
            Self::Model => device.model.as_ref().map(Cell::text),
            Self::Memory => device.memory_bytes.map(Cell::bytes),
            Self::Usable => device.usable_memory_bytes.map(Cell::bytes),
            Self::Capability => device.compute_capability.map(Cell::text),
            Self::CudaOrdinal => device.cuda_ordinal.map(Cell::index),
            Self::TpuId => device.tpu_id.map(Cell::index),
            Self::Chip => core_of(device, snapshot)
                .map(|core| Cell::text(format!("({}), {}", joined(core.coords, ","), core.core_on_chip))),
            Self::Numa => device.numa_node.map(Cell::index),
            Self::Pcie => pcie(device.pcie?.generation, device.pcie?.width).map(Cell::text),
            Self::BusId => device.bus_id.as_ref().map(Cell::text),
            Self::Origin => Some(Cell::text(device.origin.word())),
        }
    }

    pub(crate) fn cell(self, device: &Device, snapshot: &Snapshot) -> Cell {
        self.value(device, snapshot).or_else(|| self.applies_to(device).then(Cell::unknown)).unwrap_or_default()
    }

    /// Names sort by type and then by ordinal, so that `GPU:2` comes before `GPU:10`.
    fn sort_key(self, device: &Device, snapshot: &Snapshot) -> Option<SortKey> {
        let Cell { mut text, meaning } = self.value(device, snapshot)?;
        let numbers = match (self, meaning) {
            (_, Meaning::Number(number)) => [number as u64, 0, 0],
            (Self::Device, _) => {
                text = format!("{} {:010}", device.device_type(), device.ordinal());
                [device.name.task.unwrap_or(0) as u64, 0, 0]
            }
            (Self::Capability, _) => device.compute_capability.map(|it| [it.major, it.minor, 0])?.map(u64::from),
            (Self::Chip, _) => core_of(device, snapshot)?.coords.map(u64::from),
            (Self::Pcie, _) => [device.pcie?.width, device.pcie?.generation, None].map(|it| it.unwrap_or(0).into()),
            _ => [0; 3],
        };
        Some((numbers, text))
    }
}

pub(super) fn core_of<'a>(device: &Device, snapshot: &'a Snapshot) -> Option<&'a TpuDevice> {
    snapshot.tpu.as_ref()?.core_for_id(device.tpu_id?)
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
        host.problem.clone(),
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
        HIDDEN => device.hidden.is_some(),
        HOST_PROBLEM => host.problem.is_some(),
        DIFFERS => outliers
            .binary_search_by_key(&index, |outlier| outlier.index)
            .is_ok_and(|at| !outliers[at].comparisons(snapshot).is_empty()),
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

/// Every column, whichever are shown, and what the headings and badges tell. `roles` is the default and the chosen device.
pub(crate) fn exported(
    snapshot: &Snapshot,
    outliers: &[Outlier],
    [default, chosen]: [Option<&DeviceName>; 2],
    lines: &[Line],
) -> Table {
    let rows = lines.iter().filter_map(|line| {
        let host = &snapshot.hosts[line.host];
        let device = &host.devices[line.device?];
        let outlier = outliers.binary_search_by_key(&line.host, |outlier| outlier.index).ok();
        let text = |text: &Option<String>| Cell::text(text.as_deref().unwrap_or_default());
        let more = vec![
            ("Host", Cell::text(host.label())),
            ("Problem", text(&device.problem)),
            ("Hidden", text(&device.hidden)),
            ("Default", Cell::yes_or_no(default == Some(&device.name))),
            ("Current", Cell::yes_or_no(chosen.is_some() && program_name(host, device).as_ref() == chosen)),
            ("Narrow link", text(&narrow_link(device))),
            ("Driver", text(&host.driver_version)),
            ("Host problem", text(&host.problem)),
            ("Host differs", text(&outlier.map(|at| outliers[at].differences.join("; ")))),
        ];
        Some(Row { more, ..Row::new(Field::ALL.iter().map(|field| field.cell(device, snapshot))) })
    });
    Table { columns: Field::ALL.map(Field::table_column).into(), rows: rows.collect(), ..Table::default() }
}

/// What is unknown comes last in either direction.
fn order(items: &mut [(Option<SortKey>, usize)], descending: bool) {
    items.small_sort_by(|(a, _), (b, _)| {
        a.is_none().cmp(&b.is_none()).then_with(|| if descending { b.cmp(a) } else { a.cmp(b) })
    });
}
