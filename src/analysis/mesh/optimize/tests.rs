use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::analysis::mesh::factorisations;
use crate::analysis::mesh::jax::{Flags, create_hybrid_mesh};
use crate::base::testing::{cases, test};
use crate::machine::topology::Generation;

fn axes(shape: &[u32]) -> Vec<MeshAxis> {
    shape.iter().map(|&size| MeshAxis { name: String::new(), size, slices: 1 }).collect()
}

/// The loads from the last axis to the first, then the hops, counted by walking every route.
fn walked(topology: &TpuTopology, shape: &[u32], layout: &[TpuDevice]) -> Vec<u32> {
    let (torus, mut loads, mut hops) = (topology.torus(), Vec::new(), Vec::new());
    for axis in (0..shape.len()).rev() {
        let (mut links, mut longest) = (vec![0; torus.link_count() * topology.slices as usize], 0);
        let (size, stride) = (shape[axis] as usize, shape[axis + 1..].iter().product::<u32>() as usize);
        for (position, from) in layout.iter().enumerate() {
            let at = position / stride % size;
            let to = layout[position - at * stride + (at + 1) % size * stride];
            if from.slice_index == to.slice_index {
                let first = from.slice_index as usize * torus.link_count();
                torus.walk(from.coords, to.coords, |hop| links[first + torus.link_index(hop)] += 1);
                longest = longest.max(torus.distance(from.coords, to.coords));
            }
        }
        loads.push(links.into_iter().max().unwrap());
        hops.push(longest);
    }
    [loads, hops].concat()
}

fn counts(slice: &str, shape: &[u32], effort: u64) -> Vec<u32> {
    let topology = TpuTopology::from_name(slice, 1).unwrap().unwrap();
    walked(&topology, shape, &best_layout(&topology, &axes(shape), Vec::new(), effort))
}

#[test]
fn constructions_equal_or_beat_the_known_layouts() {
    let known: [(&str, &[u32], &[u32]); 8] = [
        ("v5e:8x8", &[64], &[1, 1]),
        ("v5p:4x4x4", &[64], &[1, 1]),
        ("v5p:4x4x4", &[4, 16], &[1, 1, 1, 1]),
        ("v5e:2x4", &[8], &[1, 1]),
        ("v5e:8x8", &[8, 8], &[1, 1, 2, 2]),
        ("v5p:4x4x4", &[8, 8], &[1, 1, 1, 1]),
        ("v6e:16x16", &[64, 4], &[1, 2, 1, 2]),
        ("v6e:16x16", &[32, 8], &[1, 4, 1, 4]),
    ];
    for (slice, shape, known) in known {
        let found = counts(slice, shape, 0);
        assert!(*found <= *known, "{slice} {shape:?}: {found:?}");
    }
}

#[test]
fn a_helix_gives_every_ring_its_own_links() {
    assert_eq!(counts("v6e:16x16", &[64, 4], 0), [1, 1, 2, 2]);
    assert_eq!(counts("v5p:4x12x20", &[64, 15], 0)[..2], [1, 1]);
}

#[test]
fn staggered_cores_take_different_links() {
    assert_eq!(counts("tpu7x:4x4x4", &[32, 4], 0), [1, 1, 1, 1]);
}

#[test]
fn swaps_find_what_no_construction_does() {
    assert_eq!(counts("v5e:4x4", &[8, 2], 0)[..2], [1, 2]);
    assert_eq!(counts("v5e:4x4", &[8, 2], 1_000_000)[..2], [1, 1]);
}

#[test]
fn no_order_of_eight_devices_is_better() {
    for (slice, shape) in [("v5e:2x4", &[4, 2][..]), ("v5e:4x2", &[2, 4]), ("v5e:2x4", &[2, 2, 2]), ("v3:2x2", &[2, 4])]
    {
        let topology = TpuTopology::from_name(slice, 1).unwrap().unwrap();
        // Turning a ring round changes no count, so one device may stay where it is.
        let (stays, others) = topology.devices.split_last().unwrap();
        let layouts = others.iter().copied().permutations(7).update(|layout| layout.push(*stays));
        let best = layouts.map(|layout| walked(&topology, shape, &layout)).min().unwrap();
        assert_eq!(counts(slice, shape, EFFORT), best, "{slice} {shape:?}");
    }
}

#[test]
fn a_listing_with_gaps_is_laid_out_too() {
    let mut devices = TpuTopology::whole(Generation::V5e, [4, 4, 1], 1).unwrap().list_order();
    devices.truncate(12);
    let topology = TpuTopology::from_devices(devices, Some(Generation::V5e)).unwrap();
    assert_eq!(walked(&topology, &[12], &best_layout(&topology, &axes(&[12]), Vec::new(), 1_000_000)), [1, 1]);
}

fn whole_slices() -> impl Strategy<Value = TpuTopology> {
    let bounds = |generation: Generation| match generation.spec().pod_side {
        Some(_) => [select(&[2, 4, 6, 16]), select(&[2, 4, 8, 16]), select(&[1])].boxed(),
        None => prop_oneof![
            [select(&[4]), select(&[4, 8]), select(&[4, 8, 12])],
            (select(&[2, 4, 6]), select(&[2, 4]), 1..8u32).prop_map(<[u32; 3]>::from),
        ]
        .boxed(),
    };
    select(&Generation::ALL)
        .prop_flat_map(move |generation| (Just(generation), bounds(generation), select(&[1, 1, 2, 3])))
        .prop_map(|(generation, bounds, slices)| TpuTopology::whole(generation, bounds, slices).unwrap())
}

proptest! {
    #![proptest_config(cases(120))]

    #[test]
    fn the_result_is_a_permutation_that_is_never_worse_than_jax(
        topology in whole_slices(),
        axis_count in 1..5usize,
        shape in any::<Index>(),
    ) {
        let (generation, count) = (topology.generation.unwrap(), topology.devices.len() as u32);
        let shape = shape.get(&factorisations(count, &vec![count; axis_count])).clone();
        let axes = MeshAxis::across(&axes(&shape), topology.slices);
        let flags = Flags { split_physical_axes: true, contiguous_submeshes: false };
        let jax = create_hybrid_mesh(&topology.list_order(), generation, &axes, flags).unwrap();

        let ours = best_layout(&topology, &axes, vec![jax.clone()], 50_000);
        prop_assert!(ours.iter().map(|device| device.id).sorted().eq(topology.devices.iter().map(|device| device.id)));
        let counts = walked(&topology, &shape, &ours);
        prop_assert!(counts <= walked(&topology, &shape, &jax));
        prop_assert_eq!(&counts, &rank(&topology, &shape, &ours)[shape.len()..]);
        prop_assert_eq!(ours, best_layout(&topology, &axes, vec![jax], 50_000));
    }
}
