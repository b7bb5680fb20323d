//! Where each chip and device of a topology goes in a picture.

use super::Camera;
use crate::machine::topology::{Torus, TpuDevice, TpuTopology};
use crate::view::scene::{Point, Rect, point, text_width};

pub(super) const ID_SIZE: f32 = 12.0;
/// Between neighbouring chips of a plane.
pub(super) const GAP: f32 = 28.0;
/// Slices past this many devices in all are left out.
const MOST_DEVICES: usize = 20_000;
const CORE_GAP: f32 = 2.0;
/// Past this many chips a slice is a solid block in 3D, since nothing inside could be made out.
const MOST_OPEN_CHIPS: usize = 512;

/// An orthographic view, with x to the right, y down and z away from the eye until it is turned.
pub(super) struct Space {
    /// Where a step of one pixel along x, y and z goes on the screen.
    pub axes: [Point; 3],
    /// How much nearer the eye each of those steps comes.
    pub nearness: [f32; 3],
    /// From chip to chip.
    pub pitch: f32,
    /// Of a chip's cube.
    pub side: f32,
    pub solid: bool,
}

pub(super) struct Grid {
    pub torus: Torus,
    /// How many are drawn.
    pub slices: u32,
    pub cores: u32,
    /// `None` for planes side by side.
    pub space: Option<Space>,
    pub origin: Point,
    /// Of a plane's name. Large slices are seen from afar, where the usual size could not be read.
    pub name_size: f32,
    /// Above and to the left of a plane: room for wrap-around links, coordinates and its name.
    lead: Point,
    tile: Point,
    plane: Point,
    plane_columns: u32,
    slice: Point,
    slice_columns: u32,
}

impl Grid {
    /// Planes and slices are set in rows to come near the `aspect` of width to height.
    pub(super) fn new(topology: &TpuTopology, camera: Option<Camera>, least_width: f32, aspect: f32) -> Self {
        let (torus, cores) = (topology.torus(), topology.devices_per_chip);
        let slices = topology.slices.min((MOST_DEVICES / topology.slice_capacity()).max(1) as u32);
        let id_width = text_width(&topology.devices.last().map_or(0, |last| last.id).to_string(), ID_SIZE);
        let tile = point((id_width + 10.0).max(least_width).max(if cores > 1 { 32.0 } else { 38.0 }).ceil(), 38.0);
        let [x, y, z] = torus.bounds.map(|size| size as f32);
        let named = slices > 1 || torus.bounds[2] > 1;
        let name_size =
            if named { (1.1 * (x * y * z * slices as f32).sqrt()).clamp(12.0, 12.0 + 10.0 * x) } else { 0.0 };
        let lead = point(42.0 + name_size, 44.0 + 1.9 * name_size);
        let plane = lead + point(x * ((tile.x + CORE_GAP) * cores as f32 - CORE_GAP + GAP), y * (tile.y + GAP));
        let plane_columns = columns(torus.bounds[2], plane, if slices > 1 { aspect * 2.0 } else { aspect });
        let space = camera.map(|camera| Space::new(camera, torus, (id_width + 6.0).max(29.0) * cores as f32));
        let slice = match &space {
            // As large as it can get, so that it holds still while it turns.
            Some(space) => {
                let rim = if space.solid { 0.0 } else { -0.3 };
                let (across, tall) = (point(x + rim, z + rim).length() * space.pitch, (y + rim) * space.pitch);
                let tilt = (across / tall).atan().min(Camera::MOST_PITCH.to_radians());
                point(across + 40.0, tall * tilt.cos() + across * tilt.sin()) + point(5.5, 3.0) * space.loop_size(torus)
            }
            None => rows(torus.bounds[2], plane_columns, plane),
        };
        let (origin, slice_columns) = (Point::default(), columns(slices, slice, aspect));
        Self { torus, slices, cores, space, origin, name_size, lead, tile, plane, plane_columns, slice, slice_columns }
    }

    pub(super) fn is_solid(&self) -> bool {
        self.space.as_ref().is_some_and(|space| space.solid)
    }

    pub(super) fn size(&self) -> Point {
        rows(self.slices, self.slice_columns, self.slice)
    }

    pub(super) fn slice_area(&self, slice: u32) -> Rect {
        let corner = self.origin + cell(slice, self.slice_columns, self.slice);
        Rect::new(corner.x, corner.y, self.slice.x, self.slice.y)
    }

    pub(super) fn chip(&self, slice: u32, [x, y, z]: [u32; 3]) -> Rect {
        let area = self.slice_area(slice);
        let Some(space) = &self.space else {
            let width = (self.tile.x + CORE_GAP) * self.cores as f32 - CORE_GAP;
            let within = point(x as f32 * (width + GAP), y as f32 * (self.tile.y + GAP));
            let corner = area.origin() + cell(z, self.plane_columns, self.plane) + self.lead + within;
            return Rect::new(corner.x, corner.y, width, self.tile.y);
        };
        let side = space.side * if space.solid { 1.0 } else { 1.25 };
        Rect::around(area.centre() + space.project(self.offset([x, y, z])), side, side)
    }

    /// A chip's devices stand side by side on it.
    pub(super) fn tile(&self, device: &TpuDevice) -> Rect {
        let chip = self.chip(device.slice_index, device.coords);
        let core = device.core_on_chip as f32;
        let Some(space) = &self.space else {
            return Rect { x: chip.x + core * (self.tile.x + CORE_GAP), width: self.tile.x, ..chip };
        };
        let shift = space.axes[0] * (space.side * ((core + 0.5) / self.cores as f32 - 0.5));
        Rect::around(chip.centre() + shift, chip.width / self.cores as f32, chip.height)
    }

    /// Which way an axis runs on the screen. Between planes, z leaves by a chip's top right corner.
    pub(super) fn direction(&self, axis: usize) -> Point {
        match &self.space {
            Some(space) => space.axes[axis],
            None => [point(1.0, 0.0), point(0.0, 1.0), point(1.0, -1.0).unit()][axis],
        }
    }

    /// In 3D, how much nearer the eye a chip is than the middle of its slice.
    pub(super) fn nearness(&self, coords: [u32; 3]) -> f32 {
        let [x, y, z] = self.offset(coords);
        self.space.as_ref().map_or(0.0, |Space { nearness: [a, b, c], .. }| a * x + b * y + c * z)
    }

    /// In 3D, from the middle of the slice to a chip.
    fn offset(&self, coords: [u32; 3]) -> [f32; 3] {
        let pitch = self.space.as_ref().map_or(0.0, |space| space.pitch);
        let along = |axis: usize| (coords[axis] as f32 - (self.torus.bounds[axis] - 1) as f32 / 2.0) * pitch;
        [along(0), along(1), along(2)]
    }
}

impl Space {
    fn new(camera: Camera, torus: Torus, side: f32) -> Self {
        let [(sin_yaw, cos_yaw), (sin_pitch, cos_pitch)] =
            [camera.yaw, camera.pitch].map(|it| it.to_radians().sin_cos());
        let solid = torus.chip_count() > MOST_OPEN_CHIPS;
        Self {
            axes: [point(cos_yaw, sin_yaw * sin_pitch), point(0.0, cos_pitch), point(sin_yaw, -cos_yaw * sin_pitch)],
            nearness: [sin_yaw * cos_pitch, -sin_pitch, -cos_yaw * cos_pitch],
            pitch: if solid { side + 3.0 } else { side * 2.0 + 58.0 },
            side,
            solid,
        }
    }

    /// Of the label of a wrap-around loop, which needs a few times as much room. Zero if there is none.
    pub(super) fn loop_size(&self, Torus { bounds: [x, _, z], wrap, .. }: Torus) -> f32 {
        if wrap.contains(&true) { (point(x as f32, z as f32).length() * self.pitch / 42.0).max(16.0) } else { 0.0 }
    }

    pub(super) fn project(&self, [x, y, z]: [f32; 3]) -> Point {
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }
}

/// How many columns of `count` cells show them largest on a screen of this aspect, preferring full rows.
pub(super) fn columns(count: u32, cell: Point, aspect: f32) -> u32 {
    let mut best = (f32::INFINITY, 1);
    for columns in 1..=count {
        let size = rows(count, columns, cell);
        let cost = size.x.max(size.y * aspect) * if count.is_multiple_of(columns) { 1.0 } else { 1.2 };
        if cost <= best.0 {
            best = (cost, columns);
        }
    }
    best.1
}

/// The size of `count` cells set in rows.
pub(super) fn rows(count: u32, columns: u32, cell: Point) -> Point {
    point(columns as f32 * cell.x, count.div_ceil(columns) as f32 * cell.y)
}

/// The corner of one of those cells.
pub(super) fn cell(index: u32, columns: u32, size: Point) -> Point {
    point((index % columns) as f32 * size.x, (index / columns) as f32 * size.y)
}
