//! Draws a program's traffic on a cluster.

use super::batch::Batch;
use super::floor::Floor;
use crate::view::scene::{Paint, Scene, point};
use crate::view::traffic::{Traffic, Way};

impl Floor {
    /// The fast links are drawn plain, so that only a load colours them.
    pub(crate) fn traffic_scene(&self, traffic: &Traffic) -> Scene {
        let mut scene = Scene::default();
        let colour = |id| traffic.group(id).map(Paint::number_of_group);
        self.draw_hardware(&colour, Paint::NEUTRAL, &mut scene);
        self.draw_loads(traffic, &mut scene);
        self.label_hosts(&[], &mut scene);
        self.label_gpus(&|id| (traffic.tag(id), traffic.tooltip(id)), &mut scene);
        traffic.explain(&mut scene);
        scene.caption += &format!("A GPU's {} is at its left, and its way to the network at its right. ", self.fabric);
        self.explain_network(&mut scene);
        scene
    }

    /// A line that several GPUs share looks like that of the busiest, which is drawn last.
    fn draw_loads(&self, traffic: &Traffic, scene: &mut Scene) {
        let mut levels = vec![Batch::default(); traffic.level_count()];
        for load in traffic.loads() {
            let Some((host, slot)) = self.seat(load.from) else { continue };
            let (row, batch) = (&self.rows[host.row], &mut levels[traffic.level(load)]);
            if load.way == Way::Network {
                let wire = self.adapter_wire(host, slot);
                let leaf = self.leaf(row, self.rail_of.get(slot as usize).copied().unwrap_or(0));
                batch.line(&[wire[0], wire[1], wire[2], leaf.left()]);
            } else {
                let port = host.link_port(slot);
                let top = if row.rack.is_some() { row.switches().end().y } else { host.link_port(0).y };
                batch.line(&[host.gpu(slot).left(), port, point(port.x, top)]);
            }
        }
        for (level, batch) in levels.into_iter().enumerate() {
            let (paint, width) = traffic.stroke(level);
            batch.mark().into_iter().for_each(|mark| scene.add(mark.stroke(paint, 0.7 * width)));
        }
    }
}
