//! The `assign` command.

use super::flags::Flags;
use super::output::Output;
use super::source::NamedSource;
use super::terminal::{Terminal, Verdict};
use crate::api::assign::AssignOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;

const EXAMPLES: &str = "\
Examples:
  device-explorer assign v3-32 --computation-shape 1,1,1,2 --replicas 16
  device-explorer assign topology.pb --computation-shape 2,2,1,1 --replicas 4";

/// Assign replicas to TPU cores as TensorFlow's DeviceAssignment.build does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    #[command(flatten)]
    options: Flags<AssignOptions>,
    #[command(flatten)]
    source: NamedSource,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    Ok(args.output.print(&api::run(&args.options.0?, args.source.open(session)?, session)?, out))
}
