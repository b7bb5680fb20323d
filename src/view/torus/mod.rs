//! Pictures of TPU slices and of the meshes laid on them. Chooses no layout: it draws those that it is given.

mod arrangement;
mod camera;
mod colouring;
mod document;
pub(crate) mod facts;
mod grid;
mod highlight;
mod layout;
mod logical;
mod loops;
mod planes;
mod sheet;
mod space;
#[cfg(test)]
mod tests;
mod wires;

use std::rc::Rc;

pub(crate) use arrangement::{Arrangement, device_with_id};
pub(crate) use camera::Camera;
use colouring::Colours;
pub(crate) use colouring::{Choice, Colouring};
use grid::Grid;
pub(crate) use layout::Layout;
use logical::Table;
use sheet::{Drawn, Sheet};

use super::scene::{Mark, Paint, Point, Rect, Scene, Swatch, Work, pause_if, point, text_width};
use super::traffic::{Traffic, Way};
use crate::base::wording::{counted, joined};
use crate::machine::topology::TpuTopology;

/// Start the target ids of the first and the second layout. The rest of an id is the device's.
const SHEET_PREFIXES: [&str; 2] = ["", "b"];

/// The width to height that a figure aims for.
const ASPECT: f32 = 1.6;
/// What a phone can show at full size.
const NARROW_WIDTH: f32 = 300.0;

/// What to draw.
#[derive(Clone)]
pub(crate) struct Figure {
    pub topology: Rc<TpuTopology>,
    /// None for the bare slice. One is drawn with its logical table; two, of the same axes, are compared.
    pub layouts: Rc<[Layout]>,
    pub colouring: Colouring,
    /// `None` for planes side by side.
    pub camera: Option<Camera>,
    /// Whether its parts go under one another, for a narrow screen.
    pub stacked: bool,
}

/// A figure's scene, and where its parts are.
pub(crate) struct Drawing {
    pub scene: Rc<Scene>,
    figure: Figure,
    grids: Vec<Grid>,
    table: Option<Table>,
    /// For each grid, the paint of each device.
    paints: Vec<Vec<Paint>>,
}

/// A grid for each layout, and the logical mesh.
struct Parts {
    grids: Vec<Grid>,
    table: Option<Table>,
}

/// The page's picture of a slice, with the layouts of `mesh` if it has any, as an SVG file.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn svg(
    topology: &TpuTopology,
    mesh: Option<&crate::api::mesh::Mesh>,
    colour_by: &str,
    in_3d: bool,
) -> crate::base::diagnostic::Result<String> {
    let layouts: Rc<[Layout]> = mesh.map(|mesh| Layout::of_mesh(topology, mesh)).unwrap_or_default();
    let choices = Colouring::choices(layouts.first().map(|layout| &layout.arrangement));
    let (colouring, camera) = (Choice::find(&choices, colour_by)?.colouring.clone(), in_3d.then_some(Camera::START));
    Ok(Figure { topology: Rc::new(topology.clone()), layouts, colouring, camera, stacked: false }
        .draw()
        .finish()
        .scene
        .to_svg(false))
}

impl PartialEq for Figure {
    /// The large parts are compared by address.
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.topology, &other.topology)
            && Rc::ptr_eq(&self.layouts, &other.layouts)
            && (&self.colouring, self.camera, self.stacked) == (&other.colouring, other.camera, other.stacked)
    }
}

impl Figure {
    pub(crate) fn draw(self) -> Work<Drawing> {
        Work::new(self.build())
    }

    async fn build(self) -> Drawing {
        let arrangements = self.layouts.iter().map(|layout| Some(&layout.arrangement));
        let arrangements = arrangements.chain(self.layouts.is_empty().then_some(None));
        let mut colours = Vec::new();
        for mesh in arrangements {
            colours.push(Colours::new(&self.colouring, &self.topology, mesh));
            pause_if(colours[0].is_large()).await;
        }
        let most_load = colours.iter().map(|colours| colours.most_load).max().unwrap_or(0);
        colours.iter_mut().for_each(|colours| colours.most_load = most_load);

        let (beside, under) = (self.lay_out(&colours[0], false), self.lay_out(&colours[0], true));
        let Parts { grids, table } = if self.stacked || under.cost() < beside.cost() { under } else { beside };
        let (mut scene, mut drawn) = (Scene::new(self.title()), Drawn::default());
        let heading_size = heading_size(&grids[0]);
        let heading = |at: Point, text: &str| {
            Mark::text(at + point(8.0, -1.9 * heading_size), heading_size, text).bold().always_lit()
        };
        for (index, (grid, prefix)) in grids.iter().zip(SHEET_PREFIXES).enumerate() {
            scene.reserve(Rect::new(grid.origin.x, grid.origin.y, grid.size().x, grid.size().y));
            drawn = Sheet::new(grid, &colours[index], prefix, drawn).draw(&mut scene).await;
            if let Some(layout) = self.layouts.get(index) {
                scene.add(heading(grid.origin, layout.name));
                scene.add(
                    Mark::text(grid.origin + point(8.0, -0.6 * heading_size), 0.8 * heading_size, &layout.score)
                        .fill(Paint::MUTED)
                        .always_lit(),
                );
            }
        }
        if let (Some(table), Some(mesh)) = (&table, colours[0].arrangement) {
            scene.add(heading(
                table.origin,
                if self.colouring == Colouring::Replica { "Replicas" } else { "Logical mesh" },
            ));
            table.draw(&mut scene, &colours[0], mesh, 0.8 * heading_size).await;
        }
        self.explain(&mut scene, &colours[0], &grids[0], drawn);
        let paints = |colours: &Colours| (0..self.topology.devices.len()).map(|device| colours.paint(device)).collect();
        let paints = colours.iter().map(paints).collect();
        Drawing { scene: Rc::new(scene), figure: self, grids, table, paints }
    }

    /// With the second part, which is the other layout or the logical mesh, beside the first or under it.
    fn lay_out(&self, colours: &Colours, under: bool) -> Parts {
        let last = colours.arrangement.and_then(|mesh| mesh.devices().last());
        let note_width = last.map_or(0.0, |&device| text_width(&colours.note(device), sheet::NOTE_SIZE).min(70.0));
        let (grid_aspect, table_aspect) = match (self.layouts.len(), under) {
            // One column, which is read by panning down. A larger slice would be too long for that.
            _ if self.stacked && self.topology.devices.len() <= 256 => (0.0, 2.0),
            _ if self.stacked => (0.9, 2.0),
            (0, _) => (ASPECT, 0.0),
            (_, true) => (2.0 * ASPECT, 4.0 * ASPECT),
            (_, false) => (0.7 * ASPECT, 0.4 * ASPECT),
        };
        let grid = || Grid::new(&self.topology, self.camera, note_width + 4.0, grid_aspect);
        let mut grids = vec![grid()];
        let size = grids[0].size();
        let next =
            if under { point(0.0, size.y + 3.6 * heading_size(&grids[0])) } else { point(size.x * 1.03 + 16.0, 0.0) };
        if self.layouts.len() > 1 {
            grids.push(grid());
            grids[1].origin = next;
            return Parts { grids, table: None };
        }
        // Beside a solid block the table would be most of the marks, and each turn draws them all again.
        let mesh = colours.arrangement.filter(|_| !grids[0].is_solid() && grids[0].slices == self.topology.slices);
        let most_width = if self.stacked { size.x.max(NARROW_WIDTH) } else { f32::INFINITY };
        Parts { grids, table: mesh.map(|mesh| Table::new(&self.topology, mesh, next, table_aspect, most_width)) }
    }

    fn title(&self) -> String {
        let name = self.topology.name_with_slices();
        let Some(layout) = self.layouts.first() else { return name };
        format!(
            "{name} as {}",
            joined(layout.arrangement.axes.iter().map(|(name, size)| format!("{name}={size}")), ", ")
        )
    }

    /// Writes the legend and the caption.
    fn explain(&self, scene: &mut Scene, colours: &Colours, grid: &Grid, drawn: Drawn) {
        let (topology, flat) = (&self.topology, grid.space.is_none());
        let solid = grid.is_solid();
        let axis_name = |axis: usize| colours.arrangement.map_or("", |mesh| &mesh.axes[axis].0);
        scene.caption = match self.colouring {
            Colouring::Host => "Coloured by host. ".to_owned(),
            Colouring::Axis(axis) => format!("Each colour is one ring of {}. ", axis_name(axis)),
            Colouring::Load(axis) => {
                format!(
                    "The darker a link, the more routes share it when every device sends to the next on {}. ",
                    axis_name(axis)
                )
            }
            Colouring::Replica => "Coloured by replica. ".to_owned(),
            Colouring::Shard(_) => "Devices with one shard number hold the same part of the array. ".to_owned(),
            Colouring::Traffic(_) => String::new(),
        };
        colours.add_legend(scene);
        let wraps = grid.torus.wrap[..if flat { 2 } else { 3 }].contains(&true) && !solid;
        let entries = [
            (flat, Swatch::Outline(Paint::BORDER), "host"),
            (wraps, Swatch::Dashed(planes::LINK), "wrap-around link"),
            (drawn.short_steps, Swatch::Arrow(Paint::MUTED, sheet::STEP_WIDTHS[0]), "1 hop"),
            (drawn.long_steps, Swatch::Arrow(Paint::MUTED, sheet::STEP_WIDTHS[1]), "2 hops, or more where numbered"),
        ];
        entries.into_iter().filter(|entry| entry.0).for_each(|(_, swatch, label)| scene.add_legend(swatch, label));
        let traffic = if let Colouring::Traffic(traffic) = &self.colouring { Some(traffic) } else { None };
        let has_figures =
            |it: &&Rc<Traffic>| !colours.is_large() && it.loads().iter().any(|load| load.way != Way::Network);
        let unit = traffic.filter(has_figures).map(|it| it.unit().1);
        let is_tagged = traffic.is_some_and(|traffic| !traffic.groups.names.is_empty());
        let under = if matches!(self.colouring, Colouring::Shard(_)) { "shard" } else { "index" };
        let sentences = [
            (unit.is_some(), &*format!("The numbers on links are in {}. ", unit.unwrap_or_default())),
            (
                traffic.is_some() && colours.is_large() && !is_tagged,
                "Each chip has the colour of its busiest link; zoom in to see the links. ",
            ),
            (drawn.network_stubs, "An arrow ↖ goes onto the data-centre network. "),
            (
                flat && colours.arrangement.is_some() && !is_tagged,
                &*format!("Each device shows its id, with its {under} underneath. "),
            ),
            (flat && colours.arrangement.is_none(), "Numbers are device ids. "),
            (drawn.corner_stubs, "An arrow at a corner goes to another plane: ↗ to a higher z, ↙ to a lower. "),
            (
                flat && topology.bounds[2] > 1 && !drawn.corner_stubs,
                "Each chip also links to the chip at the same x and y in the next plane. ",
            ),
            (
                !flat && grid.torus.wrap.contains(&true),
                "Every row of chips along an axis that wraps around is joined end to end, as its loop shows for one. ",
            ),
            (drawn.between_slices, "Steps between slices cross the data-centre network. "),
            (solid, "Only the outside is drawn; the planes show every chip. "),
            (topology.twisted, "Where twisted links land is not confirmed, so this is drawn as a plain torus. "),
            (topology.wrap.is_none(), "Wrap-around links are unknown. "),
            (flat && !topology.is_complete(), "Dashed chips are not in the listing. "),
            (grid.slices < topology.slices, &*format!("Only the first {} are drawn. ", counted(grid.slices, "slice"))),
        ];
        scene.caption.extend(sentences.into_iter().filter(|sentence| sentence.0).map(|sentence| sentence.1));
        scene.caption.extend(facts::id_note(topology));
    }
}

impl Parts {
    /// Lower where they can be shown larger, and with less empty room.
    fn cost(&self) -> f32 {
        let ends = self.grids.iter().map(|grid| grid.origin + grid.size());
        let ends = ends.chain(self.table.as_ref().map(|table| table.origin + table.size()));
        let size = ends.fold(Point::default(), |size, end| point(size.x.max(end.x), size.y.max(end.y)));
        size.x.max(size.y * ASPECT) * (size.x * size.y).sqrt().sqrt()
    }
}

/// Headings grow with the picture, which is scaled down to be seen whole.
fn heading_size(grid: &Grid) -> f32 {
    let size = grid.size();
    // A long column is not seen whole.
    ((size.y * ASPECT).clamp(size.x, 3.0 * size.x) / 75.0).max(15.0)
}

impl Drawing {
    pub(crate) fn figure(&self) -> &Figure {
        &self.figure
    }

    /// The device that one of the scene's targets stands for.
    pub(crate) fn device_of(&self, target: &str) -> Option<usize> {
        device_with_id(&self.figure.topology, target.trim_start_matches(char::is_alphabetic).parse().ok()?)
    }
}
