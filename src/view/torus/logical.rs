//! The mesh as the program sees it: a table with the last axis across and the others down. Axes of size 1 are left out.

use super::Arrangement;
use super::colouring::Colours;
use super::grid::{ID_SIZE, cell, columns, rows};
use super::sheet::tile;
use crate::api::mesh::shown_axes;
use crate::base::wording::joined;
use crate::machine::topology::TpuTopology;
use crate::view::scene::{Mark, Paint, Point, Rect, Scene, fit_text, pace, point, text_width};

/// Starts the id of each of its targets.
pub(super) const PREFIX: &str = "m";
const SPACING: f32 = 4.0;
const LABEL_SIZE: f32 = 10.0;
/// Above the first row: the last axis's indices.
const HEAD: f32 = 26.0;
/// A row up to this long is never folded.
const MOST_ACROSS: u32 = 16;

/// Long rows fold onto several lines, and many rows are set in bands side by side, to come near a given aspect.
pub(super) struct Table {
    pub origin: Point,
    pitch: Point,
    length: u32,
    across: u32,
    row_height: f32,
    band_rows: u32,
    bands: u32,
    label_width: f32,
}

impl Table {
    pub(super) fn new(topology: &TpuTopology, mesh: &Arrangement, origin: Point, aspect: f32, most_width: f32) -> Self {
        let id_width = text_width(&topology.devices.last().map_or(0, |last| last.id).to_string(), ID_SIZE);
        let pitch = point((id_width + 10.0).max(36.0).ceil() + SPACING, 28.0 + SPACING);
        let (count, (outer, last)) = (mesh.devices().len() as u32, down_and_across(mesh));
        let length = mesh.size(last) as u32;
        let row_count = count / length;
        let across = match length {
            ..=MOST_ACROSS if row_count > 1 => length,
            _ => columns(length, point(pitch.x, pitch.y * row_count as f32), aspect).max(length.min(4)),
        };
        let label_width = text_width(&mesh.index_text(count as usize - 1, outer), LABEL_SIZE) + 16.0;
        // Lines of equal length, as far as the row divides.
        let across = across.div_ceil(across.div_ceil((((most_width - label_width) / pitch.x) as u32).max(1)));
        let row_height = rows(length, across, pitch).y + if across < length { 2.0 * SPACING } else { 0.0 };
        let row = point(label_width + across as f32 * pitch.x, row_height);
        let bands = if row_count > MOST_ACROSS { columns(row_count, row, aspect) } else { 1 };
        let band_rows = row_count.div_ceil(bands.min((most_width / row.x) as u32).max(1));
        let bands = row_count.div_ceil(band_rows);
        Self { origin, pitch, length, across, row_height, band_rows, bands, label_width }
    }

    pub(super) fn size(&self) -> Point {
        point(self.bands as f32 * self.band_width(), HEAD + self.band_rows as f32 * self.row_height)
    }

    fn band_width(&self) -> f32 {
        self.label_width + self.across as f32 * self.pitch.x
    }

    pub(super) fn cell(&self, position: usize) -> Rect {
        let (row, along) = (position as u32 / self.length, position as u32 % self.length);
        let start =
            point((row / self.band_rows) as f32 * self.band_width(), (row % self.band_rows) as f32 * self.row_height);
        let corner = self.origin + point(self.label_width, HEAD) + start + cell(along, self.across, self.pitch);
        Rect::new(corner.x, corner.y, self.pitch.x - SPACING, self.pitch.y - SPACING)
    }

    pub(super) async fn draw(&self, scene: &mut Scene, colours: &Colours<'_>, mesh: &Arrangement, name_size: f32) {
        let (outer, last) = down_and_across(mesh);
        let name = |axis: usize| fit_text(&mesh.axes[axis].0, 1.0, 12.0);
        let down = if outer.is_empty() {
            String::new()
        } else {
            format!("↓ {}\u{2003}", joined(outer.iter().copied().map(name), ", "))
        };
        scene.add(
            Mark::text(self.origin + point(8.0, -0.75 * name_size), name_size, format!("{down}→ {}", name(last)))
                .fill(Paint::MUTED)
                .always_lit(),
        );
        let mut texts = Vec::new();
        for (position, &device) in mesh.devices().iter().enumerate() {
            pace(position).await;
            let area = self.cell(position);
            let (shape, id) = tile(area, colours, device, String::new());
            scene.add(shape);
            texts.extend(id);
            let id = format!("{PREFIX}{}", colours.topology.devices[device].id);
            scene.add_target(id, colours.label(device), area);
        }
        let label = |at, text: String| Mark::text(at, LABEL_SIZE, text).fill(Paint::MUTED);
        for position in (0..mesh.devices().len()).step_by(self.length as usize) {
            if !outer.is_empty() {
                texts.push(
                    label(
                        self.cell(position).left() - point(6.0, 0.0),
                        mesh.index_text(position, outer.iter().copied()),
                    )
                    .right_aligned(),
                );
            }
            if (position as u32 / self.length).is_multiple_of(self.band_rows) {
                let heads = 0..self.across as usize;
                texts.extend(heads.map(|along| {
                    label(self.cell(position + along).top() - point(0.0, 10.0), along.to_string()).centred()
                }));
            }
        }
        texts.into_iter().for_each(|text| scene.add(text));
    }
}

fn down_and_across(mesh: &Arrangement) -> (Vec<usize>, usize) {
    let mut axes = shown_axes(&Vec::from_iter((0..mesh.axes.len()).map(|axis| mesh.size(axis) as u32)));
    let last = axes.pop().unwrap_or(0);
    (axes, last)
}
