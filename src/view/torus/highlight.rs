//! What a selection lights up: one device's ring on each axis, or the route between two.

use super::grid::Grid;
use super::wires::{Reach, arc};
use super::{Arrangement, Drawing, SHEET_PREFIXES, logical};
use crate::machine::topology::TpuDevice;
use crate::view::scene::{LegendEntry, Mark, Overlay, Paint, Rect, Swatch};

/// Past this many, a ring's steps are one path without arrowheads, which a browser takes in at once.
const MOST_ARROWS: usize = 300;
/// Past this many devices, the rest of the picture is not faded around them.
const MOST_LIT: usize = 2000;
const WIDTH: f32 = 2.25;

impl Drawing {
    /// `selected` holds indices into the topology's devices.
    pub(crate) fn highlight(&self, selected: &[usize]) -> Overlay {
        let (mut overlay, devices) = (Overlay::default(), &self.figure.topology.devices);
        for prefix in SHEET_PREFIXES.into_iter().chain([logical::PREFIX]) {
            overlay.selected.extend(selected.iter().map(|&device| format!("{prefix}{}", devices[device].id)));
        }
        for (sheet, grid) in self.grids.iter().enumerate() {
            let mesh = self.figure.layouts.get(sheet).map(|layout| &layout.arrangement);
            let mut lit = match (selected, mesh) {
                (&[device], Some(mesh)) => self.light_rings(&mut overlay, grid, mesh, device),
                (&[from, to], _) => self.light_route(&mut overlay, grid, &devices[from], &devices[to]),
                _ => continue,
            };
            lit.retain(|&device| devices[device].slice_index < grid.slices);
            if lit.len() > MOST_LIT || lit.is_empty() {
                continue;
            }
            match &grid.space {
                // Chips overlap in 3D, so holes in the veil would show the wrong ones. They are drawn again instead.
                Some(space) => {
                    overlay.lit.push(Rect::default());
                    let cube =
                        |&device: &usize| grid.cube(space, &devices[device], self.paints[sheet][device], 1.0, false);
                    overlay.marks.extend(lit.iter().take(MOST_ARROWS).flat_map(cube));
                }
                None => overlay.lit.extend(lit.iter().map(|&device| grid.tile(&devices[device]).grown(1.0))),
            }
            if let (Some(table), Some(mesh)) = (&self.table, mesh) {
                overlay
                    .lit
                    .extend(lit.iter().filter_map(|&device| Some(table.cell(mesh.position(device)?).grown(1.0))));
            }
        }
        overlay
    }

    /// Gives the devices on those rings.
    fn light_rings(&self, overlay: &mut Overlay, grid: &Grid, mesh: &Arrangement, device: usize) -> Vec<usize> {
        let (devices, Some(start)) = (&self.figure.topology.devices, mesh.position(device)) else { return Vec::new() };
        let mut lit = vec![device];
        for axis in (0..mesh.axes.len()).filter(|&axis| mesh.size(axis) > 1) {
            let mut steps = Vec::new();
            for along in 0..mesh.size(axis) {
                let (from, to) = mesh.step(mesh.ahead(start, axis, along), axis);
                lit.extend((to != device).then_some(to));
                if devices[from].slice_index < grid.slices {
                    steps.extend(grid.step(&devices[from], &devices[to], mesh.size(axis) == 2, Reach::Whole));
                }
            }
            // The last axis carries the most traffic, and gets the first colour.
            let paint = Paint::category([0, 5, 2, 6, 3, 1, 4, 7][(mesh.axes.len() - 1 - axis) % 8]);
            self.add_lines(overlay, steps, paint, format!("its ring on {}", mesh.axes[axis].0));
        }
        lit
    }

    /// Gives the devices of the chips on the route.
    fn light_route(&self, overlay: &mut Overlay, grid: &Grid, from: &TpuDevice, to: &TpuDevice) -> Vec<usize> {
        let (topology, slice, mut hops) = (&self.figure.topology, from.slice_index, Vec::new());
        if slice.max(to.slice_index) >= grid.slices {
            return Vec::new();
        }
        let mut on_route = vec![false; grid.torus.chip_count()];
        if slice == to.slice_index {
            grid.torus.walk(from.coords, to.coords, |hop| {
                hops.extend(grid.link(slice, hop, 0.0, Reach::Whole));
                on_route[grid.torus.chip_index(hop.from)] = true;
            });
        } else {
            hops.push(arc(grid.tile(from), grid.tile(to)).dashed());
        }
        let [start, end] = [from, to].map(|device| topology.explained_id(device));
        self.add_lines(overlay, hops, Paint::ACCENT, format!("route from {start} to {end}"));
        let passed = |device: &TpuDevice| device.slice_index == slice && on_route[grid.torus.chip_index(device.coords)];
        let lit = |device: &TpuDevice| device == from || device == to || passed(device);
        (0..topology.devices.len()).filter(|&device| lit(&topology.devices[device])).collect()
    }

    fn add_lines(&self, overlay: &mut Overlay, lines: Vec<Mark>, paint: Paint, label: String) {
        // A pod is seen from afar, where a line of the usual width would vanish.
        let width = WIDTH * (self.scene.frame().width / 3000.0).clamp(1.0, 3.0);
        if lines.len() <= MOST_ARROWS {
            overlay.marks.extend(lines.into_iter().map(|line| line.stroke(paint, width).arrow()));
        } else {
            let segments = lines.iter().flat_map(Mark::segments).copied().collect();
            overlay.marks.push(Mark::path(segments).stroke(paint, width));
        }
        let entry = LegendEntry { swatch: Swatch::Line(paint, 3.0), label };
        if !overlay.legend.contains(&entry) {
            overlay.legend.push(entry);
        }
    }
}
