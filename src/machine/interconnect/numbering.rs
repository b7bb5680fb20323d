//! Which GPU is which to nvidia-smi, CUDA and TensorFlow. Follows "CUDA Environment Variables" in CUDA's guide.

use std::str::FromStr;

use super::wiring::Wiring;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, quoted};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::Device;

const SET_THE_ORDER: &str = "set `CUDA_DEVICE_ORDER=PCI_BUS_ID`, or list GPUs by UUID";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum DeviceOrder {
    #[default]
    FastestFirst,
    PciBusId,
}

/// What CUDA calls one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ordinal {
    Is(u32),
    Hidden,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Numbering {
    /// For each GPU of the host.
    pub ordinals: Vec<Ordinal>,
    pub warnings: Vec<Diagnostic>,
}

impl FromStr for DeviceOrder {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_uppercase().replace('-', "_").as_str() {
            "" | "FASTEST_FIRST" => Ok(Self::FastestFirst),
            "PCI_BUS_ID" => Ok(Self::PciBusId),
            _ => Err(Diagnostic::error("usage", format!("{} is not a value of CUDA_DEVICE_ORDER", quoted(text)))
                .hint("give FASTEST_FIRST, which is CUDA's default, or PCI_BUS_ID")),
        }
    }
}

/// Each GPU's number in PCI order, and whether bus ids show it. Without them, nvidia-smi's index stands in.
pub(super) fn bus_order(wiring: &Wiring) -> (Vec<u32>, bool) {
    let gpus = &wiring.gpus;
    // With a gap in the indices, the source leaves out GPUs that CUDA counts.
    let is_whole = gpus.last().is_none_or(|last| last.ordinal() as usize + 1 == gpus.len());
    if !is_whole || gpus.iter().any(|gpu| gpu.bus_id.is_none()) {
        return (gpus.iter().map(|gpu| gpu.ordinal()).collect(), false);
    }
    let key = |gpu: &Device| (gpu.bus_id.as_ref().map(|id| id.to_ascii_lowercase()), gpu.ordinal());
    let keys: Vec<_> = gpus.iter().map(|gpu| key(gpu)).collect();
    (keys.iter().map(|key| keys.iter().filter(|other| *other < key).count() as u32).collect(), true)
}

impl Numbering {
    /// `visible` is the value of `CUDA_VISIBLE_DEVICES`, or `None` if it is not set.
    pub(crate) fn of(wiring: &Wiring, visible: Option<&str>, order: DeviceOrder) -> Self {
        let gpus = &wiring.gpus;
        let mut numbering = Self { ordinals: vec![Ordinal::Hidden; gpus.len()], warnings: Vec::new() };
        let (sorted, doubt) = sorted_order(wiring, order);
        let mut uses_order = visible.is_none();
        match visible {
            None => numbering.ordinals = sorted.iter().map(|at| at.map_or(Ordinal::Unknown, Ordinal::Is)).collect(),
            Some(list) => uses_order = numbering.select(wiring, list, &sorted),
        }
        numbering.warnings.extend(doubt.filter(|_| uses_order));
        if gpus.iter().any(|gpu| !gpu.mig.is_empty()) {
            numbering.warn(
                "with MIG on, CUDA numbers MIG instances, not whole GPUs",
                "name an instance by its `MIG-…` UUID",
            );
        }
        if is_numbered_by_framework(wiring) {
            let fact = "the first column is a framework's own numbering, which need not be nvidia-smi's";
            numbering.warn(fact, "add the output of `nvidia-smi`, and match the bus ids");
        }
        numbering
    }

    fn warn(&mut self, message: impl Into<String>, hint: &str) {
        self.warnings.push(Diagnostic::warning("numbering", message).hint(hint));
    }

    /// Keeps and renumbers the GPUs that the list names. Says whether it names any by number.
    fn select(&mut self, wiring: &Wiring, list: &str, sorted: &[Option<u32>]) -> bool {
        let list = list.trim().trim_start_matches("CUDA_VISIBLE_DEVICES=").trim_matches(['"', '\'']);
        let (mut uses_order, mut is_certain) = (false, true);
        for (ordinal, entry) in (0..).zip(list.split(',').map(str::trim).filter(|_| !list.is_empty())) {
            let number = entry.parse::<u32>().ok();
            uses_order |= number.is_some();
            let names = |gpu: &usize| match number {
                Some(_) => sorted[*gpu] == number,
                None => {
                    entry.starts_with("GPU-") && wiring.gpus[*gpu].uuid.as_ref().is_some_and(|it| it.starts_with(entry))
                }
            };
            let lacks_uuids = entry.starts_with("GPU-") && wiring.gpus.iter().any(|gpu| gpu.uuid.is_none());
            match (0..sorted.len()).filter(names).collect::<Vec<_>>()[..] {
                [gpu] if self.ordinals[gpu] == Ordinal::Hidden => self.ordinals[gpu] = Ordinal::Is(ordinal),
                [_] => {
                    self.ordinals.fill(Ordinal::Hidden);
                    self.warn(format!("{} is listed twice, so CUDA sees no GPU", quoted(entry)), "list each GPU once");
                    return uses_order;
                }
                [] if number.is_some_and(|number| (number as usize) < sorted.len()) && sorted.contains(&None) => {
                    is_certain = false
                }
                [] if lacks_uuids || entry.starts_with("MIG-") => {
                    is_certain = false;
                    self.warn(
                        format!("the source does not tell which GPU {} is", quoted(entry)),
                        "`nvidia-smi -L` lists the UUIDs",
                    );
                    break;
                }
                _ => {
                    let fact =
                        format!("{} names no single GPU, so CUDA ignores it and all that follows", quoted(entry));
                    self.warn(fact, "list numbers from 0, or the starts of UUIDs such as `GPU-8932f937`");
                    break;
                }
            }
        }
        for ordinal in self.ordinals.iter_mut().filter(|ordinal| !is_certain && **ordinal == Ordinal::Hidden) {
            *ordinal = Ordinal::Unknown;
        }
        uses_order
    }

    pub(crate) fn sentence(&self) -> String {
        let gpus = counted(self.ordinals.len(), "GPU");
        if self.ordinals.contains(&Ordinal::Unknown) {
            return format!("What CUDA calls the {gpus} cannot be told in full.");
        }
        format!("CUDA sees {} of {gpus}.", self.ordinals.iter().filter(|&&ordinal| ordinal != Ordinal::Hidden).count())
    }

    /// TensorFlow counts the GPUs that CUDA shows it, unless `set_visible_devices` narrows them further.
    pub(crate) fn tensorflow_name(&self, gpu: usize) -> Option<DeviceName> {
        let Ordinal::Is(ordinal) = self.ordinals[gpu] else { return None };
        Some(DeviceName { device_type: Some("GPU".to_owned()), id: Some(ordinal as i32), ..DeviceName::default() })
    }

    /// A warning if CUDA's order is unknown and the listing's numbers are nvidia-smi's, not a framework's own.
    pub(crate) fn order_warning(wiring: &Wiring) -> Option<Diagnostic> {
        let (sorted, doubt) = sorted_order(wiring, DeviceOrder::default());
        doubt.filter(|_| sorted.contains(&None) && !is_numbered_by_framework(wiring))
    }
}

fn is_numbered_by_framework(wiring: &Wiring) -> bool {
    wiring.gpus.iter().any(|gpu| gpu.usable_memory_bytes.is_some() && gpu.memory_bytes.is_none())
}

/// Each GPU's number before `CUDA_VISIBLE_DEVICES` applies, and why that is in doubt.
fn sorted_order(wiring: &Wiring, order: DeviceOrder) -> (Vec<Option<u32>>, Option<Diagnostic>) {
    let gpus = &wiring.gpus;
    let (by_bus, has_bus_ids) = bus_order(wiring);
    let by_bus = by_bus.into_iter().map(Some).collect();
    let differ = |a: &Device, b: &Device| {
        let both = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        both(&a.model, &b.model) || a.compute_capability.zip(b.compute_capability).is_some_and(|(a, b)| a != b)
    };
    let note = |fact| Some(Diagnostic::note("numbering", fact));
    let warning = |fact| Some(Diagnostic::warning("numbering", fact).hint(SET_THE_ORDER));
    match order {
        _ if gpus.len() < 2 => (by_bus, None),
        DeviceOrder::PciBusId if has_bus_ids => (by_bus, None),
        DeviceOrder::PciBusId => {
            (by_bus, note("the source lacks bus ids, so nvidia-smi's order is taken as the bus order"))
        }
        _ if wiring.pairs().any(|(a, b)| differ(gpus[a], gpus[b])) => {
            let seen: Vec<_> = gpus.iter().map(|gpu| gpu.cuda_ordinal).collect();
            if seen.contains(&None) {
                (
                    vec![None; gpus.len()],
                    warning("the GPUs differ and CUDA puts the fastest first, so its order cannot be known"),
                )
            } else {
                (seen, note("the GPUs differ; this is the order that CUDA was seen to use"))
            }
        }
        _ if gpus.iter().any(|gpu| gpu.model.is_none()) => {
            (by_bus, warning("the source does not name the models; CUDA's order is this one only if all are alike"))
        }
        _ => (by_bus, note("CUDA puts equal GPUs in bus order in practice, but promises it only with PCI_BUS_ID")),
    }
}
