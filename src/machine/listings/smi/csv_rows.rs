//! The rows of nvidia-smi's CSV, once the columns are known.

use std::cmp::Ordering;

use indexmap::IndexSet;

use super::{fabric, pcie_link};
use crate::base::wording::{counted, joined, quoted};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

/// No GPU that nvidia-smi knows has less, in MiB.
const LEAST_MEMORY: u32 = 256;
const UUID_LENGTH: usize = 40;

/// nvidia-smi writes commas, but a spreadsheet that saves its output may not.
pub(super) fn separator(line: &str) -> char {
    [',', ';', '\t'].into_iter().find(|&separator| cells(line, separator).nth(1).is_some()).unwrap_or(',')
}

/// A separator between quotes is part of its cell.
pub(super) fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends_cell = move |c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    };
    line.split(ends_cell).map(|cell| cell.trim_matches([' ', '\t', '"']))
}

/// Whether a cell can be one of this column, if the column has a form.
fn fits(column: &str, cell: &str) -> Option<bool> {
    let is_number = cell.starts_with(|c: char| c.is_ascii_digit());
    match column {
        _ if scan::known(cell).is_none() => None,
        "index" => Some(scan::digits(cell).1.is_empty()),
        "uuid" => Some(cell.starts_with("GPU")),
        "timestamp" | "driver_version" | "pci.bus_id" | "compute_cap" | "temperature.gpu" => Some(is_number),
        _ => {
            ["memory.", "utilization.", "pcie.link."].iter().any(|start| column.starts_with(start)).then_some(is_number)
        }
    }
}

/// Whether the last cell of the text is only the start of one, as its form or the cell above it shows.
fn is_half(column: &str, cell: &str, above: Option<&str>, has_units: bool) -> bool {
    let has_unit = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit()) && cell.contains(' ');
    let starts_above = above.is_some_and(|above| above != cell && above.starts_with(cell));
    let lacks_unit = |above: &str| has_unit(above) && above.rsplit(' ').next() != cell.rsplit(' ').next();
    match column {
        _ if cell.is_empty() || cell.starts_with('[') && !cell.ends_with(']') => true,
        _ if scan::known(cell).is_none() || column == "timestamp" => false,
        _ if above.is_some_and(lacks_unit) => true,
        "memory.total" => {
            starts_above
                || has_units && !cell.ends_with('B')
                || !has_unit(cell) && scan::leading_number(cell) < Some(LEAST_MEMORY)
        }
        "uuid" => cell.len() < above.map_or(UUID_LENGTH, str::len),
        "pci.bus_id" => scan::bus_id(cell).is_none(),
        "compute_cap" => scan::capability(cell).is_none(),
        "driver_version" => starts_above || cell.rsplit_once('.').is_none_or(|(_, end)| end.len() < 2),
        _ => starts_above && (column == "name" || column.starts_with("pcie.link.width")),
    }
}

#[derive(Default)]
pub(super) struct Table<'a> {
    text: &'a str,
    pub roster: Roster,
    separator: char,
    /// The row before.
    above: &'a str,
    /// The GPUs since one was listed again, and how many there were the time before.
    round: IndexSet<u32>,
    earlier_round: Option<usize>,
    host: Host,
    /// The time of the first row, to the second.
    second: Option<&'a str>,
    /// The rows since the last header.
    rows: u32,
    /// What tells one GPU from another where there is no index. `--loop` prints each again and again.
    identities: IndexSet<String>,
}

impl<'a> Table<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    /// Starts the rows below a header, or those that are like this one.
    pub(super) fn begin(&mut self, line: &str) {
        (self.rows, self.separator) = (0, separator(line));
    }

    /// Returns whether the line belongs to the table.
    pub(super) fn add(&mut self, columns: &[String], line: &'a str, marks: &mut Marks) -> Result<bool> {
        let mut row = Vec::from_iter(cells(line, self.separator).take(columns.len() + 1));
        if row.iter().all(|cell| cell.is_empty()) {
            return Ok(true);
        }
        let verdicts = Vec::from_iter(columns.iter().zip(&row).filter_map(|(column, cell)| fits(column, cell)));
        let has_model = row.iter().any(|cell| scan::is_gpu_model(cell));
        let is_lone_word = row.len() == 1 && columns.len() > 1 && line != self.rows.to_string();
        if verdicts.contains(&false) && has_model && row.len() == columns.len() {
            return Err(Fault::malformed(line, format!("the row {} does not fit the header", quoted(line))));
        } else if verdicts.contains(&false) || !has_model && (verdicts.is_empty() || is_lone_word) {
            if has_model && row.len() > 1 {
                marks.doubt(Fault::malformed(
                    line,
                    format!("the row {} does not fit, so it ends the table", quoted(line)),
                ));
            }
            return Ok(false);
        }
        let width = counted(columns.len(), "cell");
        match row.len().cmp(&columns.len()) {
            Ordering::Less => Err(Fault::cut(line, format!("a row has {} of {width}", row.len()))),
            Ordering::Greater => Err(Fault::malformed(line, format!("a row has more than {width}"))),
            Ordering::Equal => {
                let (at, has_units) = (row.len() - 1, row.iter().any(|cell| cell.ends_with("MiB")));
                let above = cells(self.above, self.separator).nth(at).filter(|_| self.rows > 0);
                if scan::ends_text(self.text, line) && is_half(&columns[at], row[at], above, has_units) {
                    marks.doubt(Fault::maybe_cut(line, format!("it ends in {}, which is left out", quoted(row[at]))));
                    row[at] = "";
                }
                self.add_row(columns, &row, line, marks).map(|()| true)
            }
        }
    }

    fn add_row(&mut self, columns: &[String], row: &[&'a str], line: &'a str, marks: &mut Marks) -> Result<()> {
        let cell = |name| columns.iter().position(|column| column == name).map_or("", |at| row[at]);
        let (uuid, bus_id) = (scan::known(cell("uuid")), scan::bus_id(cell("pci.bus_id")));
        let ordinal = match (cell("index"), uuid.as_ref().or(bus_id.as_ref())) {
            ("", None) => self.rows,
            ("", Some(identity)) => self.identities.insert_full(identity.clone()).0 as u32,
            (index, _) => scan::ordinal(index)?,
        };
        let second = scan::until(cell("timestamp"), &['.']);
        if cell("index").is_empty()
            && uuid.is_none()
            && bus_id.is_none()
            && *self.second.get_or_insert(second) != second
            && marks.doubts.is_empty()
        {
            let message =
                "the rows have different times, so they may be samples of fewer GPUs; add `index` to the query";
            marks.doubt(Fault::new("maybe_samples", line, message));
        }
        let link = ["pcie.link.gen.current", "pcie.link.width.current", "pcie.link.gen.max", "pcie.link.width.max"];
        let gpu = Device {
            model: scan::known(cell("name")),
            memory_bytes: scan::size(cell("memory.total"), 20)?,
            compute_capability: scan::capability(cell("compute_cap")),
            pcie: pcie_link(link.map(cell)),
            problem: line.contains("[GPU is lost]").then(|| "nvidia-smi reports it lost".to_owned()),
            fabric: fabric(["fabric.state", "fabric.status", "fabric.clusteruuid", "fabric.cliqueid"].map(cell)),
            uuid,
            bus_id,
            ..roster::gpu(ordinal)
        };
        if let Some(driver) = scan::known(cell("driver_version")) {
            let first = self.host.driver_version.get_or_insert_with(|| driver.clone());
            if *first != driver {
                let message = format!("the driver is {} at first, but {} here", quoted(first), quoted(&driver));
                return Err(Fault::contradiction(line, message).hint(roster::LABEL_HOSTS));
            }
        }
        if self.round.contains(&ordinal) {
            self.end_round(marks);
        }
        if marks.form.is_empty() {
            marks.form = joined(columns, ",");
        }
        self.round.insert(ordinal);
        (self.rows, self.above) = (self.rows + 1, line);
        marks.used(line);
        self.roster.add_gpu(gpu, line)
    }

    fn end_round(&mut self, marks: &mut Marks) {
        let count = std::mem::take(&mut self.round).len();
        if let Some(earlier) = self.earlier_round.replace(count).filter(|&earlier| earlier != count) {
            let message = format!("it lists {}, and then {count}; all are shown as one host", counted(earlier, "GPU"));
            marks.doubt(Fault::contradiction(self.above, message).hint(roster::LABEL_HOSTS));
        }
    }

    pub(super) fn finish(mut self, marks: &mut Marks) -> Reading {
        self.end_round(marks);
        self.roster.into_machine(self.host)
    }
}
