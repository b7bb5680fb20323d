//! The `place` command.

use std::path::PathBuf;

use super::flags::Flags;
use super::html::{HtmlFile, Shown};
use super::output::Output;
use super::source::SourceFlags;
use super::terminal::{Terminal, Verdict};
use super::{files, model_path};
use crate::api::place::{ListOptions, PlaceInput, PlaceOptions, without_weights};
use crate::api::{self, Session};
use crate::base::diagnostic::Result;
use crate::view::state::View;

const EXAMPLES: &str = "\
Examples:
  device-explorer place my_model/ --devices cpu=1,gpu=2
  device-explorer place my_model/ --list
  device-explorer place graph.pb --devices gpu=2 --explain dense/MatMul
  device-explorer place graph.pb --devices gpu=2 --compare cpu=1
  device-explorer place my_model/ --devices gpu=1 --expect-on GPU --allow AsString,'decode/*'
  device-explorer place my_model/ --devices gpu=2 --call StatefulPartitionedCall --policy single_device";

/// Show where TensorFlow would put each op of a model, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A SavedModel (folder, zip or file), GraphDef or MetaGraphDef; binary or text; gzipped or not
    model: PathBuf,
    /// The machine: a file, `local`, or a built-in name such as `cpu=1,gpu=2`
    #[arg(long, value_name = "SOURCE", required_unless_present = "list")]
    devices: Option<String>,
    #[command(flatten)]
    source: SourceFlags,
    /// List the model's signatures and functions, and place nothing
    #[arg(long, help_heading = "What to place", conflicts_with_all = ["explain", "compare", "expect_on", "call", "html"])]
    list: bool,
    #[command(flatten)]
    options: Flags<PlaceOptions>,
    /// Show what moves, which copies are new and what breaks on another machine
    #[arg(long, value_name = "SOURCE", help_heading = "Questions")]
    compare: Option<String>,
    /// Print every row of each table, not only the first
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    html: HtmlFile,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let options = args.options.0?;
    let model_version = options.version()?;
    let (model, label) = (model_path::read(&args.model, model_version)?, files::label(&args.model));
    let output = Output { all: Some(args.all), ..args.output };
    let Some(devices) = args.devices.filter(|_| !args.list) else {
        return Ok(output.print(&api::run(&ListOptions { model_version }, (&label, model), session)?, out));
    };
    let machine = args.source.open(&devices, session)?;
    let compare = args.compare.map(|other| SourceFlags::none().open(&other, session)).transpose()?;
    let input =
        PlaceInput { model: model.clone(), machine: &machine.snapshot, compare: compare.map(|it| &it.snapshot) };
    let report = api::run(&options, input, session).map_err(|problem| {
        let is_about_model = !matches!(&*problem.kind, "usage" | "malformed_device" | "no_devices");
        if is_about_model { problem.about(label) } else { problem }
    })?;
    args.html.write(|| {
        let view = if options.call.is_some() { View::Calls } else { View::Placement };
        let mut bundle = Shown::new(view).on(machine).compared_with(compare).with(&options).bundle()?;
        let (graph, choice) = model.graph(model_version)?;
        bundle.put_model(&files::name(&args.model), choice.and_then(|it| it.version), without_weights(graph)?);
        Ok(bundle)
    })?;
    // The process is about to end, which frees a large graph faster.
    Ok(output.print(Box::leak(Box::new(report)), out))
}
