//! Prints a report, as JSON or as its document.

use comfy_table::CellAlignment;

use super::flags::spelling;
use super::python;
use super::terminal::{BOLD, DIM, Terminal, Verdict};
use crate::api::Report;
use crate::base::diagnostic::option;
use crate::base::wording::{counted, printable};
use crate::view::document::{Block, Fact, Say, Style};
use crate::view::table::Table;

#[derive(clap::Args, Clone, Copy)]
pub(super) struct Output {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// `None` for a command that has no `--all`.
    #[arg(skip)]
    pub all: Option<bool>,
}

/// What stands on one side of a gap between blocks.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Heading,
    Line,
    Aside,
    Note,
    Figure,
}

struct Printer<'a> {
    out: &'a mut Terminal,
    last: Edge,
    /// How to get the rows that a table leaves out.
    rest: &'a str,
}

impl Output {
    pub(super) fn print(self, report: &(impl Report + Say), out: &mut Terminal) -> Verdict {
        if self.json || python::is_asking() {
            out.json(report);
        }
        if !self.json {
            let document = report.document(Style { spelling, all_rows: self.all == Some(true) });
            if python::is_asking() {
                out.json(&document.to_html());
            }
            let (name, verb) = if self.all.is_some() { ("all", "prints them") } else { ("json", "lists them all") };
            let rest = &format!("{} {verb}", spelling(&option(name)));
            out.styled(BOLD, &document.sentence());
            let mut printer = Printer { out, last: Edge::Heading, rest };
            document.lead.iter().chain(&document.body).for_each(|block| printer.block(block));
        }
        Verdict::of(report.works())
    }
}

impl Printer<'_> {
    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(text) => self.begin(Edge::Heading).styled(BOLD, text),
            Block::Text(text) => self.begin(Edge::Line).line(text),
            Block::Aside(text) => self.begin(Edge::Aside).styled(DIM, text),
            Block::Facts(facts) => print_facts(facts, self.begin(Edge::Line)),
            Block::Code(code) => self.begin(if code.contains('\n') { Edge::Figure } else { Edge::Line }).lines(code),
            Block::Table(table) if table.rows.is_empty() => {}
            Block::Table(table) => {
                print_table(table, self.begin(Edge::Figure));
                if table.left_out > 0 {
                    self.out.styled(DIM, &format!("… and {}; {}", counted(table.left_out, "more row"), self.rest));
                }
            }
            Block::Note(note) => {
                self.begin(Edge::Note).diagnostic(&note.diagnostic);
                print_facts(&note.facts, self.out);
            }
            Block::Folded(title, notes) => {
                self.begin(Edge::Line).styled(DIM, &format!("{title}:"));
                for note in notes {
                    self.out.diagnostic(&note.diagnostic.clone().amended(|it| it.hints.clear()));
                    print_facts(&note.facts, self.out);
                }
                self.last = Edge::Note;
            }
            Block::Sketch(blocks) => blocks.iter().for_each(|block| self.block(block)),
        }
    }

    /// Leaves a blank line between blocks that do not belong together.
    fn begin(&mut self, next: Edge) -> &mut Terminal {
        use Edge::*;
        let joins = matches!((self.last, next), (Heading, Line | Aside | Note) | (Line | Note, Line) | (Aside, Aside));
        if !joins {
            self.out.line("");
        }
        self.last = next;
        self.out
    }
}

fn print_facts(facts: &[Fact], out: &mut Terminal) {
    for (name, value) in facts {
        out.line(&format!("  {}: {}", lower_case(name), value.as_deref().unwrap_or("unknown")));
    }
}

fn print_table(table: &Table, out: &mut Terminal) {
    if !table.title.is_empty() {
        out.styled(BOLD, &table.title);
    }
    let mut grid = comfy_table::Table::new();
    grid.load_preset(comfy_table::presets::NOTHING);
    grid.set_header(table.columns.iter().map(|column| lower_case(&column.title)));
    grid.add_rows(table.rows.iter().map(|row| row.cells.iter().map(|cell| printable(&cell.text))));
    for (index, (drawn, column)) in grid.column_iter_mut().zip(&table.columns).enumerate() {
        // The preset draws no borders, so the padding is the only gap between columns.
        drawn.set_padding((u16::from(index > 0), 1));
        drawn.set_cell_alignment(if column.numeric { CellAlignment::Right } else { CellAlignment::Left });
    }
    for (index, line) in grid.lines().enumerate() {
        if index == 0 { out.styled(DIM, line.trim_end()) } else { out.line(line.trim_end()) }
    }
}

/// Titles are in lower case here, but names such as `NUMA` and `TensorFlow` keep their capitals.
fn lower_case(title: &str) -> String {
    let is_name = title.chars().skip(1).any(char::is_uppercase);
    if is_name { title.to_owned() } else { title.to_lowercase() }
}
