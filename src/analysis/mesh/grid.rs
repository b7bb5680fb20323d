//! Index arithmetic on row-major grids.

use itertools::Itertools;

use super::MeshAxis;
use crate::base::sort::Sorted as _;

/// How far apart the positions of neighbours along `axis` are.
pub(crate) fn stride(shape: &[u32], axis: usize) -> usize {
    shape[axis + 1..].iter().product::<u32>() as usize
}

pub(crate) fn mesh_index(shape: &[u32], position: usize) -> Vec<u32> {
    (0..shape.len()).map(|axis| (position / stride(shape, axis)) as u32 % shape[axis]).collect()
}

/// The axes that a grid of the mesh shows: those longer than 1, or else the last.
pub(crate) fn shown_axes(shape: &[u32]) -> Vec<usize> {
    let long = Vec::from_iter((0..shape.len()).filter(|&axis| shape[axis] > 1));
    if long.is_empty() { vec![shape.len() - 1] } else { long }
}

/// The members of a layout that differ only in their index along `axis`, group by group.
pub(crate) fn groups<'a, T>(
    shape: &[u32],
    layout: &'a [T],
    axis: usize,
) -> impl Iterator<Item = impl Iterator<Item = &'a T>> {
    let (stride, size) = (stride(shape, axis), shape[axis] as usize);
    let starting_at = move |block: &'a [T], first| (0..size).map(move |index| &block[first + index * stride]);
    layout.chunks(stride * size).flat_map(move |block| (0..stride).map(move |first| starting_at(block, first)))
}

/// Visits each position with the next one along `axis`. The last of each ring sends back to the first.
pub(super) fn for_each_send(shape: &[u32], axis: usize, mut send: impl FnMut(usize, usize)) {
    let stride = stride(shape, axis);
    let span = stride * shape[axis] as usize;
    for block in 0..shape[..axis].iter().product::<u32>() as usize {
        let (first, end) = (block * span, (block + 1) * span);
        (first..end)
            .for_each(|from| send(from, if from + stride < end { from + stride } else { from + stride - span }));
    }
}

/// Counts through `(size, stride)` digits, the last fastest, and gives each sum. This is NumPy's transpose and reshape.
pub(crate) fn odometer(digits: &[(u32, usize)]) -> Vec<usize> {
    digits.iter().filter(|(size, _)| *size > 1).fold(vec![0], |offsets, &(size, stride)| {
        offsets.iter().flat_map(|offset| (0..size as usize).map(move |digit| offset + digit * stride)).collect()
    })
}

/// Where each position of a hybrid mesh lies in its slices' meshes, laid end to end. This is NumPy's `block`.
pub(crate) fn block_order(axes: &[MeshAxis]) -> Vec<usize> {
    let (inner, outer) = (MeshAxis::slice_shape(axes), MeshAxis::dcn_shape(axes));
    let per_slice = inner.iter().product::<u32>() as usize;
    let digits = |axis| [(outer[axis], stride(&outer, axis) * per_slice), (inner[axis], stride(&inner, axis))];
    odometer(&Vec::from_iter((0..axes.len()).flat_map(digits)))
}

pub(super) fn divisors(number: u32) -> Vec<u32> {
    let small = (1..=number.isqrt()).filter(|&small| number.is_multiple_of(small));
    small.flat_map(|small| [small, number / small]).small_sorted().dedup().collect()
}

/// Every way to write `product` with one factor dividing each of `limits`, in ascending order.
pub(crate) fn factorisations(product: u32, limits: &[u32]) -> Vec<Vec<u32>> {
    let mut partial = vec![(Vec::new(), product)];
    for (index, &limit) in limits.iter().enumerate() {
        let choices = divisors(limit);
        let is_last = index + 1 == limits.len();
        let mut longer = Vec::new();
        for (factors, left) in partial {
            let fits = choices.iter().filter(|&&factor| if is_last { factor == left } else { left % factor == 0 });
            longer.extend(fits.map(|&factor| ([&factors[..], &[factor]].concat(), left / factor)));
        }
        partial = longer;
    }
    partial.into_iter().map(|(factors, _)| factors).collect()
}
