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
    a == b || is_within(a, b) || is_within(b, a)
}

/// Gives `known` the facts that only `other` has.
pub(super) fn fill(known: &mut Device, other: Device) {
    if known.model.as_ref().is_none_or(|model| model.contains("...")) && other.model.is_some() {
        known.model = other.model;
    }
    known.memory_bytes = known.memory_bytes.or(other.memory_bytes);
    known.usable_memory_bytes = known.usable_memory_bytes.or(other.usable_memory_bytes);
    known.compute_capability = known.compute_capability.or(other.compute_capability);
    known.uuid = known.uuid.take().or(other.uuid);
    known.bus_id = known.bus_id.take().or(other.bus_id);
    known.cuda_ordinal = known.cuda_ordinal.or(other.cuda_ordinal);
    known.tpu_id = known.tpu_id.or(other.tpu_id);
    known.numa_node = known.numa_node.or(other.numa_node);
    known.cpus = known.cpus.take().or(other.cpus);
    known.pci_parent = known.pci_parent.or(other.pci_parent);
    known.nvlinks_to_switches = known.nvlinks_to_switches.or(other.nvlinks_to_switches);
    known.problem = known.problem.take().or(other.problem);
    known.pcie = match (known.pcie, other.pcie) {
        (Some(a), Some(b)) => Some(PcieLink {
            generation: a.generation.or(b.generation),
            width: a.width.or(b.width),
            max_generation: a.max_generation.or(b.max_generation),
            max_width: a.max_width.or(b.max_width),
        }),
        (a, b) => a.or(b),
    };
    // A profile such as `3g.40gb` says more than a size.
    if known.mig.is_empty() || other.mig.first().is_some_and(|profile| profile.contains("g.")) {
        known.mig = other.mig;
    }
}
