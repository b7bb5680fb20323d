//! Says a program's groups and shardings in the axes of a mesh.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::hlo::Tiling;
use super::{Array, Collective, Program};
use crate::analysis::mesh::{MeshAxis, block_order, mesh_index, odometer, stride};
use crate::base::sort::Sort as _;

/// The mesh of all the devices that run a program.
pub(crate) struct ProgramMesh {
    pub axes: Vec<MeshAxis>,
    /// If not, it is one made-up axis.
    pub is_known: bool,
    /// The slices that each run a copy of the program. They lie along the axes' factors for slices.
    pub copies: u32,
}

impl ProgramMesh {
    /// `axes` must have the program's count of devices, in one slice or in all.
    pub(crate) fn new(axes: Option<Vec<MeshAxis>>, program: &Program) -> Self {
        let (is_known, size) = (axes.is_some(), program.device_count * program.slices);
        let mut axes = axes.unwrap_or_else(|| vec![MeshAxis { name: "devices".to_owned(), size, slices: 1 }]);
        let copies = MeshAxis::shape(&axes).iter().product::<u32>() / program.device_count;
        if copies > 1 && MeshAxis::dcn_shape(&axes).iter().product::<u32>() != copies {
            axes = MeshAxis::across(&axes, copies);
        }
        Self { axes, is_known, copies }
    }

    /// The device at each of the program's positions, for one copy after another.
    pub(crate) fn by_copy(&self, device_ids: &[u32]) -> Vec<u32> {
        let mut ids = device_ids.to_vec();
        if self.copies > 1 {
            block_order(&self.axes).into_iter().zip(device_ids).for_each(|(at, &id)| ids[at] = id);
        }
        ids
    }

    pub(crate) fn name_axes(&self, collectives: &mut [Collective]) {
        let shape = if self.copies > 1 { MeshAxis::slice_shape(&self.axes) } else { MeshAxis::shape(&self.axes) };
        let mut known = FxHashMap::default();
        for collective in collectives.iter_mut().filter(|_| self.is_known) {
            let Some(members) = collective.members() else { continue };
            let varies = |&axis: &usize| {
                let stride = stride(&shape, axis) as u32;
                let index = |position: u32| position / stride % shape[axis];
                members.iter().any(|list| list.iter().any(|&member| index(member) != index(list[0])))
            };
            let names = || Vec::from_iter((0..shape.len()).filter(varies).map(|axis| self.axes[axis].name.clone()));
            collective.axes = Some(known.entry(Rc::as_ptr(members)).or_insert_with(names).clone());
        }
    }

    pub(crate) fn name_specs<'a>(&self, arrays: impl Iterator<Item = &'a mut Array>) {
        let mut known = FxHashMap::default();
        for array in arrays {
            array.spec = array.tiling.as_ref().and_then(|tiling| match tiling.cuts.iter().all(|&cuts| cuts == 1) {
                true => Some(vec![Vec::new(); array.shard_shape.len()]),
                false => known.entry(Rc::as_ptr(tiling)).or_insert_with(|| self.spec(tiling)).clone(),
            });
        }
    }

    /// `None` unless whole axes make exactly this tiling.
    fn spec(&self, Tiling { cuts, devices }: &Tiling) -> Option<Vec<Vec<String>>> {
        let shape = MeshAxis::shape(&self.axes);
        if !self.is_known || devices.len() != shape.iter().product::<u32>() as usize {
            return None;
        }
        let (copies, mut shard_at) = (devices.len() / cuts.iter().product::<u32>() as usize, vec![0; devices.len()]);
        for (index, &position) in devices.iter().enumerate() {
            *shard_at.get_mut(position as usize)? = index / copies;
        }
        // One step along an axis moves this far through the shards.
        let step = |axis: usize| if shape[axis] > 1 { shard_at[stride(&shape, axis)] } else { 0 };
        let mut cutting = Vec::from_iter((0..shape.len()).filter(|&axis| step(axis) > 0));
        cutting.small_sort_by_key(|&axis| std::cmp::Reverse(step(axis)));
        let (mut spec, mut parts) = (vec![Vec::new(); cuts.len()], vec![1; cuts.len()]);
        for axis in cutting {
            let dimension = mesh_index(cuts, step(axis)).iter().position(|&index| index > 0)?;
            parts[dimension] *= shape[axis];
            spec[dimension].push(self.axes[axis].name.clone());
        }
        let digits = Vec::from_iter((0..shape.len()).map(|axis| (shape[axis], step(axis))));
        (parts == *cuts && odometer(&digits) == shard_at).then_some(spec)
    }
}
