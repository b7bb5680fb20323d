//! Tells which GPU of one back end is which of another. Each numbers them differently, so ordinals are never compared.

use super::{Assembly, Parts, Source};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, list};
use crate::machine::snapshot::{Device, Host, Link};

impl Assembly {
    /// NVIDIA's first, in nvidia-smi's order, and then AMD's in the order of the PCI bus.
    pub(super) fn add_gpus(&mut self, Parts { sysfs, nvml, cuda, .. }: &Parts) {
        nvml.host.gpus().for_each(|gpu| self.add(Some(Source::Nvml), gpu, None));
        self.host.links = nvml.host.links.clone();
        if nvml.failure.is_some() {
            self.add_cards_without_nvml(&sysfs.nvidia_cards);
        }
        cuda.host.gpus().for_each(|gpu| self.add(Some(Source::Cuda), gpu, self.same_gpu(gpu)));
        self.add_pci_facts(&sysfs.nvidia_cards);
        if cuda.failure.is_none() {
            self.note_hidden_from_cuda();
        }

        let first = self.host.gpus().count() as u32;
        sysfs.host.gpus().for_each(|gpu| self.add(Some(Source::Sysfs), gpu, None));
        self.host.links.extend(sysfs.host.links.iter().map(|link| Link {
            a: link.a + first,
            b: link.b + first,
            ..link.clone()
        }));
    }

    /// A CUDA plugin tells CUDA's ordinal. Any other is taken to list the AMD GPUs in order.
    pub(super) fn plugin_gpu(&self, gpu: &Device) -> Option<usize> {
        if gpu.cuda_ordinal.is_some() {
            return self.position(|known| known.cuda_ordinal == gpu.cuda_ordinal);
        }
        let alias = self.aliases.iter().find(|alias| alias.source == Source::Sysfs && alias.own == gpu.name)?;
        self.position(|known| known.name == alias.device)
    }

    /// Their models are left for CUDA to tell, if it can.
    fn add_cards_without_nvml(&mut self, cards: &[Device]) {
        cards.iter().for_each(|card| self.add(None, &Device { model: None, ..card.clone() }, None));
        if cards.len() > 1 {
            let message = "only NVML tells of NVLinks, so the paths between NVIDIA GPUs are their PCIe paths";
            self.notes.push(Diagnostic::note("nvlinks_unknown", message));
        }
    }

    /// The PCI tree would give a GPU that NVML could not open its PCIe paths, though it may have NVLinks.
    pub(super) fn forget_paths_of_unread_gpus(&mut self, nvml: &Host) {
        let unread = nvml.gpus().filter(|gpu| gpu.problem.is_some() && gpu.uuid.is_none() && gpu.bus_id.is_none());
        for ordinal in unread.map(Device::ordinal) {
            self.host.links.retain(|link| link.a != ordinal && link.b != ordinal);
        }
    }

    fn same_gpu(&self, gpu: &Device) -> Option<usize> {
        let by_uuid = self.position(|known| gpu.uuid.is_some() && known.uuid == gpu.uuid);
        by_uuid.or_else(|| self.position(|known| gpu.bus_id.is_some() && known.bus_id == gpu.bus_id))
    }

    /// sysfs shows a container all the host's cards, so those that the driver does not show are only mentioned.
    fn add_pci_facts(&mut self, cards: &[Device]) {
        let mut unmatched = Vec::new();
        for card in cards {
            match self.same_gpu(card) {
                Some(index) => self.add(None, card, Some(index)),
                None => unmatched.push(card),
            }
        }
        // A lost or denied GPU tells no address, but NVML lists in bus order.
        let nameless: Vec<_> = self.of_type("GPU").filter(|&index| self.host.devices[index].bus_id.is_none()).collect();
        if nameless.len() == unmatched.len() {
            nameless.into_iter().zip(unmatched).for_each(|(index, card)| self.add(None, card, Some(index)));
        } else if nameless.len() < unmatched.len() {
            let count = counted(unmatched.len() - nameless.len(), "more NVIDIA GPU");
            let among = if nameless.is_empty() { "at" } else { "among" };
            let addresses = list(unmatched.iter().filter_map(|card| card.bus_id.as_ref()), "and");
            let message = format!("the PCI bus has {count} than the driver shows, {among} {addresses}");
            let hint = "that is usual in a container or a batch job; elsewhere, look in `dmesg` for Xid errors";
            self.notes.push(Diagnostic::note("gpus_not_shown", message).hint(hint));
        }
    }

    fn note_hidden_from_cuda(&mut self) {
        let hidden: Vec<_> =
            self.host.gpus().filter(|gpu| gpu.cuda_ordinal.is_none()).map(|gpu| gpu.name.label()).collect();
        if !hidden.is_empty() {
            let message = format!("CUDA does not show {}, so TensorFlow and JAX will not either", list(hidden, "or"));
            self.notes.push(Diagnostic::note("hidden_from_cuda", message).hint("check CUDA_VISIBLE_DEVICES"));
        }
    }
}
