//! The SOURCE argument.

use std::path::{Path, PathBuf};

use super::files;
use crate::api::Session;
use crate::api::machine::OpenMachine;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::hardware;
use crate::machine::presets;
use crate::machine::snapshot::Snapshot;

/// The flags that go with a SOURCE.
#[derive(clap::Args, Clone, Default)]
pub(super) struct SourceOptions {
    /// The number of TPU slices
    #[arg(long, value_name = "N")]
    pub slices: Option<u32>,
    /// The TPU generation, for a listing that does not tell it
    #[arg(long, value_name = "NAME")]
    pub generation: Option<String>,
    /// Another listing of the same machine, or more saved hosts; may be repeated
    #[arg(long, value_name = "FILE")]
    pub with: Vec<PathBuf>,
}

pub(super) fn open(source: &str, options: &SourceOptions, session: &mut Session) -> Result<Snapshot> {
    open_with_hardware(source, options, &hardware::Options::default(), session)
}

/// For a command with flags that say how to look at this machine.
pub(super) fn open_with_hardware(
    source: &str,
    options: &SourceOptions,
    hardware: &hardware::Options,
    session: &mut Session,
) -> Result<Snapshot> {
    let query =
        OpenMachine { slices: options.slices, generation: options.generation.clone(), ..OpenMachine::default() };
    if source.eq_ignore_ascii_case("local") {
        if !options.with.is_empty() {
            let problem = Diagnostic::error("usage", "`local` cannot be combined with listings");
            return Err(problem.hint("save it first: `device-explorer snapshot > machine.json`"));
        }
        return query.apply_to(hardware::local_snapshot(hardware)?);
    }
    if hardware.pjrt_plugin.is_some() || hardware.slice.is_some() {
        let problem = Diagnostic::error("usage", "`--pjrt-plugin` and `--slice` are about this machine");
        return Err(problem.hint("give `local` as the source, or leave them out"));
    }
    let path = Path::new(source);
    // A folder of results is often named after the machine.
    let is_file = source == "-" || (path.exists() && !path.is_dir());
    let paths = Vec::from_iter(is_file.then_some(path).into_iter().chain(options.with.iter().map(PathBuf::as_path)));
    let attachments = paths.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
    let name = (!is_file).then(|| source.to_owned());
    let query = OpenMachine { name, files: paths.into_iter().map(files::label).collect(), ..query };
    session.ask_with(query, attachments).map_err(|problem| match problem.kind.as_str() {
        "unknown_source" => not_found(path, problem),
        _ => problem,
    })
}

/// Rewords the refusal of a built-in name for a place where it could also have been a file.
fn not_found(path: &Path, mut problem: Diagnostic) -> Diagnostic {
    if path.is_dir() {
        return Diagnostic::error("unreadable", "it is a folder, not a listing of devices")
            .about(files::label(path))
            .hint("give a file, `-` for standard input, `local`, or a built-in name such as `dgx-h100`");
    }
    problem.message = "there is no such file, and no built-in machine of that name".to_owned();
    if let Some(near) = similar_file(path) {
        problem.hints.insert(0, format!("did you mean `{}`?", near.display()));
    }
    problem.about(files::label(path))
}

fn similar_file(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = folder.read_dir().ok()?.flatten().take(10_000).filter(|entry| entry.path().is_file());
    let names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    Some(path.with_file_name(presets::nearest(path.file_name()?.to_str()?, names.iter().map(String::as_str))?))
}
