//! The `name` command.

use super::output::Output;
use super::terminal::{Terminal, Verdict};
use crate::api::name::NameOptions;
use crate::api::{self, Session};
use crate::base::diagnostic::Result;

const EXAMPLES: &str = "Example:\n  device-explorer name /job:worker/gpu:1";

/// Check a TensorFlow device name and print its canonical form
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A whole or partial device name
    #[arg(allow_hyphen_values = true)]
    spec: String,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    Ok(args.output.print(&api::run(&NameOptions {}, &args.spec, session)?, out))
}
