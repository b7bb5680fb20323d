//! Gathers the devices that a listing names, of which a log may repeat each many times.

use rustc_hash::FxHashMap;

use super::facts;
use super::fault::{Fault, Reading, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sort as _;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Device, Host, MAX_DEVICES, MAX_WIRED_GPUS, Origin, Snapshot};

pub(super) const LABEL_HOSTS: &str =
    "for several hosts, give a file for each, or start each line with its host, as `pdsh` and `srun --label` do";

#[derive(Default)]
pub(super) struct Roster {
    devices: Vec<Device>,
    places: FxHashMap<DeviceName, usize>,
    pub notes: Vec<Diagnostic>,
}

pub(super) fn named(name: DeviceName) -> Device {
    Device::new(name, Origin::Imported)
}

pub(super) fn gpu(ordinal: u32) -> Device {
    Device::local("GPU", ordinal, Origin::Imported)
}

pub(super) fn partitioned() -> Diagnostic {
    Diagnostic::note("partitioned", "the cards are partitioned, and each partition is listed as a GPU")
}

pub(super) fn check_gpu_count(count: usize, piece: &str) -> Result<()> {
    if count > MAX_WIRED_GPUS {
        return Err(Fault::too_large(piece, format!("it has too many GPUs: the limit is {MAX_WIRED_GPUS} on a host")));
    }
    Ok(())
}

impl Roster {
    pub(super) fn len(&self) -> usize {
        self.devices.len()
    }

    pub(super) fn contains(&self, name: &DeviceName) -> bool {
        self.places.contains_key(name)
    }

    /// Adds a device that a framework printed. A log may hold several runs, so where two differ the first stays.
    pub(super) fn add(&mut self, device: Device) -> Result<()> {
        if let Some(difference) = self.insert(device)?.filter(|_| self.notes.is_empty()) {
            let message = format!("{difference} later; the first is shown");
            let hint = "the text seems to come from several processes or runs; give the part of one";
            self.notes.push(Diagnostic::warning("several_runs", message).hint(hint));
        }
        Ok(())
    }

    /// Adds a GPU of one machine, which has to be the same each time that it is listed.
    pub(super) fn add_gpu(&mut self, gpu: Device, piece: &str) -> Result<()> {
        if let Some(difference) = self.insert(gpu)? {
            return Err(Fault::contradiction(piece, format!("{difference} here")).hint(LABEL_HOSTS));
        }
        check_gpu_count(self.len(), piece)
    }

    pub(super) fn gpu_mut(&mut self, ordinal: u32) -> Option<&mut Device> {
        self.devices.iter_mut().find(|gpu| gpu.ordinal() == ordinal)
    }

    /// Returns how the device differs from an earlier one of its name, if it does.
    fn insert(&mut self, device: Device) -> Result<Option<String>> {
        if let Some(&place) = self.places.get(&device.name) {
            let known = &mut self.devices[place];
            let Some((fact, first, second)) = facts::difference(known, &device) else {
                facts::fill(known, device);
                return Ok(None);
            };
            return Ok(Some(format!("the {fact} of {} is {first} at first, but {second}", known.name.label())));
        }
        Fault::check_limit("", self.len() + 1, MAX_DEVICES, "device")?;
        self.places.insert(device.name.clone(), self.len());
        self.devices.push(device);
        Ok(None)
    }

    /// The devices as they were named, task by task.
    pub(super) fn into_tasks(self) -> Reading {
        drop(self.places);
        Ok((!self.devices.is_empty()).then(|| Snapshot { notes: self.notes, ..Snapshot::of_devices(self.devices) }))
    }

    /// One host with a CPU and these GPUs.
    pub(super) fn into_machine(self, host: Host) -> Reading {
        Ok((!self.devices.is_empty()).then(|| Snapshot { notes: self.notes, ..machine(self.devices, host) }))
    }
}

/// Gives the host its CPU, and the GPUs in the order of their ordinals.
pub(super) fn machine(mut gpus: Vec<Device>, mut host: Host) -> Snapshot {
    gpus.small_sort_by_key(Device::ordinal);
    let memory_bytes = host.numa_nodes.iter().filter_map(|node| node.memory_bytes).reduce(u64::saturating_add);
    host.devices = vec![Device { memory_bytes, ..Device::local("CPU", 0, Origin::Imported) }];
    host.devices.extend(gpus);
    Snapshot { hosts: vec![host], ..Snapshot::default() }
}

/// Ordinals for the GPUs of a PCI tree: the file's own where it has them, and the free ones in bus order for the rest.
pub(super) fn number_gpus(gpus: &mut [Device], own: &[Option<u32>]) {
    let is_sound = |(at, number): (usize, &Option<u32>)| {
        number.is_none_or(|number| number <= i32::MAX as u32 && !own[..at].contains(&Some(number)))
    };
    let own = if own.iter().enumerate().all(is_sound) { own } else { &[] };
    let mut free = (0..).filter(|number| !own.contains(&Some(*number)));
    let mut by_bus = Vec::from_iter(gpus.iter().map(|gpu| gpu.bus_id.clone()).zip(0..));
    by_bus.small_sort();
    for (_, at) in by_bus {
        let number: Option<u32> = own.get(at).copied().flatten().or_else(|| free.next());
        gpus[at].name.id = number.map(|number| number as i32);
    }
}
