//! Everything that `place` can be asked at once. The command line and the JavaScript API both answer from this.

use serde::Deserialize;

use super::{Expectation, PlaceOptions};
use crate::analysis::placement::{CallId, Comparison, Entry, Placement, Step, Summary, WhatIf, absent};
use crate::api::{Attachment, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::snapshot::Snapshot;

/// Named as the flags of `place` are.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReportOptions {
    pub signature: Option<String>,
    pub function: Option<String>,
    pub main_graph: bool,
    pub default_device: Option<String>,
    pub no_soft_placement: bool,
    pub summary: bool,
    pub explain: Option<String>,
    /// The host opens this SOURCE, as it does the first.
    #[serde(skip)]
    pub compare: Option<Snapshot>,
    pub expect_on: Option<String>,
    pub allow: Vec<String>,
    pub call: Option<String>,
    pub policy: Option<String>,
    pub caller_device: Option<String>,
}

pub(crate) struct Report {
    pub placement: Placement,
    pub summary: Summary,
    /// Whether nodes and calls are listed.
    pub lists: bool,
    pub chain: Option<Vec<Step>>,
    pub compared: Option<Change>,
    pub expectation: Option<Expectation>,
    pub call: Option<CallId>,
    pub what_if: Option<Change>,
    /// The body of that call, if it was not inlined and has a device.
    pub body: Option<Box<Report>>,
}

/// Another placement of the model, and how it differs.
pub(crate) struct Change {
    pub after: Placement,
    pub comparison: Comparison,
}

pub(crate) fn report(
    session: &mut Session,
    model: Attachment,
    snapshot: &Snapshot,
    options: &ReportOptions,
) -> Result<Report> {
    let (entry, what_if) = (options.entry()?, options.what_if()?);
    if options.expect_on.is_none() && !options.allow.is_empty() {
        return Err(misuse("--allow needs --expect-on", "add `--expect-on GPU`"));
    }
    let (default_device, no_soft_placement) = (options.default_device.clone(), options.no_soft_placement);
    let model = session.open_model(model)?;
    let placement = session.place(model, snapshot, PlaceOptions { entry, default_device, no_soft_placement })?;
    let mut report = Report::of(placement, !options.summary);
    let (placement, progress) = (&report.placement, &*session.progress);
    let change = |after: Placement| Change { comparison: placement.compare(&after), after };
    if let Some(other) = &options.compare {
        report.compared = Some(change(placement.on_devices(other.runtime_devices().names(), progress)?));
    }
    if let Some(device) = &options.expect_on {
        report.expectation = Some(Expectation::check(placement, device, &options.allow)?);
    }
    // A graph that cannot be imported has no node to ask about, and its errors are the answer.
    if placement.node_count() == 0 && !report.summary.ok {
        return Ok(report);
    }
    if let Some(name) = &options.explain {
        let node = placement
            .find(name)
            .ok_or_else(|| absent("node", name, placement.node_count(), |node| placement.name(node)))?;
        report.chain = Some(placement.explain(node));
    }
    if let Some(name) = &options.call {
        let call = placement
            .find_call(name)
            .ok_or_else(|| absent("call", name, placement.call_count(), |call| placement.call(call).name))?;
        let info = placement.call(call);
        report.call = Some(call);
        if let Some(what_if) = what_if {
            report.what_if = Some(change(placement.what_if(what_if, progress)?));
        } else if !info.inlined && info.node.and_then(|node| placement.device(node)).is_some() {
            report.body = Some(Box::new(Report::of(placement.open_call(call, progress)?, report.lists)));
        }
    }
    Ok(report)
}

impl Report {
    fn of(placement: Placement, lists: bool) -> Self {
        let summary = placement.summary();
        Self {
            placement,
            summary,
            lists,
            chain: None,
            compared: None,
            expectation: None,
            call: None,
            what_if: None,
            body: None,
        }
    }

    /// Whether every placement that was asked for works, and the expectation holds.
    pub(crate) fn works(&self) -> bool {
        self.summary.ok
            && self.compared.iter().chain(&self.what_if).all(|change| change.after.errors().is_empty())
            && self.expectation.as_ref().is_none_or(Expectation::is_met)
            && self.body.as_ref().is_none_or(|body| body.works())
    }
}

impl ReportOptions {
    fn entry(&self) -> Result<Entry> {
        match (self.signature.clone(), self.function.clone(), self.main_graph) {
            (None, None, false) => Ok(Entry::Default),
            (None, None, true) => Ok(Entry::MainGraph),
            (Some(key), None, false) => Ok(Entry::Signature(key)),
            (None, Some(name), false) => Ok(Entry::Function(name)),
            _ => Err(misuse(
                "--signature, --function and --main-graph each choose what to place",
                "give only one of them",
            )),
        }
    }

    fn what_if(&self) -> Result<Option<WhatIf>> {
        if self.policy.is_none() && self.caller_device.is_none() {
            return Ok(None);
        }
        let call = self
            .call
            .clone()
            .ok_or_else(|| misuse("--policy and --caller-device change one call", "name it with --call"))?;
        Ok(Some(WhatIf {
            call,
            policy: self.policy.as_deref().map(str::parse).transpose()?,
            device: self.caller_device.clone(),
        }))
    }
}

fn misuse(message: &str, hint: &str) -> Diagnostic {
    Diagnostic::error("usage", message).hint(hint)
}
