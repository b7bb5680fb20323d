//! Draws a program's devices when it has no machine: a table of their positions, with the last axis across.

use crate::base::wording::number;
use crate::view::scene::{Mark, Paint, Rect, Scene, point};
use crate::view::traffic::Traffic;

const MOST_DRAWN: u32 = 1024;
/// A longer axis is folded.
const MOST_ACROSS: u32 = 16;

/// `last_axis` is its size, if the mesh is known.
pub(super) fn scene(count: u32, last_axis: Option<u32>, traffic: &Traffic) -> Scene {
    let across = last_axis.filter(|&size| size <= MOST_ACROSS).unwrap_or(if count > 64 { 2 * MOST_ACROSS } else { 8 });
    let mut scene = Scene::default();
    for position in 0..count.min(MOST_DRAWN) {
        let area = Rect::new((position % across) as f32 * 46.0, (position / across) as f32 * 42.0, 40.0, 36.0);
        let (paint, tag) = (traffic.paint(position), traffic.tag(position));
        let line = |down, size, text: String| Mark::text(area.centre() + point(0.0, down), size, text).centred();
        scene.add(Mark::rect(area).rounded(5.0).fill(paint.faded(0.26)).stroke(paint, 1.25));
        scene.add(line(if tag.is_some() { -5.5 } else { 0.0 }, 12.0, position.to_string()).bold());
        tag.into_iter().for_each(|tag| scene.add(line(8.5, 9.0, tag).fill(Paint::TEXT)));
        scene.add_target(position.to_string(), format!("Position {position}{}", traffic.tooltip(position)), area);
    }
    traffic.explain(&mut scene);
    scene.caption += "The numbers are positions in the mesh. Links are drawn once it is laid on TPUs or GPUs.";
    if count > MOST_DRAWN {
        scene.caption += &format!(" Only the first {} are drawn.", number(MOST_DRAWN));
    }
    scene
}
