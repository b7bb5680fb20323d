//! hwloc's matrices of NVLink bandwidth, XGMI bandwidth and XGMI hops.

use std::collections::BTreeMap;

use super::os_number;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::number;
use crate::machine::interconnect;
use crate::machine::listings::fault::{Fault, Result};
use crate::machine::listings::xml::Element;
use crate::machine::listings::{scan, wiring};
use crate::machine::snapshot::{Device, Link, LinkClass, Origin};

/// What hwloc writes for every pair of a hive when it asks ROCm SMI, in megabytes per second.
const ANY_XGMI: u32 = 100_000;
/// What the kernel counts for one link.
const XGMI_UNITS: [u32; 2] = [50_000, 64_000];

/// A value above zero in a GPU's row. GPUs are given by their position.
struct Entry {
    from: usize,
    /// `None` for an NVSwitch.
    to: Option<usize>,
    value: u32,
}

/// The links between GPUs, and what the matrices leave unknown. Gives each GPU its links to switches.
pub(super) fn read(root: Element, cards: &[Element], gpus: &mut [Device]) -> Result<(Vec<Link>, Option<Diagnostic>)> {
    let nvlink = entries(root, "NVLinkBandwidth", cards)?;
    let mut links = BTreeMap::new();
    for &Entry { from, to, value } in &nvlink {
        let count = nvlinks(&gpus[from], value);
        match to {
            Some(to) => {
                let link = link(gpus, (from, to), LinkClass::NvLink(count));
                links.entry((link.a, link.b)).or_insert(Link { switched: Some(false), ..link });
            }
            None => {
                gpus[from].nvlinks_to_switches = Some(count.saturating_add(gpus[from].nvlinks_to_switches.unwrap_or(0)))
            }
        }
    }
    let (xgmi, note) = xgmi(&entries(root, "XGMIBandwidth", cards)?, &entries(root, "XGMIHops", cards)?, gpus);
    links.extend(xgmi.into_iter().map(|link| ((link.a, link.b), link)));
    let asked = |library| cards.iter().any(|&card| os_number(card, library).is_some());
    let note = match () {
        _ if !nvlink.is_empty() || !links.is_empty() => note,
        _ if asked("nvml") => wiring::no_nvlinks(gpus, "hwloc drops links to switches that a virtual machine hides"),
        _ if asked("rsmi") => None,
        _ => wiring::no_nvlinks(gpus, "hwloc ran without NVML or ROCm SMI"),
    };
    Ok((links.into_values().collect(), note))
}

fn link(gpus: &[Device], (from, to): (usize, usize), class: LinkClass) -> Link {
    Link::new(gpus[from].ordinal(), gpus[to].ordinal(), class, Origin::Imported)
}

/// Through AMD SMI, hwloc learns each pair's rate and hops. Through ROCm SMI, it marks all the pairs of a hive alike.
fn xgmi(rates: &[Entry], hops: &[Entry], gpus: &[Device]) -> (Vec<Link>, Option<Diagnostic>) {
    let by_pair =
        |entries: &[Entry]| BTreeMap::from_iter(entries.iter().filter_map(|it| Some(((it.from, it.to?), it.value))));
    let (rates, hops) = (by_pair(rates), by_pair(hops));
    let is_far = |pair: &(usize, usize)| hops.get(pair) > Some(&1);
    let counts_hops = hops.keys().any(is_far);
    let is_measured =
        rates.values().any(|&rate| rate != ANY_XGMI) && hops.keys().all(|it| is_far(it) || rates.contains_key(it));
    let unit = XGMI_UNITS.into_iter().find(|&unit| is_measured && rates.values().all(|rate| rate.is_multiple_of(unit)));
    let link = |pair: &(usize, usize)| {
        let count = unit.zip(rates.get(pair).filter(|_| !is_far(pair))).map_or(1, |(unit, rate)| rate / unit);
        let indirect = (counts_hops || is_measured).then(|| is_far(pair));
        Link { switched: Some(false), indirect, ..link(gpus, *pair, LinkClass::Xgmi(count)) }
    };
    let links = Vec::from_iter(rates.keys().chain(hops.keys()).map(link));
    let directness = if counts_hops || is_measured { "" } else { ", or whether they are direct" };
    let message = format!("hwloc shows which GPUs have XGMI between them, but not how many links{directness}");
    let note = (unit.is_none() && !links.is_empty()).then(|| Diagnostic::note(interconnect::XGMI_COUNT, message));
    (links, note)
}

/// What the matrix of this name has from a GPU to another GPU or to a switch.
fn entries(root: Element, name: &str, cards: &[Element]) -> Result<Vec<Entry>> {
    let mut matrices = root.children("distances2").chain(root.children("distances2hetero"));
    let Some(matrix) = matrices.find(|it| it.attribute("name") == name) else { return Ok(Vec::new()) };
    let (objects, values) = read_matrix(matrix)?;
    let keys = Vec::from_iter(cards.iter().enumerate().flat_map(|(at, &card)| {
        [card].into_iter().chain(card.children("object").take(8)).map(move |it| (it.attribute("gp_index"), at))
    }));
    let gpu_at = |object: &str| keys.iter().find(|(key, _)| Some(*key) == object.rsplit(':').next()).map(|it| it.1);
    let places = Vec::from_iter(objects.iter().map(|object| gpu_at(object)));
    let mut entries = Vec::new();
    for (&from, row) in places.iter().zip(values.chunks(objects.len().max(1))) {
        let Some(from) = from else { continue };
        for ((&to, object), &value) in places.iter().zip(&objects).zip(row) {
            // The other objects are CPU packages.
            if value > 0 && to.map_or(object.starts_with("PCI"), |to| to != from) {
                entries.push(Entry { from, to, value });
            }
        }
    }
    Ok(entries)
}

/// The objects, and the values between them, row by row.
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
