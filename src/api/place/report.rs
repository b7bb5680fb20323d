//! Everything that `place` can be asked at once.

use super::expectation::Expectation;
use super::model::{ModelInput, OpenedFile};
use super::options::PlaceOptions;
use crate::analysis::placement::{CallId, Comparison, Placement, Step, Summary, absent};
use crate::api::{Question, Report, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::LinesRead;
use crate::machine::snapshot::Snapshot;

pub(crate) struct PlaceInput<'a> {
    pub model: ModelInput,
    pub machine: &'a Snapshot,
    /// A second machine, to see what changes on it.
    pub compare: Option<&'a Snapshot>,
}

/// It holds the placement itself, and puts a node into words only when that is written. `json` has its keys.
pub(crate) struct PlaceReport {
    pub placement: Placement,
    pub summary: Summary,
    /// Whether nodes and calls are listed.
    pub lists: bool,
    pub chain: Option<Vec<Step>>,
    /// With the second machine's title.
    pub compared: Option<(String, Change)>,
    pub expectation: Option<Expectation>,
    pub call: Option<CallId>,
    pub what_if: Option<Change>,
    /// The body of that call, if it was not inlined and has a device.
    pub body: Option<Box<PlaceReport>>,
    pub opened: Option<OpenedFile>,
    /// Which file was opened, and the warnings of the machines.
    pub notes: Vec<Diagnostic>,
    /// The lines that were used of the first machine's listings.
    pub read: Vec<LinesRead>,
}

/// Another placement of the model, and how it differs.
pub(crate) struct Change {
    pub after: Placement,
    pub comparison: Comparison,
}

impl<'a> Question<'a> for PlaceOptions {
    type Input = PlaceInput<'a>;
    type Report = PlaceReport;

    fn answer(&self, input: PlaceInput, session: &mut Session) -> Result<PlaceReport> {
        let (setup, what_if) = self.setup(input.machine)?;
        let (model, choice) = input.model.open(self.version()?, session)?;
        let (opened, note) = choice.unzip();
        let mut report = PlaceReport::of(session.place(model, setup)?, !self.summary);
        let machines = [input.machine].into_iter().chain(input.compare);
        report.notes = note.into_iter().chain(machines.flat_map(Snapshot::program_warnings)).collect();
        (report.opened, report.read) = (opened, input.machine.read.clone());
        let (placement, progress) = (&report.placement, &*session.progress);
        let change = |after: Placement| Change { comparison: placement.compare(&after), after };
        if let Some(other) = input.compare {
            let after = placement.on_devices(other.runtime_devices().names(), progress)?;
            report.compared = Some((other.title.clone(), change(after)));
        }
        report.expectation = Expectation::check(placement, self)?;
        // A graph that cannot be imported has no node to ask about, and its errors are the answer.
        if placement.node_count() == 0 && !report.summary.ok {
            return Ok(report);
        }
        if let Some(name) = &self.explain {
            let node = placement
                .find(name)
                .ok_or_else(|| absent("node", name, placement.node_count(), |node| placement.name(node)))?;
            report.chain = Some(placement.explain(node));
        }
        if let Some(name) = &self.call {
            let call = placement
                .find_call(name)
                .ok_or_else(|| absent("call", name, placement.call_count(), |call| placement.call(call).name))?;
            let info = placement.call(call);
            report.call = Some(call);
            if let Some(what_if) = what_if {
                report.what_if = Some(change(placement.what_if(what_if, progress)?));
            } else if !info.inlined && info.node.and_then(|node| placement.device(node)).is_some() {
                report.body = Some(Box::new(PlaceReport::of(placement.open_call(call, progress)?, report.lists)));
            }
        }
        Ok(report)
    }
}

impl PlaceReport {
    fn of(placement: Placement, lists: bool) -> Self {
        let (summary, (chain, compared, expectation, call, what_if, body)) = (placement.summary(), Default::default());
        Self {
            placement,
            summary,
            lists,
            chain,
            compared,
            expectation,
            call,
            what_if,
            body,
            opened: None,
            notes: Vec::new(),
            read: Vec::new(),
        }
    }
}

impl Report for PlaceReport {
    /// Whether every placement that was asked for works, and the expectation holds.
    fn works(&self) -> bool {
        let mut changes = self.compared.iter().map(|(_, change)| change).chain(&self.what_if);
        self.summary.ok
            && changes.all(|change| change.after.errors().is_empty())
            && self.expectation.as_ref().is_none_or(Expectation::is_met)
            && self.body.as_ref().is_none_or(|body| body.works())
    }

    fn diagnostics(&mut self) -> Vec<&mut Diagnostic> {
        self.notes.iter_mut().collect()
    }
}
