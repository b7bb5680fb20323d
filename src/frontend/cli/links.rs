//! The `links` command.

use std::path::PathBuf;

use super::files;
use super::flags::Flags;
use super::html::{HtmlFile, Shown};
use super::output::Output;
use super::source::NamedSource;
use super::terminal::{Terminal, Verdict};
use crate::api::links::LinksOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;
use crate::view::gpu::machine_picture;
use crate::view::state::View;

const EXAMPLES: &str = "\
Examples:
  nvidia-smi topo -m | device-explorer links -
  device-explorer links dgx-1 --best 4 --svg dgx-1.svg
  device-explorer links dgx-h100 --gpu 0,5
  device-explorer links local --cuda-visible-devices 3,1";

/// Show how the GPUs of one host are linked, which are best together, and how they are numbered
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    #[command(flatten)]
    options: Flags<LinksOptions>,
    #[command(flatten)]
    source: NamedSource,
    /// Write a drawing of the host to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    html: HtmlFile,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let (options, machine) = (args.options.0?, args.source.open(session)?);
    let report = api::run(&options, &machine.snapshot, session)?;
    args.html.write(|| Shown::new(View::Topology).on(machine).with(&options).bundle())?;
    if let Some(path) = &args.svg {
        files::write(path, machine_picture(&report.wiring).to_svg(false).as_bytes())?;
    }
    Ok(args.output.print(&report, out))
}
