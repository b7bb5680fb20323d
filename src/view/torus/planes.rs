//! A slice as flat planes side by side, one for each z.

use super::grid::GAP;
use super::sheet::{NOTE_SIZE, Sheet, WIRE_ZOOM, height, tile};
use super::wires::Reach;
use crate::machine::topology::Hop;
use crate::view::scene::{Mark, Paint, pace, point};

pub(super) const LINK: Paint = Paint::NEUTRAL;
const HOST_MARGIN: f32 = 8.0;

impl Sheet<'_> {
    pub(super) async fn draw_planes(&mut self) {
        for slice in 0..self.grid.slices {
            for z in 0..self.grid.torus.bounds[2] {
                self.draw_plane(slice, z);
            }
        }
        self.draw_hosts().await;
        self.draw_missing_chips();
        for device in self.devices() {
            pace(device).await;
            let area = self.grid.tile(&self.colours.topology.devices[device]);
            let (shape, texts) = tile(area, self.colours, device, self.colours.note(device));
            self.add(height::TILE, shape);
            // Texts of one size stay together, so that a canvas seldom changes its font.
            texts.into_iter().zip([0.1, 0.2]).for_each(|(text, lift)| self.add(height::TILE + lift, text));
            self.add_target(0.0, device);
        }
    }

    /// Its name, its coordinates and its links.
    fn draw_plane(&mut self, slice: u32, z: u32) {
        let (grid, bounds) = (self.grid, self.grid.torus.bounds);
        let first = grid.chip(slice, [0, 0, z]);
        let mut name = Vec::from_iter((self.colours.topology.slices > 1).then(|| format!("slice {slice}")));
        name.extend((bounds[2] > 1).then(|| format!("z = {z}")));
        if !name.is_empty() {
            let at = first.origin() - point(HOST_MARGIN, 42.0 + 0.5 * grid.name_size);
            self.add(height::TOP, Mark::text(at, grid.name_size, name.join(", ")).bold().always_lit());
        }
        let faint = if self.colours.has_arrows() { 0.4 } else { 0.8 };
        for (axis, across) in [(0, 1), (1, 0)] {
            for line in 0..bounds[across] {
                let mut coords = [0, 0, z];
                coords[across] = line;
                let start = grid.chip(slice, coords);
                let text = if line == 0 { format!("{}=0", ["x", "y"][across]) } else { line.to_string() };
                let label = match axis {
                    0 => Mark::text(start.left() - point(GAP - 2.0, 0.0), 10.0, text).right_aligned(),
                    _ => Mark::text(start.top() - point(0.0, GAP + 2.0), 10.0, text).centred(),
                };
                self.add(height::LINK, Mark { always_lit: !self.colours.is_large(), ..label.fill(Paint::MUTED) });
                coords[axis] = bounds[axis] - 1;
                let mut links = vec![Mark::line(start.centre(), grid.chip(slice, coords).centre())];
                if grid.torus.wrap[axis] {
                    let round = grid.link(slice, Hop { from: coords, axis, forward: true }, 0.0, Reach::Stub);
                    links.extend(round.into_iter().map(Mark::dashed));
                }
                for link in links {
                    self.add(height::LINK, link.stroke(LINK.faded(faint), 1.5).detail(WIRE_ZOOM));
                }
            }
        }
    }

    async fn draw_hosts(&mut self) {
        let grid = self.grid;
        let hosts = self.colours.topology.hosts();
        for (done, host) in hosts.iter().filter(|host| host.slice_index < grid.slices).enumerate() {
            pace(done).await;
            for cores in host.cores.chunk_by(|a, b| a.coords[2] == b.coords[2]) {
                let chips = cores.iter().map(|core| grid.chip(host.slice_index, core.coords));
                let Some(area) = chips.reduce(|all, chip| all.union(chip)) else { continue };
                let outline = Mark::rect(area.grown(HOST_MARGIN)).rounded(10.0).fill(Paint::SURFACE);
                self.add(height::HOST, outline.stroke(Paint::BORDER, 1.0).detail(WIRE_ZOOM));
                // The middle of a host is free, unless arrows pass there or it has a single row of chips.
                if !self.colours.has_arrows() && area.height > 2.0 * GAP {
                    let name = Mark::text(area.centre(), NOTE_SIZE, format!("host {}", host.id));
                    self.add(height::TILE + 0.3, name.centred().fill(Paint::MUTED));
                }
            }
        }
    }

    /// A listing of some processes leaves gaps.
    fn draw_missing_chips(&mut self) {
        let (grid, topology) = (self.grid, self.colours.topology);
        let chips = grid.torus.chip_count();
        let mut missing = vec![true; chips * grid.slices as usize];
        for device in self.devices() {
            missing[topology.place_of(&topology.devices[device]) / grid.cores as usize] = false;
        }
        for chip in (0..missing.len()).filter(|&chip| missing[chip]) {
            let area = grid.chip((chip / chips) as u32, grid.torus.chip_at(chip % chips));
            self.add(
                height::TILE,
                Mark::rect(area).rounded(5.0).fill(Paint::BACKGROUND).stroke(Paint::BORDER, 1.0).dashed(),
            );
        }
    }
}
