//! What is said about a program.

use super::tables::{changes_table, links_table, parameters_table, shares_table};
use crate::api::program::{GroupBy, ProgramReport};
use crate::base::diagnostic::{Diagnostic, Severity, option};
use crate::base::wording::bytes;
use crate::view::action::Action;
use crate::view::document::{Block, Document, Note, Say, Style};

/// Longer tables are cut, so that the answer stays on the screen.
const MOST_ROWS: usize = 8;
const MOST_PYTHON_LINES: usize = 30;

impl Say for ProgramReport {
    fn document(&self, style: Style) -> Document {
        let checks = self.checks.iter().map(|check| match check.met {
            true => Block::Text(format!("Check met: {}.", check.message)),
            false => Block::note(&Diagnostic::error("check", format!("check not met: {}", check.message))),
        });
        let (errors, warnings): (Vec<_>, Vec<_>) = self.findings.iter().partition(|it| it.severity == Severity::Error);
        let (doubts, notes): (Vec<_>, Vec<_>) = self.notes.iter().partition(|it| it.severity == Severity::Warning);
        let lead = checks.chain(errors.into_iter().chain(doubts).map(finding)).collect();
        let changes = self.changes.iter().filter(|changes| !changes.is_empty());
        let mut body = Vec::from_iter(changes.map(|it| Block::Table(changes_table(it, style.rows(2 * MOST_ROWS)))));
        body.push(Block::sketch(|| tables(self, style)));
        body.push(Block::Text(memory(self)));
        body.extend(warnings.into_iter().map(finding));
        body.push(Block::sketch(|| Vec::from_iter(python(self, style))));
        body.extend(notes.into_iter().map(Block::note));
        Document::new(&self.summary, lead, body)
    }
}

fn finding(diagnostic: &Diagnostic) -> Block {
    let actions = Vec::from_iter(match &*diagnostic.kind {
        "heavy_axis_crosses" => Some(Action::new("Find a better order", &[("optimize", Some("true"))])),
        "mesh_needs_split" => Some(Action::new("Split physical axes", &[("split_physical_axes", Some("true"))])),
        _ => None,
    });
    Block::Note(Note { diagnostic: diagnostic.clone(), facts: Vec::new(), actions })
}

fn tables(report: &ProgramReport, style: Style) -> Vec<Block> {
    let most = style.rows(MOST_ROWS);
    let has_several = |by| report.shares(by).len() > 1;
    let groupings =
        [(GroupBy::Line, true), (GroupBy::Axis, has_several(GroupBy::Axis)), (GroupBy::Collective, style.all_rows)];
    let shares = groupings.into_iter().filter(|it| it.1).map(|(by, _)| shares_table(report, by, most));
    let links = report.layout.iter().map(|layout| links_table(&layout.links, style.rows(MOST_ROWS / 2)));
    shares.chain(links).chain([parameters_table(report, most)]).map(Block::Table).collect()
}

fn memory(report: &ProgramReport) -> String {
    let memory = &report.memory;
    let reused = if memory.alias_bytes > 0 {
        format!(" ({} in donated buffers)", bytes(memory.alias_bytes))
    } else {
        String::new()
    };
    let (at_least, temporaries) = match memory.temp_bytes {
        Some(size) => ("", format!("{} of temporaries", bytes(size))),
        None => ("at least ", "temporaries of unknown size".to_owned()),
    };
    let verdict = match (memory.device_bytes.map(bytes), memory.fits) {
        (Some(device), Some(true)) => format!(" That fits in its {device}."),
        (Some(device), Some(false)) => format!(" That does not fit in its {device}."),
        (Some(device), None) => format!(" Whether that fits in its {device} is not known."),
        (None, _) => String::new(),
    };
    format!(
        "A device needs {at_least}{}: {} of arguments, {} of outputs{reused} and {temporaries}.{verdict}",
        bytes(memory.needed_bytes()),
        bytes(memory.argument_bytes),
        bytes(memory.output_bytes),
    )
}

/// JAX's own order needs no code of ours.
fn python(report: &ProgramReport, style: Style) -> Option<Block> {
    Some(match report.layout.as_ref().filter(|layout| layout.optimized)?.python.as_ref()? {
        code if code.lines().count() <= MOST_PYTHON_LINES => Block::Code(code.clone()),
        _ => Block::Text(format!("Add {} for the code that builds this mesh.", (style.spelling)(&option("python")))),
    })
}
