//! What is said about a slice, a route on it, and the replicas assigned to it.

use super::facts::{id_note, place, wrapped_axes};
use crate::api::assign::Assignment;
use crate::api::topology::{Topology, TopologyReport};
use crate::base::wording::{bytes, counted, joined, rate};
use crate::machine::topology::{TpuDevice, TpuTopology};
use crate::view::document::{Block, Document, Say, Style};
use crate::view::source::lines_read;
use crate::view::table::{Cell, Row, Table};

const MOST_HOSTS: usize = 32;

impl Say for TopologyReport<'_> {
    fn document(&self, style: Style) -> Document {
        match self {
            Self::Slice(Topology { slice, notes, read, .. }) => {
                let lead =
                    Block::sketch(|| capacities(slice).into_iter().chain(id_note(slice).map(Block::Text)).collect());
                let body = [Block::sketch(|| vec![Block::Table(hosts(slice, style))])].into_iter();
                Document::new(
                    summary(slice),
                    vec![lead],
                    body.chain(notes.iter().map(Block::note)).chain(lines_read(read)).collect(),
                )
            }
            Self::Route(route) => {
                let chips = Block::Text(joined(route.chips.iter().copied().map(place), " → "));
                let lead = Vec::from_iter((!route.chips.is_empty()).then_some(chips));
                Document::new(
                    &route.summary,
                    lead,
                    route.notes.iter().map(Block::note).chain(lines_read(&route.read)).collect(),
                )
            }
        }
    }
}

fn summary(topology: &TpuTopology) -> String {
    let kind = topology.generation.map_or("TPU", |generation| generation.kind());
    let (devices, hosts) = (counted(topology.devices.len(), "device"), counted(topology.host_count(), "host"));
    let chips = counted(topology.torus().chip_count(), &format!("{kind} chip"));
    let size = match topology.slices {
        _ if !topology.is_complete() => format!("is listed in part: {devices} on {hosts}"),
        1 => format!("has {chips}: {devices} on {hosts}"),
        slices => format!("has {chips}; {} make {devices} on {hosts}", counted(slices, "slice")),
    };
    let wrap = match wrapped_axes(topology) {
        None => "The source does not tell which axes wrap around".to_owned(),
        Some(_) if topology.wrap == Some([false; 3]) => "No axis wraps around".to_owned(),
        Some(axes) => format!("It wraps around in {axes}"),
    };
    let alias = topology.alias().map(|alias| format!(" ({alias})")).unwrap_or_default();
    format!("The slice {}{alias} {size}. {wrap}.", topology.name())
}

fn capacities(topology: &TpuTopology) -> Option<Block> {
    let link = match topology.generation?.spec().link_bytes_per_second {
        Some(link) => format!("{} per ICI link, each way", rate(link)),
        None => "no ICI bandwidth is published".to_owned(),
    };
    let (chips, memory) = (counted(topology.chips_per_host(), "chip"), bytes(topology.usable_memory_bytes()?));
    Some(Block::Text(format!("{chips} per host; {memory} of usable HBM per device; {link}.")))
}

fn hosts(topology: &TpuTopology, style: Style) -> Table {
    Table::new("", &[">Process", ">Slice", "Chips", "Device ids"], topology.hosts(), style.rows(MOST_HOSTS), |host| {
        let chips = joined([0, host.cores.len() - 1].map(|core| place(host.cores[core].coords)), " to ");
        let ids = joined(host.cores.iter().map(|core| core.id), " ");
        Row::new([Cell::index(host.id), Cell::index(host.slice_index), Cell::text(chips), Cell::text(ids)])
    })
}

impl Say for Assignment {
    fn document(&self, _: Style) -> Document {
        let cores =
            (0..).zip(&self.devices).flat_map(|(replica, cores)| (0..).zip(cores).map(move |core| (replica, core)));
        let columns = [">Replica", ">Logical core", "Chip", ">Core", ">Task"];
        let row = |(replica, (logical, core)): (u32, (u32, &TpuDevice))| {
            let [replica, logical, on_chip, task] =
                [replica, logical, core.core_on_chip, core.process_index].map(Cell::index);
            Row::new([replica, logical, Cell::text(joined(core.coords, ",")), on_chip, task])
        };
        let sketch =
            Block::sketch(|| vec![Block::Table(Table::new("", &columns, Vec::from_iter(cores), usize::MAX, row))]);
        let body =
            [sketch].into_iter().chain(self.notes.iter().map(Block::note)).chain(lines_read(&self.read)).collect();
        Document::new(&self.summary, self.error.iter().map(Block::note).collect(), body)
    }
}
