//! NVIDIA's cards on a Kubernetes node. The resource counts shares, so the labels of feature discovery or GKE decide.

use super::inventory::Entry;
use super::mig::{self, Instances, LIST_CARDS};
use super::node::{Node, quantity, total};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, joined, quoted};
use crate::machine::listings::fault::Result;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, MAX_WIRED_GPUS};

/// What the device plugin calls replicas if it is told to rename them.
const SHARED: &str = "nvidia.com/gpu.shared";

pub(super) fn is_gpu(resource: &str) -> bool {
    ["nvidia.com/gpu", SHARED, "alpha.kubernetes.io/nvidia-gpu"].contains(&resource)
}

pub(super) fn is_mig(resource: &str) -> bool {
    resource.starts_with("nvidia.com/mig-")
}

fn label<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.label(&format!("nvidia.com/{key}"))
}

pub(super) fn driver_version(node: &Node) -> Option<String> {
    let parts = ["major", "minor", "rev"].map(|part| label(node, &format!("cuda.driver.{part}")));
    scan::known(label(node, "cuda.driver-version.full").unwrap_or(&joined(parts.iter().flatten(), ".")))
}

/// What a node says of the resource `nvidia.com/gpu`.
struct Offer<'a> {
    node: &'a Node<'a>,
    product: &'a str,
    gpu: Device,
    /// The label that counts cards, or under the MIG strategy `single` their instances.
    labelled: Option<u32>,
    shares: u32,
    /// How many shares one of those gives.
    replicas: u32,
}

pub(super) fn add_cards(node: &Node, entry: &mut Entry, piece: &str) -> Result<()> {
    let product = label(node, "gpu.product").or(node.gke("accelerator")).unwrap_or_default();
    let name = product.trim_end_matches("-SHARED");
    let (model, profile) = name.split_once("-MIG-").unzip();
    let capability = ["major", "minor"].map(|part| label(node, &format!("gpu.compute.{part}")).unwrap_or_default());
    let memory = label(node, "gpu.memory").filter(|_| profile.is_none()).unwrap_or_default();
    let gpu = Device {
        model: scan::known(model.unwrap_or(name)),
        memory_bytes: scan::size(memory, 20)?.filter(|&size| size > 0),
        compute_capability: scan::capability(&capability.join(".")),
        ..roster::gpu(0)
    };
    let replicas = [label(node, "gpu.replicas"), node.gke("max-shared-clients-per-gpu")];
    let replicas = replicas.into_iter().flatten().map(quantity).fold(1, u32::max);
    let labelled = label(node, "gpu.count").map(quantity).filter(|&count| count > 0);
    let offer = Offer { node, product, gpu, labelled, shares: total(&node.capacity, is_gpu), replicas };
    let instances = mig_resources(node);
    match (profile, node.gke("gpu-partition-size")) {
        (Some(profile), _) => offer.add_split_alike(profile, labelled.unwrap_or(offer.registered()), entry, piece),
        (_, Some(profile)) => offer.add_split_alike(profile, offer.registered(), entry, piece),
        _ if !instances.is_empty() => offer.add_partly_split(&instances, entry, piece),
        _ => offer.add_whole(entry, piece),
    }
}

/// Under the MIG strategy `mixed`, each profile is a resource of its own.
fn mig_resources<'a>(node: &'a Node) -> Vec<Instances<'a>> {
    let offered = node.capacity.iter().filter(|(name, count)| is_mig(name) && quantity(count) > 0);
    Vec::from_iter(offered.filter_map(|(name, count)| {
        let name = name.trim_end_matches(".shared");
        let count = node.label(&format!("{name}.count")).unwrap_or(count);
        Some(Instances::named(name, quantity(count))?.1)
    }))
}

impl Offer<'_> {
    fn registered(&self) -> u32 {
        self.shares.div_ceil(self.replicas)
    }

    fn add_split_alike(&self, profile: &str, count: u32, entry: &mut Entry, piece: &str) -> Result<()> {
        let Some((_, instances)) = Instances::named(profile, count).filter(|_| count > 0) else {
            entry.problems.push(format!("offering no MIG instance of {}", quoted(self.product)));
            return Ok(());
        };
        self.node.check_offer(entry, is_gpu, count, self.replicas, "MIG instance");
        mig::add_cards(entry, &[instances], &self.gpu, piece)
    }

    fn add_partly_split(&self, instances: &[Instances], entry: &mut Entry, piece: &str) -> Result<()> {
        self.node.check_offer(entry, is_mig, total(&self.node.capacity, is_mig), 1, "MIG instance");
        self.node.check_offer(entry, is_gpu, self.registered(), self.replicas, "whole GPU");
        entry.add_gpus(self.labelled.unwrap_or(self.registered()), &self.gpu, piece)?;
        if self.labelled.is_none() {
            return mig::add_cards(entry, instances, &self.gpu, piece);
        }
        let message = format!("MIG has split cards into {}", mig::words(instances));
        entry.notes.push(Diagnostic::note("mig", message).hint(LIST_CARDS));
        Ok(())
    }

    fn add_whole(&self, entry: &mut Entry, piece: &str) -> Result<()> {
        let (node, registered) = (self.node, self.registered());
        let is_shared = self.product.ends_with("-SHARED") || total(&node.capacity, |name| name == SHARED) > 0;
        let surplus = |count, rest| Some(format!("but the labels count {count}, so the rest are taken for {rest}"));
        let (cards, doubt) = match self.labelled {
            Some(count) if registered <= count => (count, None),
            Some(count) if registered.is_multiple_of(count) => (count, surplus(count, "shares")),
            // The labels are about one model only.
            Some(count) => (registered, surplus(count, "cards of other models")),
            None if is_shared && self.replicas == 1 && registered > 1 || registered as usize > MAX_WIRED_GPUS => {
                (1, Some("but they are shares and no label counts the cards, so one card is shown".to_owned()))
            }
            None => (registered, None),
        };
        let described = self.labelled.unwrap_or(cards);
        entry.add_gpus(described, &self.gpu, piece)?;
        entry.add_gpus(cards - described, &roster::gpu(0), piece)?;
        // The label of replicas may be older or newer than the resource.
        let per_card =
            if registered > cards || self.shares == cards { self.shares / cards.max(1) } else { self.replicas };
        node.check_offer(entry, is_gpu, cards, per_card.max(1), "GPU");
        if let Some(doubt) = doubt {
            let message = format!("{} are offered, {doubt}", counted(self.shares, "GPU"));
            entry.notes.push(Diagnostic::warning("cards_estimated", message).hint(LIST_CARDS));
        } else if cards == 0 && !self.product.is_empty() {
            entry.problems.push(format!("offering no GPU, though it is labelled {}", quoted(self.product)));
        } else if cards == 0 && node.capacity.contains_key("nvidia.com/gpu") {
            let warning = Diagnostic::warning("no_cards", "NVIDIA's device plugin has run there, but counts no GPU");
            entry.notes.push(warning.hint(LIST_CARDS));
        } else if cards > 1 && self.labelled.is_none() && node.gke("accelerator").is_none() && self.replicas == 1 {
            let message = "no label counts the cards, so with time slicing or MIG these GPUs are shares of fewer";
            entry.notes.push(Diagnostic::note("cards_unconfirmed", message).hint(LIST_CARDS));
        }
        Ok(())
    }
}
