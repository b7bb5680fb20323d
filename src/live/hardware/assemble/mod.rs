//! Joins what the back ends found into one snapshot. Does no I/O.

mod gpus;
mod visibility;

pub(super) use visibility::VARIABLES;

use super::back_end::{Findings, local_name};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::counted;
use crate::machine::device::DeviceName;
use crate::machine::interconnect;
use crate::machine::snapshot::{Device, Host, Origin, Snapshot};
use crate::machine::topology::TpuTopology;

/// Empty for a back end that failed.
#[derive(Default)]
pub(super) struct Parts {
    pub host: Findings,
    pub sysfs: Findings,
    pub nvml: Findings,
    pub cuda: Findings,
    pub pjrt: Findings,
    /// What `--slice` or the environment says.
    pub slice: Findings,
    /// Those of [`VARIABLES`] that are set, even to nothing.
    pub variables: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Host,
    Sysfs,
    Nvml,
    Cuda,
    Pjrt,
}

/// What one back end calls one of the snapshot's devices.
pub(super) struct Alias {
    pub device: DeviceName,
    pub source: Source,
    pub own: DeviceName,
}

#[derive(Default)]
struct Assembly {
    host: Host,
    aliases: Vec<Alias>,
    notes: Vec<Diagnostic>,
}

pub(super) fn snapshot(parts: &Parts) -> (Snapshot, Vec<Alias>) {
    let Parts { host, sysfs, nvml, cuda, pjrt, slice, .. } = parts;
    let without_devices = Host {
        name: host.host.name.clone(),
        operating_system: host.host.operating_system.clone(),
        driver_version: nvml.host.driver_version.clone().or(sysfs.host.driver_version.clone()),
        cuda_version: nvml.host.cuda_version.clone().or(cuda.host.cuda_version.clone()),
        devices: Vec::new(),
        links: Vec::new(),
        ..sysfs.host.clone()
    };
    let mut assembly = Assembly { host: without_devices, ..Assembly::default() };
    host.host.devices.iter().for_each(|cpu| assembly.add(Some(Source::Host), cpu, None));
    assembly.add_gpus(parts);
    assembly.hide_gpus(parts);
    assembly.add_plugin_devices(parts);
    let tpu = assembly.join_slice(parts);
    assembly.notes.extend([sysfs, nvml, cuda, pjrt].into_iter().flat_map(|findings| findings.notes.clone()));
    if pjrt.tpu.as_ref().is_none_or(|tpu| tpu.local_process.is_none()) {
        assembly.notes.extend(slice.notes.clone());
    }

    if !assembly.host.pci.is_empty() {
        assembly.notes.extend(interconnect::derive(&mut assembly.host, &[], Origin::Measured));
        assembly.forget_false_paths(&nvml.host);
    }

    let Assembly { host, aliases, notes } = assembly;
    let title = host.name.clone().unwrap_or_else(|| "this machine".to_owned());
    (Snapshot { title, origin: Origin::Measured, hosts: vec![host], tpu, notes, ..Snapshot::default() }, aliases)
}

impl Assembly {
    /// Adds a back end's facts to the device at index `known`, or as a new device. The earlier facts are trusted.
    fn add(&mut self, source: Option<Source>, device: &Device, known: Option<usize>) {
        let index = known.unwrap_or_else(|| {
            let name = local_name(device.device_type(), self.of_type(device.device_type()).count());
            self.host.devices.push(Device { name, ..device.clone() });
            self.host.devices.len() - 1
        });
        let whole = &mut self.host.devices[index];
        whole.fill_gaps(device.clone());
        self.aliases.extend(source.map(|source| Alias {
            device: whole.name.clone(),
            source,
            own: device.name.clone(),
        }));
    }

    fn of_type(&self, device_type: &str) -> impl Iterator<Item = usize> {
        (0..self.host.devices.len()).filter(move |&index| self.host.devices[index].name.has_type(device_type))
    }

    fn position(&self, is_it: impl Fn(&Device) -> bool) -> Option<usize> {
        self.host.devices.iter().position(is_it)
    }

    /// Also adds the TPUs from sysfs, unless the plugin divides the chips in another way.
    fn add_plugin_devices(&mut self, Parts { sysfs, pjrt, .. }: &Parts) {
        let tpus = |findings: &Findings| {
            Vec::from_iter(findings.host.devices.iter().filter(|device| device.name.has_type("TPU")).cloned())
        };
        let (on_bus, claimed) = (tpus(sysfs), tpus(pjrt).len());
        if claimed == 0 || claimed == on_bus.len() {
            on_bus.iter().for_each(|tpu| self.add(None, tpu, None));
        }
        for device in &pjrt.host.devices {
            let known = match device.device_type() {
                "GPU" => self.plugin_gpu(device),
                other => self.of_type(other).nth(device.ordinal() as usize),
            };
            self.add(Some(Source::Pjrt), device, known);
        }
    }

    /// The plugin's slice, which is the real one, or else the named one. Gives this host's TPUs their ids in it.
    fn join_slice(&mut self, Parts { pjrt, slice: named, .. }: &Parts) -> Option<TpuTopology> {
        let mut slice = pjrt.tpu.as_ref().or(named.tpu.as_ref())?.clone();
        if let Some(named) = named.tpu.as_ref().filter(|named| named.bounds == slice.bounds) {
            slice.twisted = named.twisted;
            slice.local_process = slice.local_process.or(named.local_process);
        }
        // A plugin that gave ids but no usable slice need not number as the named one does.
        for device in self.host.devices.iter_mut().filter(|_| pjrt.tpu.is_none()) {
            device.tpu_id = None;
        }
        let local: Vec<_> = self.of_type("TPU").collect();
        let expected = slice.cores_of_host(slice.local_process.unwrap_or(0));
        if expected.len() != local.len() {
            let (name, expected) = (slice.name(), counted(expected.len(), "TPU device"));
            let message = format!(
                "a host of {name} has {expected}, but {} found on this one",
                match local.len() {
                    0 => "none was".to_owned(),
                    1 => "1 was".to_owned(),
                    count => format!("{count} were"),
                }
            );
            self.notes
                .push(Diagnostic::warning("tpu_count", message).hint("check the slice's name, and `lspci -d 1ae0:`"));
        } else if slice.local_process.is_some() {
            for (index, core) in local.into_iter().zip(expected) {
                self.host.devices[index].tpu_id.get_or_insert(core.id);
            }
        }
        Some(slice)
    }
}
