//! The `diagnose` command.

use std::path::PathBuf;

use super::files;
use super::flags::Flags;
use super::html::{HtmlFile, Shown};
use super::output::Output;
use super::terminal::{Terminal, Verdict};
use crate::api::diagnose::DiagnoseOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;
use crate::view::state::View;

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
    html: HtmlFile,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let text = files::read(&args.file)?;
    let report = api::run(&args.options.0?, (*text).as_ref(), session);
    let report = report.map_err(|problem| problem.about(files::label(&args.file)))?;
    args.html.write(|| {
        let mut bundle = Shown::new(View::Diagnose).bundle()?;
        bundle.put_log((files::name(&args.file), api::excerpt::of_log((*text).as_ref())?));
        Ok(bundle)
    })?;
    Ok(args.output.print(&report, out))
}
