//! Draws one layout on the chips: the devices, and the traffic between them.

use super::colouring::{Colouring, Colours};
use super::grid::{Grid, ID_SIZE};
use super::wires::{Reach, middle};
use super::{Arrangement, device_with_id};
use crate::api::mesh::LinkLoad;
use crate::base::sort::Sort as _;
use crate::machine::topology::Hop;
use crate::view::scene::{Mark, Paint, Rect, Scene, pace, pause_if, point};
use crate::view::traffic::{Traffic, Way};

pub(super) const NOTE_SIZE: f32 = 9.0;
/// Of a step of one hop, and of a longer one.
pub(super) const STEP_WIDTHS: [f32; 2] = [2.0, 1.25];
/// Below this zoom a large picture shows only the devices.
pub(super) const WIRE_ZOOM: f32 = 0.4;
/// More arcs between planes or slices than this would hide the picture.
const MOST_ARCS: usize = 8;

/// Marks in the making, each with its height: higher ones cover lower ones.
pub(super) struct Sheet<'a> {
    pub grid: &'a Grid,
    pub colours: &'a Colours<'a>,
    /// Starts the id of each of its targets.
    prefix: &'a str,
    marks: Vec<(f32, Mark)>,
    /// Devices, by index.
    targets: Vec<(f32, usize)>,
    pub drawn: Drawn,
}

/// What the legend has to explain.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawn {
    pub short_steps: bool,
    pub long_steps: bool,
    pub corner_stubs: bool,
    pub between_slices: bool,
    pub network_stubs: bool,
}

/// Heights in a picture of planes. In 3D the height is the nearness to the eye.
pub(super) mod height {
    pub(crate) const HOST: f32 = -3.0;
    pub(crate) const LINK: f32 = -2.0;
    pub(crate) const TILE: f32 = -1.0;
    pub(crate) const TOP: f32 = 1e5;
}

impl<'a> Sheet<'a> {
    pub(super) fn new(grid: &'a Grid, colours: &'a Colours<'a>, prefix: &'a str, drawn: Drawn) -> Self {
        Self { grid, colours, prefix, marks: Vec::new(), targets: Vec::new(), drawn }
    }

    pub(super) async fn draw(mut self, scene: &mut Scene) -> Drawn {
        match &self.grid.space {
            Some(space) => self.draw_space(space).await,
            None => self.draw_planes().await,
        }
        let hidden = self.grid.is_solid();
        match (self.colours.colouring, self.colours.arrangement) {
            (&Colouring::Axis(axis), Some(mesh)) if !hidden => self.draw_steps(mesh, axis).await,
            (Colouring::Load(_), _) if !hidden => self.draw_loads().await,
            (Colouring::Traffic(traffic), _) if !hidden => self.draw_traffic(traffic).await,
            _ => {}
        }
        pause_if(self.colours.is_large()).await;
        self.marks.sort_by_cached_key(|&(height, _)| hundredths(height));
        self.targets.small_sort_by_key(|&(height, _)| hundredths(height));
        for (done, (_, mark)) in self.marks.into_iter().enumerate() {
            pace(done).await;
            scene.add(mark);
        }
        for (done, (_, index)) in self.targets.into_iter().enumerate() {
            pace(done).await;
            let device = &self.colours.topology.devices[index];
            let id = format!("{}{}", self.prefix, device.id);
            scene.add_target(id, self.colours.label(index), self.grid.tile(device));
        }
        self.drawn
    }

    pub(super) fn add(&mut self, height: f32, mark: Mark) {
        self.marks.push((height, mark));
    }

    pub(super) fn add_target(&mut self, height: f32, device: usize) {
        self.targets.push((height, device));
    }

    /// The devices of the slices that are drawn.
    pub(super) fn devices(&self) -> impl Iterator<Item = usize> + use<'a> {
        let (devices, slices) = (&self.colours.topology.devices, self.grid.slices);
        (0..devices.len()).filter(move |&device| devices[device].slice_index < slices)
    }

    /// The height of a link, or of the stub of a wrap-around link that is at the chip `end`.
    pub(super) fn link_height(&self, hop: Hop, end: [u32; 3]) -> f32 {
        let Some(space) = &self.grid.space else { return 0.0 };
        let outwards = if hop.forward == (end == hop.from) { 0.5 } else { -0.5 };
        self.grid.nearness(end) + outwards * space.pitch * space.nearness[hop.axis]
    }

    async fn draw_steps(&mut self, mesh: &Arrangement, axis: usize) {
        let (grid, devices) = (self.grid, &self.colours.topology.devices);
        let steps = (0..mesh.devices().len()).map(|position| mesh.step(position, axis));
        let plane =
            |device: usize| (devices[device].slice_index, grid.space.is_none().then_some(devices[device].coords[2]));
        let leaving = steps.clone().filter(|&(from, to)| plane(from) != plane(to)).take(MOST_ARCS + 1).count();
        let reach = if leaving > MOST_ARCS { Reach::Stub } else { Reach::Whole };
        for (done, (sender, receiver)) in steps.filter(|&(from, _)| devices[from].slice_index < grid.slices).enumerate()
        {
            pace(done).await;
            let (from, to, paint) = (&devices[sender], &devices[receiver], self.colours.paint(sender));
            let hops = (from.slice_index == to.slice_index).then(|| grid.torus.distance(from.coords, to.coords));
            let stub = reach == Reach::Stub && plane(sender) != plane(receiver);
            self.drawn.between_slices |= hops.is_none();
            for (mark, end) in grid.step(from, to, mesh.size(axis) == 2, reach).into_iter().zip([from, to]) {
                self.drawn.corner_stubs |= stub;
                let mark = mark.arrow().detail(WIRE_ZOOM);
                match grid.only_hop(from, to) {
                    Some(hop) => {
                        self.drawn.short_steps = true;
                        self.add(self.link_height(hop, end.coords) + 0.5, mark.stroke(paint, STEP_WIDTHS[0]));
                    }
                    None => self.add_long_step(mark, paint, hops, stub),
                }
            }
        }
    }

    /// `hops` is `None` between slices.
    fn add_long_step(&mut self, step: Mark, paint: Paint, hops: Option<u32>, stub: bool) {
        self.drawn.long_steps |= hops.is_some();
        let paint = long_step_paint(paint);
        if let Some(hops @ 3..) = hops {
            let at = if stub { step.bounds.centre() + point(-10.0, -3.0) } else { middle(&step) };
            let count = Mark::text(at, NOTE_SIZE + 0.5, hops.to_string()).centred().bold().detail(WIRE_ZOOM);
            let badge = Mark::rect(Rect::around(at, count.bounds.width + 7.0, 13.0)).rounded(6.5).detail(WIRE_ZOOM);
            self.add(height::TOP + 1.0, badge.fill(paint));
            self.add(height::TOP + 2.0, count.fill(paint.ink()));
        }
        self.add(height::TOP, step.stroke(paint, STEP_WIDTHS[1]));
    }

    async fn draw_loads(&mut self) {
        let (grid, colours) = (self.grid, self.colours);
        let loads = colours.loads.iter().filter(|link| link.slice_index < grid.slices);
        for (done, &LinkLoad { slice_index, hop, load }) in loads.enumerate() {
            pace(done).await;
            let stroke = (colours.load_paint(load), colours.load_width(load));
            self.add_load(slice_index, hop, stroke, (load > 1).then(|| load.to_string()));
        }
    }

    async fn draw_traffic(&mut self, traffic: &Traffic) {
        let (grid, topology) = (self.grid, self.colours.topology);
        for (done, load) in traffic.loads().iter().enumerate() {
            pace(done).await;
            let Some(sender) = device_with_id(topology, load.from).map(|device| &topology.devices[device]) else {
                continue;
            };
            // A pod's figures would be most of its marks. Its tooltips have them.
            let figure = (!self.colours.is_large()).then(|| traffic.figure(load));
            let (paint, width) = traffic.stroke(traffic.level(load));
            match load.way {
                _ if sender.slice_index >= grid.slices => {}
                Way::Torus(slice, hop) => self.add_load(slice, hop, (paint, width), figure),
                _ => {
                    self.drawn.network_stubs = true;
                    let corner = grid.tile(sender).origin();
                    let stub = Mark::line(corner + point(2.0, 2.0), corner - point(7.0, 7.0));
                    self.add(height::TOP, stub.stroke(paint, width).arrow().detail(WIRE_ZOOM));
                }
            }
        }
    }

    fn add_load(&mut self, slice: u32, hop: Hop, (paint, width): (Paint, f32), figure: Option<String>) {
        let grid = self.grid;
        // Under a program's traffic only a pod's chips show their load, so elsewhere the links must always be drawn.
        let is_needed = matches!(self.colours.colouring, Colouring::Traffic(_)) && !self.colours.is_large();
        let least_zoom = if is_needed { 0.0 } else { WIRE_ZOOM };
        self.drawn.corner_stubs |= hop.axis == 2 && grid.space.is_none();
        let aside = grid.direction(hop.axis).unit().turned() * if hop.forward { 10.0 } else { -10.0 };
        for (mark, end) in grid.link(slice, hop, 6.0, Reach::Stub).into_iter().zip([hop.from, grid.torus.end_of(hop)]) {
            if let Some(figure) = &figure {
                // A longer text needs more room beside a link that runs up or down.
                let aside = point(aside.x * (0.75 + 0.25 * figure.len().min(3) as f32), aside.y);
                let text = Mark::text(mark.bounds.centre() + aside, NOTE_SIZE, figure);
                self.add(height::TOP, text.centred().bold().detail(WIRE_ZOOM));
            }
            self.add(self.link_height(hop, end) + 0.5, mark.stroke(paint, width).arrow().detail(least_zoom));
        }
    }
}

/// A thin line needs more contrast than its ring's colour may have.
pub(super) fn long_step_paint(ring: Paint) -> Paint {
    ring.mixed(Paint::TEXT, 0.25)
}

/// A device's box, and over it its id and small print.
pub(super) fn tile(area: Rect, colours: &Colours, device: usize, note: String) -> (Mark, Vec<Mark>) {
    let (paint, id) = (colours.paint(device), colours.topology.devices[device].id);
    let shape = Mark::rect(area).rounded(5.0);
    let (shape, ink) = if colours.is_large() {
        (shape.fill(paint.faded(0.75)), paint.faded(0.75).ink())
    } else {
        (shape.fill(paint.faded(0.26)).stroke(paint, 1.25), Paint::TEXT)
    };
    let line = |down: f32, size: f32, text: String| {
        Mark::text(area.centre() + point(0.0, down), size, text).centred().fill(ink)
    };
    let mut texts = vec![line(if note.is_empty() { 0.0 } else { -5.5 }, ID_SIZE, id.to_string()).bold()];
    if !note.is_empty() {
        texts.push(line(8.5, NOTE_SIZE, note));
    }
    (shape, texts)
}

/// Heights that differ only by rounding keep the order in which they were added.
fn hundredths(height: f32) -> i32 {
    (height * 100.0) as i32
}
