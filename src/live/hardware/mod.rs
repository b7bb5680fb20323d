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

pub(crate) use child::run_if_child;
use futures::FutureExt;
use futures::executor::block_on;
pub(crate) use native::NativePlatform;

use crate::base::diagnostic::Result;
use crate::machine::platform::{Platform, Registry, Reset};
use crate::machine::snapshot::Snapshot;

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
    /// Variables that take the place of this process's own, for tests.
    #[arg(skip)]
    pub environment: Vec<(&'static str, String)>,
}

impl Options {
    /// An environment variable that is set and not blank.
    fn variable(&self, name: &str) -> Option<String> {
        let own = self.environment.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var(name).ok()).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

/// This machine's platform, chosen by the registry and initialised.
pub(crate) async fn open(options: Options) -> Result<Rc<dyn Platform>> {
    let registry = Registry::preferring(NativePlatform::NAME);
    registry.register(Rc::new(NativePlatform::new(options)))?;
    // The machine is always there, so one try is enough.
    Ok(registry.choose(true, 1, &|| async {}.boxed_local()).await?.platform)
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
