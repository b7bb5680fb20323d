//! What any name of a slice comes down to, and the shapes such as `4x4x8_twisted` that names hold.

use super::{Generation, TpuTopology};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{joined, list, quoted};

pub(super) struct Named {
    pub generation: Generation,
    pub bounds: [u32; 3],
    pub twisted: bool,
    /// Otherwise a host has four chips.
    pub is_one_host: bool,
    pub slices: Option<u32>,
    /// What else the name may mean.
    pub doubt: Option<Diagnostic>,
}

impl Named {
    pub(super) fn new(generation: Generation, bounds: [u32; 3]) -> Self {
        Self { generation, bounds, twisted: false, is_one_host: false, slices: None, doubt: None }
    }

    pub(super) fn build(self, slices: u32) -> Result<(TpuTopology, Option<Diagnostic>)> {
        let mut topology = TpuTopology::whole(self.generation, self.bounds, self.slices.unwrap_or(slices))?;
        if self.is_one_host {
            topology.devices.iter_mut().for_each(|device| device.process_index = device.slice_index);
        }
        Ok((TpuTopology { twisted: self.twisted, ..topology }, self.doubt))
    }
}

pub(super) fn read_shape(generation: Generation, text: &str) -> Result<Named> {
    let (size, twisted) = match text.strip_suffix("_twisted") {
        Some(size) => (size, true),
        None => (text.strip_suffix("_untwisted").unwrap_or(text), false),
    };
    let bounds = read_bounds(generation, size)?;
    if twisted && !generation.twisted_shapes().contains(&bounds) {
        let shapes = generation.twisted_shapes().iter().map(|shape| joined(shape, "x"));
        let problem = Diagnostic::error("bad_slice", format!("{generation} has no twisted torus of shape {size}"));
        return Err(match list(shapes, "or") {
            none if none.is_empty() => problem.hint("leave out `_twisted`"),
            shapes => problem.hint(format!("leave out `_twisted`, or use {shapes}")),
        });
    }
    Ok(Named { twisted, ..Named::new(generation, bounds) })
}

pub(super) fn read_bounds(generation: Generation, text: &str) -> Result<[u32; 3]> {
    let mut bounds = [1; 3];
    let sizes: Vec<&str> = text.split('x').map(str::trim).collect();
    if !(2..=3).contains(&sizes.len()) {
        return Err(bad_shape(generation, "a slice's shape is two or three numbers joined by `x`"));
    }
    for (bound, size) in bounds.iter_mut().zip(sizes) {
        if size.is_empty() || !size.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(bad_shape(generation, &format!("{} is not a number of chips", quoted(size))));
        }
        // Whatever overflows is far past the limit, which is then what gets reported.
        *bound = size.parse().unwrap_or(u32::MAX - 1);
    }
    if bounds.contains(&0) {
        return Err(bad_shape(generation, "a slice has at least one chip along each axis"));
    }
    if (bounds[0] % 2 == 1 || bounds[1] % 2 == 1) && bounds != [1, 1, 1] && bounds != [1, 2, 1] {
        return Err(bad_shape(generation, "x and y must be even, because a host holds 2x2 chips"));
    }
    Ok(bounds)
}

pub(super) fn bad_shape(generation: Generation, message: &str) -> Diagnostic {
    let example = if generation.spec().pod_side.is_some() { "4x4" } else { "4x4x4" };
    Diagnostic::error("bad_slice", message).hint(format!("name a slice such as `{generation}:{example}`"))
}
