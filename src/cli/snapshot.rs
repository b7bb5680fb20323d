//! The `snapshot` command.

use super::{Terminal, Verdict};
use crate::api::Session;
use crate::diagnostic::{Diagnostic, Result};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {}

pub(super) fn run(_: Args, _: &mut Session, _: &mut Terminal) -> Result<Verdict> {
    Err(Diagnostic::error("usage", "`snapshot` is not built yet"))
}
