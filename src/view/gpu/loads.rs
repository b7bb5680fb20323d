//! Draws a program's traffic on one host.

use super::layout::Layout;
use crate::base::wording::bytes;
use crate::machine::cluster::GpuCluster;
use crate::machine::interconnect::Wiring;
use crate::machine::snapshot::Snapshot;
use crate::view::scene::{Mark, Paint, Scene, point};
use crate::view::traffic::Traffic;

/// `None` unless the machine has GPUs on exactly one host.
pub(crate) fn traffic_picture(machine: &Snapshot, traffic: &Traffic) -> Option<Scene> {
    let cluster = GpuCluster::of(machine).filter(|cluster| cluster.members.len() == 1)?;
    let (wiring, seats) = (Wiring::of(machine, cluster.members[0].host).ok()?, cluster.seats());
    let (layout, mut scene) = (Layout::of(&wiring), Scene::default());
    traffic.explain(&mut scene);
    if !traffic.loads().is_empty() {
        scene.caption += "An arrow is all that a GPU sends to the others, by whichever wires. ";
    }
    layout.draw_wiring(&mut scene);
    for (gpu, &area) in layout.cards.iter().enumerate() {
        let Some(id) = seats.iter().position(|seat| seat.slot as usize == gpu).map(|id| id as u32) else {
            layout.draw_gpu(gpu, &mut scene);
            continue;
        };
        let (paint, label) = (traffic.paint(id), format!("GPU {id}"));
        let line = |down| area.left() + point(8.0, down);
        scene.add(Mark::rect(area).rounded(4.0).fill(paint.tint()).stroke(paint, 1.25));
        scene.add(Mark::text(line(-7.0), 12.0, &label).bold());
        if let Some(tag) = traffic.tag(id) {
            scene.add(Mark::text(area.right() - point(7.0, 7.0), 10.0, tag).right_aligned());
        }
        if let Some(load) = traffic.loads_from(id).first() {
            let (paint, width) = traffic.stroke(traffic.level(load));
            let spoke = Mark::line(area.right(), layout.spoke(gpu).bounds.end() - point(width, 0.0));
            scene.add(Mark::text(line(8.0), 10.0, format!("sends {}", bytes(load.bytes))));
            // It hides the wire, which may be wider.
            scene.add(spoke.clone().stroke(Paint::BACKGROUND, 5.0));
            scene.add(spoke.stroke(paint, width).arrow());
        }
        scene.add_target(id.to_string(), label + &traffic.tooltip(id), area);
    }
    Some(scene)
}
