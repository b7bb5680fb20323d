//! The `diagnose` command.

use std::path::PathBuf;

use super::terminal::DIM;
use super::{Terminal, Verdict, files};
use crate::analysis::diagnose::{Diagnosis, Placed};
use crate::api::Session;
use crate::api::diagnose::DiagnoseText;
use crate::base::diagnostic::Result;
use crate::base::wording::number;

/// Explain a TensorFlow or JAX error, or sum up a placement log
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  device-explorer diagnose train.log
  python train.py 2>&1 | device-explorer diagnose -")]
pub(super) struct Args {
    /// The error or log, as it was printed or pasted; `-` reads standard input
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let text = files::read(&args.file)?;
    let diagnosis =
        session.ask_with(DiagnoseText, vec![text]).map_err(|error| error.about(files::label(&args.file)))?;
    if args.json {
        out.json(&serde_json::to_value(&diagnosis).unwrap_or_default());
    } else {
        print(&diagnosis, out);
    }
    Ok(Verdict::of(true))
}

fn print(diagnosis: &Diagnosis, out: &mut Terminal) {
    out.headline(&diagnosis.headline());
    for finding in &diagnosis.findings {
        out.blank();
        out.diagnostic(&finding.diagnostic());
        for (label, value) in finding.details() {
            out.line(&format!("  {label}: {value}"));
        }
        out.styled(DIM, &format!("  at {}", finding.occurrences()));
    }
    if !diagnosis.placements.is_empty() {
        out.blank();
        let row = |on: Placed| vec![on.device.label(), number(on.count), on.commonest_ops()];
        out.table(&["device", ">ops", "commonest"], diagnosis.placed().map(row));
    }
}
