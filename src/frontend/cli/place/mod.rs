//! The `place` command.

mod answers;
pub(super) mod model_path;
mod overview;
mod printer;

use std::path::PathBuf;

use self::printer::Printer;
use super::source::{self, SourceOptions};
use super::{Terminal, Verdict, files};
use crate::api::Session;
use crate::api::place::{ModelInfo, OpenModel, ReportOptions, report};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, number};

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
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A SavedModel (folder, zip or file), GraphDef or MetaGraphDef; binary or text; gzipped or not
    model: PathBuf,
    /// The machine: a file, `local`, or a built-in name such as `cpu=1,gpu=2`
    #[arg(long, value_name = "SOURCE", required_unless_present = "list")]
    devices: Option<String>,
    #[command(flatten)]
    source: SourceOptions,

    /// List the model's signatures and functions, and place nothing
    #[arg(long, help_heading = "What to place", conflicts_with_all = ["explain", "compare", "expect_on", "call"])]
    list: bool,
    /// Place the function behind a signature [default: serving_default, if there is one]
    #[arg(long, value_name = "KEY", help_heading = "What to place")]
    signature: Option<String>,
    /// Place one function of the library, as a `tf.function` call does
    #[arg(long, value_name = "NAME", help_heading = "What to place")]
    function: Option<String>,
    /// Place the main graph, as a Session does
    #[arg(long, help_heading = "What to place")]
    main_graph: bool,
    /// The device that a function is called on, such as `GPU:1` [default: the best local one]
    #[arg(long, value_name = "NAME", help_heading = "What to place")]
    default_device: Option<String>,
    /// Fail where a request cannot be met, as a bare Session does
    #[arg(long, help_heading = "What to place")]
    no_soft_placement: bool,

    /// Print the whole chain of reasons for one node
    #[arg(long, value_name = "NODE", help_heading = "Questions")]
    explain: Option<String>,
    /// Show what moves, which copies are new and what breaks on another machine
    #[arg(long, value_name = "SOURCE", help_heading = "Questions")]
    compare: Option<String>,
    /// Exit with status 1 if an op is not on this type of device, or on this device
    #[arg(long, value_name = "DEVICE", help_heading = "Questions")]
    expect_on: Option<String>,
    /// Ops or node names that --expect-on lets pass; `*` stands for any text
    #[arg(long, value_name = "OP,…", value_delimiter = ',', help_heading = "Questions")]
    allow: Vec<String>,
    /// Show what inlining did to one call, or the body of one that was not inlined
    #[arg(long, value_name = "NAME", help_heading = "Questions")]
    call: Option<String>,
    /// What if that call had this policy: default, single_device or multi_device
    #[arg(long, value_name = "POLICY", help_heading = "Questions")]
    policy: Option<String>,
    /// What if that call asked for this device; '' for none
    #[arg(long, value_name = "NAME", help_heading = "Questions")]
    caller_device: Option<String>,

    /// Leave out the lists of nodes and calls
    #[arg(long, help_heading = "Output")]
    summary: bool,
    /// Print every row of each table, not only the first
    #[arg(long, help_heading = "Output")]
    all: bool,
    /// Print JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let (model, label) = (model_path::read(&args.model)?, files::label(&args.model));
    let mut printer = Printer::new(out, args.all);
    let Some(devices) = args.devices.filter(|_| !args.list) else {
        let info = session.ask_with(OpenModel { name: label }, vec![model])?;
        if args.json {
            printer.out.json(&info)
        } else {
            print_contents(&info, &mut printer)
        }
        return Ok(Verdict::Answered);
    };
    let snapshot = source::open(&devices, &args.source, session)?;
    let options = ReportOptions {
        signature: args.signature,
        function: args.function,
        main_graph: args.main_graph,
        default_device: args.default_device,
        no_soft_placement: args.no_soft_placement,
        summary: args.summary,
        explain: args.explain,
        compare: args.compare.map(|other| source::open(&other, &SourceOptions::default(), session)).transpose()?,
        expect_on: args.expect_on,
        allow: args.allow,
        call: args.call,
        policy: args.policy,
        caller_device: args.caller_device,
    };
    let about_model = |problem: Diagnostic| match problem.kind.as_str() {
        "usage" | "malformed_device" | "no_devices" => problem,
        _ => problem.about(label),
    };
    let report = report(session, model, &snapshot, &options).map_err(about_model)?;
    if args.json {
        printer.out.json(&report)
    } else {
        printer.report(&report, &options)
    }
    let verdict = Verdict::of(report.works());
    // The process is about to end, which frees a large graph faster.
    std::mem::forget(report);
    Ok(verdict)
}

fn print_contents(info: &ModelInfo, printer: &mut Printer) {
    let (signatures, functions) =
        (counted(info.signatures.len(), "signature"), counted(info.functions.len(), "function"));
    let nodes = counted(info.main_graph_nodes, "node");
    printer.out.headline(&format!("A {} with {signatures}, {functions} and {nodes} in its main graph.", info.format));
    printer.table("", &["--signature", "places"], info.signatures.len(), &|index| {
        let signature = &info.signatures[index];
        let default = if Some(&signature.key) == info.default_signature.as_ref() { " (the default)" } else { "" };
        vec![signature.key.clone(), signature.function.as_deref().unwrap_or("the main graph").to_owned() + default]
    });
    printer.table("", &["--function", ">nodes"], info.functions.len(), &|index| {
        vec![info.functions[index].name.clone(), number(info.functions[index].nodes)]
    });
}
