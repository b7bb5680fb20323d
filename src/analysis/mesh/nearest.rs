//! The shapes that fit, nearest first to one that does not.

use itertools::Itertools;

use super::grid::divisors;
use crate::base::sort::Sorted as _;

const SUGGESTIONS: usize = 3;

/// Shapes of `count` devices with as many axes as `wanted`. `physical` is the axes that JAX may insist on keeping whole.
///
/// A size of 1 turns a kind of parallelism off, so such an axis grows only if no other shape fits.
pub(crate) fn shapes(wanted: &[u64], count: u32, physical: &[u32], accepts: impl Fn(&[u32]) -> bool) -> Vec<Vec<u32>> {
    let in_use = Vec::from_iter(wanted.iter().copied().filter(|&size| size > 1));
    let widened = |sizes: &[u32]| {
        let mut sizes = sizes.iter().copied();
        Vec::from_iter(wanted.iter().map(|&want| if want > 1 { sizes.next().unwrap_or(1) } else { 1 }))
    };
    match over_all_axes(&in_use, count, physical, |sizes| accepts(&widened(sizes))) {
        none if none.is_empty() => over_all_axes(wanted, count, physical, accepts),
        nearest => nearest.iter().map(|sizes| widened(sizes)).collect(),
    }
}

fn over_all_axes(wanted: &[u64], count: u32, physical: &[u32], accepts: impl Fn(&[u32]) -> bool) -> Vec<Vec<u32>> {
    let mut candidates = closest_products(wanted, count);
    let mut dealt = vec![vec![1; wanted.len()]];
    for &size in physical.iter().filter(|&&size| size > 1) {
        let give = |shape: &Vec<u32>, axis: usize| [&shape[..axis], &[shape[axis] * size], &shape[axis + 1..]].concat();
        dealt = dealt.iter().flat_map(|shape| (0..wanted.len()).map(move |axis| give(shape, axis))).collect();
    }
    candidates.extend(dealt.into_iter().filter(|shape| shape.iter().product::<u32>() == count));
    let mut nearest = Vec::from_iter(by_distance(wanted, candidates).filter(|shape| accepts(shape)).take(SUGGESTIONS));
    // Doing away with an axis is a last resort.
    let keeps_axes = |shape: &Vec<u32>| shape.iter().zip(wanted).all(|(&size, &want)| size > 1 || want == 1);
    if nearest.iter().any(keeps_axes) {
        nearest.retain(keeps_axes);
    }
    nearest
}

/// Keeps the few closest beginnings for each number of devices that is left, which loses none of the closest shapes.
fn closest_products(wanted: &[u64], count: u32) -> Vec<Vec<u32>> {
    let products = divisors(count);
    let mut beginnings = vec![Vec::new()];
    for _ in wanted {
        let reaching = |&product: &u32| {
            let longer = beginnings.iter().filter_map(|shape: &Vec<u32>| {
                let so_far: u32 = shape.iter().product();
                (product % so_far == 0).then(|| [&shape[..], &[product / so_far]].concat())
            });
            by_distance(wanted, longer.collect()).take(SUGGESTIONS)
        };
        beginnings = products.iter().flat_map(reaching).collect();
    }
    beginnings.retain(|shape| shape.iter().product::<u32>() == count);
    beginnings
}

/// Distance is the sum of the squared logarithms of the sizes' ratios, so that two small changes beat one large one.
fn by_distance(wanted: &[u64], shapes: Vec<Vec<u32>>) -> impl Iterator<Item = Vec<u32>> + use<> {
    let distance = |shape: &[u32]| {
        let squares = shape.iter().zip(wanted).map(|(&size, &want)| (f64::from(size) / want as f64).log2().powi(2));
        (squares.sum::<f64>() * 1e3).round() as u64
    };
    shapes.into_iter().map(|shape| (distance(&shape), shape)).small_sorted().dedup().map(|(_, shape)| shape)
}
