//! TPU slices: their generations, chips, cores and hosts, numbered as libtpu numbers them.

mod generation;
mod gke;
mod locate;
mod name;
mod named;
pub(crate) mod proto;
#[cfg(test)]
mod tests;
mod torus;

pub(crate) use generation::Generation;
pub(crate) use locate::HostLocation;
#[cfg(test)]
pub(crate) use name::aliases;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use torus::{Hop, Torus};

use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::sort::Sort as _;
use crate::base::wording::{counted, joined, number};

/// libtpu starts each slice's ids at a multiple of this, so no slice can have more devices.
const MAX_SLICE_DEVICES: u32 = 100_000;
const MAX_DEVICES: u32 = 500_000;

/// One or more slices of the same shape. Part of the stored snapshot format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TpuTopology {
    /// A list of JAX devices does not tell it.
    pub generation: Option<Generation>,
    /// The chips of one slice along x, y and z.
    pub bounds: [u32; 3],
    pub devices_per_chip: u32,
    pub wrap: Option<[bool; 3]>,
    pub twisted: bool,
    pub slices: u32,
    /// In id order. A listing of one process's devices leaves gaps.
    pub devices: Vec<TpuDevice>,
    /// The process that was asked, on a live machine.
    pub local_process: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TpuDevice {
    pub id: u32,
    pub coords: [u32; 3],
    pub core_on_chip: u32,
    pub process_index: u32,
    pub slice_index: u32,
}

impl TpuTopology {
    /// Whole slices, with hosts of 2x2x1 chips.
    pub(crate) fn whole(generation: Generation, bounds: [u32; 3], slices: u32) -> Result<Self> {
        let mut topology = Self::empty(bounds, generation.spec().devices_per_chip, slices)?;
        let (torus, cores) = (topology.torus(), topology.devices_per_chip);
        let hosts = Torus { bounds: [bounds[0].div_ceil(2), bounds[1].div_ceil(2), bounds[2]], ..torus };
        for slice_index in 0..slices {
            let first_id = if slices > 1 { MAX_SLICE_DEVICES * (slice_index + 1) } else { 0 };
            topology.devices.extend((0..torus.chip_count() as u32 * cores).map(|index| {
                let coords @ [x, y, z] = torus.chip_at((index / cores) as usize);
                let process_index =
                    (hosts.chip_index([x / 2, y / 2, z]) + hosts.chip_count() * slice_index as usize) as u32;
                TpuDevice { id: first_id + index, coords, core_on_chip: index % cores, process_index, slice_index }
            }));
        }
        topology.with_generation(generation)
    }

    /// The smallest slices that hold these devices, given in any order. There may be gaps.
    pub(crate) fn from_devices(devices: Vec<TpuDevice>, generation: Option<Generation>) -> Result<Self> {
        let span = |part: &dyn Fn(&TpuDevice) -> u32| devices.iter().map(part).max().unwrap_or(0).saturating_add(1);
        let bounds = [0, 1, 2].map(|axis| span(&|device| device.coords[axis]));
        let empty = Self::empty(bounds, span(&|device| device.core_on_chip), span(&|device| device.slice_index))?;
        let topology = empty.holding(devices)?;
        match generation {
            Some(generation) => topology.with_generation(generation),
            None => Ok(topology),
        }
    }

    /// Sets the generation, and with it the wrap-around links of a slice that is listed whole.
    pub(crate) fn with_generation(mut self, generation: Generation) -> Result<Self> {
        if let Some(known) = self.generation.filter(|&known| known != generation) {
            let message = format!("the source is a {known} slice, not {generation}");
            return Err(contradiction(message).hint_naming("leave out {}", &[option("generation")]));
        }
        if self.devices_per_chip > generation.spec().tensor_cores {
            let cores = counted(generation.spec().tensor_cores, "core");
            let message = format!("a {generation} chip has {cores}, but the source shows {}", self.devices_per_chip);
            return Err(contradiction(message).hint("`jax.devices()[0].device_kind` tells the generation"));
        }
        self.generation = Some(generation);
        self.wrap = self.wrap.or(self.is_complete().then(|| generation.wrap(self.bounds)));
        Ok(self)
    }

    /// Checks a topology that was not built here, such as a stored one. Everything else relies on what this holds.
    pub(crate) fn check(&self) -> Result<()> {
        Self::empty(self.bounds, self.devices_per_chip, self.slices)?;
        let refuse = |message: String| Err(contradiction(message).hint("give the devices of one job, each once"));
        if self.devices.is_empty() {
            return refuse("the source lists no TPU devices".to_owned());
        }
        if let Some(pair) = self.devices.windows(2).find(|pair| pair[0].id >= pair[1].id) {
            return refuse(format!("TPU device {} is listed twice or out of order", pair[1].id));
        }
        let mut taken = vec![false; self.slice_capacity() * self.slices as usize];
        for device in &self.devices {
            let inside = (0..3).all(|axis| device.coords[axis] < self.bounds[axis])
                && device.core_on_chip < self.devices_per_chip
                && device.slice_index < self.slices;
            if !inside || std::mem::replace(&mut taken[self.place_of(device)], true) {
                let place = format!("({}), core {}", joined(device.coords, ","), device.core_on_chip);
                let fault = if inside { "where another device already is" } else { "outside the slice" };
                return refuse(format!("TPU device {} is at {place}, {fault}", device.id));
            }
        }
        Ok(())
    }

    /// The wiring of one slice. Unknown wrap-around links count as absent, and a twisted torus as a plain one.
    pub(crate) fn torus(&self) -> Torus {
        Torus { bounds: self.bounds, wrap: self.wrap.unwrap_or_default() }
    }

    /// Whether every core of every chip within the bounds is listed.
    pub(crate) fn is_complete(&self) -> bool {
        self.devices.len() == self.slice_capacity() * self.slices as usize
    }

    /// The devices that one slice has when none is missing.
    pub(crate) fn slice_capacity(&self) -> usize {
        self.torus().chip_count() * self.devices_per_chip as usize
    }

    /// The HBM behind one device.
    pub(crate) fn memory_bytes(&self) -> Option<u64> {
        Some(self.generation?.memory_bytes(self.devices_per_chip))
    }

    pub(crate) fn usable_memory_bytes(&self) -> Option<u64> {
        Some(self.generation?.usable_memory_bytes(self.devices_per_chip))
    }

    /// A dense number for a device's position: core fastest, then x, y, z and slice.
    pub(crate) fn place_of(&self, device: &TpuDevice) -> usize {
        let chip = self.torus().chip_index(device.coords);
        device.slice_index as usize * self.slice_capacity()
            + chip * self.devices_per_chip as usize
            + device.core_on_chip as usize
    }

    /// Slices with no devices yet. Refuses sizes past the limits before anything is allocated.
    fn empty(bounds: [u32; 3], devices_per_chip: u32, slices: u32) -> Result<Self> {
        let per_slice = bounds.iter().fold(devices_per_chip, |product, &size| product.saturating_mul(size));
        let too_large = |what: &str, limit: u32| {
            Diagnostic::error("too_large", format!("{what} past the limit of {} devices", number(limit)))
        };
        if per_slice == 0 || slices == 0 {
            let problem = Diagnostic::error("bad_slice", "there must be at least one slice, of at least one device");
            Err(problem.hint("give sizes of 1 or more"))
        } else if per_slice > MAX_SLICE_DEVICES {
            Err(too_large("the slice goes", MAX_SLICE_DEVICES)
                .hint_naming("the largest pod is `tpu7x:16x24x24`; join pods with {}", &[option("slices")]))
        } else if per_slice.saturating_mul(slices) > MAX_DEVICES {
            Err(too_large("the slices together go", MAX_DEVICES).hint("use fewer slices"))
        } else if slices.checked_add(1).and_then(|end| end.checked_mul(MAX_SLICE_DEVICES)).is_none() {
            let message =
                format!("device ids run out at the limit of {} slices", number(u32::MAX / MAX_SLICE_DEVICES - 1));
            Err(Diagnostic::error("too_large", message).hint("use fewer slices"))
        } else {
            let devices = Vec::new();
            Ok(Self {
                generation: None,
                bounds,
                devices_per_chip,
                wrap: None,
                twisted: false,
                slices,
                devices,
                local_process: None,
            })
        }
    }

    fn holding(mut self, mut devices: Vec<TpuDevice>) -> Result<Self> {
        devices.small_sort_by_key(|device| device.id);
        self.devices = devices;
        self.check().map(|()| self)
    }
}

fn contradiction(message: String) -> Diagnostic {
    Diagnostic::error("contradiction", message)
}
