//! Where chips, cores and hosts are: the queries of TensorFlow's `TpuTopologyExternal`, with bounds checked.
//! Positions are those within one slice, and a "core" is a logical device.

use super::{TpuDevice, TpuTopology};
use crate::base::sort::Sort as _;

/// One host, which is one JAX process and one TensorFlow task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HostLocation {
    /// The process index.
    pub id: u32,
    pub slice_index: u32,
    /// Its place in the grid of hosts.
    pub coords: [u32; 3],
    /// In id order.
    pub cores: Vec<TpuDevice>,
}

impl TpuTopology {
    /// The devices in libtpu's order, which is what `jax.devices()` hands to `mesh_utils`: by process, then by id.
    pub(crate) fn list_order(&self) -> Vec<TpuDevice> {
        let mut devices = self.devices.clone();
        devices.small_sort_by_key(|device| device.process_index);
        devices
    }

    /// Every host, by process index.
    pub(crate) fn hosts(&self) -> Vec<HostLocation> {
        let tray = self.host_bounds();
        let hosts = self.list_order();
        hosts.chunk_by(|a, b| a.process_index == b.process_index).map(|cores| locate(cores.to_vec(), tray)).collect()
    }

    pub(crate) fn host_count(&self) -> usize {
        self.list_order().chunk_by(|a, b| a.process_index == b.process_index).count()
    }

    /// The chips that one host spans along x, y and z.
    pub(crate) fn host_bounds(&self) -> [u32; 3] {
        let cores = self.devices.first().map(|first| self.cores_of_host(first.process_index)).unwrap_or_default();
        [0, 1, 2].map(|axis| {
            let along = cores.iter().map(|core| core.coords[axis]);
            along.clone().max().unwrap_or(0) - along.min().unwrap_or(0) + 1
        })
    }

    pub(crate) fn chips_per_host(&self) -> u32 {
        self.host_bounds().iter().product()
    }

    /// With several slices an id such as 100003 says little, so its slice and chip are named.
    pub(crate) fn explained_id(&self, device: &TpuDevice) -> String {
        let TpuDevice { id, slice_index, coords: [x, y, z], .. } = device;
        if self.slices > 1 { format!("{id} (slice {slice_index}, chip {x},{y},{z})") } else { id.to_string() }
    }

    pub(crate) fn has_chip(&self, coords: [u32; 3]) -> bool {
        self.devices.iter().any(|device| device.coords == coords)
    }

    /// The process index of the host at these host coordinates.
    pub(crate) fn id_for_host(&self, slice_index: u32, host_coords: [u32; 3]) -> Option<u32> {
        let tray = self.host_bounds();
        let on_host = |core: &&TpuDevice| core.slice_index == slice_index && core.host_coords(tray) == host_coords;
        self.devices.iter().find(on_host).map(|core| core.process_index)
    }

    pub(crate) fn core_for_id(&self, id: u32) -> Option<&TpuDevice> {
        self.devices.binary_search_by_key(&id, |device| device.id).ok().map(|index| &self.devices[index])
    }

    pub(crate) fn core_at(&self, slice_index: u32, coords: [u32; 3], core_on_chip: u32) -> Option<&TpuDevice> {
        let place = (slice_index, coords, core_on_chip);
        self.devices.iter().find(|core| (core.slice_index, core.coords, core.core_on_chip) == place)
    }

    pub(crate) fn cores_of_host(&self, process_index: u32) -> Vec<TpuDevice> {
        self.devices.iter().filter(|device| device.process_index == process_index).copied().collect()
    }

    pub(crate) fn host_location(&self, process_index: u32) -> Option<HostLocation> {
        let cores = self.cores_of_host(process_index);
        (!cores.is_empty()).then(|| locate(cores, self.host_bounds()))
    }
}

impl TpuDevice {
    /// Its host's place in the grid of hosts, given [`TpuTopology::host_bounds`].
    pub(crate) fn host_coords(&self, host_bounds: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.coords[axis] / host_bounds[axis])
    }
}

fn locate(cores: Vec<TpuDevice>, host_bounds: [u32; 3]) -> HostLocation {
    let first = cores[0];
    HostLocation {
        id: first.process_index,
        slice_index: first.slice_index,
        coords: first.host_coords(host_bounds),
        cores,
    }
}
