//! Brings the session to the placement that the page wants, doing only the work that it has not done yet.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Change, Compared, Shown, stale};
use crate::analysis::graph::Model;
use crate::analysis::placement::{Entry, Placement, Problem, Summary, WhatIf};
use crate::api::place::{Expectation, ModelInfo, PlaceOptions};
use crate::api::{Attachment, Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Reporter;
use crate::base::wording::quoted;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::Snapshot;

/// Comes first without attachments. If the answer is [`Showing::Needs`], it comes again with the model, and then with
/// the registry if that is needed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Show {
    /// Grows with each wish, so that one whose files took long to arrive cannot replace a later one.
    pub ticket: u32,
    /// Equal numbers mean equal content.
    pub model: u32,
    pub name: String,
    pub snapshot: Snapshot,
    pub scenario: Scenario,
}

/// The model's number, and the setup that it was placed with.
pub(super) type BaseKey = (u32, Vec<DeviceName>, Entry, Option<String>, [bool; 2]);

/// What is placed, and what is done to the placement before it is shown.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scenario {
    pub options: PlaceOptions,
    /// Calls that stayed, each in the body of the one before.
    pub inside: Vec<String>,
    /// How many of those lie around the call of the what-if. Without it, all.
    pub call_depth: Option<usize>,
    /// The devices of a second machine.
    pub compare: Option<Vec<DeviceName>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Showing {
    Needs { registry: bool },
    Ready(Box<Overview>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Overview {
    pub ticket: u32,
    pub model: ModelInfo,
    pub summary: Summary,
    /// The calls of [`Scenario::inside`] that were opened.
    pub inside: Vec<String>,
    /// Indexed by [`Change`].
    pub differences: [Option<Difference>; 2],
    /// The outcome of a check, and the parts of the scenario that could not be carried out.
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub headline: String,
    pub moved: u32,
    pub new_copies: u32,
    pub new_errors: Vec<Problem>,
    /// What limits the other placement, and not this one.
    pub new_warnings: Vec<Diagnostic>,
    /// False if a default device was chosen that the other machine lacks.
    pub keeps_default_device: bool,
}

impl Query for Show {
    type Answer = Showing;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Showing> {
        if self.ticket < session.browsing.newest_ticket {
            return Err(stale());
        }
        session.browsing.newest_ticket = self.ticket;
        let (setup, what_if) = self.scenario.options.setup(&self.snapshot)?;
        let Some((model, info)) = self.open_model(files, session)? else {
            return Ok(Showing::Needs { registry: session.registry.is_none() });
        };
        let base_key = (
            self.model,
            setup.devices.clone(),
            setup.entry.clone(),
            setup.default_device.clone(),
            [setup.soft_placement, setup.rocm],
        );
        let Self { ticket, scenario, .. } = self;
        let base = match session.browsing.shown.as_mut().filter(|shown| shown.base_key == base_key) {
            Some(shown) if shown.scenario == scenario => {
                shown.overview.ticket = ticket;
                return Ok(Showing::Ready(Box::new(shown.overview.clone())));
            }
            Some(shown) => shown.base.clone(),
            None => Rc::new(session.place(model, setup)?),
        };
        let mut played =
            Played { placement: base.clone(), inside: Vec::new(), changes: [None, None], notes: Vec::new() };
        played.play(&scenario, what_if, &*session.progress);
        let Played { placement, inside, changes, notes } = played;
        let differences = changes.each_ref().map(|change| change.as_ref().map(|it| difference(it, &scenario.options)));
        let overview = Overview { ticket, model: info, summary: placement.summary(), inside, differences, notes };
        let answer = Showing::Ready(Box::new(overview.clone()));
        let (orders, members, folding) = Default::default();
        session.browsing.shown =
            Some(Shown { overview, base, base_key, scenario, placement, changes, orders, members, folding });
        Ok(answer)
    }
}

impl Show {
    /// `None` if the model is not open and did not come with the request.
    fn open_model(&self, files: &[Attachment], session: &mut Session) -> Result<Option<(Rc<Model>, ModelInfo)>> {
        if let Some((_, model, info)) = session.browsing.model.as_ref().filter(|(number, ..)| *number == self.model) {
            return Ok(Some((model.clone(), info.clone())));
        }
        let [file, registry @ ..] = files else { return Ok(None) };
        registry.iter().try_for_each(|registry| session.load_registry((**registry).as_ref()))?;
        let model = session.open_model(file.clone(), None).map_err(|problem| problem.about(&self.name))?;
        let info = ModelInfo::of(&self.name, &model);
        session.browsing.model = Some((self.model, model.clone(), info.clone()));
        Ok(Some((model, info)))
    }
}

struct Played {
    placement: Rc<Placement>,
    inside: Vec<String>,
    changes: [Option<Compared>; 2],
    notes: Vec<Diagnostic>,
}

impl Played {
    fn play(&mut self, scenario: &Scenario, what_if: Option<WhatIf>, report: Reporter) {
        let check = Expectation::check(&self.placement, &scenario.options).transpose();
        self.notes.extend(check.map(|check| check.map_or_else(|problem| problem, outcome)));
        let (outer, inner) =
            scenario.inside.split_at(scenario.call_depth.unwrap_or(usize::MAX).min(scenario.inside.len()));
        let opened = outer.iter().try_for_each(|call| self.open(call, report));
        if let Some(what_if) = what_if {
            self.compare(Change::WhatIf, self.placement.what_if(what_if, report));
            if let Some(change) = &self.changes[Change::WhatIf as usize] {
                self.placement = change.after.clone();
            }
        }
        let opened = opened.and_then(|()| inner.iter().try_for_each(|call| self.open(call, report)));
        self.notes.extend(opened.err());
        if let Some(devices) = &scenario.compare {
            self.compare(Change::Machine, self.placement.on_devices(devices, report));
        }
    }

    fn open(&mut self, name: &str, report: Reporter) -> Result<()> {
        let missing = || Diagnostic::error("unknown_call", format!("there is no call {} to open", quoted(name)));
        let call = self.placement.find_call(name).ok_or_else(missing)?;
        self.placement = Rc::new(self.placement.open_call(call, report)?);
        self.inside.push(name.to_owned());
        Ok(())
    }

    fn compare(&mut self, change: Change, after: Result<Placement>) {
        match after {
            Ok(after) => {
                let (before, comparison) = (self.placement.clone(), self.placement.compare(&after));
                self.changes[change as usize] = Some(Compared { before, after: Rc::new(after), comparison });
            }
            Err(refusal) => self.notes.push(refusal),
        }
    }
}

fn outcome(check: Expectation) -> Diagnostic {
    if check.is_met() {
        Diagnostic::note("expect_on", check.headline())
    } else {
        Diagnostic::error("expect_on", check.headline())
    }
}

fn difference(Compared { before, after, comparison }: &Compared, options: &PlaceOptions) -> Difference {
    let known = before.warnings();
    let is_new = |it: &&Problem| it.kind != "no_effect" && !known.iter().any(|known| known.message == it.message);
    let default = options.default_device.as_ref().and_then(|text| before.parse_device(text).ok());
    Difference {
        new_warnings: after.warnings().iter().filter(is_new).map(Problem::diagnostic).collect(),
        keeps_default_device: default.is_none_or(|name| after.devices().iter().any(|device| name.selects(device))),
        headline: comparison.headline.clone(),
        moved: (comparison.moved.len() + comparison.added.len()) as u32,
        new_copies: comparison.new_copies.len() as u32,
        new_errors: comparison.new_errors.clone(),
    }
}
