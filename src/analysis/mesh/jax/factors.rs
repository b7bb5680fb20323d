//! How JAX deals the physical axes out to the mesh axes. It serves the last mesh axis first and never backtracks.

use std::cmp::Reverse;

use super::widened;
use crate::analysis::advice;
use crate::analysis::mesh::factorisations;
use crate::base::diagnostic::Result;

/// For each mesh axis, the factor that it takes from each physical axis.
pub(super) struct Factors(Vec<Vec<u32>>);

impl Factors {
    /// `_create_device_mesh_for_nd_torus`: each mesh axis takes whole physical axes.
    pub(super) fn whole(physical: &[u32], shape: &[u32], cores_first: bool) -> Result<Self> {
        let mut left = physical.to_vec();
        let mut taken = vec![vec![1; physical.len()]; shape.len()];
        for (axis, &size) in shape.iter().enumerate().rev() {
            let members = |set: u32| Vec::from_iter((0..physical.len()).filter(|member| set >> member & 1 == 1));
            let fits = |set: &Vec<usize>| set.iter().map(|&member| left[member]).product::<u32>() == size;
            let preference = |set: &Vec<usize>| {
                let ranks = set.iter().map(|member| if cores_first { (member + 1) % 4 } else { 0 });
                (Reverse(set.len()), ranks.clone().min(), ranks.sum::<usize>(), set.clone())
            };
            match (1..1 << physical.len()).map(members).filter(fits).min_by_key(preference) {
                Some(set) => set.into_iter().for_each(|member| taken[axis][member] = std::mem::take(&mut left[member])),
                None if size == 1 => {}
                None => return Err(advice::mesh_needs_split(size.into(), &widened(&left))),
            }
        }
        Ok(Self(taken))
    }

    /// `_create_device_mesh_for_nd_torus_splitting_axes`. The shapes' products must be equal.
    pub(super) fn split(physical: &[u32], shape: &[u32]) -> Self {
        let mut left = physical.to_vec();
        let mut taken = vec![Vec::new(); shape.len()];
        for (axis, &size) in shape.iter().enumerate().rev() {
            let preference = |factors: &Vec<u32>| {
                let axes = factors.iter().enumerate();
                let whole = axes
                    .clone()
                    .filter(|&(at, &factor)| factor == physical[at] && factor > 1)
                    .map(|(_, factor)| factor);
                // JAX's comment says that it avoids axes which are partly taken. Its code prefers them.
                let shared = axes.filter(|&(at, _)| left[at] < physical[at]).map(|(_, factor)| factor);
                (whole.clone().product::<u32>(), whole.count(), shared.product::<u32>(), factors.clone())
            };
            taken[axis] = factorisations(size, &left).into_iter().max_by_key(preference).unwrap_or_default();
            left.iter_mut().zip(&taken[axis]).for_each(|(left, factor)| *left /= factor);
        }
        Self(taken)
    }

    /// Within a mesh axis x is slowest. On a shared physical axis, the later mesh axis gets the adjacent chips.
    pub(super) fn digits(&self, physical_strides: &[usize]) -> Vec<(u32, usize)> {
        let mut strides = physical_strides.to_vec();
        let mut digits = Vec::new();
        for factors in self.0.iter().rev() {
            for (&factor, stride) in factors.iter().zip(&mut strides).rev() {
                digits.push((factor, *stride));
                *stride *= factor as usize;
            }
        }
        digits.reverse();
        digits
    }
}
