//! The `snapshot` command.

use super::source::{self, SourceOptions};
use super::{Terminal, Verdict};
use crate::api::Session;
use crate::api::machine::{Form, WriteMachine};
use crate::base::diagnostic::Result;
use crate::live::hardware;

const EXAMPLES: &str = "\
Examples:
  device-explorer snapshot > machine.json
  srun --ntasks-per-node 1 --label device-explorer snapshot > cluster.jsonl
  device-explorer devices cluster.jsonl";

/// Save a machine as one line of JSON, which is itself a SOURCE
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A listing (`-` for standard input), `local`, or a built-in name such as `dgx-h100`
    #[arg(default_value = "local")]
    source: String,
    #[command(flatten)]
    options: SourceOptions,
    #[command(flatten)]
    hardware: hardware::Options,
    /// Changes nothing: a snapshot is always JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let snapshot = source::open_with_hardware(&args.source, &args.options, &args.hardware, session)?;
    out.line(&session.ask(WriteMachine { snapshot, form: Form::Saved })?);
    Ok(Verdict::Answered)
}
