//! The SOURCE argument.

use std::path::Path;

use super::files;
use crate::api::Session;
use crate::api::machine::OpenMachine;
use crate::diagnostic::Result;
use crate::snapshot::Snapshot;

/// The flags that go with a SOURCE.
#[derive(clap::Args, Clone, Default)]
pub(super) struct SourceOptions {
    /// The number of TPU slices
    #[arg(long, value_name = "N")]
    pub slices: Option<u32>,
    /// The TPU generation, for a listing that does not tell it
    #[arg(long, value_name = "NAME")]
    pub generation: Option<String>,
}

pub(super) fn open(source: &str, options: &SourceOptions, session: &mut Session) -> Result<Snapshot> {
    let query =
        OpenMachine { slices: options.slices, generation: options.generation.clone(), ..OpenMachine::default() };
    let path = Path::new(source);
    if source == "-" || path.exists() {
        session.ask_with(OpenMachine { files: vec![files::label(path)], ..query }, vec![files::read(path)?])
    } else {
        session.ask(OpenMachine { name: Some(source.to_owned()), ..query })
    }
}
