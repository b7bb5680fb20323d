//! The `devices` command.

use super::flags::Flags;
use super::html::{HtmlFile, Shown};
use super::output::Output;
use super::source::LocalSource;
use super::terminal::{Terminal, Verdict, warn};
use crate::api::devices::DevicesOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;
use crate::machine::snapshot::ascii_json;
use crate::view::state::View;

const EXAMPLES: &str = "\
Examples:
  device-explorer devices                                this machine
  device-explorer devices v5p-128
  nvidia-smi | device-explorer devices -
  device-explorer devices gpus.csv --with matrix.txt     two listings of one machine
  device-explorer devices dgx-h100 --format mlir";

/// List the devices of a machine or a cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    #[command(flatten)]
    options: Flags<DevicesOptions>,
    #[command(flatten)]
    source: LocalSource,
    /// How to print them
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table, conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    html: HtmlFile,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Mlir,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let (options, machine) = (args.options.0?, args.source.open(session)?);
    let report = api::run(&options, &machine.snapshot, session)?;
    args.html.write(|| Shown::new(View::Devices).on(machine).bundle())?;
    let format = if args.output.json { Format::Json } else { args.format };
    if matches!(format, Format::Csv | Format::Mlir) {
        warn(&report.notes);
    }
    match format {
        Format::Table => _ = args.output.print(&report, out),
        Format::Json => out.line(&ascii_json(serde_json::to_string(&report).unwrap_or_default())),
        Format::Csv => out.lines(&report.records().to_csv()),
        Format::Mlir => out.lines(&report.mlir()),
    }
    Ok(Verdict::Answered)
}
