//! Fits what lspci shows to the GPUs that a driver has numbered. The bus may have more of them, and a filter fewer.

use itertools::Itertools;

use super::Sides;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::counted;
use crate::machine::listings::roster;
use crate::machine::snapshot::{Device, Host, Link};

/// Gives `bus` the GPUs of `known`, each with the facts of the card that is found to be it. Warns of any other card.
pub(super) fn renumber(bus: &mut Host, known: &Host, sides: &Sides) -> Option<Diagnostic> {
    let cards = Vec::from_iter(bus.devices.extract_if(.., |device| device.name.has_type("GPU")));
    let gpus = Vec::from_iter(known.gpus());
    // Only NVIDIA's driver is sure to number its GPUs in the order of the bus.
    let is_in_order = cards.len() == gpus.len()
        && gpus.iter().all(|gpu| gpu.bus_id.is_none())
        && cards.iter().all(|card| card.model.as_ref().is_some_and(|model| model.starts_with("NVIDIA")));
    let twins = Vec::from_iter(gpus.iter().enumerate().map(|(at, gpu)| match is_in_order {
        true => cards.get(at),
        false => cards.iter().find(|card| card.bus_id.is_some() && card.bus_id == gpu.bus_id),
    }));
    let ordinal = |old: u32| {
        let at = twins.iter().position(|twin| twin.is_some_and(|card| card.ordinal() == old))?;
        Some(gpus[at].ordinal())
    };
    let link = |link: &Link| Some(Link::new(ordinal(link.a)?, ordinal(link.b)?, link.class, link.origin));
    bus.links = bus.links.iter().filter_map(link).collect();
    for nic in &mut bus.nics {
        nic.paths = nic.paths.iter().filter_map(|&(gpu, class)| Some((ordinal(gpu)?, class))).collect();
    }
    // Which card is which does not matter if all are alike.
    let model = cards.iter().map(|card| &card.model).all_equal_value().ok().filter(|_| cards.len() == gpus.len());
    let model = model.filter(|_| gpus.iter().all(|gpu| gpu.bus_id.is_none())).cloned().flatten();
    bus.devices.extend(gpus.iter().zip(&twins).map(|(gpu, twin)| {
        let card = twin.cloned().unwrap_or_else(|| Device { model: model.clone(), ..roster::gpu(0) });
        // The PCI database has names of its own for the models.
        Device { name: roster::gpu(gpu.ordinal()).name, model: gpu.model.clone().or(card.model), ..card }
    }));
    let has_addresses = gpus.iter().copied().chain(&cards).all(|gpu| gpu.bus_id.is_some());
    let message = match counted(cards.len(), "GPU") {
        count if cards.len() != gpus.len() => format!("has {count}, and {} {}", sides.first, gpus.len()),
        _ if has_addresses && twins.contains(&None) => format!("has GPUs at other addresses than {}", sides.first),
        _ => return None,
    };
    let hint = "the driver's are shown; a card may be lost, hidden from a container or split, or lspci may be filtered";
    Some(Diagnostic::warning("other_gpu_count", format!("{} {message}", sides.second)).hint(hint))
}
