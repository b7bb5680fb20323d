//! Draws a cluster: its hosts, its racks, and the rails and switches that are assumed.

use itertools::Itertools;

use super::batch::Batch;
use super::floor::{Floor, HostColumn, HostRow, MOST_HOSTS, Place};
use super::groups::Groups;
use crate::base::wording::{counted, number};
use crate::view::scene::{Mark, Overlay, Paint, Rect, Scene, Swatch, fit_text, point};

/// Past this, a GPU has no label and is no target; its host still is.
const MOST_LABELLED_GPUS: usize = 1024;
/// As many as fit on a GPU.
const MOST_LETTERS: usize = 5;
/// The zoom below which a large scene leaves out its labels.
const LABEL_ZOOM: f32 = 0.55;

/// The parts of one row that are drawn in batches.
#[derive(Default, Clone)]
struct RowParts {
    hosts: Batch,
    links: Batch,
    wires: Batch,
    adapters: Batch,
    /// By category, and last those without one.
    gpus: [Batch; Paint::CATEGORY_COUNT + 1],
}

fn link_paint() -> Paint {
    Paint::category(2)
}

impl Floor {
    /// `suspects` are indices into the snapshot's hosts. The GPUs of each of `groups` get one colour, and
    /// the links that they use are lit.
    pub(crate) fn scene(&self, suspects: &[usize], groups: Option<&Groups>) -> Scene {
        let mut scene =
            Scene::new(format!("The cluster of {}: {}", self.title, counted(self.hosts.len() + self.left_out, "host")));
        let mut group_of = vec![None; self.seats.len()];
        for (group, members) in groups.iter().flat_map(|it| it.members.iter().enumerate()) {
            members.iter().for_each(|&id| group_of.get_mut(id as usize).into_iter().for_each(|it| *it = Some(group)));
        }
        let group = |id: u32| group_of[id as usize];
        self.draw_hardware(&|id| group(id).map(|it| it % Paint::CATEGORY_COUNT), link_paint(), &mut scene);
        self.label_hosts(suspects, &mut scene);
        let tooltip = |id| group(id).zip(groups).map(|(group, it)| it.tooltip(group)).unwrap_or_default();
        self.label_gpus(&|id| (None, tooltip(id)), &mut scene);
        self.explain(!suspects.is_empty(), groups, &mut scene);
        groups.into_iter().for_each(|groups| self.draw_lights(groups, &mut scene));
        scene
    }

    pub(crate) fn selecting(&self, place: Option<Place>) -> Overlay {
        let has_slots = self.seats.len() <= MOST_LABELLED_GPUS;
        Overlay::selecting(place.map(|place| Place { slot: place.slot.filter(|_| has_slots), ..place }.id()))
    }

    /// `colour` gives the category of a GPU, by its id. `links` is the paint of the fast links.
    pub(super) fn draw_hardware(&self, colour: &dyn Fn(u32) -> Option<usize>, links: Paint, scene: &mut Scene) {
        let mut rows = vec![RowParts::default(); self.rows.len()];
        self.hosts.iter().for_each(|host| self.batch_host(host, &mut rows[host.row]));
        for id in 0..self.seats.len() as u32 {
            let Some((host, slot)) = self.seat(id) else { break };
            rows[host.row].gpus[colour(id).unwrap_or(Paint::CATEGORY_COUNT)].rect(host.gpu(slot));
        }
        self.rows.iter().zip(rows).for_each(|(row, parts)| self.draw_row(row, parts, links, scene));
        self.draw_spines(scene);
    }

    fn batch_host(&self, host: &HostColumn, parts: &mut RowParts) {
        parts.hosts.rect(host.area);
        if self.is_linked {
            self.link_gpus(host, 0..host.gpus, self.rows[host.row].rack.is_some(), &mut parts.links);
        }
        for slot in (0..host.gpus).filter(|_| self.has_network()) {
            let wire = self.adapter_wire(host, slot);
            parts.wires.line(&wire);
            parts.adapters.rect(Rect::around(wire[2], 5.0, 5.0));
        }
    }

    /// The line that joins some GPUs of a host, and leads on to the switches of its rack if it `goes_up`.
    pub(super) fn link_gpus(
        &self,
        host: &HostColumn,
        slots: impl Iterator<Item = u32> + Clone,
        goes_up: bool,
        batch: &mut Batch,
    ) {
        let Some((first, last)) = slots.clone().minmax().into_option() else { return };
        let top = host.link_port(first);
        let top = if goes_up { point(top.x, self.rows[host.row].switches().end().y) } else { top };
        batch.line(&[top, host.link_port(last)]);
        slots.for_each(|slot| batch.line(&[host.link_port(slot), host.gpu(slot).left()]));
    }

    fn draw_row(&self, row: &HostRow, parts: RowParts, links: Paint, scene: &mut Scene) {
        let mut marks = Vec::from_iter(parts.hosts.mark().map(|it| it.fill(Paint::SURFACE).stroke(Paint::BORDER, 1.0)));
        marks.extend(parts.links.mark().map(|it| it.stroke(links, 2.0)));
        marks.extend(parts.wires.mark().map(|it| it.stroke(Paint::NEUTRAL, 1.0).detail(0.3)));
        for rail in 0..self.rails() {
            let leaf = self.leaf(row, rail);
            let line = Mark::line(point(row.area.x, leaf.centre().y), leaf.left()).stroke(Paint::NEUTRAL, 1.0);
            marks.push(if self.are_rails_stated { line } else { line.dashed() });
            marks.push(Mark::rect(leaf).rounded(3.0).fill(Paint::BACKGROUND).stroke(Paint::NEUTRAL, 1.0).dashed());
            let label = if self.has_network() { format!("rail {rail}") } else { "network".to_owned() };
            marks.push(Mark::text(leaf.centre(), 9.0, label).centred().fill(Paint::MUTED).detail(LABEL_ZOOM));
        }
        marks.extend(parts.adapters.mark().map(|it| it.fill(Paint::MUTED).detail(0.3)));
        for (category, batch) in parts.gpus.into_iter().enumerate() {
            let paint = if category < Paint::CATEGORY_COUNT { Paint::category(category) } else { Paint::NEUTRAL };
            marks.extend(batch.mark().map(|it| it.fill(paint.faded(0.45))));
        }
        if let Some(rack) = row.rack {
            let area = row.switches();
            marks.push(Mark::rect(area).rounded(3.0).fill(links.tint()).stroke(links, 1.0));
            let label = fit_text(&format!("NVSwitches of domain {rack}"), 9.0, area.width);
            marks.push(Mark::text(area.centre(), 9.0, label).centred().detail(LABEL_ZOOM));
        }
        marks.into_iter().for_each(|mark| scene.add(mark));
    }

    fn draw_spines(&self, scene: &mut Scene) {
        if self.rows.len() == 1 && self.rails() == 1 {
            return;
        }
        let mut spines = Batch::default();
        self.join_leaves(self.rows.iter().cartesian_product(0..self.rails()), true, &mut spines);
        let width = (self.hosts.len() as f32 / 400.0).clamp(1.5, 4.0);
        spines.mark().into_iter().for_each(|mark| scene.add(mark.stroke(Paint::NEUTRAL, width).dashed()));
        let label = Mark::text(point(self.rows[0].spine_x - 6.0, self.top_y() + 8.0), 9.0, "spine");
        scene.add(label.right_aligned().fill(Paint::MUTED).detail(LABEL_ZOOM));
    }

    /// The ways from some leaves to each other, in the order of their rows.
    pub(super) fn join_leaves<'a>(
        &self,
        leaves: impl Iterator<Item = (&'a HostRow, u32)>,
        from_top: bool,
        batch: &mut Batch,
    ) {
        let ends = Vec::from_iter(leaves.map(|(row, rail)| (self.leaf(row, rail).right(), row.spine_x)));
        let stacks = Vec::from_iter(ends.chunk_by(|a, b| a.1 == b.1));
        for stack in &stacks {
            let ((first, x), (last, _)) = (stack[0], stack[stack.len() - 1]);
            stack.iter().for_each(|&(end, _)| batch.line(&[end, point(x, end.y)]));
            batch
                .line(&[point(x, if from_top || stacks.len() > 1 { self.top_y() } else { first.y }), point(x, last.y)]);
        }
        if let [first, .., last] = stacks[..] {
            batch.line(&[point(first[0].1, self.top_y()), point(last[0].1, self.top_y())]);
        }
    }

    pub(super) fn label_hosts(&self, suspects: &[usize], scene: &mut Scene) {
        for host in &self.hosts {
            let is_suspect = suspects.binary_search(&host.index).is_ok();
            let name =
                host.name.as_deref().map_or(host.index.to_string(), |name| fit_text(name, 9.0, host.area.width - 6.0));
            scene.add(Mark::text(host.area.top() + point(2.0, 9.0), 9.0, name).centred().detail(LABEL_ZOOM));
            if is_suspect {
                // It must show in a picture of any size.
                let width = (self.hosts.len() as f32 / 150.0).clamp(2.0, 12.0);
                scene.add(Mark::rect(host.area).rounded(2.0).stroke(Paint::DANGER, width));
                scene.add(Mark::circle(host.area.origin(), 4.0 + width).fill(Paint::DANGER));
                scene.add(Mark::text(host.area.origin(), 8.0 + width, "!").centred().bold().fill(Paint::BACKGROUND));
            }
            let label = format!(
                "{}\n{}{}",
                host.label(),
                counted(host.gpus, "GPU"),
                if is_suspect { "; faulty or different" } else { "" }
            );
            scene.add_target(Place { host: host.index, slot: None }.id(), label, host.area);
        }
    }

    /// `words` gives a tag to put after a GPU's id if there is room, and more lines for its tooltip.
    pub(super) fn label_gpus(&self, words: &dyn Fn(u32) -> (Option<String>, String), scene: &mut Scene) {
        for id in (0..self.seats.len() as u32).take_while(|_| self.seats.len() <= MOST_LABELLED_GPUS) {
            let Some((host, slot)) = self.seat(id) else { break };
            let (tag, group) = words(id);
            let tagged = tag.map(|tag| format!("{id} {tag}")).filter(|text| text.len() <= MOST_LETTERS);
            let text = Mark::text(host.gpu(slot).centre(), 9.0, tagged.unwrap_or(id.to_string()));
            scene.add(text.centred().detail(LABEL_ZOOM));
            let rail = self.rail_of.get(slot as usize).map(|rail| format!(", rail {rail}")).unwrap_or_default();
            let label = format!("GPU {id}\non {}{rail}{group}", host.label());
            scene.add_target(Place { host: host.index, slot: Some(slot) }.id(), label, host.gpu(slot));
        }
    }

    fn explain(&self, has_suspects: bool, groups: Option<&Groups>, scene: &mut Scene) {
        let gpu = groups.map_or((Paint::NEUTRAL, "GPU".to_owned()), |it| (Paint::category(0), it.legend()));
        scene.add_legend(Swatch::Fill(gpu.0.faded(0.45)), gpu.1);
        if self.is_linked {
            scene.add_legend(Swatch::Line(link_paint(), 2.0), self.fabric);
        }
        if self.has_network() {
            scene.add_legend(Swatch::Line(Paint::NEUTRAL, 1.0), format!("to the adapters, {}", self.network));
        }
        self.explain_network(scene);
        if has_suspects {
            scene.add_legend(Swatch::Outline(Paint::DANGER), "! faulty or different");
        }
    }

    pub(super) fn explain_network(&self, scene: &mut Scene) {
        scene.add_legend(Swatch::Dashed(Paint::NEUTRAL), if self.has_network() { "assumed" } else { "not known" });
        scene.caption += match self.has_network() {
            true => {
                "Each column is a host. No source tells how the switches are cabled, or whether the spine is oversubscribed."
            }
            false => "Each column is a host. The source does not tell its network.",
        };
        if self.left_out > 0 {
            scene.caption += &format!(" Only the first {} hosts are drawn.", number(MOST_HOSTS));
        }
    }
}
