//! This machine.

mod host;

use std::path::PathBuf;
use std::rc::Rc;

use crate::device::DeviceName;
use crate::diagnostic::Result;
use crate::platform::{
    BackEnd, ExecutorState, Pending, Platform, ProbeReport, ProbeRequest, ProbeSample, Reset, RuntimeVersion,
    SimulatedPlatform, Utilisation,
};
use crate::snapshot::{Origin, Snapshot};

/// The flags that say how to look at this machine.
#[derive(clap::Args, Clone, Debug, Default)]
#[group(skip)]
pub(crate) struct Options {
    /// Load this PJRT plugin and create its client, which claims its devices until we exit
    #[arg(long, value_name = "PATH")]
    pub pjrt_plugin: Option<PathBuf>,
    /// The TPU slice that this machine is part of, such as v5p-128 [default: from libtpu's environment variables]
    #[arg(long, value_name = "NAME")]
    pub slice: Option<String>,
    /// Variables that take the place of this process's own, for tests.
    #[arg(skip)]
    pub environment: Vec<(&'static str, String)>,
}

/// This machine's platform, chosen by the registry and initialised.
pub(crate) async fn open(options: Options) -> Result<Rc<dyn Platform>> {
    Ok(Rc::new(NativePlatform::new(options)))
}

/// The `local` SOURCE.
pub(crate) fn local_snapshot(_: &Options) -> Result<Snapshot> {
    let host = host::describe();
    let title = host.name.clone().unwrap_or_default();
    Ok(Snapshot { title, origin: Origin::Measured, hosts: vec![host], ..Snapshot::default() })
}

/// Serves a parent's requests if this process was started to hold a vendor library.
pub(crate) fn run_if_child() -> Option<std::process::ExitCode> {
    None
}

pub(crate) struct NativePlatform(SimulatedPlatform);

impl NativePlatform {
    pub(crate) fn new(options: Options) -> Self {
        Self(SimulatedPlatform::new(Rc::new(local_snapshot(&options).unwrap_or_default())))
    }
}

impl Platform for NativePlatform {
    fn name(&self) -> &str {
        "native"
    }
    fn initialise(&self) -> Pending<'_, ()> {
        self.0.initialise()
    }
    fn snapshot(&self) -> Pending<'_, Rc<Snapshot>> {
        self.0.snapshot()
    }
    fn reset(&self, reset: Reset) -> Pending<'_, ()> {
        self.0.reset(reset)
    }
    fn last_reset(&self) -> Pending<'_, Option<Reset>> {
        self.0.last_reset()
    }
    fn back_ends(&self) -> Pending<'_, Vec<BackEnd>> {
        self.0.back_ends()
    }
    fn runtime_version(&self) -> Pending<'_, RuntimeVersion> {
        self.0.runtime_version()
    }
    fn utilisation(&self) -> Pending<'_, Vec<Utilisation>> {
        self.0.utilisation()
    }
    fn executor<'a>(&'a self, device: &'a DeviceName) -> Pending<'a, ExecutorState> {
        self.0.executor(device)
    }
    fn probe<'a>(&'a self, request: ProbeRequest, on_sample: &'a dyn Fn(ProbeSample)) -> Pending<'a, ProbeReport> {
        self.0.probe(request, on_sample)
    }
}
