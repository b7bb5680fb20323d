//! Devices laid out along named axes: a JAX mesh, or TensorFlow's replicas and their logical cores.

use crate::base::wording::joined;
use crate::machine::topology::TpuTopology;

/// A *device* is an index into [`TpuTopology::devices`], and a *position* counts through the axes in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Arrangement {
    /// Names and sizes. There is at least one.
    pub axes: Vec<(String, usize)>,
    devices: Vec<usize>,
    positions: Vec<Option<u32>>,
}

impl Arrangement {
    /// `None` if the ids do not fill the axes or are not all in the topology, as in an answer about another machine.
    pub(crate) fn new(topology: &TpuTopology, axes: Vec<(String, usize)>, ids: &[u32]) -> Option<Self> {
        let mut positions = vec![None; topology.devices.len()];
        let mut devices = Vec::with_capacity(ids.len());
        for &id in ids {
            let device = device_with_id(topology, id)?;
            positions[device] = Some(devices.len() as u32);
            devices.push(device);
        }
        let size = axes.iter().try_fold(1usize, |product, axis| product.checked_mul(axis.1))?;
        (size == ids.len() && size > 0 && !axes.is_empty()).then_some(Self { axes, devices, positions })
    }

    /// By position.
    pub(crate) fn devices(&self) -> &[usize] {
        &self.devices
    }

    pub(crate) fn position(&self, device: usize) -> Option<usize> {
        self.positions[device].map(|position| position as usize)
    }

    pub(crate) fn size(&self, axis: usize) -> usize {
        self.axes[axis].1
    }

    fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|axis| axis.1).product()
    }

    /// How far along `axis` a position is.
    pub(crate) fn along(&self, position: usize, axis: usize) -> usize {
        position / self.stride(axis) % self.size(axis)
    }

    /// Numbers the rings of `axis`: positions share one if they differ on that axis alone.
    pub(crate) fn ring_number(&self, position: usize, axis: usize) -> usize {
        let stride = self.stride(axis);
        position / (stride * self.size(axis)) * stride + position % stride
    }

    /// The position `steps` further along `axis`, going round from the last to the first.
    pub(crate) fn ahead(&self, position: usize, axis: usize, steps: usize) -> usize {
        let (along, stride) = (self.along(position, axis), self.stride(axis));
        position - along * stride + (along + steps) % self.size(axis) * stride
    }

    /// The device at `position`, and the one that it sends to along `axis`.
    pub(crate) fn step(&self, position: usize, axis: usize) -> (usize, usize) {
        (self.devices[position], self.devices[self.ahead(position, axis, 1)])
    }

    /// Such as `1,3`, over these axes.
    pub(crate) fn index_text(&self, position: usize, axes: impl IntoIterator<Item = usize>) -> String {
        joined(axes.into_iter().map(|axis| self.along(position, axis)), ",")
    }

    /// Such as `data=1, model=3`.
    pub(crate) fn named_index(&self, position: usize, without: Option<usize>) -> String {
        let axes = (0..self.axes.len()).filter(|&axis| Some(axis) != without);
        joined(axes.map(|axis| format!("{}={}", self.axes[axis].0, self.along(position, axis))), ", ")
    }
}

pub(crate) fn device_with_id(topology: &TpuTopology, id: u32) -> Option<usize> {
    topology.devices.binary_search_by_key(&id, |device| device.id).ok()
}
