//! The `probe` command.

use super::flags::Flags;
use super::output::Output;
use super::terminal::complain;
use super::terminal::{Terminal, Verdict};
use crate::api::Session;
use crate::api::probe::ProbeOptions;
use crate::base::diagnostic::Result;
use crate::live::hardware;

const EXAMPLES: &str = "\
Examples:
  device-explorer probe
  device-explorer probe GPU:1 --sizes 1MiB,256MiB
  device-explorer probe TPU:0 --pjrt-plugin libtpu.so

Probing a GPU creates a CUDA context on it, and takes up to 256 MiB of its memory besides.";

/// Send buffers to this machine's devices and back, check them, and report bandwidth and latency
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A device as `devices local` names it, such as GPU:1, or a type such as GPU [default: all that can be probed]
    device: Option<String>,
    #[command(flatten)]
    options: Flags<ProbeOptions>,
    #[command(flatten)]
    hardware: hardware::Options,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let (options, only_plugin) = (args.options.0?, args.hardware.pjrt_plugin.is_some());
    let report = hardware::with_platform(&args.hardware, async |platform| {
        options.run(platform, args.device.as_deref(), only_plugin, session).await
    })?;
    report.problems.iter().filter(|_| args.output.json).for_each(complain);
    Ok(args.output.print(&report, out))
}
