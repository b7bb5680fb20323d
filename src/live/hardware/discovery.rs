//! Asks every back end what it sees. They run side by side, so a slow one costs only its own time.

use std::path::Path;

use super::assemble::{Parts, Source, VARIABLES};
use super::back_end::{Findings, NOT_ASKED};
use super::child::Call;
use super::host::Meter;
use super::setup::Setup;
use super::worker::Worker;
use super::{Options, slice};
use crate::base::diagnostic::{Diagnostic, Result};

pub(super) async fn ask_all(options: &Options, meter: &Meter) -> Result<(Vec<(Source, Worker)>, Parts)> {
    let root = options.variable("DEVICE_EXPLORER_SYSFS_ROOT").unwrap_or_else(|| "/".to_owned()).into();
    let worker = |setup| Worker::new(setup, options);
    let (host, sysfs) = (worker(Setup::Host)?, worker(Setup::Sysfs { root })?);
    let (nvml, cuda) = (worker(Setup::Nvml)?, worker(Setup::Cuda)?);
    let variables = VARIABLES.into_iter().filter_map(|name| Some((name, options.exact_variable(name)?))).collect();
    let mut parts = Parts { host: host.record(Ok(meter.describe())), variables, ..Parts::default() };

    // The slice depends on the chips that sysfs finds, and the plugin may be asked about the slice.
    let in_turn = async {
        parts.sysfs = sysfs.describe().await;
        parts.slice = slice::find(options, parts.sysfs.tpu_chips)?;
        let Some(plugin) = &options.pjrt_plugin else { return Ok(None) };
        let pjrt = load_plugin(plugin, &parts.slice, options).await?;
        parts.pjrt = pjrt.describe().await;
        Ok::<_, Diagnostic>(Some((Source::Pjrt, pjrt)))
    };
    let nvidia = async {
        let unasked = |worker: &Worker| worker.record(Err(Diagnostic::error(NOT_ASKED, "`--no-init` loads no driver")));
        (parts.nvml, parts.cuda) = match options.no_init {
            true => (unasked(&nvml), unasked(&cuda)),
            false => futures::join!(nvml.describe(), cuda.describe()),
        };
        Ok(())
    };
    let (pjrt, ()) = futures::try_join!(in_turn, nvidia)?;
    let always = [(Source::Host, host), (Source::Sysfs, sysfs), (Source::Nvml, nvml), (Source::Cuda, cuda)];
    Ok((always.into_iter().chain(pjrt).collect(), parts))
}

async fn load_plugin(plugin: &Path, slice: &Findings, options: &Options) -> Result<Worker> {
    let refuse = |why: &str| {
        Diagnostic::error("pjrt_plugin", format!("cannot load the PJRT plugin: {why}"))
            .about(plugin.display().to_string())
            .hint("give the path of a shared library that exports GetPjrtApi, such as libtpu.so or xla_cuda_plugin.so")
    };
    // A bare name would be looked up on the library path rather than here.
    let plugin = std::fs::canonicalize(plugin).map_err(|error| refuse(&error.to_string()))?;
    plugin.to_str().ok_or_else(|| refuse("its path is not UTF-8"))?;
    let worker = Worker::new(Setup::Pjrt { plugin, slice: slice.tpu.clone() }, options)?;
    worker.ask::<()>(Call::Load).await.map_err(|failure| refuse(&failure.message))?;
    Ok(worker)
}
