//! The devices as a whole.

use super::details::fabric_name;
use super::list::Field;
use super::short_name;
use super::summary::{is_about_nics, sentence};
use crate::api::devices::{Devices, Listed, NetworkCard};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::wording::{counted, joined, rate};
use crate::machine::snapshot::{ChosenPlatform, Device, Host, Origin, Snapshot};
use crate::view::action::Action;
use crate::view::document::{Block, Document, Note, Say, Style};
use crate::view::source::lines_read;
use crate::view::table::{Cell, Meaning, Row, Table};

/// A person reads no further.
const MOST_ROWS: usize = 100;
const MOST_NOTES: usize = 20;
/// More warnings than this would push the list out of sight.
const MOST_ABOVE: usize = 5;

impl Say for Devices<'_> {
    fn document(&self, _: Style) -> Document {
        let differing = self.outliers.iter().map(|outlier| (&outlier.host, outlier.comparisons(self.machine)));
        let differing = Vec::from_iter(differing.filter(|(_, differences)| !differences.is_empty()));
        let outliers = differing.iter().map(|(host, differences)| {
            let diagnostic = Diagnostic::warning("outlier", format!("{host} has {}", differences.join("; and ")));
            let show = Action::new(format!("Show {host}"), &[("device_filter", Some(host))]);
            Block::Note(Note { diagnostic, facts: vec![], actions: vec![show] })
        });
        let notes =
            |grave| self.notes.iter().filter(move |it| grave == (it.severity != Severity::Note)).map(Block::note);
        let (mut above, mut below) = (Vec::from_iter(notes(true).chain(outliers)), Vec::from_iter(notes(false)));
        below.splice(0..0, above.drain(above.len().min(MOST_ABOVE)..));
        let more = below.len().saturating_sub(MOST_NOTES);
        let rest =
            (more > 0).then(|| Block::Aside(format!("… and {}, which the JSON has.", counted(more, "more note"))));
        let list = (!is_about_nics(self.machine)).then(|| Block::sketch(|| vec![Block::Table(table(self))]));
        let others = [network_cards(self), host_problems(self)].into_iter().filter(|table| !table.rows.is_empty());
        let tables = list.into_iter().chain(others.map(Block::Table));
        let origin = [provenance(self.machine)].into_iter().chain(self.platform.map(platform_sentence));
        Document {
            headline: sentence(self.machine, differing.len()),
            lead: origin.map(Block::Aside).chain(lines_read(self.read)).chain(above).collect(),
            body: tables.chain(below.into_iter().take(MOST_NOTES)).chain(rest).collect(),
        }
    }
}

fn provenance(machine: &Snapshot) -> String {
    let origin = match machine.origin {
        Origin::Measured => "Measured",
        Origin::Imported => "Read from a listing",
        Origin::Simulated => "Simulated, with nothing measured",
    };
    let only_host = machine.hosts.iter().filter(|_| machine.hosts.len() == 1);
    let versions = only_host.flat_map(|host| [("driver", &host.driver_version), ("CUDA", &host.cuda_version)]);
    let versions = versions.filter_map(|(what, version)| Some(format!(", {what} {}", version.as_ref()?)));
    format!("{origin}: {}{}.", machine.title, String::from_iter(versions))
}

pub(crate) fn platform_sentence(platform: &ChosenPlatform) -> String {
    format!("The platform is {}, because {}.", platform.name, platform.reason)
}

/// All of them where they are the subject, and otherwise those with a problem.
fn network_cards(report: &Devices) -> Table {
    let shows_all = is_about_nics(report.machine);
    let cards = Vec::from_iter(report.network_cards.iter().filter(|card| shows_all || card.problem.is_some()));
    let row = |card: &NetworkCard| {
        let host = card.host.filter(|_| report.machine.hosts.len() > 1);
        let [name, host, bus_id, problem] =
            [Some(card.name), host, card.bus_id, card.problem].map(|text| Cell::text(text.unwrap_or_default()));
        Row::new([name, host, bus_id, card.numa_node.map(Cell::index).unwrap_or_default(), problem])
    };
    let title = if shows_all { "Network cards" } else { "Network cards with a problem" };
    Table::new(title, &["Card", "Host", "Bus id", ">NUMA", "Problem"], cards, MOST_ROWS, row)
        .retain_columns(|_, cell| !cell.text.is_empty())
}

fn host_problems(report: &Devices) -> Table {
    Table::new("Hosts with a problem", &["Host", "Problem"], &report.host_problems, MOST_ROWS, |it| {
        Row::new([Cell::text(&it.host), Cell::text(it.problem)])
    })
}

/// Leaves out the columns of which nothing is known.
fn table(report: &Devices) -> Table {
    let machine = report.machine;
    let fields = [Field::Model, Field::Memory, Field::Usable, Field::Capability, Field::BusId, Field::Numa];
    let row = |((host, device), listed): ((&Host, &Device), &Listed)| {
        let remarks = [
            (report.default_device == Some(&device.name)).then(|| "default".to_owned()),
            (device.origin != machine.origin).then(|| device.origin.word().to_owned()),
            (!device.mig.is_empty()).then(|| format!("MIG: {}", device.mig.join(", "))),
            listed.program_name.as_ref().map(|name| format!("a program's {}", short_name(name))),
            device.problem.clone(),
            device.hidden.as_ref().map(|why| format!("hidden: {why}")),
            device.c2c_bytes_per_second.map(|speed| format!("NVLink-C2C, {}", rate(speed as f64))),
            device.fabric.as_ref().map(|fabric| format!("NVLink fabric {}", fabric_name(fabric))),
        ];
        let host = host.name.as_deref().filter(|_| machine.hosts.len() > 1).unwrap_or_default();
        // That a listing of GPUs says nothing of the CPU is not worth a word.
        let is_said = |cell: &Cell| cell.meaning != Meaning::Unknown || !device.name.has_type("CPU");
        let facts = fields.map(|field| Some(field.cell(device, machine)).filter(is_said).unwrap_or_default());
        let remarks = Cell::text(joined(remarks.iter().flatten(), "; "));
        Row::new([Cell::text(&device.name), Cell::text(host)].into_iter().chain(facts).chain([remarks]))
    };
    let columns = [&["Device", "Host"][..], &fields.map(|field| field.column().1), &[""]].concat();
    let devices = machine.hosts.iter().flat_map(|host| host.devices.iter().map(move |device| (host, device)));
    Table::new("", &columns, Vec::from_iter(devices.zip(&report.devices)), MOST_ROWS, row)
        .retain_columns(|_, cell| !cell.text.is_empty() && cell.meaning != Meaning::Unknown)
}

#[cfg(not(target_arch = "wasm32"))]
impl Devices<'_> {
    /// Every device, with the keys of the JSON as its columns.
    pub(crate) fn records(&self) -> Table {
        let object = |device| serde_json::to_value(device).ok()?.as_object().cloned();
        let objects = Vec::from_iter(self.devices.iter().filter_map(object));
        let columns = indexmap::IndexSet::<_>::from_iter(objects.iter().flat_map(|it| it.keys().map(String::as_str)));
        let columns = Vec::from_iter(columns);
        let cell = |value: &serde_json::Value| match value.as_str() {
            // A terminal may be where this ends up.
            Some(text) => Cell::text(crate::base::wording::printable(text)),
            None => Cell::known(value.as_u64(), Cell::text),
        };
        Table::new("", &columns, &objects, usize::MAX, |object| {
            Row::new(columns.iter().map(|&key| object.get(key).map_or_else(Cell::unknown, cell)))
        })
    }
}
