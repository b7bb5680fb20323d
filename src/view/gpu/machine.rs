//! A host from left to right: NUMA nodes, bridges and switches, cards, and the NVLinks between the GPUs.

use super::target_id;
use crate::interconnect::{PartKind, Parts, Wiring, is_fast};
use crate::snapshot::LinkClass;
use crate::view::scene::{Mark, Overlay, Paint, Point, Rect, Scene, Swatch, device_colour, fit_text, point};
use crate::wording::{bytes, counted};

const ROOT_WIDTH: f32 = 116.0;
const INNER_WIDTH: f32 = 86.0;
const CARD_WIDTH: f32 = 150.0;
const FABRIC_WIDTH: f32 = 84.0;
const COLUMN_GAP: f32 = 22.0;
const ROW_GAP: f32 = 5.0;
const ROOT_HEIGHT: f32 = 56.0;
const ROOT_GAP: f32 = 14.0;

/// Where each part is.
struct Layout<'a> {
    wiring: &'a Wiring<'a>,
    parts: Parts,
    areas: Vec<Rect>,
    /// By GPU.
    cards: Vec<Rect>,
}

pub(crate) fn machine_picture(wiring: &Wiring) -> Scene {
    let layout = Layout::of(wiring);
    let name = wiring.host.name.as_ref().map(|name| format!(", host {name}")).unwrap_or_default();
    let mut scene = Scene::new(format!("Wiring of {}{name}", wiring.snapshot.title));
    if !layout.cards.is_empty() && layout.parts.is_inferred {
        scene.caption = "A switch or bridge is drawn only where the link classes show that cards share it.".to_owned();
    }
    layout.draw_pcie(&mut scene);
    layout.draw_fabric(&mut scene);
    layout.draw_direct_links(&mut scene);
    (0..layout.areas.len()).for_each(|part| layout.draw_part(part, &mut scene));
    if layout.parts.all.iter().any(|part| part.kind == PartKind::Unplaced) {
        scene.add_legend(Swatch::Dashed(Paint::NEUTRAL), "not shown by the source");
    }
    scene
}

/// Rings the GPUs, and traces the path between two of them, or from one to its nearest NICs.
pub(crate) fn machine_overlay(wiring: &Wiring, gpus: &[usize]) -> Overlay {
    let layout = Layout::of(wiring);
    let mut overlay = Overlay::selecting(gpus.iter().map(|&gpu| target_id(&[gpu])));
    let (wires, label) = match *gpus {
        [a, b] => match wiring.class(a, b) {
            Some(class) if !is_fast(class) => {
                (layout.route(PartKind::Gpu(a), PartKind::Gpu(b)), "the path between the two")
            }
            Some(_) if wiring.is_switched(a, b) == Some(true) => {
                (vec![layout.spoke(a), layout.spoke(b)], "the path between the two")
            }
            Some(_) => (vec![layout.arc(a, b)], "the path between the two"),
            None => return overlay,
        },
        [gpu] => {
            let nics = wiring.nearest_nics(gpu).map(|(_, nics)| nics).unwrap_or_default();
            let routes = nics.into_iter().flat_map(|nic| layout.route(PartKind::Gpu(gpu), PartKind::Nic(nic)));
            (routes.collect(), "the path to its nearest NIC")
        }
        _ => return overlay,
    };
    if !wires.is_empty() {
        overlay
            .legend
            .push(crate::view::scene::LegendEntry { swatch: Swatch::Line(Paint::DANGER, 3.0), label: label.into() });
    }
    overlay.marks = wires.into_iter().map(|wire| wire.stroke(Paint::DANGER, 3.0)).collect();
    overlay
}

impl<'a> Layout<'a> {
    fn of(wiring: &'a Wiring<'a>) -> Self {
        let parts = Parts::of(wiring);
        let mut depths = Vec::new();
        for part in &parts.all {
            depths.push(part.parent.map_or(0, |parent| depths[parent] + 1));
        }
        let column = |depth: usize| ROOT_WIDTH + COLUMN_GAP + (depth.max(1) - 1) as f32 * (INNER_WIDTH + COLUMN_GAP);
        let cards_x = column(depths.iter().copied().max().unwrap_or(0));
        let mut areas: Vec<Rect> = (parts.all.iter().zip(&depths))
            .map(|(part, &depth)| match part.kind {
                PartKind::Numa(_) | PartKind::Unplaced => Rect::new(0.0, 0.0, ROOT_WIDTH, ROOT_HEIGHT),
                PartKind::Gpu(_) => Rect::new(cards_x, 0.0, CARD_WIDTH, 34.0),
                PartKind::Nic(_) => Rect::new(cards_x, 0.0, CARD_WIDTH * 0.7, 17.0),
                _ => Rect::new(column(depth), 0.0, INNER_WIDTH, 20.0),
            })
            .collect();

        // A part's band holds the bands of its children, one under another, and the part sits half way down it.
        let (mut bands, mut inner) = (vec![0.0f32; areas.len()], vec![0.0f32; areas.len()]);
        for (index, part) in parts.all.iter().enumerate().rev() {
            bands[index] = inner[index].max(areas[index].height + ROW_GAP);
            part.parent.into_iter().for_each(|parent| inner[parent] += bands[index]);
        }
        let (mut next_child, mut next_root) = (vec![0.0; areas.len()], 0.0);
        let mut cards = vec![Rect::default(); wiring.gpus.len()];
        let is_unplaced = |index: &usize| parts.all[*index].kind == PartKind::Unplaced;
        let roots = || (0..areas.len()).filter(|&index| parts.all[index].parent.is_none());
        let order: Vec<usize> = (roots().filter(|root| !is_unplaced(root)).chain(roots().filter(is_unplaced)))
            .chain((0..areas.len()).filter(|&index| parts.all[index].parent.is_some()))
            .collect();
        for index in order {
            let part = &parts.all[index];
            let next = part.parent.map_or(&mut next_root, |parent| &mut next_child[parent]);
            let top = *next;
            *next += bands[index] + if part.parent.is_none() { ROOT_GAP } else { 0.0 };
            next_child[index] = top + (bands[index] - inner[index]) / 2.0;
            if part.parent.is_none() {
                areas[index].height = bands[index] - ROW_GAP;
            }
            areas[index].y = top + (bands[index] - areas[index].height) / 2.0;
            if let PartKind::Gpu(gpu) = part.kind {
                cards[gpu] = areas[index];
            }
        }
        Self { wiring, parts, areas, cards }
    }

    /// The wire from a part up to its parent. A NUMA node is as tall as all that hangs on it, so that one is straight.
    fn wire(&self, part: usize) -> Option<Mark> {
        let parent = self.parts.all[part].parent?;
        let (from, to) = (self.areas[parent].right(), self.areas[part].left());
        let bend = from.x + COLUMN_GAP / 2.0;
        Some(match self.parts.all[parent].parent {
            None => Mark::line(point(from.x, to.y), to),
            Some(_) => Mark::polyline(&[from, point(bend, from.y), point(bend, to.y), to]),
        })
    }

    /// The link between two NUMA nodes runs down the left side.
    fn cpu_link(&self, a: usize, b: usize) -> Mark {
        let (from, to) = (self.areas[a].left(), self.areas[b].left());
        Mark::polyline(&[from, point(-12.0, from.y), point(-12.0, to.y), to])
    }

    fn route(&self, from: PartKind, to: PartKind) -> Vec<Mark> {
        let step = |pair: &[usize]| match (self.parts.all[pair[0]].parent, self.parts.all[pair[1]].parent) {
            (None, None) => Some(self.cpu_link(pair[0], pair[1])),
            (parent, _) if parent == Some(pair[1]) => self.wire(pair[0]),
            _ => self.wire(pair[1]),
        };
        self.parts.route(from, to).windows(2).filter_map(step).collect()
    }

    fn draw_pcie(&self, scene: &mut Scene) {
        let mut any_known = false;
        for (index, part) in self.parts.all.iter().enumerate() {
            let Some(wire) = self.wire(index) else { continue };
            let is_known = part.parent.is_some_and(|parent| self.parts.all[parent].kind != PartKind::Unplaced);
            any_known |= is_known;
            scene.add(if is_known { wire } else { wire.dashed() }.stroke(Paint::NEUTRAL, 1.25));
        }
        if any_known {
            scene.add_legend(Swatch::Line(Paint::NEUTRAL, 1.25), "PCIe");
        }
        let nodes: Vec<_> =
            (0..self.areas.len()).filter(|&it| matches!(self.parts.all[it].kind, PartKind::Numa(_))).collect();
        for pair in nodes.windows(2) {
            scene.add(self.cpu_link(pair[0], pair[1]).stroke(Paint::NEUTRAL, 3.0));
        }
        if nodes.len() > 1 {
            scene.add_legend(Swatch::Line(Paint::NEUTRAL, 3.0), "between NUMA nodes");
        }
    }

    /// The GPU's NVLinks that end on a switch.
    fn links_to_fabric(&self, gpu: usize) -> Option<u32> {
        let switched = (0..self.cards.len()).filter(|&peer| self.wiring.is_switched(gpu, peer) == Some(true));
        let by_peers = switched.filter_map(|peer| Some(bonded(self.wiring.class(gpu, peer)?))).max();
        self.wiring.gpus[gpu].nvlinks_to_switches.filter(|&links| links > 0).or(by_peers)
    }

    fn spoke(&self, gpu: usize) -> Mark {
        let from = self.cards[gpu].right();
        Mark::line(from, from + point(44.0, 0.0))
    }

    fn draw_fabric(&self, scene: &mut Scene) {
        let (colour, mut fabric) = (Paint::category(2), None::<Rect>);
        for (gpu, links) in (0..self.cards.len()).filter_map(|gpu| Some((gpu, self.links_to_fabric(gpu)?))) {
            let spoke = self.spoke(gpu);
            let port = Rect { x: spoke.bounds.end().x, width: FABRIC_WIDTH, ..self.cards[gpu] };
            fabric =
                Some(fabric.map_or(port.union(Rect::around(port.centre(), 1.0, ROOT_HEIGHT)), |it| it.union(port)));
            scene.add(
                Mark::text(spoke.bounds.centre() + point(0.0, -9.0), 10.0, format!("×{links}"))
                    .centred()
                    .fill(Paint::MUTED),
            );
            scene.add(spoke.stroke(colour, 4.0));
        }
        let Some(area) = fabric else { return };
        scene.add(Mark::rect(area).rounded(6.0).fill(colour.tint()).stroke(colour, 1.0));
        let snapshot = self.wiring.snapshot;
        let chips = self.wiring.host.nvswitch_count.filter(|&count| count > 0).map(|count| counted(count, "chip"));
        let reach = snapshot.nvlink_spans_hosts.then(|| counted(snapshot.hosts.len(), "host"));
        draw_lines(scene, area, "NVSwitch", chips.into_iter().chain(reach).collect());
        scene.add_legend(Swatch::Line(colour, 4.0), "NVLinks to the switches");
    }

    fn arc(&self, a: usize, b: usize) -> Mark {
        let (from, to) = (self.cards[a].right(), self.cards[b].right());
        let out = point(24.0 + 0.4 * (to.y - from.y).abs().min(600.0), 0.0);
        Mark::curve(from, from + out, to + out, to)
    }

    fn draw_direct_links(&self, scene: &mut Scene) {
        let (wiring, colour) = (self.wiring, Paint::category(6));
        let classes: Vec<_> = wiring.classes(false).into_iter().filter(|&class| is_fast(class)).collect();
        for (index, &class) in classes.iter().enumerate() {
            // The best class is the thickest.
            let width = (1.25 * (classes.len() - index) as f32).clamp(1.5, 5.0) + if index == 0 { 0.5 } else { 0.0 };
            let mut entry = None;
            for (a, b) in wiring.pairs().filter(|&(a, b)| wiring.class(a, b) == Some(class)) {
                let arc = self.arc(a, b).stroke(colour, width);
                let (mark, swatch, route) = match wiring.is_switched(a, b) {
                    Some(true) => continue,
                    Some(false) => (arc, Swatch::Line(colour, width), "direct"),
                    None => (arc.dashed(), Swatch::Dashed(colour), "direct or switched"),
                };
                scene.add(mark);
                entry = Some((swatch, route));
            }
            entry.into_iter().for_each(|(swatch, route)| scene.add_legend(swatch, format!("{class}, {route}")));
        }
    }

    fn draw_part(&self, part: usize, scene: &mut Scene) {
        let (area, kind) = (self.areas[part], self.parts.all[part].kind);
        let label = kind.label(self.wiring);
        let tile = Mark::rect(area).rounded(4.0);
        let small = |at: Point, text: &str| Mark::text(at, 10.5, fit_text(text, 10.5, area.width - 2.0));
        match kind {
            PartKind::Numa(id) => {
                scene.add(tile.fill(Paint::SURFACE).stroke(Paint::NEUTRAL, 1.0));
                draw_lines(scene, area, &label, self.numa_facts(part, id));
            }
            PartKind::Unplaced => {
                scene.add(tile.stroke(Paint::NEUTRAL, 1.0).dashed());
                scene.add(small(area.centre(), &label).centred().fill(Paint::MUTED));
            }
            PartKind::Gpu(gpu) => self.draw_gpu(gpu, scene),
            PartKind::Nic(_) => {
                scene.add(tile.rounded(area.height / 2.0).fill(Paint::BACKGROUND).stroke(Paint::NEUTRAL, 1.0));
                scene.add(small(area.centre(), &format!("NIC {label}")).centred().fill(Paint::MUTED));
            }
            _ => {
                scene.add(tile.fill(Paint::SURFACE).stroke(Paint::NEUTRAL, 1.0));
                scene.add(small(area.centre(), &label).centred());
            }
        }
    }

    fn numa_facts(&self, part: usize, id: Option<u32>) -> Vec<String> {
        let node = self.wiring.host.numa_nodes.iter().find(|node| Some(node.id) == id);
        let is_below = |gpu: &usize| self.parts.upwards(PartKind::Gpu(*gpu)).last() == Some(&part);
        let of_gpus = || (0..self.cards.len()).filter(is_below).find_map(|gpu| self.wiring.gpus[gpu].cpus.as_ref());
        let cpus = node.and_then(|node| node.cpus.as_ref()).or_else(of_gpus);
        let cpus = cpus.into_iter().flat_map(|cpus| match cpus.len() {
            0..=12 => vec![format!("CPUs {cpus}")],
            _ => vec!["CPUs".to_owned(), cpus.clone()],
        });
        cpus.chain(node.and_then(|node| node.memory_bytes).map(bytes)).collect()
    }

    fn draw_gpu(&self, gpu: usize, scene: &mut Scene) {
        let (device, area, label) = (self.wiring.gpus[gpu], self.cards[gpu], self.wiring.label(gpu));
        let colour = device_colour(&device.name);
        scene.add(Mark::rect(area).rounded(4.0).fill(colour.tint()).stroke(colour, 1.25));
        let model = device.model.as_deref().map(|model| model.trim_start_matches("NVIDIA "));
        let detail = device.problem.as_deref().or(model);
        let first_line = area.left() + point(8.0, if detail.is_some() { -7.0 } else { 0.0 });
        scene.add(Mark::text(first_line, 12.0, &label).bold());
        if let Some(bus_id) = &device.bus_id {
            let bus_id = fit_text(bus_id.strip_prefix("0000:").unwrap_or(bus_id), 10.0, 78.0);
            scene.add(
                Mark::text(point(area.end().x - 7.0, first_line.y), 10.0, bus_id)
                    .right_aligned()
                    .mono()
                    .fill(Paint::MUTED),
            );
        }
        if let Some(detail) = detail {
            let paint = if device.problem.is_some() { Paint::DANGER } else { Paint::TEXT };
            scene.add(
                Mark::text(first_line + point(0.0, 15.0), 10.0, fit_text(detail, 10.0, CARD_WIDTH - 12.0)).fill(paint),
            );
        }
        scene.add_target(target_id(&[gpu]), detail.map_or(label.clone(), |detail| format!("{label}\n{detail}")), area);
    }
}

fn bonded(class: LinkClass) -> u32 {
    class.rank().saturating_sub(LinkClass::Pix.rank())
}

/// A heading and lines under it, in the middle of a box.
fn draw_lines(scene: &mut Scene, area: Rect, heading: &str, lines: Vec<String>) {
    let mut at = area.centre() + point(0.0, -6.5 * lines.len() as f32);
    scene.add(Mark::text(at, 11.5, heading).centred().bold());
    for line in lines {
        at.y += 13.0;
        scene.add(Mark::text(at, 10.0, fit_text(&line, 10.0, area.width - 4.0)).centred().fill(Paint::MUTED));
    }
}
