//! `nvidia-smi --query-gpu=… --format=csv`: any columns in any order, with or without a header and units.

use super::csv_rows::{self, Table, separator};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::list;
use crate::machine::listings::fault::{Fault, Reading};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::scan;

/// Columns that no other CSV is likely to have.
const TELLING: [&str; 6] = ["memory.", "pci.", "pcie.", "compute_cap", "utilization.gpu", "temperature.gpu"];

pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let mut table = Table::new(text);
    // The header of the rows being read, or the query of a command that asks for none.
    let (mut columns, mut heading) = (Vec::new(), "");
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    while let Some(line) = lines.next() {
        if let Some(header) = header(line, lines.peek().copied()).or_else(|| query(line)) {
            (columns, heading) = (header, line);
            table.begin(line);
            if lines.peek().is_none() && table.roster.len() == 0 {
                return Err(Fault::cut(line, "no row follows the header"));
            }
        } else if !columns.is_empty() && table.add(&columns, line, marks)? {
            marks.used(std::mem::take(&mut heading));
        } else {
            columns.clear();
        }
    }
    table.finish(marks)
}

/// Rows without a header or a command, whose columns are told from how their cells look.
pub(in crate::machine::listings) fn read_guessing(text: &str, marks: &mut Marks) -> Reading {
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
    let mut table = Table::new(text);
    table.begin(first);
    let message = format!("the CSV has no header, so its columns are a guess: {}", list(found, "and"));
    table.roster.notes.push(Diagnostic::warning("guessed_columns", message).hint("query without `noheader`"));
    for line in [first].into_iter().chain(lines) {
        if !table.add(&columns, line, marks)? {
            break;
        }
    }
    table.finish(marks)
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    csv_rows::cells(line, separator(line))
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
