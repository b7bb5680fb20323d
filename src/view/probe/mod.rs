//! What is said about probes.

#[cfg(not(target_arch = "wasm32"))]
#[warn(dead_code, unused_imports)]
mod document;

use super::table::{Cell, Row, Table};
use crate::base::wording::rate;
use crate::machine::platform::{Measurement, ProbeReport};

pub(crate) fn results(reports: &[ProbeReport]) -> Table {
    let columns =
        ["Device", ">Buffer", ">Infeed", ">Outfeed", ">Infeed latency", ">Outfeed latency", "Verified", "Nominal link"];
    let row = |(report, size): (&ProbeReport, &Measurement)| {
        let nominal = |(link, rate): &(String, f64)| Cell {
            text: format!("{} ({link})", Cell::rate(*rate).text),
            ..Cell::rate(*rate)
        };
        Row::new([
            Cell::device(&report.device),
            Cell::bytes(size.bytes),
            Cell::rate(size.infeed_bytes_per_second),
            Cell::rate(size.outfeed_bytes_per_second),
            Cell::seconds(size.infeed_latency_seconds),
            Cell::seconds(size.outfeed_latency_seconds),
            Cell::yes_or_no(size.verified),
            Cell::known(report.nominal.as_ref(), nominal),
        ])
        .with("Link", Cell::known(report.nominal.as_ref(), |(link, _)| Cell::text(link)))
    };
    let sizes = reports.iter().flat_map(|report| report.measurements.iter().map(move |size| (report, size)));
    Table::new("Probe results", &columns, Vec::from_iter(sizes), usize::MAX, row)
}

pub(crate) fn best_rates(report: &ProbeReport) -> String {
    let best = |speed: fn(&Measurement) -> f64| rate(report.measurements.iter().map(speed).fold(0.0, f64::max));
    let (there, back) = (best(|size| size.infeed_bytes_per_second), best(|size| size.outfeed_bytes_per_second));
    format!("Up to {there} to the device and {back} back.")
}

/// Follows [`best_rates`].
pub(crate) fn rating(report: &ProbeReport) -> Option<String> {
    report.nominal.as_ref().map(|(link, nominal)| format!(" {link} is rated at {} each way.", rate(*nominal)))
}
