//! The [`Platform`] of this machine.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use futures::lock::Mutex;

use super::Options;
use super::machine::Machine;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;
use crate::machine::device::DeviceName;
use crate::machine::platform::{
    BackEnd, Choice, ExecutorState, Pending, Platform, ProbeReport, ProbeRequest, ProbeSample, Reset, RuntimeVersion,
    Utilisation,
};
use crate::machine::snapshot::{ChosenPlatform, Snapshot};

/// Callers within this time share one reading, so that many pages load the driver no more than one does.
const READING_LASTS: Duration = Duration::from_millis(250);

type Reading = Shared<LocalBoxFuture<'static, Vec<Utilisation>>>;

/// Any call initialises it if need be.
pub(crate) struct NativePlatform {
    name: &'static str,
    options: Options,
    /// Shared with its twin, so that a fallback keeps what a plugin with no client could tell.
    machine: Rc<RefCell<Option<Rc<Machine>>>>,
    /// The registry's choice and its warning.
    chosen: OnceCell<(ChosenPlatform, Option<Diagnostic>)>,
    /// Held while devices are being found or let go. Other calls go on with the machine as it was.
    changing: Mutex<()>,
    last_reset: RefCell<Option<Reset>>,
    reading: RefCell<Option<(Instant, Reading)>>,
}

impl NativePlatform {
    pub(crate) const NAME: &str = "native";
    pub(super) const PLUGIN_NAME: &str = "pjrt";

    pub(crate) fn new(options: Options) -> Self {
        let (machine, chosen, changing, last_reset, reading) = Default::default();
        Self { name: Self::NAME, options, machine, chosen, changing, last_reset, reading }
    }

    /// The same machine as a platform that is found only once its PJRT plugin has a client.
    pub(super) fn through_plugin(&self) -> Self {
        Self { name: Self::PLUGIN_NAME, machine: self.machine.clone(), ..Self::new(self.options.clone()) }
    }

    /// Has this and every later snapshot tell of the choice. Call it before anything else is asked.
    pub(super) fn record(&self, choice: &Choice) {
        let (chosen, warning) = self.chosen.get_or_init(|| (choice.described(), choice.warning.clone()));
        if let Some(machine) = self.machine.borrow_mut().as_mut().and_then(Rc::get_mut) {
            machine.record(chosen, warning.as_ref());
        }
    }

    async fn find_client(&self) -> Result<()> {
        let machine = match self.current() {
            Some(tried) if tried.missing_client().is_some() => {
                tried.tear_down(Diagnostic::error("reset", "the plugin is being tried again")).await;
                self.discover().await?
            }
            _ => self.machine().await?,
        };
        machine.missing_client().map_or(Ok(()), Err)
    }

    fn current(&self) -> Option<Rc<Machine>> {
        self.machine.borrow().clone()
    }

    async fn machine(&self) -> Result<Rc<Machine>> {
        if let Some(machine) = self.current() {
            return Ok(machine);
        }
        let _changing = self.changing.lock().await;
        match self.current() {
            Some(machine) => Ok(machine),
            None => self.discover().await,
        }
    }

    async fn discover(&self) -> Result<Rc<Machine>> {
        let mut machine = Machine::discover(&self.options).await?;
        if let Some((chosen, warning)) = self.chosen.get() {
            machine.record(chosen, warning.as_ref());
        }
        let machine = Rc::new(machine);
        self.machine.replace(Some(machine.clone()));
        Ok(machine)
    }

    fn reading(&self, machine: Rc<Machine>) -> Reading {
        let mut reading = self.reading.borrow_mut();
        reading.take_if(|(taken, _)| taken.elapsed() > READING_LASTS);
        let take = || (Instant::now(), async move { machine.utilisation().await }.boxed_local().shared());
        reading.get_or_insert_with(take).1.clone()
    }
}

impl Platform for NativePlatform {
    fn name(&self) -> &str {
        self.name
    }

    fn initialise(&self) -> Pending<'_, ()> {
        match self.name == Self::PLUGIN_NAME && self.chosen.get().is_none() {
            true => Box::pin(self.find_client()),
            false => Box::pin(async { self.machine().await.map(drop) }),
        }
    }

    fn snapshot(&self) -> Pending<'_, Rc<Snapshot>> {
        Box::pin(async { Ok(self.machine().await?.snapshot.clone()) })
    }

    fn reset(&self, reset: Reset) -> Pending<'_, ()> {
        Box::pin(async move {
            self.initialise().await?;
            let _changing = self.changing.lock().await;
            self.last_reset.replace(Some(reset.clone()));
            self.reading.take();
            if let Some(machine) = self.current() {
                machine.tear_down(explain(&reset)).await;
            }
            if reset.tear_down_only { Ok(()) } else { self.discover().await.map(drop) }
        })
    }

    fn last_reset(&self) -> Pending<'_, Option<Reset>> {
        Box::pin(async { Ok(self.last_reset.borrow().clone()) })
    }

    fn back_ends(&self) -> Pending<'_, Vec<BackEnd>> {
        Box::pin(async { Ok(self.machine().await?.back_ends()) })
    }

    fn runtime_version(&self) -> Pending<'_, RuntimeVersion> {
        Box::pin(async { Ok(self.machine().await?.version.clone()) })
    }

    fn utilisation(&self) -> Pending<'_, Vec<Utilisation>> {
        Box::pin(async {
            let machine = self.machine().await?;
            Ok(if machine.is_torn_down() { Vec::new() } else { self.reading(machine).await })
        })
    }

    fn executor<'a>(&'a self, device: &'a DeviceName) -> Pending<'a, ExecutorState> {
        Box::pin(async { self.machine().await?.executor(device).await })
    }

    fn probe<'a>(&'a self, request: ProbeRequest, on_sample: &'a dyn Fn(ProbeSample)) -> Pending<'a, ProbeReport> {
        Box::pin(async move { self.machine().await?.probe(request, on_sample).await })
    }
}

/// What those who wait on a torn-down executor are told.
fn explain(reset: &Reset) -> Diagnostic {
    let why =
        if reset.reason.is_empty() { String::new() } else { format!(" for the reason {}", quoted(&reset.reason)) };
    let (what, hint) = match reset.tear_down_only {
        true => ("torn down", "reset it without tear-down-only to find the devices again"),
        false => ("reset", "try again"),
    };
    Diagnostic::error("reset", format!("the platform was {what}{why}")).hint(hint)
}
