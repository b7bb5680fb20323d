//! `create_device_mesh` and `create_hybrid_device_mesh` of JAX 0.12.1, for TPUs. An `Err` is JAX's refusal.

mod factors;

use self::factors::Factors;
use super::MeshAxis;
use super::grid::{block_order, odometer, stride};
use crate::analysis::advice;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::sort::Sort as _;
use crate::base::wording::{joined, list};
use crate::machine::topology::{Generation, TpuDevice};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    pub split_physical_axes: bool,
    pub contiguous_submeshes: bool,
}

const TRAY_RING: &[usize] = &[0, 1, 2, 3, 6, 7, 4, 5];

/// The slices and meshes for which JAX can keep each host's devices together.
const CONTIGUOUS: [([u32; 3], [u32; 2]); 8] = [
    ([2, 2, 1], [2, 2]),
    ([2, 2, 4], [4, 4]),
    ([4, 4, 4], [16, 4]),
    ([4, 8, 8], [64, 4]),
    ([4, 8, 8], [4, 64]),
    ([8, 8, 8], [64, 8]),
    ([8, 16, 16], [256, 8]),
    ([8, 16, 16], [8, 256]),
];

/// The devices that one call of `create_device_mesh` is given.
pub(crate) struct Devices<'a> {
    listed: &'a [TpuDevice],
    generation: Generation,
    /// JAX's idea of the bounds in its special cases: one past the coordinates that sort last.
    far_corner: [u32; 3],
    physical: Result<Physical>,
}

/// The devices as an array over x, y, z and, where JAX gives them an axis, cores.
struct Physical {
    shape: Vec<u32>,
    devices: Vec<TpuDevice>,
}

enum Plan<'a> {
    /// Reorders each run of the list by a fixed pattern, after sorting it by chip if `by_chip`.
    Fixed { by_chip: bool, pattern: &'static [usize] },
    /// Reads the physical array by `(size, stride)` digits.
    Digits(&'a Physical, Vec<(u32, usize)>),
}

impl<'a> Devices<'a> {
    pub(crate) fn new(listed: &'a [TpuDevice], generation: Generation) -> Self {
        let far_corner = listed.iter().map(|device| device.coords).max().unwrap_or_default().map(|last| last + 1);
        Self { listed, generation, far_corner, physical: Physical::of(listed, generation) }
    }

    pub(crate) fn count(&self) -> usize {
        self.listed.len()
    }

    /// Empty if the devices do not fill a box.
    pub(crate) fn physical_shape(&self) -> &[u32] {
        self.physical.as_ref().map_or(&[], |physical| &physical.shape)
    }

    pub(crate) fn accepts(&self, shape: &[u32], flags: Flags) -> bool {
        self.plan(shape, flags).is_ok()
    }

    pub(crate) fn create_mesh(&self, shape: &[u32], flags: Flags) -> Result<Vec<TpuDevice>> {
        Ok(match self.plan(shape, flags)? {
            Plan::Fixed { by_chip, pattern } => {
                let mut devices = self.listed.to_vec();
                if by_chip {
                    devices.small_sort_by_key(|device| [device.coords[2], device.coords[1], device.coords[0]]);
                }
                devices.chunks(pattern.len()).flat_map(|run| pattern.iter().map(|&index| run[index])).collect()
            }
            Plan::Digits(physical, digits) => pick(&physical.devices, &odometer(&digits)),
        })
    }

    fn plan(&self, shape: &[u32], flags: Flags) -> Result<Plan<'_>> {
        if shape.iter().product::<u32>() as usize != self.count() {
            return Err(advice::mesh_device_count(self.count() as u64, &widened(shape)));
        }
        if let Some(plan) = self.special_case(shape) {
            return Ok(plan);
        }
        let physical = self.physical.as_ref().map_err(Clone::clone)?;
        let mut sizes = physical.shape.clone();
        let mut strides: Vec<usize> = (0..sizes.len()).map(|axis| stride(&sizes, axis)).collect();
        if flags.contiguous_submeshes && trades_y_and_z(&sizes, shape)? {
            sizes.swap(1, 2);
            strides.swap(1, 2);
        }
        let factors = match Factors::whole(&sizes, shape, self.generation == Generation::Tpu7x) {
            Err(_) if flags.split_physical_axes => Factors::split(&sizes, shape),
            whole => whole?,
        };
        Ok(Plan::Digits(physical, factors.digits(&strides)))
    }

    /// The orders that JAX keeps for particular trays. They ignore both flags.
    fn special_case(&self, shape: &[u32]) -> Option<Plan<'_>> {
        use Generation::*;
        let listed = |pattern| Some(Plan::Fixed { by_chip: false, pattern });
        let by_chip = |pattern| Some(Plan::Fixed { by_chip: true, pattern });
        match (self.generation, self.count(), self.far_corner) {
            (V2 | V3, count, _) if count == 8 || shape.last() == Some(&8) => listed(TRAY_RING),
            (V2 | V3, ..) => listed(&[0]),
            (V5e | V6e, 4, [2, 2, 1]) => by_chip(&[0, 1, 3, 2]),
            (V5e | V6e, 8, [2, 2, 2]) => by_chip(&[0, 4, 2, 6, 1, 5, 3, 7]),
            (V5e | V6e, 8, _) => by_chip(&[0, 1, 2, 3, 7, 6, 5, 4]),
            (V5e | V6e, 16, [4, 4, 1]) if shape.contains(&16) => {
                by_chip(&[0, 1, 2, 3, 7, 6, 5, 9, 10, 11, 15, 14, 13, 12, 8, 4])
            }
            (V5p, 8, [2, 2, 2]) => by_chip(&[0, 1, 3, 2, 6, 7, 5, 4]),
            (Tpu7x, 8 | 16 | 24 | 32, _) if matches!(self.physical_shape(), [..=2, ..=2, ..]) => listed(TRAY_RING),
            _ => None,
        }
    }
}

impl Physical {
    fn of(listed: &[TpuDevice], generation: Generation) -> Result<Self> {
        let (lowest, sizes) = bounding_box(listed);
        let not_a_box = || match slices(listed).len() {
            1 => advice::mesh_not_cuboid(listed.len() as u64, &widened(&sizes[..3])),
            _ => Diagnostic::error("mesh_spans_slices", "`create_device_mesh` cannot lay one mesh over several slices"),
        };
        if sizes.iter().product::<u32>() as usize != listed.len() {
            return Err(not_a_box());
        }
        let has_core_axis = generation == Generation::Tpu7x || (generation == Generation::V5p && sizes[3] == 2);
        if !has_core_axis && lowest[3] + sizes[3] > 1 {
            let problem = format!("JAX makes a mesh on {generation} only with one device a chip, but these have two");
            return Err(Diagnostic::error("mesh_needs_megacore", problem).hint("run the chips in megacore mode"));
        }
        let mut array = vec![None; listed.len()];
        for device in listed {
            let place = place(device);
            array[(0..4).fold(0, |index, axis| index * sizes[axis] + place[axis] - lowest[axis]) as usize] =
                Some(*device);
        }
        let devices = array.into_iter().collect::<Option<_>>().ok_or_else(not_a_box)?;
        Ok(Self { shape: sizes[..3 + usize::from(has_core_axis)].to_vec(), devices })
    }
}

/// Each slice gets its own mesh, and slices fill the axes' DCN factors in row-major order.
pub(crate) fn create_hybrid_mesh(
    listed: &[TpuDevice],
    generation: Generation,
    axes: &[MeshAxis],
    flags: Flags,
) -> Result<Vec<TpuDevice>> {
    let (shape, mut meshes) = (MeshAxis::slice_shape(axes), Vec::new());
    for slice in slices(listed) {
        meshes.extend(Devices::new(&slice, generation).create_mesh(&shape, flags)?);
    }
    Ok(pick(&meshes, &block_order(axes)))
}

/// The devices of each slice that has any, in their listed order.
pub(crate) fn slices(listed: &[TpuDevice]) -> Vec<Vec<TpuDevice>> {
    let mut slices = vec![Vec::new(); listed.iter().map(|device| device.slice_index as usize + 1).max().unwrap_or(0)];
    listed.iter().for_each(|device| slices[device.slice_index as usize].push(*device));
    slices.retain(|slice| !slice.is_empty());
    slices
}

/// x, y, z and core.
pub(crate) fn place(device: &TpuDevice) -> [u32; 4] {
    let [x, y, z] = device.coords;
    [x, y, z, device.core_on_chip]
}

/// The lowest corner and the sizes of the box around the devices' places.
pub(super) fn bounding_box(devices: &[TpuDevice]) -> ([u32; 4], [u32; 4]) {
    let along = |axis: usize| devices.iter().map(move |device| place(device)[axis]);
    let lowest = [0, 1, 2, 3].map(|axis| along(axis).min().unwrap_or(0));
    (lowest, [0, 1, 2, 3].map(|axis| along(axis).max().unwrap_or(0) - lowest[axis] + 1))
}

pub(super) fn pick(devices: &[TpuDevice], indices: &[usize]) -> Vec<TpuDevice> {
    indices.iter().map(|&index| devices[index]).collect()
}

fn widened(sizes: &[u32]) -> Vec<u64> {
    sizes.iter().map(|&size| size.into()).collect()
}

fn trades_y_and_z(physical: &[u32], shape: &[u32]) -> Result<bool> {
    let wanted: Vec<u32> = shape.iter().copied().filter(|&size| size > 1).collect();
    let offered = CONTIGUOUS.iter().filter(|(slice, _)| slice == physical).map(|(_, mesh)| mesh);
    if offered.clone().any(|mesh| *mesh == *wanted) {
        return Ok(physical[0] > 2);
    }
    let slice = joined(physical, "x");
    let message = match list(offered.map(|mesh| joined(mesh, "x")), "or") {
        none if none.is_empty() => format!("JAX has no contiguous submeshes for a {slice} slice"),
        meshes => format!("on a {slice} slice, JAX has contiguous submeshes only for a mesh of {meshes}"),
    };
    Err(Diagnostic::error("mesh_not_contiguous", message)
        .hint_naming("leave out {}", &[option("contiguous_submeshes")]))
}
