//! The probes of a whole machine. The page probes one device at a time, and shows the same table.

use super::results;
use crate::api::probe::Probes;
use crate::base::wording::{bytes, counted, list, rate};
use crate::machine::platform::ProbeReport;
use crate::view::devices::platform_sentence;
use crate::view::document::{Block, Document, Say, Style};

impl Say for Probes {
    fn document(&self, _: Style) -> Document {
        let problems = self.problems.iter().map(Block::note);
        let Some(headline) = headline(&self.reports) else {
            return Document::new("No device could be probed.", problems.collect(), vec![]);
        };
        let methods = self.reports.chunk_by(|a, b| a.method == b.method).map(|alike| {
            format!("{}: {}.", list(alike.iter().map(|report| report.device.label()), "and"), alike[0].method)
        });
        let methods = methods.chain(self.platform.as_ref().map(platform_sentence));
        let basis =
            methods.chain([format!("Runtime version: {}.", self.runtime_version), ProbeReport::SCOPE.to_owned()]);
        let body = [Block::Table(results(&self.reports))].into_iter().chain(basis.map(Block::Aside));
        Document::new(headline, vec![], body.chain(problems).collect())
    }
}

fn headline(reports: &[ProbeReport]) -> Option<String> {
    let spoiled: Vec<_> = reports
        .iter()
        .filter(|report| report.measurements.iter().any(|size| !size.verified))
        .map(|report| report.device.label())
        .collect();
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
