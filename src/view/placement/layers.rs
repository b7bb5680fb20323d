//! Lays out a small directed graph in layers, after Sugiyama: rank, route long edges through the layers, order, place.
//!
//! Works along an abstract axis: `x` is the way that edges go, and `y` is across it.

use crate::base::sort::Sort as _;
use crate::view::scene::{Point, Rect, point};

const LAYER_GAP: f32 = 34.0;
const BOX_GAP: f32 = 12.0;
/// How long a row of boxes without edges may be, where the rest of the picture is shorter.
const LEAST_SHELF: f32 = 320.0;
const SWEEPS: usize = 8;

pub(super) struct Layout {
    pub centres: Vec<Point>,
    /// For each edge, points in pairs: the stretches that it runs straight, from its source's side to its target's.
    pub routes: Vec<Vec<Point>>,
    pub area: Rect,
}

pub(super) struct Edge {
    /// The source and the target.
    pub ends: [usize; 2],
    /// How far from the middle of each of those it meets them.
    pub offsets: [f32; 2],
}

/// A box, or the place where an edge passes through a layer.
#[derive(Default)]
struct Slot {
    size: Point,
    layer: usize,
    y: f32,
    /// In the layer before and in the layer after, each with how far across from it this slot would have a straight edge.
    neighbours: [Vec<(usize, f32)>; 2],
}

/// The ends of an edge must differ in rank.
pub(super) fn lay_out(sizes: &[Point], ranks: &[usize], edges: &[Edge]) -> Layout {
    let mut slots: Vec<Slot> =
        sizes.iter().zip(ranks).map(|(&size, &layer)| Slot { size, layer, ..Slot::default() }).collect();
    let chains: Vec<Vec<usize>> = edges.iter().map(|edge| thread(&mut slots, edge)).collect();
    let mut layers = vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)];
    let (loose, linked): (Vec<usize>, _) =
        (0..slots.len()).partition(|&slot| slots[slot].neighbours.iter().all(Vec::is_empty));
    linked.into_iter().for_each(|slot| layers[slots[slot].layer].push(slot));
    for sweep in 0..SWEEPS {
        for step in 0..layers.len() {
            let layer = if sweep % 2 == 0 { step } else { layers.len() - 1 - step };
            settle(&mut slots, &mut layers[layer], sweep % 2);
        }
    }

    let (mut spans, mut x) = (Vec::new(), 0.0);
    for layer in &layers {
        let depth = layer.iter().map(|&slot| slots[slot].size.x).fold(0.0, f32::max);
        spans.push((x + depth / 2.0, depth));
        x += if layer.is_empty() { 0.0 } else { depth + LAYER_GAP };
    }
    let centre = |slot: usize| point(spans[slots[slot].layer].0, slots[slot].y);
    let route = |(chain, edge): (&Vec<usize>, &Edge)| {
        let ahead = if slots[chain[0]].layer < slots[chain[1]].layer { 0.5 } else { -0.5 };
        let mut points = Vec::new();
        for (step, &slot) in chain.iter().enumerate() {
            let (own, whole) = (slots[slot].size.x, spans[slots[slot].layer].1);
            let (reaches, aside) = if step == 0 {
                ([own, whole], edge.offsets[0])
            } else if step + 1 == chain.len() {
                ([-whole, -own], edge.offsets[1])
            } else {
                ([-whole, whole], 0.0)
            };
            points.extend(reaches.map(|reach| centre(slot) + point(reach * ahead, aside)));
        }
        points
    };
    let reach = layers
        .iter()
        .flatten()
        .map(|&slot| (slots[slot].y - slots[slot].size.y / 2.0, slots[slot].y + slots[slot].size.y / 2.0));
    let (top, bottom) = reach.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let mut centres: Vec<Point> = (0..sizes.len()).map(centre).collect();
    let end = shelve(sizes, &loose, point(x - LAYER_GAP, bottom), &mut centres);
    Layout {
        centres,
        routes: chains.iter().zip(edges).map(route).collect(),
        area: Rect::new(0.0, top, end.x, end.y - top),
    }
}

/// Each box after its inputs. Where there is a cycle, the box that comes first in the graph goes first.
pub(super) fn ranks(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut ranks: Vec<Option<usize>> = vec![None; count];
    let sources = |to: usize| edges.iter().filter(move |edge| edge.1 == to).map(|edge| edge.0);
    for _ in 0..count {
        let waiting = |at: &usize| ranks[*at].is_none();
        let is_ready = |at: &usize| sources(*at).all(|source| ranks[source].is_some());
        let is_reached = |at: &usize| sources(*at).any(|source| ranks[source].is_some());
        let mut rest = (0..count).filter(waiting);
        let next = rest.clone().find(is_ready).or(rest.clone().find(is_reached)).or(rest.next()).unwrap_or(0);
        ranks[next] = Some(sources(next).filter_map(|source| Some(ranks[source]? + 1)).max().unwrap_or(0));
        // The two ends of an edge that closes a cycle must not share a layer.
        let after_targets =
            edges.iter().filter(|edge| edge.0 == next).filter_map(|edge| Some(ranks[edge.1]? + 1)).max();
        ranks[next] = ranks[next].max(after_targets);
    }
    let mut ranks: Vec<usize> = ranks.into_iter().flatten().collect();
    // A constant sits next to its consumer rather than at the very start.
    for at in (0..count).filter(|&at| sources(at).next().is_none()) {
        ranks[at] =
            edges.iter().filter(|edge| edge.0 == at).map(|edge| ranks[edge.1]).min().map_or(0, |first| first - 1);
    }
    ranks
}

/// Gives an edge a slot in each layer between its ends, and returns all its slots in order.
fn thread(slots: &mut Vec<Slot>, &Edge { ends: [from, to], offsets }: &Edge) -> Vec<usize> {
    let is_backward = slots[from].layer > slots[to].layer;
    let (first, last) = if is_backward { (to, from) } else { (from, to) };
    let mut chain = vec![first];
    for layer in slots[first].layer + 1..slots[last].layer {
        chain.push(slots.len());
        slots.push(Slot { layer, ..Slot::default() });
    }
    chain.push(last);
    for pair in chain.windows(2) {
        let offset = |slot| [from, to].iter().position(|&end| end == slot).map_or(0.0, |end| offsets[end]);
        slots[pair[0]].neighbours[1].push((pair[1], offset(pair[1]) - offset(pair[0])));
        slots[pair[1]].neighbours[0].push((pair[0], offset(pair[0]) - offset(pair[1])));
    }
    if is_backward {
        chain.reverse();
    }
    chain
}

/// Moves each slot of a layer as near to the middle of its neighbours on one side as it can get without overlap.
fn settle(slots: &mut [Slot], layer: &mut [usize], side: usize) {
    for &slot in layer.iter() {
        let neighbours = &slots[slot].neighbours[side];
        if !neighbours.is_empty() {
            slots[slot].y =
                neighbours.iter().map(|&(other, aside)| slots[other].y + aside).sum::<f32>() / neighbours.len() as f32;
        }
    }
    layer.small_sort_by(|&a, &b| slots[a].y.total_cmp(&slots[b].y));
    // Packing tightly from each end and taking the mean keeps the gaps, and shares a crowd out to both sides.
    let room = |index: usize| (slots[layer[index]].size.y + slots[layer[index + 1]].size.y) / 2.0 + BOX_GAP;
    let mut down: Vec<f32> = layer.iter().map(|&slot| slots[slot].y).collect();
    let mut up = down.clone();
    for step in 1..layer.len() {
        let back = layer.len() - 1 - step;
        down[step] = down[step].max(down[step - 1] + room(step - 1));
        up[back] = up[back].min(up[back + 1] - room(back));
    }
    layer.iter().enumerate().for_each(|(index, &slot)| slots[slot].y = (down[index] + up[index]) / 2.0);
}

/// Puts the boxes that have no edges in rows beside the rest, which ends at `end`. Returns where it all ends then.
fn shelve(sizes: &[Point], loose: &[usize], mut end: Point, centres: &mut [Point]) -> Point {
    let length = end.x.max(LEAST_SHELF);
    let mut pen = point(0.0, end.y + BOX_GAP);
    for &index in loose {
        if pen.x > 0.0 && pen.x + sizes[index].x > length {
            pen = point(0.0, end.y + BOX_GAP);
        }
        centres[index] = pen + sizes[index] * 0.5;
        end = point(end.x.max(pen.x + sizes[index].x), end.y.max(pen.y + sizes[index].y));
        pen.x += sizes[index].x + BOX_GAP;
    }
    end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::base::testing::cases;

    fn lay_out(sizes: &[Point], edges: &[(usize, usize)]) -> Layout {
        let plain = edges.iter().map(|&ends| Edge { ends: ends.into(), offsets: [0.0; 2] });
        super::lay_out(sizes, &ranks(sizes.len(), edges), &Vec::from_iter(plain))
    }

    #[test]
    fn a_chain_is_a_straight_line() {
        let layout = lay_out(&[point(10.0, 20.0); 3], &[(2, 0), (0, 1)]);
        assert_eq!(layout.centres, [point(49.0, 0.0), point(93.0, 0.0), point(5.0, 0.0)]);
    }

    proptest! {
        #![proptest_config(cases(100))]

        #[test]
        fn boxes_never_overlap_and_edges_join_their_sides(
            sizes in prop::collection::vec((20u8.., 20u8..), 1..20),
            ends in prop::collection::vec(any::<(Index, Index)>(), 0..40),
        ) {
            let sizes = Vec::from_iter(sizes.into_iter().map(|(width, height)| point(width.into(), height.into())));
            let mut edges = Vec::from_iter(ends.iter().map(|(from, to)| (from.index(sizes.len()), to.index(sizes.len()))));
            edges.retain(|edge| edge.0 != edge.1);
            let layout = lay_out(&sizes, &edges);
            let areas: Vec<_> =
                layout.centres.iter().zip(&sizes).map(|(&at, size)| Rect::around(at, size.x, size.y)).collect();
            for (index, area) in areas.iter().enumerate() {
                prop_assert!(areas[..index].iter().all(|other| !other.meets(*area)));
            }
            for (&(from, to), route) in edges.iter().zip(&layout.routes) {
                let touches = |at: Point, part: usize| {
                    areas[part].grown(0.1).contains(at) && !areas[part].grown(-0.1).contains(at)
                };
                prop_assert!(touches(route[0], from) && touches(route[route.len() - 1], to));
            }
        }
    }
}
