//! Lays out open scopes inside one another. Each is laid out by itself, and is then one large box among its siblings.
//!
//! An edge passes a frame through a *gate*: a box of no size in the frame's first or last layer. Axes are those of
//! [`super::layers`].

use std::cmp::Ordering;

use super::layers::{Edge, lay_out, ranks};
use crate::api::browse::{Level, Link};
use crate::view::scene::{Point, Rect, point};

const PADDING: f32 = 10.0;

/// What is to be laid out.
pub(super) struct Boxes<'a> {
    pub level: &'a Level,
    /// Of each part.
    pub sizes: Vec<Point>,
    /// The least size of each frame, and the room that a title takes before a frame's contents.
    pub least_frames: Vec<Point>,
    pub heading: Point,
}

#[derive(Default)]
pub(super) struct Nest {
    /// Parts, each with its centre.
    pub centres: Vec<(usize, Point)>,
    /// From the outermost in.
    pub frames: Vec<Rect>,
    pub wires: Vec<Wire>,
    pub area: Rect,
    /// How far across each gate is.
    gates: Vec<f32>,
}

/// The stretch of one or more links that lies in one scope.
pub(super) struct Wire {
    /// As in [`super::layers::Layout::routes`].
    pub route: Vec<Point>,
    pub crossing: u32,
    /// Whether it goes on inside a frame, where it may branch.
    pub goes_inside: bool,
    /// Whether it ends at a part.
    pub arrives: bool,
}

/// All edges from one part outside a frame share a gate, as do all edges to it.
struct Gate {
    part: u16,
    is_source: bool,
    is_last: bool,
}

impl Boxes<'_> {
    pub(super) fn lay_out(&self) -> Nest {
        self.scope(0, &[])
    }

    /// Recurses once for each frame, and a level has only a few.
    fn scope(&self, depth: u8, gates: &[Gate]) -> Nest {
        let Level { parts, links, frames, .. } = self.level;
        // Boxes are numbered: the parts at this depth, the frame if there is one, and the gates.
        let members: Vec<usize> = (0..parts.len()).filter(|&part| parts[part].depth == depth).collect();
        let frame = (depth < *frames).then_some(members.len());
        let count = members.len() + usize::from(frame.is_some());
        let box_of = |part: u16, is_source| match parts[usize::from(part)].depth.cmp(&depth) {
            Ordering::Equal => members.iter().position(|&member| member == usize::from(part)),
            Ordering::Greater => frame,
            Ordering::Less => Some(count + gates.iter().position(|it| (it.part, it.is_source) == (part, is_source))?),
        };
        let (mut edges, mut merged) = (Vec::<Edge>::new(), Vec::new());
        for link in links {
            let (Some(from), Some(to)) = (box_of(link.from, true), box_of(link.to, false)) else { continue };
            match edges.iter().position(|edge| edge.ends == [from, to]) {
                None if from == to || from.min(to) >= count => {}
                None => {
                    edges.push(Edge { ends: [from, to], offsets: [0.0; 2] });
                    merged.push(*link);
                }
                Some(known) => merged[known].crossing += link.crossing,
            }
        }
        let within = edges.iter().map(|edge| edge.ends.into()).filter(|&(from, to)| from < count && to < count);
        let mut ranks: Vec<usize> = ranks(count, &Vec::from_iter(within)).iter().map(|rank| rank + 1).collect();
        let last = ranks.iter().max().map_or(1, |rank| rank + 1);
        ranks.extend(gates.iter().map(|gate| if gate.is_last { last } else { 0 }));

        let end_at_frame = |edge: &Edge| edge.ends.iter().position(|&end| Some(end) == frame);
        let mut sizes: Vec<Point> = members.iter().map(|&part| self.sizes[part]).collect();
        let mut nest = Nest::default();
        if let Some(frame) = frame {
            let gate = |(edge, link): (&Edge, &Link)| {
                let other = 1 - end_at_frame(edge)?;
                let is_last = ranks[edge.ends[other]] > ranks[frame];
                Some(Gate { part: [link.from, link.to][other], is_source: other == 0, is_last })
            };
            nest = self.scope(depth + 1, &Vec::from_iter(edges.iter().zip(&merged).filter_map(gate)));
            let ends = edges.iter_mut().filter_map(|edge| Some((end_at_frame(edge)?, edge)));
            ends.zip(&nest.gates).for_each(|((end, edge), gate)| edge.offsets[end] = gate - nest.area.centre().y);
            sizes.push(point(nest.area.width, nest.area.height));
        }
        sizes.resize(ranks.len(), Point::default());
        let layout = lay_out(&sizes, &ranks, &edges);
        if let Some(frame) = frame {
            nest.frames.insert(0, nest.area);
            nest.shift(layout.centres[frame] - nest.area.centre());
        }
        nest.area = depth.checked_sub(1).map_or(layout.area, |frame| self.framed(layout.area, frame));
        nest.gates = layout.centres[count..].iter().map(|centre| centre.y).collect();
        for ((edge, link), mut route) in edges.iter().zip(merged).zip(layout.routes) {
            for (end, at) in edge.ends.into_iter().zip([0, route.len() - 1]).filter(|&(end, _)| end >= count) {
                route[at].x = if gates[end - count].is_last { nest.area.end().x } else { nest.area.x };
            }
            let (goes_inside, arrives) = (end_at_frame(edge).is_some(), edge.ends[1] < members.len());
            nest.wires.push(Wire { route, crossing: link.crossing, goes_inside, arrives });
        }
        nest.centres.extend(members.into_iter().zip(layout.centres));
        nest
    }

    fn framed(&self, contents: Rect, frame: u8) -> Rect {
        let (padded, least) = (contents.grown(PADDING), self.least_frames[usize::from(frame)]);
        let corner = padded.origin() - self.heading;
        padded.union(Rect::new(corner.x, corner.y, least.x, least.y))
    }
}

impl Nest {
    fn shift(&mut self, step: Point) {
        let routes = self.wires.iter_mut().flat_map(|wire| &mut wire.route);
        routes.chain(self.centres.iter_mut().map(|centre| &mut centre.1)).for_each(|at| *at = *at + step);
        self.frames.iter_mut().for_each(|frame| *frame = Rect { x: frame.x + step.x, y: frame.y + step.y, ..*frame });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::api::browse::{Part, PartKind};
    use crate::base::testing::cases;

    proptest! {
        #![proptest_config(cases(100))]

        #[test]
        fn frames_hold_just_their_parts_and_every_link_can_be_followed(
            depths in prop::collection::vec(0u8..3, 0..14),
            ends in prop::collection::vec(any::<(Index, Index)>(), 0..30),
        ) {
            let part = |depth| Part { id: String::new(), label: String::new(), kind: PartKind::Scope, tally: Vec::new(), depth };
            let parts = Vec::from_iter(depths.into_iter().chain([2]).map(part));
            let link = |(from, to): &(Index, Index)| {
                Link { from: from.index(parts.len()) as u16, to: to.index(parts.len()) as u16, crossing: 0 }
            };
            let links = ends.iter().map(link).filter(|link| link.from != link.to).collect();
            let level = Level { parts, links, frames: 2, ..Level::default() };
            let (sizes, least_frames) = (vec![point(60.0, 30.0); level.parts.len()], vec![point(150.0, 0.0); 2]);
            let nest = Boxes { level: &level, sizes, least_frames, heading: point(0.0, 20.0) }.lay_out();
            let area = |part: usize| Rect::around(nest.centres.iter().find(|it| it.0 == part).unwrap().1, 60.0, 30.0);
            for (index, part) in level.parts.iter().enumerate() {
                let around = nest.frames.iter().filter(|frame| frame.meets(area(index)));
                prop_assert_eq!(around.count(), usize::from(part.depth));
            }
            for link in &level.links {
                let mut reached = vec![area(link.from.into()).grown(0.1)];
                for _ in 0..3 {
                    let onward = nest.wires.iter().filter(|wire| reached.iter().any(|it| it.contains(wire.route[0])));
                    reached = onward.map(|wire| Rect::around(*wire.route.last().unwrap(), 0.2, 0.2)).chain(reached.clone()).collect();
                }
                prop_assert!(reached.iter().any(|end| end.meets(area(link.to.into()))));
            }
        }
    }
}
