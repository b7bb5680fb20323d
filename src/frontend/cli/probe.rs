//! The `probe` command.

use serde_json::{Value, json};

use super::terminal::{DIM, complain};
use super::{Terminal, Verdict, progress};
use crate::api::Session;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::progress::Progress;
use crate::base::wording::{bytes, counted, duration, list, quoted, rate};
use crate::live::hardware;
use crate::machine::device::DeviceName;
use crate::machine::platform::{Measurement, Platform, ProbeReport, ProbeRequest, ProbeSample};
use crate::machine::snapshot::Snapshot;

const EXAMPLES: &str = "\
Examples:
  device-explorer probe
  device-explorer probe GPU:1 --sizes 1MiB,256MiB
  device-explorer probe TPU:0 --pjrt-plugin libtpu.so

Probing a GPU creates a CUDA context on it, and takes up to 256 MiB of its memory besides.";

/// Send buffers to this machine's devices and back, check them, and report bandwidth and latency
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A device as `devices local` names it, such as GPU:1, or a type such as GPU [default: all that can be probed]
    device: Option<String>,
    /// Buffer sizes, up to 256MiB [default: 4KiB,64KiB,1MiB,16MiB]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = size)]
    sizes: Vec<u64>,
    #[command(flatten)]
    hardware: hardware::Options,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Outcome {
    reports: Vec<ProbeReport>,
    runtime_version: String,
    /// A warning for each device that cannot be probed, and an error for each whose probe failed.
    problems: Vec<Diagnostic>,
}

pub(super) fn run(args: Args, _: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let outcome = hardware::with_platform(&args.hardware, async |platform| probe_all(&args, platform).await)?;
    if args.json {
        let probes =
            outcome.reports.iter().flat_map(|report| report.measurements.iter().map(|size| to_json(report, size)));
        let Outcome { runtime_version, problems, .. } = &outcome;
        out.json(
            &json!({ "probes": Vec::from_iter(probes), "runtime_version": runtime_version, "problems": problems }),
        );
        problems.iter().for_each(complain);
    } else {
        print(&outcome, out);
    }
    let failed = outcome.problems.iter().any(|problem| problem.severity == Severity::Error);
    Ok(Verdict::of(!failed && outcome.reports.iter().all(is_verified)))
}

/// One device after another, so that they do not share the host's memory bandwidth.
async fn probe_all(args: &Args, platform: &dyn Platform) -> Result<Outcome> {
    let mut outcome = Outcome { runtime_version: platform.runtime_version().await?.to_string(), ..Outcome::default() };
    let mut unavailable = Vec::new();
    for device in choose(args.device.as_deref(), &*platform.snapshot().await?)? {
        let (label, mut request) = (device.label(), ProbeRequest::new(device.clone()));
        if !args.sizes.is_empty() {
            request.sizes = args.sizes.clone();
        }
        request.check()?;
        if let Some(reason) = platform.executor(&device).await?.unavailable {
            unavailable.push(reason.about(label));
            continue;
        }
        let show = |sample: ProbeSample| {
            progress::draw(Progress::new(&format!("Probing {label} with {}", bytes(sample.bytes)), 0, None))
        };
        match platform.probe(request, &show).await {
            Ok(report) => outcome.reports.push(report),
            Err(problem) => outcome.problems.push(problem.about(label)),
        }
    }
    if outcome.reports.is_empty() && outcome.problems.is_empty() && !unavailable.is_empty() {
        let reason = unavailable.swap_remove(0);
        return Err(reason.amended(|it| _ = it.subject.take_if(|_| args.device.is_none())));
    }
    // With a plugin, only its devices were asked for.
    let skipped = unavailable.into_iter().filter(|_| args.hardware.pjrt_plugin.is_none());
    outcome.problems.extend(skipped.map(|reason| reason.with_severity(Severity::Warning)));
    Ok(outcome)
}

fn choose(spec: Option<&str>, snapshot: &Snapshot) -> Result<Vec<DeviceName>> {
    let names = || snapshot.devices().map(|device| &device.name);
    let Some(spec) = spec.map(str::trim) else { return Ok(names().cloned().collect()) };
    let pattern = spec.parse::<DeviceName>().ok();
    let is_meant = |name: &&DeviceName| {
        let short = [name.label(), name.device_type.clone().unwrap_or_default()];
        short.iter().any(|short| short.eq_ignore_ascii_case(spec))
            || pattern.as_ref().is_some_and(|it| it.selects(name))
    };
    let chosen: Vec<_> = names().filter(is_meant).cloned().collect();
    if chosen.is_empty() {
        let hint = format!("it has {}", list(names().map(DeviceName::label), "and"));
        return Err(
            Diagnostic::error("no_such_device", format!("this machine has no device {}", quoted(spec))).hint(hint)
        );
    }
    Ok(chosen)
}

/// Reads `4096`, `64KiB`, `16M` or `1MB`.
fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit.trim_start() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        _ => None,
    };
    unit.and_then(|unit| digits.parse::<u64>().ok()?.checked_mul(unit))
        .ok_or("write a whole size such as 4096 or 16MiB")
}

fn is_verified(report: &ProbeReport) -> bool {
    report.measurements.iter().all(|size| size.verified)
}

fn to_json(report: &ProbeReport, size: &Measurement) -> Value {
    json!({
        "device": report.device,
        "bytes": size.bytes,
        "verified": size.verified,
        "infeed_bytes_per_second": size.infeed_bytes_per_second,
        "outfeed_bytes_per_second": size.outfeed_bytes_per_second,
        "infeed_latency_seconds": size.infeed_latency_seconds,
        "outfeed_latency_seconds": size.outfeed_latency_seconds,
        "transfers": size.transfers,
        "link": report.nominal.as_ref().map(|(link, _)| link),
        "nominal_bytes_per_second": report.nominal.as_ref().map(|(_, rate)| rate),
        "method": report.method,
    })
}

fn print(Outcome { reports, runtime_version, problems }: &Outcome, out: &mut Terminal) {
    if let Some(answer) = headline(reports) {
        out.headline(&answer);
        out.blank();
        let mut headings = vec!["device", ">size", ">infeed", ">outfeed", ">latency in", ">latency out", "bytes"];
        headings.extend(reports.iter().any(|report| report.nominal.is_some()).then_some("nominal link"));
        out.table(
            &headings,
            reports.iter().flat_map(|report| report.measurements.iter().map(|size| row(report, size))),
        );
        out.blank();
        for alike in reports.chunk_by(|a, b| a.method == b.method) {
            let devices = list(alike.iter().map(|report| report.device.label()), "and");
            out.styled(DIM, &format!("{devices}: {}.", alike[0].method));
        }
        out.styled(DIM, &format!("Runtime version: {runtime_version}."));
        out.styled(DIM, ProbeReport::SCOPE);
    }
    problems.iter().for_each(|problem| out.diagnostic(problem));
}

fn headline(reports: &[ProbeReport]) -> Option<String> {
    let spoiled: Vec<_> =
        reports.iter().filter(|report| !is_verified(report)).map(|report| report.device.label()).collect();
    if !spoiled.is_empty() {
        return Some(format!("Bytes sent to {} came back changed.", list(spoiled, "and")));
    }
    let largest =
        reports.iter().filter_map(|report| Some((report, report.measurements.iter().max_by_key(|size| size.bytes)?)));
    let (report, size) = largest.max_by(|a, b| a.1.infeed_bytes_per_second.total_cmp(&b.1.infeed_bytes_per_second))?;
    let (inward, outward) = (rate(size.infeed_bytes_per_second), rate(size.outfeed_bytes_per_second));
    let figures = format!("takes in {inward} and gives back {outward} in buffers of {}", bytes(size.bytes));
    Some(match reports.len() {
        1 => format!("{} {figures}, and every byte came back intact.", report.device.label()),
        count => format!(
            "Every byte came back intact from {}. The fastest, {}, {figures}.",
            counted(count, "device"),
            report.device.label()
        ),
    })
}

fn row(report: &ProbeReport, size: &Measurement) -> Vec<String> {
    let mut cells = vec![
        report.device.label(),
        bytes(size.bytes),
        rate(size.infeed_bytes_per_second),
        rate(size.outfeed_bytes_per_second),
        duration(size.infeed_latency_seconds),
        duration(size.outfeed_latency_seconds),
        if size.verified { "intact" } else { "CHANGED" }.to_owned(),
    ];
    cells.extend(report.nominal.as_ref().map(|(link, nominal)| format!("{} ({link})", rate(*nominal))));
    cells
}
