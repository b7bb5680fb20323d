//! Which GPU is which to nvidia-smi, CUDA and TensorFlow. Follows "CUDA Environment Variables" in CUDA's guide.
//!
//! The guide is silent on a GPU that is listed twice. That rule is from PyTorch's `_parse_visible_devices`, which
//! imitates the driver.

use std::str::FromStr;

use itertools::Itertools;

use super::wiring::Wiring;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, quoted};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Device, LinkClass};

pub(super) const ROCM_ORDER: &str =
    "ROCm numbers GPUs in its driver's order, which the source does not tell; the bus order is assumed";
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
    /// HIP takes CUDA's place, and heeds its variables.
    pub is_rocm: bool,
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

/// The GPUs that one runtime counts before any variable narrows them.
pub(super) struct Counted<'a> {
    pub is_rocm: bool,
    /// Their places among the host's.
    pub positions: Vec<usize>,
    pub gpus: Vec<&'a Device>,
}

impl<'a> Counted<'a> {
    /// The runtime is that of the GPUs which a program gets. A further MIG instance has no number of its own.
    pub(super) fn of(wiring: &Wiring<'a>) -> Self {
        let all = &wiring.gpus;
        let has_xgmi = wiring.host.links.iter().any(|link| matches!(link.class, LinkClass::Xgmi(_)));
        let is_amd = |gpu: &Device| gpu.is_amd() || has_xgmi && gpu.compute_capability.is_none();
        let is_rocm = all.iter().find(|gpu| gpu.hidden.is_none()).or(all.first()).is_some_and(|gpu| is_amd(gpu));
        let is_instance = |at: usize| {
            all[..at]
                .iter()
                .any(|whole| !whole.mig.is_empty() && whole.bus_id.is_some() && whole.bus_id == all[at].bus_id)
        };
        let has_indices = is_rocm && all.iter().any(|gpu| gpu.rocm_index.is_some());
        let counts = |at: &usize| match has_indices {
            true => all[*at].rocm_index.is_some(),
            false => is_amd(all[*at]) == is_rocm && !is_instance(*at),
        };
        let positions = Vec::from_iter((0..all.len()).filter(counts));
        Self { is_rocm, gpus: positions.iter().map(|&at| all[at]).collect(), positions }
    }

    /// ROCm's numbers, if the driver told them.
    pub(super) fn rocm_order(&self) -> Option<Vec<u32>> {
        self.gpus.iter().map(|gpu| gpu.rocm_index).collect()
    }
}

/// Each GPU's number in PCI order, and whether bus ids show it. Without them, nvidia-smi's index stands in.
pub(super) fn bus_order(wiring: &Wiring, gpus: &[&Device]) -> (Vec<u32>, bool) {
    // With a gap in the indices, the source leaves out GPUs that CUDA counts.
    let is_whole = wiring.gpus.last().is_none_or(|last| last.ordinal() as usize + 1 == wiring.gpus.len());
    if !is_whole || gpus.iter().any(|gpu| gpu.bus_id.is_none()) {
        return (gpus.iter().map(|gpu| gpu.ordinal()).collect(), false);
    }
    let key = |gpu: &Device| (gpu.bus_id.as_ref().map(|id| id.to_ascii_lowercase()), gpu.ordinal());
    let keys: Vec<_> = gpus.iter().map(|gpu| key(gpu)).collect();
    (keys.iter().map(|key| keys.iter().filter(|other| *other < key).count() as u32).collect(), true)
}

impl Numbering {
    /// `visible` is the value of `CUDA_VISIBLE_DEVICES`, or `None` if none is given. With neither variable given, a
    /// machine that was measured is numbered as it was then.
    pub(crate) fn of(wiring: &Wiring, visible: Option<&str>, order: DeviceOrder) -> Self {
        if let Some(seen) = Self::as_measured(wiring).filter(|_| visible.is_none() && order == DeviceOrder::default()) {
            return seen;
        }
        let counted = Counted::of(wiring);
        let gpus = &counted.gpus;
        let mut numbering =
            Self { ordinals: vec![Ordinal::Hidden; gpus.len()], warnings: Vec::new(), is_rocm: counted.is_rocm };
        let (sorted, doubt) = sorted_order(wiring, &counted, order);
        let mut uses_order = visible.is_none();
        match visible {
            None => numbering.ordinals = sorted.iter().map(|at| at.map_or(Ordinal::Unknown, Ordinal::Is)).collect(),
            Some(list) => uses_order = numbering.select(gpus, list, &sorted),
        }
        let own = std::mem::replace(&mut numbering.ordinals, vec![Ordinal::Hidden; wiring.gpus.len()]);
        counted.positions.iter().zip(own).for_each(|(&gpu, ordinal)| numbering.ordinals[gpu] = ordinal);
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

    fn as_measured(wiring: &Wiring) -> Option<Self> {
        let shown = wiring.host.changed_gpus()?;
        let place = |gpu: &&Device| shown.iter().position(|it| it.name == gpu.name).map(|place| place as u32);
        let ordinals = wiring.gpus.iter().map(|gpu| place(gpu).map_or(Ordinal::Hidden, Ordinal::Is)).collect();
        let note = Diagnostic::note("numbering", "this is a program's numbering where the machine was measured");
        Some(Self {
            ordinals,
            warnings: vec![note.amended(|it| it.hints.extend(wiring.host.left_out()))],
            is_rocm: Counted::of(wiring).is_rocm,
        })
    }

    fn warn(&mut self, message: impl Into<String>, hint: &str) {
        self.warnings.push(Diagnostic::warning("numbering", message).hint(hint));
    }

    /// Keeps and renumbers the GPUs that the list names. Says whether it names any by number.
    fn select(&mut self, gpus: &[&Device], list: &str, sorted: &[Option<u32>]) -> bool {
        let list = list.trim().trim_start_matches("CUDA_VISIBLE_DEVICES=").trim_matches(['"', '\'']);
        let (mut uses_order, mut is_certain) = (false, true);
        for (ordinal, entry) in (0..).zip(list.split(',').map(str::trim).filter(|_| !list.is_empty())) {
            let number = entry.parse::<u32>().ok();
            uses_order |= number.is_some();
            let names = |gpu: &usize| match number {
                Some(_) => sorted[*gpu] == number,
                None => entry.starts_with("GPU-") && gpus[*gpu].uuid.as_ref().is_some_and(|it| it.starts_with(entry)),
            };
            let lacks_uuids = entry.starts_with("GPU-") && gpus.iter().any(|gpu| gpu.uuid.is_none());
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

    /// The vendor's tool that lists GPUs, and its runtime.
    pub(crate) fn counters(&self) -> [&'static str; 2] {
        if self.is_rocm { ["amd-smi", "HIP"] } else { ["nvidia-smi", "CUDA"] }
    }

    pub(crate) fn sentence(&self) -> String {
        let (gpus, [_, runtime]) = (counted(self.ordinals.len(), "GPU"), self.counters());
        if self.ordinals.contains(&Ordinal::Unknown) {
            return format!("What {runtime} calls the {gpus} cannot be told in full.");
        }
        format!(
            "{runtime} sees {} of {gpus}.",
            self.ordinals.iter().filter(|&&ordinal| ordinal != Ordinal::Hidden).count()
        )
    }

    /// TensorFlow counts the GPUs that CUDA shows it, unless `set_visible_devices` narrows them further.
    pub(crate) fn tensorflow_name(&self, gpu: usize) -> Option<DeviceName> {
        let Ordinal::Is(ordinal) = self.ordinals[gpu] else { return None };
        Some(DeviceName { device_type: Some("GPU".to_owned()), id: Some(ordinal as i32), ..DeviceName::default() })
    }

    /// A warning if CUDA's order is unknown and the listing's numbers are nvidia-smi's, not a framework's own.
    pub(crate) fn order_warning(wiring: &Wiring) -> Option<Diagnostic> {
        let (sorted, doubt) = sorted_order(wiring, &Counted::of(wiring), DeviceOrder::default());
        let is_seen = wiring.gpus.iter().all(|gpu| gpu.hidden.is_some() || gpu.runtime_ordinal().is_some());
        doubt.filter(|_| sorted.contains(&None) && !is_seen && !is_numbered_by_framework(wiring))
    }
}

fn is_numbered_by_framework(wiring: &Wiring) -> bool {
    wiring.gpus.iter().any(|gpu| gpu.usable_memory_bytes.is_some() && gpu.memory_bytes.is_none())
}

/// Each GPU's number before `CUDA_VISIBLE_DEVICES` applies, and why that is in doubt.
fn sorted_order(wiring: &Wiring, counted: &Counted, order: DeviceOrder) -> (Vec<Option<u32>>, Option<Diagnostic>) {
    if let Some(order) = counted.rocm_order() {
        return (order.into_iter().map(Some).collect(), None);
    }
    let gpus = &counted.gpus;
    let (by_bus, has_bus_ids) = bus_order(wiring, gpus);
    let by_bus = by_bus.into_iter().map(Some).collect();
    let differ = |a: &Device, b: &Device| {
        let both = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
        both(&a.model, &b.model) || a.compute_capability.zip(b.compute_capability).is_some_and(|(a, b)| a != b)
    };
    let note = |fact| Some(Diagnostic::note("numbering", fact));
    let warning = |fact| Some(Diagnostic::warning("numbering", fact).hint(SET_THE_ORDER));
    match order {
        _ if gpus.len() < 2 => (by_bus, None),
        _ if counted.is_rocm => (by_bus, Some(Diagnostic::warning("numbering", ROCM_ORDER))),
        DeviceOrder::PciBusId if has_bus_ids => (by_bus, None),
        DeviceOrder::PciBusId => {
            (by_bus, note("the source lacks bus ids, so nvidia-smi's order is taken as the bus order"))
        }
        _ if gpus.iter().tuple_combinations().any(|(a, b)| differ(a, b)) => {
            let seen: Vec<_> = gpus.iter().map(|gpu| gpu.cuda_ordinal).collect();
            // Under one of CUDA's variables, what was seen is not its own order.
            if seen.contains(&None) || wiring.host.gpu_variables.iter().any(|it| it.starts_with("CUDA_")) {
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
