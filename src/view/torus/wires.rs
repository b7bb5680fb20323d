//! The lines that join chips: links, and the steps of a ring. They come unpainted.

use super::grid::{GAP, Grid};
use crate::machine::topology::{Hop, TpuDevice};
use crate::view::scene::{Mark, Point, Rect, Segment, point};

/// How far a line sticks out of a chip when its other end is elsewhere.
const STUB: f32 = 19.0;
/// Between a line's end and its chip.
const CLEARANCE: f32 = 2.5;

/// How to draw what leaves its plane.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// A stub at the chip's corner, where there are too many to follow.
    Stub,
    /// An arc to the other end.
    Whole,
}

impl Grid {
    /// Whether a hop goes round from one edge of the slice to the other.
    pub(super) fn wraps(&self, hop: Hop) -> bool {
        hop.from[hop.axis] == if hop.forward { self.torus.bounds[hop.axis] - 1 } else { 0 }
    }

    /// One link, `lane` pixels to the left of the chips' middles. A wrap-around link is two stubs, out and in.
    pub(super) fn link(&self, slice: u32, hop: Hop, lane: f32, reach: Reach) -> Vec<Mark> {
        let (from, to) = (self.chip(slice, hop.from), self.chip(slice, self.torus.end_of(hop)));
        let ahead = self.direction(hop.axis) * if hop.forward { 1.0 } else { -1.0 };
        let between_planes = self.space.is_none() && hop.axis == 2;
        if between_planes {
            return vec![if reach == Reach::Whole { arc(from, to) } else { corner_stub(from, hop.forward) }];
        }
        let aside = ahead.unit().turned() * lane;
        let (start, end) = (self.port(from, ahead) + aside, self.port(to, ahead * -1.0) + aside);
        if !self.wraps(hop) {
            return vec![Mark::line(start, end)];
        }
        // An axis that points away is foreshortened, and its stubs would hide behind their chips.
        let stub = ahead * if self.space.is_some() { 1.6 * STUB / ahead.length().max(0.45) } else { STUB };
        vec![Mark::line(start, start + stub), Mark::line(end - stub, end)]
    }

    /// From one device of a ring to the next: the link between neighbours, and otherwise a curve.
    pub(super) fn step(&self, from: &TpuDevice, to: &TpuDevice, two_way: bool, reach: Reach) -> Vec<Mark> {
        let (start, end) = (self.tile(from), self.tile(to));
        if from.slice_index != to.slice_index {
            return Vec::from_iter(
                (reach == Reach::Whole && to.slice_index < self.slices).then(|| arc(start, end).dashed()),
            );
        }
        if let Some(hop) = self.only_hop(from, to) {
            // The rings of a chip's two cores share its links, as do the two directions of a ring of two.
            let core = from.core_on_chip as f32;
            let shared = (core - (self.cores - 1) as f32 / 2.0) * if hop.forward { 10.0 } else { -10.0 };
            return self.link(from.slice_index, hop, if two_way { 4.5 + 8.0 * core } else { shared }, reach);
        }
        let ([x, y, z], [to_x, to_y, to_z]) = (from.coords, to.coords);
        vec![match self.space {
            _ if from.coords == to.coords => return Vec::new(),
            None if z != to_z && reach == Reach::Stub => corner_stub(start, self.torus.leg(2, z, to_z).1),
            None if z == to_z && y == to_y => bracket(start, end, point(if to_x > x { 1.0 } else { -1.0 }, 0.0)),
            None if z == to_z && x == to_x => bracket(start, end, point(0.0, if to_y > y { 1.0 } else { -1.0 })),
            None if z == to_z => self.detour(from, to),
            _ => arc(start, end),
        }]
    }

    /// To a chip of another row and column of the same plane, along the gaps, so that it crosses no chip.
    fn detour(&self, from: &TpuDevice, to: &TpuDevice) -> Mark {
        let (start, end) = (self.chip(from.slice_index, from.coords), self.chip(to.slice_index, to.coords));
        let way = end.centre() - start.centre();
        let (across, down) = (point(way.x.signum(), 0.0), point(0.0, way.y.signum()));
        // Opposite directions keep to opposite sides of a gap.
        let gap = |chip: Rect, side: Point| edge(chip, side) + side * (GAP / 2.0 - CLEARANCE);
        let (column, row) = (gap(end, across * -1.0).x + 2.5 * down.y, gap(start, down).y + 2.5 * across.x);
        let (leave, arrive) = (edge(start, down) + across * 11.0, edge(end, across * -1.0) - down * 11.0);
        let corners = match [0, 1].map(|axis| from.coords[axis].abs_diff(to.coords[axis])) {
            [1, _] => {
                let leave = edge(start, across) + down * 11.0;
                vec![leave, point(column, leave.y), point(column, arrive.y), arrive]
            }
            [_, 1] => {
                let arrive = edge(end, down * -1.0) - across * 11.0;
                vec![leave, point(leave.x, row), point(arrive.x, row), arrive]
            }
            _ => vec![leave, point(leave.x, row), point(column, row), point(column, arrive.y), arrive],
        };
        rounded(&corners)
    }

    /// The link between two devices, if their chips are neighbours.
    pub(super) fn only_hop(&self, from: &TpuDevice, to: &TpuDevice) -> Option<Hop> {
        let mut only = None;
        if from.slice_index == to.slice_index && self.torus.distance(from.coords, to.coords) == 1 {
            self.torus.walk(from.coords, to.coords, |hop| only = Some(hop));
        }
        only
    }

    /// Where a link that runs `ahead` leaves a chip.
    fn port(&self, chip: Rect, ahead: Point) -> Point {
        match &self.space {
            Some(space) if space.solid => chip.centre(),
            Some(space) => chip.centre() + ahead * (space.side / 2.0),
            None => edge(chip, ahead),
        }
    }
}

/// Just outside `area`, on the way from its middle along `ahead`.
fn edge(area: Rect, ahead: Point) -> Point {
    let outer = area.grown(CLEARANCE);
    area.centre() + ahead * (0.5 * (outer.width / ahead.x.abs().max(1e-6)).min(outer.height / ahead.y.abs().max(1e-6)))
}

/// Out of the top right corner for a higher z, and the bottom left for a lower.
fn corner_stub(area: Rect, forward: bool) -> Mark {
    let sign = if forward { 1.0 } else { -1.0 };
    let corner = area.centre() + point(area.width, -area.height) * (0.5 * sign);
    Mark::line(corner, corner + point(9.0, -9.0) * sign)
}

/// Along the gap beside a row or column of chips, so that it crosses none.
fn bracket(from: Rect, to: Rect, ahead: Point) -> Mark {
    let aside = ahead.turned();
    let (start, end) = (edge(from, aside) + ahead * 11.0, edge(to, aside) - ahead * 11.0);
    let (rise, run) = (aside * (0.62 * GAP), ahead * (0.08 * (end - start).length()).min(14.0));
    Mark::curve(start, start + rise + run, end + rise - run, end)
}

fn rounded(corners: &[Point]) -> Mark {
    let mut segments = vec![Segment::Move(corners[0])];
    for turn in corners.windows(3) {
        let [before, after] = [turn[0], turn[2]].map(|other| turn[1] + (other - turn[1]).unit() * 6.0);
        segments.extend([Segment::Line(before), Segment::Curve(turn[1], turn[1], after)]);
    }
    segments.extend(corners.last().copied().map(Segment::Line));
    Mark::path(segments)
}

/// About half way along a step: the middle of its longest piece.
pub(super) fn middle(step: &Mark) -> Point {
    let (mut pen, mut longest) = (Point::default(), (0.0, Point::default()));
    for segment in step.segments() {
        let (middle, to) = match *segment {
            Segment::Line(to) => ((pen + to) * 0.5, to),
            Segment::Curve(first, second, to) => ((pen + to + (first + second) * 3.0) * 0.125, to),
            Segment::Move(to) => {
                pen = to;
                continue;
            }
            Segment::Close => continue,
        };
        if (to - pen).length() > longest.0 {
            longest = ((to - pen).length(), middle);
        }
        pen = to;
    }
    longest.1
}

pub(super) fn arc(from: Rect, to: Rect) -> Mark {
    let way = to.centre() - from.centre();
    let (ahead, aside) = (way.unit(), way.unit().turned());
    let bend = (0.12 * way.length()).min(48.0);
    Mark::arc(edge(from, ahead + aside), edge(to, aside - ahead), bend)
}
