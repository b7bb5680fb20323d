//! The `devices` command.

use super::source::{self, SourceOptions};
use super::terminal::DIM;
use super::{Terminal, Verdict};
use crate::api::Session;
use crate::api::machine::{Form, WriteMachine};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{bytes, counted, joined, list, number};
use crate::live::hardware;
use crate::machine::cluster;
use crate::machine::snapshot::{Device, Host, Origin, Snapshot};

const EXAMPLES: &str = "\
Examples:
  device-explorer devices                                this machine
  device-explorer devices v5p-128
  nvidia-smi | device-explorer devices -
  device-explorer devices gpus.csv --with matrix.txt     two listings of one machine
  device-explorer devices dgx-h100 --format mlir";

/// A person reads no further. The other formats have no such limit.
const MAX_ROWS: usize = 100;
const MAX_NOTES: usize = 20;

/// List the devices of a machine or a cluster
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A listing (`-` for standard input), `local`, or a built-in name such as `dgx-h100`, `v5e:4x4` or `gpu=2`
    #[arg(default_value = "local")]
    source: String,
    #[command(flatten)]
    options: SourceOptions,
    #[command(flatten)]
    hardware: hardware::Options,
    /// How to print them
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table)]
    format: Format,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Mlir,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let snapshot = source::open_with_hardware(&args.source, &args.options, &args.hardware, session)?;
    let form = match if args.json { Format::Json } else { args.format } {
        Format::Table => {
            print(&snapshot, out);
            return Ok(Verdict::Answered);
        }
        Format::Json => Form::Json,
        Format::Csv => Form::Csv,
        Format::Mlir => Form::Mlir,
    };
    out.lines(&session.ask(WriteMachine { snapshot, form })?);
    Ok(Verdict::Answered)
}

fn print(snapshot: &Snapshot, out: &mut Terminal) {
    out.headline(&headline(snapshot));
    out.styled(DIM, &provenance(snapshot));
    let outliers = Vec::from_iter(cluster::outliers(snapshot).into_iter().map(|outlier| {
        let host = snapshot.hosts[outlier.host].label();
        Diagnostic::warning("outlier", format!("{host} has {}", outlier.differences.join("; and ")))
    }));
    print_notes(&outliers, "host", out);
    out.blank();
    print_table(snapshot, out);
    print_notes(&snapshot.notes, "note", out);
    warn_of_numbering(snapshot, out);
}

/// A machine's listing numbers its GPUs as nvidia-smi does, which is CUDA's order only if they are alike.
fn warn_of_numbering(snapshot: &Snapshot, out: &mut Terminal) {
    let is_unnumbered = |gpu: &&Device| gpu.cuda_ordinal.is_none() && gpu.usable_memory_bytes.is_none();
    let mut models = snapshot.hosts[0].gpus().filter(is_unnumbered).filter_map(|gpu| gpu.model.as_ref());
    if models.next().is_some_and(|first| models.any(|model| model != first)) {
        let message =
            "the GPUs differ and CUDA puts the fastest first, so TensorFlow and JAX may number them otherwise";
        let hint =
            "set CUDA_DEVICE_ORDER=PCI_BUS_ID to keep these numbers; `links --numbering` compares the numberings";
        out.diagnostic(&Diagnostic::warning("numbering", message).hint(hint));
    }
}

/// `1 CPU and 8 GPUs (NVIDIA H200, 140 GiB each) on 2 hosts.`
fn headline(snapshot: &Snapshot) -> String {
    let mut kinds: Vec<(&Device, usize, bool)> = Vec::new();
    for device in snapshot.devices() {
        match kinds.iter_mut().take(MAX_NOTES).find(|(first, ..)| first.device_type() == device.device_type()) {
            Some((first, count, is_uniform)) => {
                *count += 1;
                *is_uniform &= (&first.model, first.memory_bytes) == (&device.model, device.memory_bytes);
            }
            None => kinds.push((device, 1, true)),
        }
    }
    let kinds = kinds.into_iter().take(MAX_NOTES).map(|(first, count, is_uniform)| {
        let kind = first.device_type();
        let noun = if ["CPU", "GPU"].contains(&kind) { kind.to_owned() } else { format!("{kind} device") };
        let memory = first.memory_bytes.map(|size| bytes(size) + if count > 1 { " each" } else { "" });
        match joined(first.model.iter().chain(&memory).filter(|_| is_uniform && kind != "CPU"), ", ") {
            facts if facts.is_empty() => counted(count, &noun),
            facts => format!("{} ({facts})", counted(count, &noun)),
        }
    });
    format!("{} on {}.", list(kinds, "and"), counted(snapshot.hosts.len(), "host"))
}

fn provenance(snapshot: &Snapshot) -> String {
    let host = &snapshot.hosts[0];
    let origin = match snapshot.origin {
        Origin::Measured => "Measured",
        Origin::Imported => "Imported",
        Origin::Simulated => "Simulated",
    };
    let versions = [("driver", &host.driver_version), ("CUDA", &host.cuda_version)];
    let versions = versions.into_iter().filter(|_| snapshot.hosts.len() == 1);
    let versions = versions.filter_map(|(what, version)| Some(format!(", {what} {}", version.as_ref()?)));
    format!("{origin}: {}{}.", snapshot.title, String::from_iter(versions))
}

/// Leaves out the columns of which nothing is known.
fn print_table(snapshot: &Snapshot, out: &mut Terminal) {
    const HEADINGS: [&str; 9] = ["device", "host", "model", ">memory", ">usable", ">capability", "bus id", ">NUMA", ""];
    let devices = snapshot.hosts.iter().flat_map(|host| host.devices.iter().map(move |device| (host, device)));
    let devices = Vec::from_iter(devices.take(MAX_ROWS));
    let rows = Vec::from_iter(devices.iter().map(|(host, device)| (device.device_type(), row(snapshot, host, device))));
    let shown = Vec::from_iter((0..HEADINGS.len()).filter(|&column| rows.iter().any(|(_, row)| row[column].is_some())));
    // A gap is worth a word only where other devices of the type have the fact.
    let gap = |kind, column: usize| match rows.iter().any(|(other, row)| *other == kind && row[column].is_some()) {
        true => "unknown".to_owned(),
        false => String::new(),
    };
    let cells = rows.iter().map(|(kind, row)| {
        shown.iter().map(|&column| row[column].clone().unwrap_or_else(|| gap(*kind, column))).collect()
    });
    out.table(&Vec::from_iter(shown.iter().map(|&column| HEADINGS[column])), cells);
    if let more @ 1.. = snapshot.devices().count() - rows.len() {
        out.styled(DIM, &format!("… and {} more; `--format csv` lists them all", number(more)));
    }
}

fn row(snapshot: &Snapshot, host: &Host, device: &Device) -> [Option<String>; 9] {
    let remarks = [
        snapshot.default_device().filter(|default| default.name == device.name).map(|_| "default".to_owned()),
        (device.origin != snapshot.origin).then(|| device.origin.word().to_owned()),
        (!device.mig.is_empty()).then(|| format!("MIG: {}", device.mig.join(", "))),
        device.problem.clone(),
    ];
    [
        Some(device.name.to_string()),
        host.name.clone().filter(|_| snapshot.hosts.len() > 1),
        device.model.clone(),
        device.memory_bytes.map(bytes),
        device.usable_memory_bytes.map(bytes),
        device.compute_capability.map(String::from),
        device.bus_id.clone(),
        device.numa_node.map(|node| node.to_string()),
        Some(joined(remarks.iter().flatten(), "; ")),
    ]
}

fn print_notes(notes: &[Diagnostic], noun: &str, out: &mut Terminal) {
    if !notes.is_empty() {
        out.blank();
    }
    notes.iter().take(MAX_NOTES).for_each(|note| out.diagnostic(note));
    if let Some(more @ 1..) = notes.len().checked_sub(MAX_NOTES) {
        out.styled(DIM, &format!("… and {}; `--json` lists them all", counted(more, &format!("more {noun}"))));
    }
}
