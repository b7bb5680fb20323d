//! The `diagnose` command.

use std::path::PathBuf;

use super::files;
use super::flags::Flags;
use super::output::Output;
use super::terminal::{Terminal, Verdict};
use crate::api::diagnose::DiagnoseOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;

const EXAMPLES: &str = "\
Examples:
  device-explorer diagnose train.log
  python train.py 2>&1 | device-explorer diagnose -";

/// Explain a TensorFlow or JAX error, or sum up a placement log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// The error or log, as it was printed or pasted; `-` reads standard input
    file: PathBuf,
    #[command(flatten)]
    options: Flags<DiagnoseOptions>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let text = files::read(&args.file)?;
    let report = api::run(&args.options.0?, (*text).as_ref(), session);
    Ok(args.output.print(&report.map_err(|problem| problem.about(files::label(&args.file)))?, out))
}
