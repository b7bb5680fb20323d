//! One back end as the parent sees it: its child process, started when needed, and its state.

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::Options;
use super::back_end::{CRASHED, DENIED, Findings, HUNG, MISSING, NOT_ASKED};
use super::child::{Call, Child, Launch};
use super::setup::Setup;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::{BackEnd, BackEndState, ProbeSample};

pub(super) struct Worker {
    launch: Launch,
    child: RefCell<Option<Rc<Child>>>,
    /// What it found when it was asked to describe the machine.
    summary: RefCell<Result<String>>,
}

impl Worker {
    pub(super) fn new(setup: Setup, options: &Options) -> Result<Self> {
        Ok(Self {
            launch: Launch::new(setup, options)?,
            child: RefCell::default(),
            summary: RefCell::new(Ok(String::new())),
        })
    }

    pub(super) fn name(&self) -> &'static str {
        self.launch.setup.name()
    }

    pub(super) async fn ask<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        self.stream(call, &|_| {}).await
    }

    /// A child that hung or crashed is not started again: that is what a reset is for.
    pub(super) async fn stream<T: DeserializeOwned>(&self, call: Call, on_sample: &dyn Fn(ProbeSample)) -> Result<T> {
        let running = self.child.borrow().clone();
        let child = running.map_or_else(|| Child::start(&self.launch).map(Rc::new), Ok)?;
        self.child.replace(Some(child.clone()));
        child.call(call, on_sample).await
    }

    pub(super) async fn describe(&self) -> Findings {
        self.record(self.ask(Call::Describe).await)
    }

    /// Keeps the outcome as its state. A failure gives empty findings, and so costs only this back end's facts.
    pub(super) fn record(&self, outcome: Result<Findings>) -> Findings {
        let findings = outcome.unwrap_or_else(|failure| Findings { failure: Some(failure), ..Findings::default() });
        *self.summary.borrow_mut() = findings.failure.clone().map_or_else(|| Ok(findings.summary.clone()), Err);
        findings
    }

    pub(super) fn is_running(&self) -> bool {
        self.child.borrow().is_some()
    }

    /// Ends its process, if it has one. The next call starts another.
    pub(super) async fn stop(&self, reason: &Diagnostic) {
        if let Some(child) = self.child.take() {
            child.stop(reason).await;
        }
    }

    pub(super) fn failure(&self) -> Option<Diagnostic> {
        self.summary.borrow().clone().err().or_else(|| self.child.borrow().as_ref()?.ending())
    }

    pub(super) fn status(&self) -> BackEnd {
        let Some(failure) = self.failure() else {
            return BackEnd::new(self.name(), BackEndState::Working, self.summary.borrow().clone().unwrap_or_default());
        };
        let state = match failure.kind.as_str() {
            MISSING | NOT_ASKED => BackEndState::Missing,
            DENIED => BackEndState::Denied,
            HUNG => BackEndState::Hung,
            CRASHED => BackEndState::Crashed,
            _ => BackEndState::Failed,
        };
        BackEnd::new(self.name(), state, failure.message)
    }
}
