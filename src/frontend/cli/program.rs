//! The `program` command.

use std::path::{Path, PathBuf};

use super::files;
use super::flags::Flags;
use super::html::{HtmlFile, Shown};
use super::output::Output;
use super::source::SourceFlags;
use super::terminal::{Terminal, Verdict, complain, warn};
use crate::api::excerpt::Excerpt;
use crate::api::program::{self, Program, ProgramOptions, Programs};
use crate::api::{self, Report, Session};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::view::program::picture;
use crate::view::state::View;

const EXAMPLES: &str = "\
Examples:
  XLA_FLAGS=--xla_dump_to=dump python train.py; device-explorer program dump
  device-explorer program step.hlo --shape data=4,model=4      the text of compiled.as_text()
  device-explorer program dump --devices v5e:4x4               times, links, and whether it fits
  device-explorer program dump --devices dgx-h100 --hosts 2 --optimize
  device-explorer program dump --devices v5e:4x4 --html step.html
  device-explorer program dump --forbid all-gather:model --max-bytes 2GiB --against old-dump";

/// Show what a compiled JAX program sends, over which links, and from which line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// The text of `compiled.as_text()`, gzipped or not, or an `--xla_dump_to` folder; `-` reads standard input
    file: PathBuf,
    /// The machine to lay it on: a built-in name such as `v5p-128` or `dgx-h100`, a listing, or `local`
    #[arg(long, value_name = "SOURCE")]
    devices: Option<String>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    options: Flags<ProgramOptions>,
    /// No line may send more than in this older program, nor anything new. Shows what changed
    #[arg(long, value_name = "OLD", help_heading = ProgramOptions::CHECKS)]
    against: Option<PathBuf>,
    /// Print only the JAX code that builds the mesh
    #[arg(long, requires = "devices", conflicts_with = "json")]
    python: bool,
    /// Print every row, and a table of every collective
    #[arg(long)]
    all: bool,
    /// Write the page's picture of the links to this file
    #[arg(long, value_name = "FILE", requires = "devices")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    html: HtmlFile,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let (options, opened) = (args.options.0?, args.source.open_if_given(args.devices.as_deref(), session)?);
    let open = |path| open(path, args.html.html.is_some());
    let (program, excerpt) = open(&args.file)?;
    let (against, old_excerpt) = args.against.as_deref().map(open).transpose()?.unzip();
    let machine = opened.map(|it| &it.snapshot);
    let report = api::run(&options, Programs { program: &program, against: against.as_ref(), machine }, session)?;
    args.html.write(|| {
        let mut bundle = opened.into_iter().fold(Shown::new(View::Program), Shown::on).with(&options).bundle()?;
        excerpt.into_iter().for_each(|excerpt| bundle.put_program(excerpt));
        old_excerpt.flatten().into_iter().for_each(|excerpt| bundle.put_against(excerpt));
        Ok(bundle)
    })?;
    args.svg.iter().try_for_each(|path| files::write(path, picture::svg(&report, machine).as_bytes()))?;
    if !args.python {
        return Ok(Output { all: Some(args.all), ..args.output }.print(&report, out));
    }
    match report.layout.as_ref().map(|layout| &layout.python) {
        Some(Some(code)) => out.lines(code),
        Some(None) => {
            let problem = Diagnostic::error("usage", "the text does not name its mesh, so there is no code to print");
            return Err(problem.hint("state it with `--shape`, such as `data=2,model=4`"));
        }
        None => {}
    }
    report.findings.iter().filter(|it| it.severity == Severity::Error).for_each(complain);
    let unmet = report.checks.iter().filter(|check| !check.met);
    unmet.for_each(|check| complain(&Diagnostic::error("check", &check.message)));
    warn(&report.notes);
    Ok(Verdict::of(report.works()))
}

/// Of a folder, only the files of its largest module are read. A pipe cannot be read again, so an excerpt is made now.
fn open(path: &Path, wants_excerpt: bool) -> Result<(Program, Option<Excerpt>)> {
    let paths = with_its_module(path).map_or_else(|| files::expand(&[path.to_owned()]), Ok)?;
    let labels = Vec::from_iter(paths.iter().map(|path| files::label(path)));
    let size = |path: &PathBuf| path.metadata().map_or(0, |file| file.len());
    let needed = program::files_to_read(&Vec::from_iter(labels.iter().map(String::as_str).zip(paths.iter().map(size))));
    // The others are still named, so that the answer can say what it left out.
    let read = |index| (paths.len() == 1 || needed.contains(&index)).then(|| files::read(&paths[index])).transpose();
    let contents = (0..paths.len()).map(read).collect::<Result<Vec<_>>>()?;
    let contents = contents.iter().map(|content| content.as_ref().map_or(&[][..], |it| (**it).as_ref()));
    let named = Vec::from_iter(labels.iter().map(String::as_str).zip(contents));
    let about = |problem: Diagnostic| problem.amended(|it| _ = it.subject.get_or_insert_with(|| files::label(path)));
    let program = program::open(&named).map_err(about)?;
    let excerpt = wants_excerpt.then(|| program::excerpt(&named)).transpose().map_err(about)?;
    Ok((program, excerpt.map(|text| (files::name(path), text.into_bytes()))))
}

/// A dump's compiled module, and the files beside it that have its number.
fn with_its_module(path: &Path) -> Option<Vec<PathBuf>> {
    let name =
        path.file_name()?.to_str().filter(|name| path.is_file() && !program::files_to_read(&[(name, 0)]).is_empty())?;
    let number = name.split_inclusive('.').next().filter(|_| program::is_dump_file(name))?;
    let beside = path.with_file_name(".").read_dir().ok()?.flatten().map(|entry| entry.file_name());
    Some(
        beside
            .filter(|name| name.to_string_lossy().starts_with(number))
            .map(|name| path.with_file_name(name))
            .collect(),
    )
}
