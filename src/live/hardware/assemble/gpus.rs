//! Tells which GPU of one back end is which of another. Each numbers them differently, so ordinals are never compared.

use super::{Assembly, Parts, Source};
use crate::base::diagnostic::Diagnostic;
use crate::live::hardware::back_end::not_shown;
use crate::machine::interconnect::is_fast;
use crate::machine::snapshot::{Device, Host, Link};

impl Assembly {
    /// NVIDIA's first, in nvidia-smi's order, and then AMD's in ROCm's.
    pub(super) fn add_gpus(&mut self, Parts { sysfs, nvml, cuda, .. }: &Parts) {
        nvml.host.gpus().for_each(|gpu| self.add(Some(Source::Nvml), gpu, None));
        self.host.links = nvml.host.links.clone();
        if nvml.failure.is_some() {
            self.add_cards_without_nvml(&sysfs.nvidia_cards);
        }
        cuda.host.gpus().for_each(|gpu| self.add_cuda_gpu(gpu));
        self.add_pci_facts(&sysfs.nvidia_cards);

        let first = self.host.gpus().count() as u32;
        sysfs.host.gpus().for_each(|gpu| self.add(Some(Source::Sysfs), gpu, None));
        self.host.links.extend(sysfs.host.links.iter().map(|link| Link {
            a: link.a + first,
            b: link.b + first,
            ..link.clone()
        }));
    }

    /// A CUDA plugin tells CUDA's ordinal. Any other is taken to list the GPUs that HIP shows, in order.
    pub(super) fn plugin_gpu(&self, gpu: &Device) -> Option<usize> {
        if gpu.cuda_ordinal.is_some() {
            return self.position(|known| known.cuda_ordinal == gpu.cuda_ordinal);
        }
        self.position(|known| known.hip_ordinal == Some(gpu.ordinal()))
    }

    /// With MIG on, CUDA shows instances. The first stands for its GPU, and each further one is a device of its own.
    fn add_cuda_gpu(&mut self, gpu: &Device) {
        let whole = self.same_gpu(gpu).map(|index| (index, &self.host.devices[index]));
        let usable_memory_bytes = gpu.memory_bytes.filter(|_| whole.is_some_and(|(_, whole)| !whole.mig.is_empty()));
        let known = whole.filter(|(_, whole)| whole.cuda_ordinal.is_none()).map(|(index, _)| index);
        let parent = whole.filter(|_| known.is_none()).map(|(_, whole)| whole.name.label());
        self.add(Some(Source::Cuda), &Device { usable_memory_bytes, ..gpu.clone() }, known);
        if let Some((parent, added)) = parent.zip(self.host.devices.last()) {
            let message = format!("{} is a further MIG instance of {parent}, which CUDA shows", added.name.label());
            self.notes.push(Diagnostic::note("mig_instance", message));
        }
    }

    /// Their models are left for CUDA to tell, if it can.
    fn add_cards_without_nvml(&mut self, cards: &[Device]) {
        cards.iter().for_each(|card| self.add(None, &Device { model: None, ..card.clone() }, None));
        if cards.len() > 1 {
            let message = "only NVML tells of NVLinks, so the paths between NVIDIA GPUs are their PCIe paths";
            self.notes.push(Diagnostic::note("nvlinks_unknown", message));
        }
    }

    /// The PCI tree would give a GPU that NVML could not open its PCIe paths, though it may have NVLinks. It would
    /// also give one to two partitions of a card.
    pub(super) fn forget_false_paths(&mut self, nvml: &Host) {
        let addresses = Vec::from_iter(self.host.gpus().map(|gpu| gpu.bus_id.clone()));
        let address = |ordinal: u32| &addresses[ordinal as usize];
        let is_one_card = |link: &Link| address(link.a).is_some() && address(link.a) == address(link.b);
        self.host.links.retain(|link| is_fast(link.class) || !is_one_card(link));
        let unread = nvml.gpus().filter(|gpu| gpu.problem.is_some() && gpu.uuid.is_none() && gpu.bus_id.is_none());
        for ordinal in unread.map(Device::ordinal) {
            self.host.links.retain(|link| link.a != ordinal && link.b != ordinal);
        }
    }

    fn same_gpu(&self, gpu: &Device) -> Option<usize> {
        let by_uuid = self.position(|known| gpu.uuid.is_some() && known.uuid == gpu.uuid);
        by_uuid.or_else(|| self.position(|known| gpu.bus_id.is_some() && known.bus_id == gpu.bus_id))
    }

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
            let addresses = Vec::from_iter(unmatched.iter().filter_map(|card| card.bus_id.as_deref()));
            self.notes.push(not_shown(unmatched.len() - nameless.len(), "NVIDIA", &addresses));
        }
    }
}
