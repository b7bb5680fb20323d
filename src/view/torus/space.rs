//! A slice in 3D: a cube for each chip, the nearer over the farther.

use super::colouring::Colouring;
use super::grid::{ID_SIZE, Space};
use super::planes::LINK;
use super::sheet::{Sheet, height};
use super::wires::Reach;
use crate::view::scene::{Mark, Paint, Point, point};

/// How strongly the faces across x, y and z are coloured, as if lit from above.
const SHADES: [f32; 3] = [0.8, 0.32, 0.52];

impl Sheet<'_> {
    pub(super) fn draw_space(&mut self, space: &Space) {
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
        }
        let (area, arm) = (self.grid.slice_area(0), (self.grid.size().y / 18.0).max(28.0));
        self.draw_compass(point(area.x, area.end().y) + point(arm, -arm) * 1.6, arm);
        for device in self.devices() {
            self.draw_cube(space, device);
        }
    }

    fn draw_lattice(&mut self, slice: u32) {
        let (grid, torus) = (self.grid, self.grid.torus);
        let faint = if matches!(self.colours.colouring, Colouring::Axis(_) | Colouring::Load(_)) { 0.3 } else { 0.7 };
        for hop in (1..torus.chip_count() * 6).step_by(2).map(|link| torus.link_at(link)) {
            let wraps = grid.wraps(hop);
            if wraps && !torus.wrap[hop.axis] {
                continue;
            }
            let ends = [hop.from, torus.end_of(hop)];
            for (mark, end) in grid.link(slice, hop, 0.0, Reach::Whole).into_iter().zip(ends) {
                let height = self.link_height(hop, end);
                let mark = mark.stroke(LINK.faded(faint * self.clearness(height)), 1.25);
                self.add(height, if wraps { mark.dashed() } else { mark });
            }
        }
    }

    fn draw_cube(&mut self, space: &Space, index: usize) {
        let (grid, device) = (self.grid, &self.colours.topology.devices[index]);
        let half = [space.side / grid.cores as f32 / 2.0, space.side / 2.0, space.side / 2.0];
        let centre = grid.tile(device).centre();
        let height = grid.nearness(device.coords) + device.core_on_chip as f32 * space.nearness[0].signum();
        let (paint, clearness) = (self.colours.paint(index), if space.solid { 1.2 } else { self.clearness(height) });
        let mut label_at = None;
        for (axis, shade) in SHADES.into_iter().enumerate() {
            let towards_eye = space.nearness[axis].signum();
            let outer = if towards_eye > 0.0 { grid.torus.bounds[axis] - 1 } else { 0 };
            let covered = axis == 0 && device.core_on_chip != if towards_eye > 0.0 { grid.cores - 1 } else { 0 };
            if space.solid && (device.coords[axis] != outer || covered) {
                continue;
            }
            let edge = |axis: usize| space.axes[axis % 3] * half[axis % 3];
            let (middle, a, b) = (centre + edge(axis) * towards_eye, edge(axis + 1), edge(axis + 2));
            let face = Mark::polygon(&[middle - a - b, middle + a - b, middle + a + b, middle - a + b]);
            let face = face.fill(paint.faded(shade * clearness));
            self.add(height, if space.solid { face } else { face.stroke(paint.faded(clearness), 1.0) });
            if label_at.is_none() || space.nearness[axis].abs() > 0.6 {
                label_at = Some((middle, paint.faded(shade * clearness), space.nearness[axis].abs() > 0.6));
            }
        }
        let Some((middle, face, facing)) = label_at else { return };
        if facing || !space.solid {
            let id = Mark::text(if facing { middle } else { centre }, ID_SIZE - 1.5, device.id.to_string());
            self.add(height, id.centred().bold().fill(face.mixed(face.ink(), clearness.min(1.0))).detail(0.7));
        }
        self.add_target(height, index);
    }

    /// Arrows that show which way x, y and z run.
    fn draw_compass(&mut self, centre: Point, arm: f32) {
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let ahead = self.grid.direction(axis);
            self.add(height::TOP, Mark::line(centre, centre + ahead * arm).stroke(Paint::MUTED, arm / 28.0).arrow());
            let at = centre + ahead * arm + ahead.unit() * (0.3 * arm);
            self.add(height::TOP, Mark::text(at, 0.4 * arm, name).centred().fill(Paint::MUTED));
        }
    }

    /// What is farther fades, which is what makes a flat picture read as deep.
    fn clearness(&self, nearness: f32) -> f32 {
        (0.82 + 0.5 * nearness / self.grid.slice_area(0).width).clamp(0.55, 1.0)
    }
}
