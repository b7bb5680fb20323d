//! A host from left to right: NUMA nodes, bridges and switches, cards, and the NVLinks between the GPUs.

use super::layout::{CARD_WIDTH, Layout, ROOT_HEIGHT};
use super::{bonded, target_id};
use crate::base::wording::{bytes, counted, rate};
use crate::machine::interconnect::{INDIRECT, PartKind, Wiring, is_fast, untold_route};
use crate::view::scene::{
    LegendEntry, Mark, Overlay, Paint, Point, Rect, Scene, Swatch, device_colour, fit_text, point,
};

const FABRIC_WIDTH: f32 = 84.0;

pub(crate) fn machine_picture(wiring: &Wiring) -> Scene {
    let layout = Layout::of(wiring);
    let name = wiring.host.name.as_ref().map(|name| format!(", host {name}")).unwrap_or_default();
    let mut scene = Scene::new(format!("Wiring of {}{name}", wiring.snapshot.title));
    layout.draw_wiring(&mut scene);
    for part in &layout.parts.all {
        if let PartKind::Gpu(gpu) = part.kind {
            layout.draw_gpu(gpu, &mut scene);
        }
    }
    scene
}

/// Rings the GPUs, and traces the path between two of them, or from one to its nearest NICs.
pub(crate) fn machine_overlay(wiring: &Wiring, gpus: &[usize]) -> Overlay {
    let layout = Layout::of(wiring);
    let mut overlay = Overlay::selecting(gpus.iter().map(|&gpu| target_id(&[gpu])));
    let (wires, label) = match *gpus {
        [a, b] => (layout.between(a, b), "the path between the two"),
        [gpu] => {
            let nics = wiring.nearest_nics(gpu).map(|(_, nics)| nics).unwrap_or_default();
            let routes = nics.into_iter().flat_map(|nic| layout.route(PartKind::Gpu(gpu), PartKind::Nic(nic)));
            (routes.collect(), "the path to its nearest NIC")
        }
        _ => return overlay,
    };
    if !wires.is_empty() {
        overlay.legend.push(LegendEntry { swatch: Swatch::Line(Paint::ACCENT, 4.0), label: label.into() });
    }
    overlay.marks = wires.into_iter().map(|wire| wire.stroke(Paint::ACCENT, 4.0)).collect();
    overlay
}

/// A way from a GPU through its host. GPUs and NICs are given by their positions.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    /// By the best link that the two have.
    Peer(usize, usize),
    Pcie(usize, usize),
    Nic(usize, usize),
}

/// The wires of [`machine_picture`] that each way runs along, not yet stroked.
pub(crate) fn wires_along(wiring: &Wiring, ways: impl Iterator<Item = Way>) -> Vec<Vec<Mark>> {
    let layout = Layout::of(wiring);
    let wires = |way| match way {
        Way::Peer(a, b) => layout.between(a, b),
        Way::Pcie(a, b) => layout.route(PartKind::Gpu(a), PartKind::Gpu(b)),
        Way::Nic(gpu, nic) => layout.route(PartKind::Gpu(gpu), PartKind::Nic(nic)),
    };
    ways.map(wires).collect()
}

impl Layout<'_> {
    /// All but the cards of the GPUs.
    pub(super) fn draw_wiring(&self, scene: &mut Scene) {
        if !self.cards.is_empty() && self.parts.is_inferred {
            scene.caption += "A switch or bridge is drawn only where the link classes show that cards share it.";
        }
        self.draw_pcie(scene);
        self.draw_c2c(scene);
        self.draw_fabric(scene);
        self.draw_direct_links(scene);
        (0..self.areas.len()).for_each(|part| self.draw_part(part, scene));
        // The GPUs, and the start of the links between them.
        scene.focus =
            self.cards.iter().map(|&card| Rect { width: CARD_WIDTH + 44.0 + FABRIC_WIDTH, ..card }).reduce(Rect::union);
        if self.parts.all.iter().any(|part| part.kind == PartKind::Unplaced) {
            scene.add_legend(Swatch::Dashed(Paint::NEUTRAL), "connection not known");
        }
        if self.wiring.host.nics[..self.wiring.nic_count()].iter().any(|nic| nic.problem.is_some()) {
            scene.add_legend(Swatch::Line(Paint::DANGER, 1.0), "a NIC that carries nothing");
        }
    }

    fn between(&self, a: usize, b: usize) -> Vec<Mark> {
        match self.wiring.class(a, b) {
            Some(class) if !is_fast(class) => self.route(PartKind::Gpu(a), PartKind::Gpu(b)),
            Some(_) if self.wiring.is_switched(a, b) == Some(true) => vec![self.spoke(a), self.spoke(b)],
            Some(INDIRECT) | None => Vec::new(),
            Some(_) => vec![self.arc(a, b)],
        }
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

    /// Over the wire of each GPU whose link to the CPU is not PCIe.
    fn draw_c2c(&self, scene: &mut Scene) {
        let (colour, mut least) = (Paint::category(3), None::<u64>);
        for (index, part) in self.parts.all.iter().enumerate() {
            let PartKind::Gpu(gpu) = part.kind else { continue };
            if let Some((speed, wire)) = self.wiring.gpus[gpu].c2c_bytes_per_second.zip(self.wire(index)) {
                scene.add(wire.stroke(colour, 4.0));
                least = Some(least.map_or(speed, |least| least.min(speed)));
            }
        }
        if let Some(speed) = least {
            scene.add_legend(Swatch::Line(colour, 4.0), format!("NVLink-C2C to the CPU, {}", rate(speed as f64)));
        }
    }

    /// The GPU's NVLinks that end on a switch.
    fn links_to_fabric(&self, gpu: usize) -> Option<u32> {
        let switched = (0..self.cards.len()).filter(|&peer| self.wiring.is_switched(gpu, peer) == Some(true));
        let by_peers = switched.filter_map(|peer| Some(bonded(self.wiring.class(gpu, peer)?))).max();
        self.wiring.gpus[gpu].nvlinks_to_switches.filter(|&links| links > 0).or(by_peers)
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
        let chips = self.wiring.host.nvswitch_count.filter(|&count| count > 0).map(|count| counted(count, "chip"));
        let reach = Some(self.wiring.hosts_in_domain()).filter(|&hosts| hosts > 1).map(|hosts| counted(hosts, "host"));
        draw_lines(scene, area, "NVSwitch", chips.into_iter().chain(reach).collect());
        scene.add_legend(Swatch::Line(colour, 4.0), "NVLinks to the switches");
    }

    fn draw_direct_links(&self, scene: &mut Scene) {
        let (wiring, colour) = (self.wiring, Paint::category(5));
        // An indirect pair has no wire of its own.
        let classes: Vec<_> = wiring.classes(false).into_iter().filter(|&class| bonded(class) > 0).collect();
        for (index, &class) in classes.iter().enumerate() {
            // The best class is the thickest.
            let width = (1.25 * (classes.len() - index) as f32).clamp(1.5, 5.0) + if index == 0 { 0.5 } else { 0.0 };
            let mut entry = None;
            for (a, b) in wiring.pairs().filter(|&(a, b)| wiring.class(a, b) == Some(class)) {
                let arc = self.arc(a, b).stroke(colour, width);
                let (mark, swatch, route) = match wiring.is_direct(a, b) {
                    Some(false) => continue,
                    Some(true) => (arc, Swatch::Line(colour, width), "direct"),
                    None => (arc.dashed(), Swatch::Dashed(colour), untold_route(class)),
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
            PartKind::Gpu(_) => {}
            PartKind::Nic(nic) => {
                let has_problem = self.wiring.host.nics[nic].problem.is_some();
                let [edge, ink] = if has_problem { [Paint::DANGER; 2] } else { [Paint::NEUTRAL, Paint::MUTED] };
                scene.add(tile.rounded(area.height / 2.0).fill(Paint::BACKGROUND).stroke(edge, 1.0));
                scene.add(small(area.centre(), &format!("NIC {label}")).centred().fill(ink));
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

    pub(super) fn draw_gpu(&self, gpu: usize, scene: &mut Scene) {
        let (device, area, label) = (self.wiring.gpus[gpu], self.cards[gpu], self.wiring.label(gpu));
        let colour = device_colour(&device.name);
        let card = Mark::rect(area).rounded(4.0).stroke(colour, 1.25);
        scene.add(if device.hidden.is_some() {
            card.fill(Paint::BACKGROUND).dashed()
        } else {
            card.fill(colour.tint())
        });
        let model = device.model.as_deref().map(|model| model.trim_start_matches("NVIDIA "));
        let detail = device.problem.as_deref().or(device.hidden.as_deref()).or(model);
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

/// A heading and lines under it, in the middle of a box.
fn draw_lines(scene: &mut Scene, area: Rect, heading: &str, lines: Vec<String>) {
    let mut at = area.centre() + point(0.0, -6.5 * lines.len() as f32);
    scene.add(Mark::text(at, 11.5, heading).centred().bold());
    for line in lines {
        at.y += 13.0;
        scene.add(Mark::text(at, 10.0, fit_text(&line, 10.0, area.width - 4.0)).centred().fill(Paint::MUTED));
    }
}
