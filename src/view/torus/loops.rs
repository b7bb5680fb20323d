//! Wrap-around in 3D. A loop for every row of chips would hide the slice, so each axis has one, on its outline.

use super::grid::Space;
use super::sheet::{Sheet, height};
use crate::machine::topology::Torus;
use crate::view::scene::{Mark, Paint, Rect, point, text_width};

impl Sheet<'_> {
    pub(super) fn draw_loops(&mut self, space: &Space, slice: u32) {
        let (grid, Torus { bounds, wrap, .. }) = (self.grid, self.grid.torus);
        let size = space.loop_size(grid.torus);
        for axis in (0..3).filter(|&axis| wrap[axis]) {
            // Seen end on, an axis has no direction of its own.
            let ahead = (space.axes[axis] + point(1e-3, -1e-3)).unit();
            // These signs put the three loops on edges of the outline that do not meet.
            let aside = ahead.turned() * [1.0, -1.0, -1.0][axis];
            let is_outer = |other: usize| space.axes[other].x * aside.x + space.axes[other].y * aside.y > 0.0;
            let mut coords = [0, 1, 2].map(|other| if is_outer(other) { bounds[other] - 1 } else { 0 });
            let [first, last] = [0, bounds[axis] - 1].map(|along| {
                coords[axis] = along;
                grid.chip(slice, coords).centre() + aside * (0.6 * space.side)
            });
            let (out, over) = (aside * (3.0 * size), ahead * (1.5 * size));
            let line = Mark::curve(last, last + out + over, first + out - over, first);
            self.add(height::TOP, line.stroke(Paint::TEXT, size / 8.0).dashed().arrow().always_lit());

            let label = format!("{} wraps around", ["x", "y", "z"][axis]);
            let width = 1.1 * text_width(&label, size);
            let (middle, room) = ((first + last) * 0.5 + out * 0.85, grid.slice_area(slice));
            // The picture would change its size if the label stuck out.
            let most = ((room.width - width) / 2.0 - size).max(0.0);
            let x = room.centre().x + (middle.x + aside.x * 3.0 * size - room.centre().x).clamp(-most, most);
            let at = point(x, middle.y);
            let plate = Mark::rect(Rect::around(at, width, 1.6 * size)).rounded(0.8 * size);
            self.add(height::TOP + 1.0, plate.fill(Paint::BACKGROUND).stroke(Paint::MUTED, size / 14.0).always_lit());
            self.add(height::TOP + 2.0, Mark::text(at, size, label).centred().bold().always_lit());
        }
    }
}
