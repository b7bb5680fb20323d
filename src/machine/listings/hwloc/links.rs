//! hwloc's matrices of NVLink and XGMI bandwidth.

use super::os_number;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::number;
use crate::machine::interconnect;
use crate::machine::listings::fault::{Fault, Result};
use crate::machine::listings::xml::Element;
use crate::machine::listings::{scan, wiring};
use crate::machine::snapshot::{Device, LinkClass};

/// Reads the bandwidth matrices into `direct` and each GPU's links to switches, and says what they leave unknown.
pub(super) fn read(
    root: Element,
    cards: &[Element],
    gpus: &mut [Device],
    direct: &mut Vec<(u32, u32, LinkClass)>,
) -> Result<Option<Diagnostic>> {
    let named = |name| {
        root.children("distances2").chain(root.children("distances2hetero")).find(|it| it.attribute("name") == name)
    };
    let nvlink = named("NVLinkBandwidth");
    let Some(matrix) = nvlink.or_else(|| named("XGMIBandwidth")) else {
        let was_asked = cards.iter().any(|&card| os_number(card, "nvml").or(os_number(card, "rsmi")).is_some());
        return Ok((cards.len() > 1 && !was_asked).then(|| wiring::no_nvlinks("hwloc ran without NVML")));
    };
    let (objects, rates) = read_matrix(matrix)?;
    let keys = Vec::from_iter(cards.iter().enumerate().flat_map(|(at, &card)| {
        [card].into_iter().chain(card.children("object").take(8)).map(move |it| (it.attribute("gp_index"), at))
    }));
    let gpu_at = |object: &str| keys.iter().find(|(key, _)| Some(*key) == object.rsplit(':').next()).map(|it| it.1);
    let places = Vec::from_iter(objects.iter().map(|object| gpu_at(object)));
    for (&from, rates) in places.iter().zip(rates.chunks(objects.len().max(1))) {
        let Some(from) = from else { continue };
        let mut to_switches = 0_u32;
        for ((&to, object), &rate) in places.iter().zip(&objects).zip(rates).filter(|(_, rate)| **rate > 0) {
            let links = nvlinks(&gpus[from], rate);
            match to.filter(|&to| to != from) {
                Some(to) => {
                    let class = if nvlink.is_some() { LinkClass::NvLink(links) } else { LinkClass::Xgmi(1) };
                    direct.push((gpus[from].ordinal(), gpus[to].ordinal(), class));
                }
                // The other objects are CPU packages.
                None if to.is_none() && object.starts_with("PCI") => to_switches = to_switches.saturating_add(links),
                None => {}
            }
        }
        gpus[from].nvlinks_to_switches = Some(to_switches).filter(|&links| links > 0);
    }
    let message = "hwloc shows which GPUs have XGMI between them but not how many links, so each pair counts as one";
    Ok(nvlink.is_none().then(|| Diagnostic::note("xgmi_count", message)))
}

/// The objects, and the megabytes per second between them, row by row.
fn read_matrix<'a>(matrix: Element<'a>) -> Result<(Vec<&'a str>, Vec<u32>)> {
    let words = |name| matrix.children(name).flat_map(|part| part.text().split_ascii_whitespace());
    let objects = Vec::from_iter(words("indexes"));
    let rates = Vec::from_iter(words("u64values").map(|rate| rate.parse().unwrap_or(0)));
    let stated = matrix.attribute("nbobjs");
    if stated.parse() != Ok(objects.len()) || objects.len().checked_pow(2) != Some(rates.len()) {
        let (stated, objects, rates) = (scan::head(stated, 20), number(objects.len()), number(rates.len()));
        let message = format!("its link matrix has nbobjs={stated}, but {objects} objects and {rates} values");
        return Err(Fault::contradiction(matrix.tag(), message));
    }
    Ok((objects, rates))
}

/// hwloc counts a link as 20, 25 or 50 GB/s by its version, and does not say which it took.
fn nvlinks(gpu: &Device, megabytes_per_second: u32) -> u32 {
    let by_model = interconnect::nvlink_rate(gpu).map_or(0, |rate| (rate / 1e6) as u32);
    let fits = |rate: &u32| *rate >= 20_000 && megabytes_per_second.is_multiple_of(*rate);
    megabytes_per_second.div_ceil([by_model, 25_000, 20_000].into_iter().find(fits).unwrap_or(25_000))
}
