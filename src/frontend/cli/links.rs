//! The `links` command.

use std::path::PathBuf;

use super::source::{self, SourceOptions};
use super::terminal::DIM;
use super::{Terminal, Verdict, files};
use crate::api::Session;
use crate::api::links::{LinksOptions, Report, report};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::interconnect::{Numbering, Wiring, meaning};
use crate::machine::snapshot::LinkClass;
use crate::view::gpu::machine_scene;

/// Show how the GPUs of one host are linked, which are best together, and how they are numbered
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  nvidia-smi topo -m | device-explorer links -
  device-explorer links dgx-1 --best 4 --svg dgx-1.svg
  device-explorer links dgx-h100 --gpu 0,5
  device-explorer links local --cuda-visible-devices 3,1")]
pub(super) struct Args {
    /// A listing (`-` for standard input), `local`, or a built-in name such as `dgx-h100`
    source: String,
    #[command(flatten)]
    options: SourceOptions,
    /// The host to show, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    host: usize,
    /// Show one GPU's nearest NIC and CPUs, or the path between two
    #[arg(long, value_name = "A[,B]")]
    gpu: Option<String>,
    /// Pick the K best-connected GPUs
    #[arg(long, value_name = "K")]
    best: Option<usize>,
    /// Show which GPU is which to nvidia-smi, CUDA and TensorFlow
    #[arg(long)]
    numbering: bool,
    /// Show the numbering under this value of CUDA_VISIBLE_DEVICES
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    cuda_visible_devices: Option<String>,
    /// Show the numbering under this value of CUDA_DEVICE_ORDER: FASTEST_FIRST or PCI_BUS_ID
    #[arg(long, value_name = "ORDER")]
    cuda_device_order: Option<String>,
    /// Write a drawing of the host to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let snapshot = source::open(&args.source, &args.options, session)?;
    let Args { host, gpu, best, numbering, cuda_visible_devices, cuda_device_order, .. } = args;
    let report =
        report(&snapshot, &LinksOptions { host, gpu, best, numbering, cuda_visible_devices, cuda_device_order })?;
    if let Some(path) = &args.svg {
        files::write(path, machine_scene(&snapshot, host)?.to_svg(false).as_bytes())?;
    }
    if args.json {
        out.json(&report.json());
    } else {
        print(&report, host, out);
    }
    Ok(Verdict::of(true))
}

/// A question that a flag asks is answered alone; without one, the matrix is the answer.
fn print(report: &Report, host: usize, out: &mut Terminal) {
    let wiring = &report.wiring;
    let mut sections = 0;
    let mut begin = |out: &mut Terminal, headline: &str| {
        if sections > 0 {
            out.blank();
        }
        sections += 1;
        out.headline(headline);
    };
    if let Some(selection) = &report.selection {
        begin(out, &selection.title);
        selection.facts.iter().for_each(|(label, value)| out.line(&format!("  {label}: {value}")));
    }
    if let Some(best) = &report.best {
        begin(out, &best.sentence());
        out.line(&best.environment());
    }
    if let Some(numbering) = &report.numbering {
        begin(out, &numbering.sentence());
        out.blank();
        out.table(&Numbering::HEADINGS, (0..wiring.gpus.len()).map(|gpu| numbering.row(wiring, gpu)));
        print_notes(&numbering.warnings, out);
    }
    if sections == 0 {
        out.headline(&wiring.headline());
        print_matrix(wiring, out);
        print_notes(&notes(wiring, host), out);
    }
}

fn print_matrix(wiring: &Wiring, out: &mut Terminal) {
    let (count, classes) = (wiring.gpus.len(), wiring.classes(true));
    if classes.is_empty() {
        return;
    }
    let cell = |class: Option<LinkClass>| class.map_or("?".to_owned(), |class| class.to_string());
    let names: Vec<String> = wiring.gpus.iter().map(|gpu| format!("GPU{}", gpu.ordinal())).collect();
    let has_affinity = (0..count).any(|gpu| wiring.numa_node(gpu).is_some() || wiring.nearest_cpus(gpu).is_some());
    let gpu_row = |a: usize| {
        let cells = (0..count).map(|b| if a == b { "X".to_owned() } else { cell(wiring.class(a, b)) });
        let affinity = [wiring.numa_node(a).map(|node| node.to_string()), wiring.nearest_cpus(a).cloned()];
        let affinity = affinity.into_iter().filter(|_| has_affinity).map(|cell| cell.unwrap_or("?".to_owned()));
        [names[a].clone()].into_iter().chain(cells).chain(affinity).collect()
    };
    let nic_row = |nic: usize| {
        [wiring.host.nics[nic].name.clone()]
            .into_iter()
            .chain((0..count).map(|gpu| cell(wiring.nic_class(nic, gpu))))
            .collect()
    };
    let affinity = ["NUMA", "CPUs"].into_iter().filter(|_| has_affinity);
    let headings: Vec<&str> = [""].into_iter().chain(names.iter().map(String::as_str)).chain(affinity).collect();
    out.blank();
    out.table(&headings, (0..count).map(gpu_row).chain((0..wiring.nic_count()).map(nic_row)));
    out.blank();
    classes.into_iter().for_each(|class| out.styled(DIM, &format!("{:6}{}", class.to_string(), meaning(class))));
}

fn notes(wiring: &Wiring, host: usize) -> Vec<Diagnostic> {
    let snapshot = wiring.snapshot;
    let mut notes: Vec<_> = snapshot.notes.iter().cloned().chain(wiring.gap_note()).collect();
    if snapshot.tpu.is_some() {
        notes.push(Diagnostic::note("tpu", "this is a TPU slice").hint("`topology` shows how its chips are linked"));
    } else if snapshot.hosts.len() > 1 {
        let fabric = if snapshot.nvlink_spans_hosts { ", which share one NVLink fabric" } else { "" };
        let fact = format!("this is host {host} of {}{fabric}", snapshot.hosts.len());
        notes.push(Diagnostic::note("hosts", fact).hint("choose another with `--host N`"));
    }
    notes
}

fn print_notes(notes: &[Diagnostic], out: &mut Terminal) {
    if !notes.is_empty() {
        out.blank();
    }
    notes.iter().for_each(|note| out.diagnostic(note));
}
