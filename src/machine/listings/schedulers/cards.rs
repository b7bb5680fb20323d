//! What a Kubernetes node's labels and resources say of its cards and its health.

use super::inventory::Entry;
use super::node::{Node, quantity, total};
use super::nvidia;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{number, parse_size, quoted};
use crate::machine::listings::fault::Result;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Origin};
use crate::machine::topology::Generation;

const TPU: &str = "google.com/tpu";

/// Partitions may be offered under the name of their mode, such as `amd.com/cpx_nps4`.
fn is_amd(resource: &str) -> bool {
    resource.strip_prefix("amd.com/").is_some_and(|name| name == "gpu" || name.contains("px_nps"))
}

impl Node<'_> {
    /// `piece` is the text to blame for a fault.
    pub(super) fn entry(&self, piece: &str) -> Result<Entry> {
        let memory_bytes = self.capacity.get("memory").and_then(|size| parse_size(size).ok());
        let mut entry = Entry { memory_bytes, driver_version: nvidia::driver_version(self), ..Entry::default() };
        entry.problems.extend(self.ready.filter(|&status| status != "True").map(|_| "not ready".to_owned()));
        entry.problems.extend(self.is_cordoned.then(|| "cordoned".to_owned()));
        nvidia::add_cards(self, &mut entry, piece)?;
        self.add_amd(&mut entry, piece)?;
        let has_tpus = self.add_tpus(&mut entry, piece)?;
        for (&name, &count) in self.capacity.iter().filter(|(_, count)| quantity(count) > 0) {
            let is_read = nvidia::is_gpu(name) || nvidia::is_mig(name) || is_amd(name) || name == TPU && has_tpus;
            let kinds = ["gpu", "tpu", "nvidia.com/", "gaudi", "neuron", "Ascend"];
            if !is_read && kinds.iter().any(|kind| name.contains(kind)) {
                let message = format!("the resource {} ({}) is left out", quoted(name), number(quantity(count)));
                entry.notes.push(Diagnostic::warning("unknown_resource", message));
            }
        }
        Ok(entry)
    }

    fn add_amd(&self, entry: &mut Entry, piece: &str) -> Result<()> {
        let label = |key| self.label(&format!("amd.com/{key}")).or_else(|| self.label(&format!("beta.amd.com/{key}")));
        let gpu = Device {
            model: label("gpu.product-name").and_then(|name| scan::known(&name.replace('_', " "))),
            memory_bytes: label("gpu.vram").and_then(|size| parse_size(size).ok()),
            ..roster::gpu(0)
        };
        let count = total(&self.capacity, is_amd);
        entry.add_gpus(count, &gpu, piece)?;
        self.check_offer(entry, is_amd, count, 1, "GPU");
        let modes = self.capacity.iter().filter(|(name, count)| is_amd(name) && quantity(count) > 0).map(|it| *it.0);
        if modes.chain(label("compute-memory-partition")).any(|mode| mode.contains("px_") && !mode.contains("spx_")) {
            entry.notes.push(roster::partitioned());
        } else if let Some(model) = gpu.model.filter(|_| count == 0) {
            entry.problems.push(format!("offering no GPU, though it is labelled {}", quoted(&model)));
        }
        Ok(())
    }

    /// Returns whether the node has a label, such as `tpu-v5-lite-podslice`, that tells what its chips are.
    fn add_tpus(&self, entry: &mut Entry, piece: &str) -> Result<bool> {
        let kind = self.gke("tpu-accelerator").unwrap_or_default();
        let kind = ["-podslice", "-slice", "-device"].iter().find_map(|end| kind.strip_suffix(end)).unwrap_or(kind);
        let Some(generation) = Generation::from_kind(kind) else { return Ok(false) };
        let (chips, per_chip) = (total(&self.capacity, |name| name == TPU), generation.spec().devices_per_chip);
        roster::check_gpu_count(chips as usize, piece)?;
        entry.accelerators.extend((0..chips * per_chip).map(|ordinal| Device {
            model: Some(generation.kind().to_owned()),
            memory_bytes: Some(generation.memory_bytes(per_chip)),
            ..Device::local("TPU", ordinal, Origin::Imported)
        }));
        self.check_offer(entry, |name| name == TPU, chips, 1, "TPU chip");
        Ok(true)
    }
}
