//! Two descriptions of one device.

use crate::base::wording::{bytes, quoted};
use crate::machine::snapshot::{Device, PcieLink};

/// The first fact on which they disagree, with both values. What a program may use is another fact than a card's size.
pub(super) fn difference(a: &Device, b: &Device) -> Option<(&'static str, String, String)> {
    let text = |fact, a: &Option<String>, b: &Option<String>, agree: fn(&str, &str) -> bool| {
        let (a, b) = (a.as_deref()?, b.as_deref()?);
        (!agree(a, b)).then(|| (fact, quoted(a), quoted(b)))
    };
    // CUDA leaves out what the driver and ECC reserve.
    let memory = a.memory_bytes.zip(b.memory_bytes).filter(|(a, b)| a.abs_diff(*b) > a.max(b) / 8);
    let capability = a.compute_capability.zip(b.compute_capability).filter(|(a, b)| a != b);
    text("model", &a.model, &b.model, same_model)
        .or_else(|| memory.map(|(a, b)| ("memory", bytes(a), bytes(b))))
        .or_else(|| capability.map(|(a, b)| ("compute capability", a.to_string(), b.to_string())))
        .or_else(|| text("bus id", &a.bus_id, &b.bus_id, str::eq))
        .or_else(|| text("UUID", &a.uuid, &b.uuid, str::eq_ignore_ascii_case))
}

/// Tools add and drop words such as `NVIDIA`, and nvidia-smi's table cuts a long name with `...`.
pub(super) fn same_model(a: &str, b: &str) -> bool {
    fn words(model: &str) -> impl Iterator<Item = &str> {
        let whole = model.split_once("...").map_or(model, |(start, _)| start.trim_end_matches(char::is_alphanumeric));
        whole.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && *word != "NVIDIA")
    }
    let is_within = |part, whole| words(part).all(|word| words(whole).any(|other| word.eq_ignore_ascii_case(other)));
    // The PCI database has `GH100 [H100 SXM5 80GB]` for the driver's `NVIDIA H100 80GB HBM3`.
    let is_number = |word: &&str| word.contains(|c: char| c.is_ascii_digit()) && !word.ends_with("GB");
    let share_number = || words(a).filter(is_number).any(|word| words(b).any(|it| it.eq_ignore_ascii_case(word)));
    a == b || is_within(a, b) || is_within(b, a) || a.contains('[') != b.contains('[') && share_number()
}

/// Gives `known` the facts that only `other` has.
pub(super) fn fill(known: &mut Device, mut other: Device) {
    known.model.take_if(|model| model.contains("...") && other.model.is_some());
    if let Some((a, b)) = known.pcie.zip(other.pcie) {
        known.pcie = Some(PcieLink {
            generation: a.generation.or(b.generation),
            width: a.width.or(b.width),
            max_generation: a.max_generation.or(b.max_generation),
            max_width: a.max_width.or(b.max_width),
        });
    }
    // A profile such as `3g.40gb` says more than a size.
    if known.mig.is_empty() || other.mig.first().is_some_and(|profile| profile.contains("g.")) {
        known.mig = std::mem::take(&mut other.mig);
    }
    known.fill_gaps(other);
}
