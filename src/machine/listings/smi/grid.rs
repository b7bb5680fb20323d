//! Finds the matrices that `nvidia-smi topo` prints, and checks their shape.
//!
//! Terminals swallow tabs and wrap long lines, so the text is cut at each `GPUn` label, not into lines and columns.

use std::iter::Peekable;

use itertools::Itertools;

use crate::base::wording::{counted, quoted};
use crate::machine::listings::fault::{Fault, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{LinkClass, MAX_WIRED_GPUS};

/// Blanks, and what a Markdown table adds.
pub(super) const GAPS: [char; 6] = [' ', '\t', '\n', '|', '*', '`'];
/// Far more than a row or the legend takes.
const LONGEST_PIECE: usize = 1 << 14;

/// A `GPUn` and the text up to the next one.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    number: &'a str,
    rest: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Own,
    Class(LinkClass),
    PeerToPeer(Option<bool>),
}

pub(super) struct Matrix<'a> {
    /// The number of its first GPU, as it stands in the text.
    pub start: &'a str,
    pub ordinals: Vec<u32>,
    /// The header after its GPUs.
    pub headings: &'a str,
    pub rows: Vec<Row<'a>>,
}

pub(super) struct Row<'a> {
    /// One for each GPU, then one for each network card.
    pub cells: Vec<Cell>,
    pub rest: &'a str,
}

pub(super) fn labels(text: &str) -> impl Iterator<Item = Label<'_>> {
    let starts = scan::around(text, "GPU").map(|(_, after)| scan::digits(after));
    let mut starts = starts.filter(|(number, _)| !number.is_empty()).peekable();
    std::iter::from_fn(move || {
        let (number, rest) = starts.next()?;
        let next = starts.peek().map_or(0, |(number, rest)| "GPU".len() + number.len() + rest.len());
        Some(Label { number, rest: scan::head(&rest[..rest.len() - next], LONGEST_PIECE) })
    })
}

/// The cell at the start of the text, and what follows it. Two classes may touch, as in `NODEPXB`.
fn cell(text: &str) -> Option<(Cell, &str)> {
    let text = text.trim_start_matches(GAPS);
    let class = match text.strip_prefix("NV") {
        Some(rest) => Some(2 + scan::digits(rest).0.len()),
        None => ["PIX", "PXB", "PHB", "NODE", "SYS", "SOC"].iter().find(|it| text.starts_with(**it)).map(|it| it.len()),
    };
    if let Some(length) = class {
        return Some((Cell::Class(text[..length].parse().ok()?), &text[length..]));
    }
    let (word, rest) = text.split_at(text.find(GAPS).unwrap_or(text.len()));
    let cell = match word {
        "X" => Cell::Own,
        "OK" => Cell::PeerToPeer(Some(true)),
        "CNS" | "GNS" | "TNS" | "NS" | "DR" => Cell::PeerToPeer(Some(false)),
        "U" => Cell::PeerToPeer(None),
        _ => return None,
    };
    Some((cell, rest))
}

pub(super) fn next_matrix<'a>(labels: &mut Peekable<impl Iterator<Item = Label<'a>>>) -> Result<Option<Matrix<'a>>> {
    let mut header: Vec<Label> = Vec::new();
    while let Some(label) = labels.next() {
        let headings = header.last().map_or("", |last| last.rest);
        let has_header = header.first().is_some_and(|first| first.number == label.number);
        // Without a header, only a link class shows that `GPU0 X` starts a matrix.
        let is_first_row = cell(label.rest).is_some_and(|(first, rest)| {
            first == Cell::Own && (has_header || matches!(cell(rest), Some((Cell::Class(_), _))))
        });
        if !is_first_row {
            if !headings.trim_matches(GAPS).is_empty() || header.len() > MAX_WIRED_GPUS {
                header.clear();
            }
            header.push(label);
            continue;
        }
        let mut rows = vec![label];
        while let Some(row) = labels.next_if(|row| match cell(row.rest) {
            _ if has_header => rows.len() < header.len(),
            first => matches!(first, Some((Cell::Class(_), _))),
        }) {
            rows.push(row);
            roster::check_gpu_count(rows.len(), row.number)?;
        }
        let (columns, headings) = if has_header { (&header, headings) } else { (&rows, "") };
        return Matrix::parse(columns, headings, &rows).map(Some);
    }
    match header.last() {
        Some(last) if scan::until(last.rest, &['\n']).contains("CPU Affinity") => {
            Err(Fault::cut(last.rest, "no row follows the header"))
        }
        _ => Ok(None),
    }
}

impl<'a> Matrix<'a> {
    fn parse(columns: &[Label<'a>], headings: &'a str, rows: &[Label<'a>]) -> Result<Self> {
        let mut matrix = Self { start: columns[0].number, ordinals: Vec::new(), headings, rows: Vec::new() };
        for (at, column) in columns.iter().enumerate() {
            let ordinal = scan::ordinal(column.number)?;
            let Some(row) = rows.get(at) else {
                let detail =
                    format!("the header has {}, but the row of GPU{ordinal} is missing", counted(columns.len(), "GPU"));
                return Err(Fault::cut(rows[at - 1].number, detail));
            };
            if row.number != column.number || matrix.ordinals.contains(&ordinal) {
                let found = scan::ordinal(row.number)?;
                let fault = if matrix.ordinals.contains(&found) { "comes twice" } else { "is out of place" };
                return Err(Fault::contradiction(row.number, format!("the row of GPU{found} {fault}")));
            }
            matrix.ordinals.push(ordinal);
            matrix.rows.push(Row::parse(*row, at, columns.len())?);
        }
        Ok(matrix)
    }

    pub(super) fn tells_peer_access(&self) -> bool {
        self.rows[0].cells.iter().any(|cell| matches!(cell, Cell::PeerToPeer(_)))
    }

    /// Marks its lines, with the rows of network cards and the legends below them. Returns the last of those.
    pub(super) fn mark(&self, text: &'a str, marks: &mut Marks) -> &'a str {
        let rest = self.rows.last().map_or(self.start, |row| row.rest);
        let mut lines = scan::head(scan::rest_from(text, rest), LONGEST_PIECE).split('\n');
        let last_row = lines.next().unwrap_or(rest);
        let belongs = |line: &&str| {
            let (word, rest) = line.trim_start_matches(GAPS).split_once(GAPS).unwrap_or((line.trim_ascii(), ""));
            let is_legend = line.contains("Legend:") || word.len() <= 4 && rest.trim_ascii_start().starts_with("= ");
            is_legend || word.starts_with("NIC") || cell(rest).is_some() && !word.starts_with("GPU")
        };
        let last = lines.filter(|line| !line.trim_ascii().is_empty()).take_while(belongs).last().unwrap_or(last_row);
        // What follows on the same line may be another matrix.
        marks.used_through(self.start, if last.len() > rest.len() && last == last_row { rest } else { last });
        last
    }

    /// Each pair of positions with the cell above the diagonal.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize, Cell)> {
        (0..self.rows.len()).tuple_combinations().map(|(a, b)| (a, b, self.rows[a].cells[b]))
    }
}

impl<'a> Row<'a> {
    /// Reads the row at position `at` of a matrix of `count` GPUs.
    fn parse(label: Label<'a>, at: usize, count: usize) -> Result<Self> {
        let mut row = Self { cells: Vec::new(), rest: label.rest };
        while let Some((cell, rest)) = cell(row.rest).or_else(|| wrapped_cell(row.rest)) {
            row.cells.push(cell);
            row.rest = rest;
        }
        let name = format!("the row of GPU{}", label.number);
        let word = scan::until(row.rest.trim_start_matches(GAPS), &GAPS);
        if row.cells.len() < count {
            let detail = format!("{name} has {} of {}", row.cells.len(), counted(count, "cell"));
            let is_on_its_line = row.rest.trim_start_matches([' ', '\t']).starts_with(char::is_alphabetic);
            return Err(match word {
                _ if row.rest.trim_matches(GAPS).len() < 3 && !row.rest.contains('\n') => Fault::cut(row.rest, detail),
                _ if is_on_its_line => {
                    Fault::malformed(word, format!("{} in {name} is not a link class", quoted(word)))
                }
                _ => Fault::contradiction(row.rest, detail),
            });
        }
        if row.cells[..count].iter().enumerate().any(|(column, cell)| (column == at) != (*cell == Cell::Own)) {
            return Err(Fault::contradiction(label.number, format!("{name} has its X in the wrong column")));
        }
        Ok(row)
    }
}

/// A cell that a terminal broke over two lines.
fn wrapped_cell(text: &str) -> Option<(Cell, &str)> {
    let (start, end) = text.trim_start_matches(GAPS).split_once('\n').filter(|(start, _)| start.len() < 4)?;
    let (end, rest) = end.split_at(end.find(GAPS).unwrap_or(end.len()));
    Some((Cell::Class([start, end].concat().parse().ok()?), rest))
}
