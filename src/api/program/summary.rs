//! A program in a few sentences.

use super::{GroupBy, ProgramReport};
use crate::analysis::program::{Scope, checks};
use crate::base::diagnostic::Severity;
use crate::base::wording::{bytes, counted, duration, list};

pub(super) fn summary(report: &ProgramReport) -> String {
    let sentences = [Some(traffic(report)), time(report), verdict(report)];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

fn traffic(report: &ProgramReport) -> String {
    let sending = Vec::from_iter(report.collectives.iter().filter(|it| it.total_bytes() > 0));
    let (by_axis, name) = (GroupBy::Axis.shares(sending.iter().copied()), &report.name);
    let Some(heaviest) = by_axis.first() else {
        let is_hidden = report.notes.iter().any(|note| note.kind == "custom_calls");
        let doubt = if is_hidden { ", but its custom calls may communicate" } else { "" };
        return match report.device_count {
            1 => format!("{name} runs on one device, and so has no collectives between devices."),
            count => format!("The text of {name} sends nothing between its {}{doubt}.", counted(count, "device")),
        };
    };
    let share = match by_axis.len() {
        1 => "all".to_owned(),
        _ => format!("{:.0}%", (100.0 * heaviest.bytes as f64 / report.sent_bytes as f64).min(99.0)),
    };
    let reach = match &heaviest.first().axes {
        Some(axes) => format!("along {}{}", list(axes, "and"), if axes.len() > 1 { " together" } else { "" }),
        None if heaviest.first().scope == Scope::Slices => "between slices".to_owned(),
        None => format!("in {}", heaviest.first().reach()),
    };
    let once = if sending.iter().any(|it| it.executions.is_none()) { " if loops without a count run once" } else { "" };
    let lines = GroupBy::Line.shares(sending.iter().copied());
    let named = lines.iter().take(3).filter(|it| it.bytes >= lines[0].bytes / 100).count();
    let lead = match lines[..named].iter().map(|it| it.bytes as f64).sum::<f64>() / report.sent_bytes as f64 {
        _ if named == lines.len() => "It comes",
        0.5.. => "Most comes",
        _ => "The largest parts come",
    };
    format!(
        "In one step of {name}, each of {} sends {} in {}{once}, {share} of it {reach}. {lead} from {}.",
        counted(report.laid_axes.0.iter().map(|axis| axis.size).product::<u32>(), "device"),
        bytes(report.sent_bytes),
        counted(sending.len(), "collective"),
        checks::lines(&lines[..named]),
    )
}

fn time(report: &ProgramReport) -> Option<String> {
    let layout = report.layout.as_ref()?;
    let seconds = duration(layout.estimated_seconds.filter(|&seconds| seconds > 0.0)?);
    let what = if layout.untimed > 0 { "the part that can be timed" } else { "that" };
    let order = match layout.jax_estimated_seconds {
        Some(theirs) => format!(" in the optimised order, against {} in JAX's", duration(theirs)),
        None => if layout.optimized { " in the optimised order" } else { "" }.to_owned(),
    };
    let guess = if report.notes.iter().any(|it| it.kind == "assumed_mesh") { ", if its mesh has one axis" } else { "" };
    Some(format!("On {} {what} takes an estimated {seconds}{order}{guess}.", layout.machine))
}

fn verdict(report: &ProgramReport) -> Option<String> {
    let unmet = report.checks.iter().filter(|check| !check.met);
    let (compared, unmet): (Vec<_>, Vec<_>) = unmet.partition(|check| check.option == "against");
    let faults = [
        report
            .findings
            .iter()
            .any(|it| it.severity == Severity::Error && it.kind != "does_not_fit")
            .then(|| "JAX refuses its mesh".to_owned()),
        (report.memory.fits == Some(false)).then(|| "it does not fit in a device's memory".to_owned()),
        (!compared.is_empty()).then(|| "it sends what the old program did not".to_owned()),
        (!unmet.is_empty()).then(|| format!("it fails {}", counted(unmet.len(), "check"))),
    ];
    Some(format!("But {}.", list(faults.into_iter().flatten(), "and"))).filter(|_| !report.ok)
}
