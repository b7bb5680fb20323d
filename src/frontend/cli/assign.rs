//! The `assign` command.

use super::flags::Flags;
use super::html::{HtmlFile, Shown};
use super::output::Output;
use super::source::NamedSource;
use super::terminal::{Terminal, Verdict};
use crate::api::assign::AssignOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;
use crate::view::state::View;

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
    html: HtmlFile,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let (options, machine) = (args.options.0?, args.source.open(session)?);
    let report = api::run(&options, &machine.snapshot, session)?;
    args.html.write(|| {
        Shown::new(View::Topology)
            .on(machine)
            .with(&AssignOptions { replicas: options.replicas.or(Some(1)), ..options })
            .bundle()
    })?;
    Ok(args.output.print(&report, out))
}
