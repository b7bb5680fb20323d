//! What is said about an error or a log.

use super::action::Action;
use super::document::{Block, Document, Note, Say, Style};
use super::table::{Cell, Row, Table};
use crate::api::diagnose::{Diagnosis, Finding, Target};
use crate::base::text::LinesRead;

const MOST_DEVICES: usize = 100;

impl Say for Diagnosis {
    fn document(&self, style: Style) -> Document {
        let placed = Vec::from_iter(self.placed());
        let table =
            Table::new("Placements", &["Device", ">Ops", "Commonest"], placed, style.rows(MOST_DEVICES), |on| {
                Row::new([Cell::device(on.device), Cell::count(on.count), Cell::text(on.commonest_ops())])
            });
        let mut body = Vec::from_iter(self.findings.iter().map(finding).chain([Block::Table(table)]));
        body.extend(self.notes.iter().map(Block::note));
        body.extend(self.read.iter().filter_map(LinesRead::sentence).map(Block::Aside));
        Document::new(self.headline(), vec![], body)
    }
}

fn finding(finding: &Finding) -> Block {
    let facts = finding.details().into_iter().chain([("at", finding.occurrences())]);
    Block::Note(Note {
        diagnostic: finding.diagnostic(),
        facts: facts.map(|(label, value)| (label, Some(value))).collect(),
        actions: Vec::from_iter(finding.target().map(open)),
    })
}

/// Shows the hardware or the mesh that the text names. Where it names no hardware, the user is asked for it.
pub(crate) fn open(Target { label, listing, source, mesh }: Target) -> Action {
    let is_wired = mesh.is_some() || listing.as_ref().is_some_and(|listing| listing.contains("coords"));
    let view = Some(if is_wired { "topology" } else { "devices" }.to_owned());
    let machine = [if listing.is_some() { ("listing", listing) } else { ("source", source) }];
    Action { label, changes: [("view", view), ("shape", mesh)].into_iter().chain(machine).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::diagnose::DiagnoseOptions;
    use crate::api::{Session, run};
    use crate::base::diagnostic::Setting;
    use crate::base::testing::test;

    #[test]
    fn a_long_table_stops_and_what_was_not_read_follows_it() {
        let line = |task| format!("Executing op A in device /job:w/replica:0/task:{task}/device:GPU:0\n");
        let log = String::from_iter((0..130).map(line)) + "KeyError: 1\n";
        let diagnosis = run(&DiagnoseOptions {}, log.as_bytes(), &mut Session::default()).unwrap();
        let body = diagnosis.document(Style { spelling: Setting::to_string, all_rows: false }).body;
        let [Block::Table(table), Block::Note(note), Block::Aside(aside)] = &body[..] else { panic!("other blocks") };
        assert_eq!((table.rows.len(), table.left_out), (100, 30));
        assert!(note.diagnostic.message.starts_with("line 131 looks like an error"));
        assert_eq!(aside, "Lines 1–130 were used, and 1 other line was not.");
    }
}
