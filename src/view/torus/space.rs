//! A slice in 3D: a cube for each chip, the nearer over the farther.

use super::grid::{Grid, ID_SIZE, Space};
use super::planes::LINK;
use super::sheet::{Sheet, height};
use super::wires::Reach;
use crate::machine::topology::{Torus, TpuDevice};
use crate::view::scene::{Mark, Paint, Point, pace, point};

/// How strongly the faces across x, y and z are coloured, as if lit from above.
const SHADES: [f32; 3] = [0.72, 0.28, 0.46];

impl Grid {
    /// Whether a device is on the slice's near side across `axis`.
    fn is_outside(&self, space: &Space, device: &TpuDevice, axis: usize) -> bool {
        let end = |count: u32| if space.nearness[axis] > 0.0 { count - 1 } else { 0 };
        device.coords[axis] == end(self.torus.bounds[axis]) && (axis > 0 || device.core_on_chip == end(self.cores))
    }

    /// The faces of a device that are turned to the eye, and its id. With `in_block`, only those on the slice's outside.
    pub(super) fn cube(
        &self,
        space: &Space,
        device: &TpuDevice,
        paint: Paint,
        clearness: f32,
        in_block: bool,
    ) -> Vec<Mark> {
        let half = [space.side / self.cores as f32 / 2.0, space.side / 2.0, space.side / 2.0];
        let (mut marks, mut id) = (Vec::new(), None);
        for (axis, shade) in SHADES.into_iter().enumerate() {
            if in_block && !self.is_outside(space, device, axis) {
                continue;
            }
            let edge = |axis: usize| space.axes[axis % 3] * half[axis % 3];
            let middle = self.tile(device).centre() + edge(axis) * space.nearness[axis].signum();
            let (a, b, fill) = (edge(axis + 1), edge(axis + 2), paint.faded(shade * clearness));
            let face = Mark::polygon(&[middle - a - b, middle + a - b, middle + a + b, middle - a + b]).fill(fill);
            marks.push(if in_block { face } else { face.stroke(paint.faded(clearness), 1.0) });
            // The id goes on the upright face that is seen the more squarely.
            if axis != 1 && space.nearness[axis].abs() >= space.nearness[2 - axis].abs() {
                let text = Mark::text(middle, ID_SIZE - if in_block { 1.5 } else { 0.0 }, device.id.to_string())
                    .centred()
                    .bold();
                id = Some(text.fill(fill.mixed(fill.ink(), clearness.min(1.0))).detail(0.7));
            }
        }
        marks.extend(id);
        marks
    }
}

impl Sheet<'_> {
    pub(super) async fn draw_space(&mut self, space: &Space) {
        for slice in 0..self.grid.slices {
            let area = self.grid.slice_area(slice);
            if self.colours.topology.slices > 1 {
                self.add(
                    height::TOP,
                    Mark::text(area.origin() + point(8.0, 12.0), 12.0, format!("slice {slice}")).bold(),
                );
            }
            if !space.solid {
                self.draw_lattice(slice);
            }
            self.draw_loops(space, slice);
        }
        let (area, arm) = (self.grid.slice_area(0), (self.grid.size().y / 18.0).max(28.0));
        self.draw_compass(point(area.x, area.end().y) + point(arm, -arm) * 1.6, arm);
        for device in self.devices() {
            pace(device).await;
            self.draw_cube(space, device);
        }
    }

    fn draw_lattice(&mut self, slice: u32) {
        let (grid, torus) = (self.grid, self.grid.torus);
        let faint = if self.colours.has_arrows() { 0.3 } else { 0.7 };
        for hop in (1..torus.chip_count() * Torus::LINKS_PER_CHIP).step_by(2).map(|link| torus.link_at(link)) {
            let wraps = grid.wraps(hop);
            if wraps && !torus.wrap[hop.axis] {
                continue;
            }
            let ends = [hop.from, torus.end_of(hop)];
            for (mark, end) in grid.link(slice, hop, 0.0, Reach::Whole).into_iter().zip(ends) {
                let height = self.link_height(hop, end);
                let strength = if wraps { faint + 0.3 } else { faint };
                let mark = mark.stroke(LINK.faded(strength * self.clearness(height)), 1.25);
                self.add(height, if wraps { mark.dashed() } else { mark });
            }
        }
    }

    fn draw_cube(&mut self, space: &Space, index: usize) {
        let device = &self.colours.topology.devices[index];
        if space.solid && (0..3).all(|axis| !self.grid.is_outside(space, device, axis)) {
            return;
        }
        let height = self.grid.nearness(device.coords) + device.core_on_chip as f32 * space.nearness[0].signum();
        let clearness = if space.solid { 1.1 } else { self.clearness(height) };
        let marks = self.grid.cube(space, device, self.colours.paint(index), clearness, space.solid);
        self.add_target(height, index);
        marks.into_iter().for_each(|mark| self.add(height, mark));
    }

    /// Arrows that show which way x, y and z run.
    fn draw_compass(&mut self, centre: Point, arm: f32) {
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let ahead = self.grid.direction(axis);
            self.add(
                height::TOP,
                Mark::line(centre, centre + ahead * arm).stroke(Paint::MUTED, arm / 28.0).arrow().always_lit(),
            );
            let at = centre + ahead * arm + ahead.unit() * (0.3 * arm);
            self.add(height::TOP, Mark::text(at, 0.4 * arm, name).centred().fill(Paint::MUTED).always_lit());
        }
    }

    /// What is farther fades, which is what makes a flat picture read as deep.
    fn clearness(&self, nearness: f32) -> f32 {
        (0.82 + 0.5 * nearness / self.grid.slice_area(0).width).clamp(0.55, 1.0)
    }
}
