//! Where the parts of a host go in its drawing, and the wires between them.

use crate::machine::interconnect::{PartKind, Parts, Wiring};
use crate::view::scene::{Mark, Rect, point};

const ROOT_WIDTH: f32 = 116.0;
const INNER_WIDTH: f32 = 86.0;
pub(super) const CARD_WIDTH: f32 = 150.0;
const COLUMN_GAP: f32 = 22.0;
const ROW_GAP: f32 = 5.0;
pub(super) const ROOT_HEIGHT: f32 = 56.0;
const ROOT_GAP: f32 = 14.0;

/// Where each part is.
pub(super) struct Layout<'a> {
    pub wiring: &'a Wiring<'a>,
    pub parts: Parts,
    pub areas: Vec<Rect>,
    /// By GPU.
    pub cards: Vec<Rect>,
}

impl<'a> Layout<'a> {
    pub(super) fn of(wiring: &'a Wiring<'a>) -> Self {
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
    pub(super) fn wire(&self, part: usize) -> Option<Mark> {
        let parent = self.parts.all[part].parent?;
        let (from, to) = (self.areas[parent].right(), self.areas[part].left());
        let bend = from.x + COLUMN_GAP / 2.0;
        Some(match self.parts.all[parent].parent {
            None => Mark::line(point(from.x, to.y), to),
            Some(_) => Mark::polyline(&[from, point(bend, from.y), point(bend, to.y), to]),
        })
    }

    /// The link between two NUMA nodes runs down the left side.
    pub(super) fn cpu_link(&self, a: usize, b: usize) -> Mark {
        let (from, to) = (self.areas[a].left(), self.areas[b].left());
        Mark::polyline(&[from, point(-12.0, from.y), point(-12.0, to.y), to])
    }

    pub(super) fn route(&self, from: PartKind, to: PartKind) -> Vec<Mark> {
        let step = |pair: &[usize]| match (self.parts.all[pair[0]].parent, self.parts.all[pair[1]].parent) {
            (None, None) => Some(self.cpu_link(pair[0], pair[1])),
            (parent, _) if parent == Some(pair[1]) => self.wire(pair[0]),
            _ => self.wire(pair[1]),
        };
        self.parts.route(from, to).windows(2).filter_map(step).collect()
    }

    pub(super) fn spoke(&self, gpu: usize) -> Mark {
        let from = self.cards[gpu].right();
        Mark::line(from, from + point(44.0, 0.0))
    }

    pub(super) fn arc(&self, a: usize, b: usize) -> Mark {
        let (from, to) = (self.cards[a].right(), self.cards[b].right());
        let out = point(24.0 + 0.4 * (to.y - from.y).abs().min(600.0), 0.0);
        Mark::curve(from, from + out, to + out, to)
    }
}
