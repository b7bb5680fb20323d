//! The SOURCE argument.

use std::path::{Path, PathBuf};

use super::files;
use super::flags::Flags;
use crate::api::machine::{self, MachineOptions, Source};
use crate::api::{Attachment, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::hardware;
use crate::machine::snapshot::Snapshot;

/// The flags that go with a SOURCE.
#[derive(clap::Args)]
pub(super) struct SourceFlags {
    #[command(flatten)]
    options: Flags<MachineOptions>,
    /// Another listing of the same machine, or more saved hosts; may be repeated
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
}

/// A SOURCE that must be named.
#[derive(clap::Args)]
pub(super) struct NamedSource {
    /// A built-in name such as `v5p-128` or `dgx-h100`, a listing (`-` for standard input), or `local`
    source: String,
    #[command(flatten)]
    flags: SourceFlags,
}

/// A SOURCE that is this machine unless another is named.
#[derive(clap::Args)]
pub(super) struct LocalSource {
    /// A listing (`-` for standard input), `local`, or a built-in name such as `dgx-h100`, `v5e:4x4` or `gpu=2`
    #[arg(default_value = "local")]
    source: String,
    #[command(flatten)]
    flags: SourceFlags,
    #[command(flatten)]
    hardware: hardware::Options,
}

/// A SOURCE that has been read.
pub(super) struct Opened {
    pub snapshot: Snapshot,
    pub given: Given,
    pub options: MachineOptions,
}

pub(super) enum Given {
    Name(String),
    Listings(Vec<(PathBuf, Attachment)>),
    Live,
}

impl NamedSource {
    pub(super) fn open(self, session: &Session) -> Result<&'static Opened> {
        self.flags.open(&self.source, session)
    }
}

impl SourceFlags {
    pub(super) fn none() -> Self {
        Self { options: Flags(Ok(MachineOptions::default())), with: Vec::new() }
    }

    /// For a command that can do without a machine.
    pub(super) fn open_if_given(self, source: Option<&str>, session: &Session) -> Result<Option<&'static Opened>> {
        if source.is_none() && (!self.with.is_empty() || self.options.0 != Ok(MachineOptions::default())) {
            return Err(Diagnostic::error("usage", "an option describes a machine, but none is given")
                .hint("name it with `--devices`"));
        }
        source.map(|source| self.open(source, session)).transpose()
    }

    pub(super) fn open(self, source: &str, session: &Session) -> Result<&'static Opened> {
        LocalSource { source: source.to_owned(), flags: self, hardware: hardware::Options::default() }.open(session)
    }
}

impl LocalSource {
    pub(super) fn with(mut self, more: Vec<PathBuf>) -> Self {
        self.flags.with.splice(0..0, more);
        self
    }

    /// The snapshot is never freed: for a pod's thousands of hosts, that takes longer than the answer.
    pub(super) fn open(self, session: &Session) -> Result<&'static Opened> {
        Ok(Box::leak(Box::new(self.read(session)?)))
    }

    fn read(self, session: &Session) -> Result<Opened> {
        let Self { source, flags: SourceFlags { options, with }, hardware } = self;
        let (options, path) = (options.0?, Path::new(&source));
        let misuse = |message: &str, hint: &str| Err(Diagnostic::error("usage", message).hint(hint));
        if source.eq_ignore_ascii_case("local") {
            if !with.is_empty() {
                return misuse(
                    "`local` cannot be combined with listings",
                    "save it first: `device-explorer snapshot > machine.json`",
                );
            }
            let snapshot = machine::open(Source::Live(hardware::local_snapshot(&hardware)?.into()), &options, session)?;
            return Ok(Opened { snapshot, given: Given::Live, options });
        } else if hardware.pjrt_plugin.is_some() || hardware.slice.is_some() {
            return misuse(
                "`--pjrt-plugin` and `--slice` are about this machine",
                "give `local` as the source, or leave them out",
            );
        }
        // A folder of results is often named after the machine.
        if source != "-" && (!path.exists() || path.is_dir()) {
            let snapshot = machine::open(Source::Name(&source), &options, session)
                .map_err(|problem| if problem.kind == "unknown_source" { not_found(path, problem) } else { problem })?;
            if !with.is_empty() {
                return misuse("a built-in machine cannot be combined with listings", "give the listings alone");
            }
            return Ok(Opened { snapshot, given: Given::Name(source), options });
        }
        let paths = [path].into_iter().chain(with.iter().map(PathBuf::as_path));
        let files = paths.map(|path| Ok((path.to_owned(), files::read(path)?))).collect::<Result<Vec<_>>>()?;
        let labels = Vec::from_iter(files.iter().map(|(path, _)| files::label(path)));
        let listings =
            Vec::from_iter(labels.iter().zip(&files).map(|(label, (_, bytes))| (&**label, (**bytes).as_ref())));
        let snapshot = machine::open(Source::Listings(&listings), &options, session)?;
        Ok(Opened { snapshot, given: Given::Listings(files), options })
    }
}

/// Rewords the refusal of a built-in name for a place where it could also have been a file.
fn not_found(path: &Path, mut problem: Diagnostic) -> Diagnostic {
    if path.is_dir() {
        return Diagnostic::error("unreadable", "it is a folder, not a listing of devices")
            .about(files::label(path))
            .hint("give a file, `local`, or a built-in name such as `dgx-h100`");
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
    Some(path.with_file_name(machine::nearest(path.file_name()?.to_str()?, names.iter().map(String::as_str))?))
}
