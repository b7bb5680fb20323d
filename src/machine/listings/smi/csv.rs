//! `nvidia-smi --query-gpu=… --format=csv`: any columns in any order, with or without a header and units.

use crate::machine::listings::marks::Marks;
use std::cmp::Ordering;

use indexmap::IndexSet;

use super::pcie_link;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, quoted};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

/// Columns that no other CSV is likely to have.
const TELLING: [&str; 6] = ["memory.", "pci.", "pcie.", "compute_cap", "utilization.gpu", "temperature.gpu"];

pub(in crate::machine::listings) fn read(text: &str, _marks: &mut Marks) -> Reading {
    let mut table = Table::default();
    // The header of the rows being read, or the query of a command that asks for none.
    let mut columns: Vec<String> = Vec::new();
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        if let Some(header) = header(line, lines.peek().copied()).or_else(|| query(line)) {
            (columns, table.rows) = (header, 0);
            if lines.peek().is_none() && table.roster.len() == 0 {
                return Err(Fault::cut(line, "no row follows the header"));
            }
        } else if !columns.is_empty() && !table.add(&columns, line)? {
            columns.clear();
        }
    }
    table.finish()
}

/// Rows without a header or a command, whose columns are told from how their cells look.
pub(in crate::machine::listings) fn read_guessing(text: &str, _marks: &mut Marks) -> Reading {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_row = |line: &&str| line.len() < 4096 && line.contains(',') && cells(line).any(scan::is_gpu_model);
    let Some(first) = lines.by_ref().take(5).find(is_row) else { return Ok(None) };
    let sizes = cells(first).filter(|cell| cell.ends_with(" MiB"));
    let largest = sizes.max_by_key(|cell| scan::leading_number(cell));
    let guess = |(at, cell): (usize, &str)| match cell.split('.').count() {
        _ if at == 0 && cell == "0" => "index",
        _ if scan::is_gpu_model(cell) => "name",
        _ if cell.starts_with("GPU-") => "uuid",
        _ if scan::bus_id(cell).is_some() => "pci.bus_id",
        _ if largest.is_some_and(|largest| std::ptr::eq(largest, cell)) => "memory.total",
        2 if cell.len() <= 4 && scan::capability(cell).is_some_and(|it| (2..=15).contains(&it.major)) => "compute_cap",
        3 if cell.bytes().all(|b| b.is_ascii_digit() || b == b'.') => "driver_version",
        _ => "",
    };
    let columns = Vec::from_iter(cells(first).enumerate().map(guess).map(str::to_owned));
    let found = Vec::from_iter(columns.iter().filter(|column| !column.is_empty()));
    let is_number = |cell: &str| cell.parse::<u64>().is_ok();
    if found.len() < 2 && !cells(first).any(is_number) {
        return Ok(None);
    }
    let mut table = Table::default();
    let message =
        format!("the CSV has no header, so its columns are a guess: {}", crate::base::wording::list(found, "and"));
    table.roster.notes.push(Diagnostic::warning("guessed_columns", message).hint("query without `noheader`"));
    for line in [first].into_iter().chain(lines) {
        if !table.add(&columns, line)? {
            break;
        }
    }
    table.finish()
}

/// nvidia-smi quotes nothing, but a spreadsheet that saves its output may, and may change the separator.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let separator = [',', ';', '\t'].into_iter().find(|&separator| line.contains(separator)).unwrap_or(',');
    line.split(separator).map(|cell| cell.trim_matches([' ', '\t', '"']))
}

fn header(line: &str, next: Option<&str>) -> Option<Vec<String>> {
    fn column(cell: &str) -> Option<&str> {
        let name = cell.split_once('[').map_or(cell, |(name, _unit)| name.trim_ascii_end());
        let is_word = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"._".contains(&b));
        (is_word && !name.starts_with(|c: char| c.is_ascii_digit())).then_some(name)
    }
    // Nearly every line of a log fails on its first word.
    let start =
        line.trim_start_matches('"').bytes().take(64).find(|b| !b.is_ascii_alphanumeric() && !b"._".contains(b));
    if start.is_some_and(|b| !b", ;\t\"".contains(&b)) || line.len() > 1 << 16 || line.contains('=') {
        return None;
    }
    let columns: Vec<&str> = cells(line).map(column).collect::<Option<_>>()?;
    let columns = Vec::from_iter(columns.into_iter().map(canonical));
    let has = |name| columns.iter().any(|column| column == name);
    let is_telling = columns.iter().any(|column| TELLING.iter().any(|start| column.starts_with(start)));
    let names_a_gpu = |cell: &str| scan::is_gpu_model(cell) || cell.starts_with("GPU-");
    let has_gpu_below = (has("name") || has("uuid")) && next.is_some_and(|row| cells(row).any(names_a_gpu));
    // A `pid` means that the rows are processes.
    (!has("pid") && (has_gpu_below || is_telling && (columns.len() > 1 || line.ends_with(']')))).then_some(columns)
}

fn query(line: &str) -> Option<Vec<String>> {
    let fields = line.contains("noheader").then(|| scan::after(line, "--query-gpu"))??;
    let fields = scan::until(fields.trim_start_matches(['=', ' ', '"', '\'']), &[' ', '"', '\'']);
    Some(fields.split(',').map(canonical).collect())
}

fn canonical(column: &str) -> String {
    match column.to_ascii_lowercase().as_str() {
        "gpu_name" => "name",
        "gpu_uuid" => "uuid",
        "gpu_bus_id" => "pci.bus_id",
        other => other,
    }
    .to_owned()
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

#[derive(Default)]
struct Table {
    roster: Roster,
    host: Host,
    /// The rows since the last header.
    rows: u32,
    /// What tells one GPU from another where there is no index. `--loop` prints each again and again.
    identities: IndexSet<String>,
}

impl Table {
    /// Returns whether the line belongs to the table.
    fn add(&mut self, columns: &[String], line: &str) -> Result<bool> {
        let row = Vec::from_iter(cells(line).take(columns.len() + 1));
        if row.iter().all(|cell| cell.is_empty()) {
            return Ok(true);
        }
        let verdicts = Vec::from_iter(columns.iter().zip(&row).filter_map(|(column, cell)| fits(column, cell)));
        let has_model = row.iter().any(|cell| scan::is_gpu_model(cell));
        let is_lone_word = row.len() == 1 && columns.len() > 1 && line != self.rows.to_string();
        if verdicts.contains(&false) && has_model && row.len() == columns.len() {
            return Err(Fault::malformed(line, format!("the row {} does not fit the header", quoted(line))));
        } else if verdicts.contains(&false) || !has_model && (verdicts.is_empty() || is_lone_word) {
            return Ok(false);
        }
        let width = counted(columns.len(), "cell");
        match row.len().cmp(&columns.len()) {
            Ordering::Less => Err(Fault::cut(line, format!("a row has {} of {width}", row.len()))),
            Ordering::Greater => Err(Fault::malformed(line, format!("a row has more than {width}"))),
            Ordering::Equal => self.add_row(columns, &row, line).map(|()| true),
        }
    }

    fn add_row(&mut self, columns: &[String], row: &[&str], line: &str) -> Result<()> {
        let cell = |name| columns.iter().position(|column| column == name).map_or("", |at| row[at]);
        let (uuid, bus_id) = (scan::known(cell("uuid")), scan::bus_id(cell("pci.bus_id")));
        let ordinal = match (cell("index"), uuid.as_ref().or(bus_id.as_ref())) {
            ("", None) => self.rows,
            ("", Some(identity)) => self.identities.insert_full(identity.clone()).0 as u32,
            (index, _) => scan::ordinal(index)?,
        };
        let link = ["pcie.link.gen.current", "pcie.link.width.current", "pcie.link.gen.max", "pcie.link.width.max"];
        let gpu = Device {
            model: scan::known(cell("name")),
            memory_bytes: scan::size(cell("memory.total"), 20)?,
            compute_capability: scan::capability(cell("compute_cap")),
            pcie: pcie_link(link.map(cell)),
            problem: line.contains("[GPU is lost]").then(|| "nvidia-smi reports it lost".to_owned()),
            uuid,
            bus_id,
            ..roster::gpu(ordinal)
        };
        self.rows += 1;
        self.host.driver_version = self.host.driver_version.take().or_else(|| scan::known(cell("driver_version")));
        self.roster.add_gpu(gpu, line)
    }

    fn finish(self) -> Reading {
        self.roster.into_machine(self.host)
    }
}
