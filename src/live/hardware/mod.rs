//! This machine, as the native [`Platform`].
//!
//! No vendor library is ever loaded into this process, because they abort, hang and claim devices: each back end runs
//! in a [`child`] of its own. Nothing here opens a network connection or resets hardware.

mod assemble;
mod back_end;
mod child;
mod cuda;
mod discovery;
mod executor;
mod host;
mod machine;
mod native;
mod nvml;
mod pjrt;
mod setup;
mod slice;
mod sysfs;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod worker;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

pub(crate) use child::run_if_child;
use futures::FutureExt;
use futures::executor::block_on;
pub(crate) use native::NativePlatform;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;
use crate::machine::platform::{Platform, Registry, Reset};
use crate::machine::snapshot::Snapshot;

const TRIES: &str = "DEVICE_EXPLORER_TRIES";

/// The flags that say how to look at this machine.
#[derive(clap::Args, Clone, Debug, Default)]
#[group(skip)]
pub(crate) struct Options {
    /// Load this PJRT plugin and create its client, which claims its devices
    #[arg(long, value_name = "PATH")]
    pub pjrt_plugin: Option<PathBuf>,
    /// The TPU slice that this machine is part of, such as v5p-128 [default: from libtpu's environment variables]
    #[arg(long, value_name = "NAME")]
    pub slice: Option<String>,
    /// Leave the platform uninitialised: load no vendor library, and ask only the operating system
    #[arg(long, conflicts_with = "pjrt_plugin")]
    pub no_init: bool,
    /// Variables that take the place of this process's own, for tests.
    #[arg(skip)]
    pub environment: Vec<(&'static str, String)>,
}

impl Options {
    /// An environment variable that is set and not blank.
    fn variable(&self, name: &str) -> Option<String> {
        self.exact_variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn exact_variable(&self, name: &str) -> Option<String> {
        let own = self.environment.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var(name).ok())
    }

    fn tries(&self) -> Result<u32> {
        let Some(text) = self.variable(TRIES) else { return Ok(Registry::USUAL_TRIES) };
        text.parse().ok().filter(|tries| (1..=3600).contains(tries)).ok_or_else(|| {
            let problem = Diagnostic::error("usage", format!("{} is not a number of tries", quoted(&text)));
            problem.about(TRIES).hint("give 1 to 3600")
        })
    }
}

/// This machine's platform, as the registry chooses it. Its snapshots tell which it is, and why.
pub(crate) async fn open(options: Options) -> Result<Rc<dyn Platform>> {
    let (initialise, tries) = (!options.no_init, options.tries()?);
    let has_plugin = options.pjrt_plugin.is_some();
    let native = Rc::new(NativePlatform::new(options));
    let (preferred, why) = match has_plugin {
        true => (Rc::new(native.through_plugin()), "a PJRT plugin was named"),
        false => (native.clone(), "no PJRT plugin was named"),
    };
    let registry = Registry::preferring(preferred.name(), why);
    registry.register(preferred.clone())?;
    if has_plugin {
        registry.register(native.clone())?;
    }
    // Nothing else runs on this thread yet.
    let delay = || async { std::thread::sleep(Duration::from_secs(1)) }.boxed_local();
    let choice = registry.choose(initialise, tries, &delay).await?;
    let chosen = if choice.platform.name() == native.name() { native } else { preferred };
    chosen.record(&choice);
    Ok(choice.platform)
}

/// Opens this machine for one piece of work, and lets go of its devices in good order afterwards.
pub(crate) fn with_platform<T>(options: &Options, work: impl AsyncFnOnce(&dyn Platform) -> Result<T>) -> Result<T> {
    block_on(async {
        let platform = open(options.clone()).await?;
        let outcome = work(&*platform).await;
        platform.reset(Reset { tear_down_only: true, reason: "the command has ended".into() }).await?;
        outcome
    })
}

/// The `local` SOURCE.
pub(crate) fn local_snapshot(options: &Options) -> Result<Snapshot> {
    with_platform(options, async |platform| platform.snapshot().await).map(Rc::unwrap_or_clone)
}
