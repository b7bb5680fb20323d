//! `DeviceAssignment.build` of TensorFlow 2.21, with its default stride and order mode. An `Err` is its refusal.

use super::grid::odometer;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, joined, number};
use crate::machine::topology::{Torus, TpuDevice, TpuTopology};

/// The cores of each replica. `computation` is a block of x, y, z and cores, and there is one slice.
pub(crate) fn build(topology: &TpuTopology, computation: [u64; 4], replicas: u64) -> Result<Vec<Vec<TpuDevice>>> {
    let [x, y, z] = topology.bounds;
    let mesh = [x, y, z, topology.devices_per_chip];
    let (shown, mesh_shown) = (joined(computation, "x"), joined(mesh, "x"));
    if let Some(axis) = (0..4).find(|&axis| computation[axis] > mesh[axis].into()) {
        let along = ["chips along x", "chips along y", "chips along z", "cores on a chip"][axis];
        let message = format!(
            "a computation of shape {shown} needs {} {along}, but the slice has {}",
            computation[axis], mesh[axis]
        );
        return Err(
            Diagnostic::error("computation_too_large", message).hint(format!("choose a shape within {mesh_shown}"))
        );
    }
    let block = computation.map(|size| size as u32);
    let blocks = [0, 1, 2, 3].map(|axis| mesh[axis] / block[axis]);
    let cores = block.iter().product::<u32>() as usize;
    let most = (blocks.iter().product::<u32>() as usize).min(topology.devices.len() / cores) as u64;
    if replicas > most {
        let gaps = if topology.is_complete() { "" } else { ", some of whose cores are missing" };
        let message =
            format!("{} of shape {shown} cannot fit in a {mesh_shown} topology{gaps}", counted(replicas, "replica"));
        let hint =
            if most == 0 { "choose a smaller shape".to_owned() } else { format!("ask for at most {}", number(most)) };
        return Err(Diagnostic::error("too_many_replicas", message).hint(hint));
    }
    let handed_out = if topology.is_complete() {
        let mut by_place = topology.devices.clone();
        topology.devices.iter().for_each(|device| by_place[topology.place_of(device)] = *device);
        let core = mesh[3] as usize;
        let strides = [core, core * x as usize, core * (x * y) as usize, 1];
        let [corners, within] = if block[3] == mesh[3] && replicas == most {
            in_rings(block, blocks, strides)
        } else {
            in_grid(block, replica_grid(blocks, replicas as u32), strides)
        };
        corners
            .iter()
            .flat_map(|corner| within.iter().map(|offset| by_place[corner + offset]).collect::<Vec<_>>())
            .collect()
    } else {
        topology.list_order()
    };
    Ok(handed_out.chunks(cores).take(replicas as usize).map(<[_]>::to_vec).collect())
}

/// The places of the replicas' first cores, and of a replica's cores from its first.
fn in_rings(block: [u32; 4], blocks: [u32; 4], strides: [usize; 4]) -> [Vec<usize>; 2] {
    let places = |[x, y, z, _]: [u32; 4], scale: [u32; 4]| {
        ring([x, y, z])
            .into_iter()
            .map(move |at| (0..3).map(|axis| (at[axis] * scale[axis]) as usize * strides[axis]).sum::<usize>())
    };
    [places(blocks, block).collect(), places(block, [1; 4]).flat_map(|chip| chip..chip + block[3] as usize).collect()]
}

fn in_grid(block: [u32; 4], grid: [u32; 4], strides: [usize; 4]) -> [Vec<usize>; 2] {
    let corners = odometer(&[2, 1, 0, 3].map(|axis| (grid[axis], block[axis] as usize * strides[axis])));
    [corners, odometer(&[0, 1, 2, 3].map(|axis| (block[axis], strides[axis])))]
}

/// A grid that holds the replicas and is as near a cube as the blocks allow.
fn replica_grid(blocks: [u32; 4], mut replicas: u32) -> [u32; 4] {
    let (mut grid, mut axes) = ([1; 4], vec![3, 0, 1, 2]);
    while let Some(next) = (0..axes.len()).min_by_key(|&at| blocks[axes[at]]) {
        let root = (1..replicas).find(|side| side.pow(axes.len() as u32) >= replicas).unwrap_or(replicas);
        let axis = axes.remove(next);
        grid[axis] = root.min(blocks[axis]);
        replicas = replicas.div_ceil(grid[axis]);
    }
    grid
}

/// TensorFlow's `_ring_3d`. Each layer is a snake that leaves out its corner, and the corners lead home.
fn ring(bounds: [u32; 3]) -> Vec<[u32; 3]> {
    let long: Vec<usize> = (0..3).filter(|&axis| bounds[axis] > 1).collect();
    if long.len() < 2 || long.iter().any(|&axis| bounds[axis] % 2 == 1) {
        let grid = Torus { bounds, wrap: [false; 3] };
        return (0..grid.chip_count()).map(|index| grid.chip_at(index)).collect();
    }
    let (across, down, layers) = (long[0], long[1], if long.len() == 3 { bounds[2] } else { 1 });
    let mut chips = vec![[0; 3]];
    for layer in 0..layers {
        let at = |column, row| {
            let mut chip = [0, 0, layer];
            (chip[across], chip[down]) = (column, row);
            chip
        };
        let (start, width) = (chips.len(), bounds[across]);
        for row in 0..bounds[down] {
            chips.extend((1..width).map(|column| at(if row % 2 == 0 { column } else { width - column }, row)));
        }
        chips.extend((1..bounds[down]).rev().map(|row| at(0, row)));
        if layer % 2 == 1 {
            chips[start..].reverse();
        }
    }
    chips.extend((1..layers).rev().map(|layer| [0, 0, layer]));
    chips
}
