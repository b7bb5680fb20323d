//! The class of every path as a heat map: GPUs across, GPUs and then NICs down.

use super::{bonded, target_id};
use crate::machine::interconnect::{Wiring, is_fast};
use crate::machine::snapshot::LinkClass;
use crate::view::scene::{Mark, Overlay, Paint, Rect, Scene, Swatch, device_colour, fit_text, point, text_width};

/// A larger matrix is read better as a table.
const MAX_GPUS: usize = 64;
const GPU_ROW: f32 = 30.0;
const NIC_ROW: f32 = 19.0;
const GAP: f32 = 2.0;

/// `None` if no path is known, or there are too many.
pub(crate) fn matrix_picture(wiring: &Wiring) -> Option<Scene> {
    let (count, classes) = (wiring.gpus.len(), wiring.classes(true));
    if classes.is_empty() || count > MAX_GPUS {
        return None;
    }
    let mut scene = Scene::new(format!("Link matrix of {}", wiring.snapshot.title));
    let width = classes.iter().map(|class| text_width(&class.to_string(), 11.0) + 8.0).fold(34.0, f32::max);
    let cell = |column: usize, y, height| Rect::new(column as f32 * width, y, width - GAP, height - GAP);
    let draw = |scene: &mut Scene, area: Rect, class: Option<LinkClass>, size| {
        let fill = class.map_or(Paint::SURFACE, |class| heat(class, classes[0]));
        scene.add(Mark::rect(area).rounded(3.0).fill(fill));
        let text = class.map_or("?".to_owned(), |class| class.to_string());
        scene.add(Mark::text(area.centre(), size, text).centred().fill(fill.ink()));
    };
    for a in 0..count {
        let (y, colour) = (a as f32 * GPU_ROW, device_colour(&wiring.gpus[a].name));
        let own = cell(a, y, GPU_ROW);
        scene
            .add(Mark::text(point(own.centre().x, -11.0), 12.0, wiring.gpus[a].ordinal().to_string()).centred().bold());
        scene.add(Mark::text(point(-8.0, own.centre().y), 12.0, wiring.label(a)).right_aligned().bold());
        scene.add(Mark::circle(own.centre(), 5.0).fill(colour));
        scene.add_target(target_id(&[a]), wiring.label(a), own);
        for b in (0..count).filter(|&b| b != a) {
            let class = wiring.class(a, b);
            draw(&mut scene, cell(b, y, GPU_ROW), class, 11.0);
            let what = class.map_or("not known".to_owned(), |class| format!("{class}\n{}", wiring.meaning(class)));
            let access = if wiring.peer_to_peer(a, b) == Some(false) { "\nno peer-to-peer access" } else { "" };
            let label = format!("{} to {}: {what}{access}", wiring.label(a), wiring.label(b));
            scene.add_target(target_id(&[a, b]), label, cell(b, y, GPU_ROW));
        }
    }
    let known = (0..wiring.nic_count()).filter(|&nic| (0..count).any(|gpu| wiring.nic_class(nic, gpu).is_some()));
    for (row, nic) in known.enumerate() {
        let y = count as f32 * GPU_ROW + 8.0 + row as f32 * NIC_ROW;
        let name = fit_text(&wiring.host.nics[nic].name, 11.0, 110.0);
        let paint = if wiring.host.nics[nic].problem.is_some() { Paint::DANGER } else { Paint::MUTED };
        scene.add(Mark::text(point(-8.0, cell(0, y, NIC_ROW).centre().y), 11.0, name).right_aligned().fill(paint));
        (0..count).for_each(|gpu| draw(&mut scene, cell(gpu, y, NIC_ROW), wiring.nic_class(nic, gpu), 10.0));
    }
    for &class in classes.iter().take(12) {
        scene.add_legend(Swatch::Fill(heat(class, classes[0])), format!("{class}: {}", wiring.meaning(class)));
    }
    Some(scene)
}

/// A PCIe class has the same colour on every machine. Bonded links take the top of the ramp, by their count.
fn heat(class: LinkClass, best: LinkClass) -> Paint {
    let pcie = LinkClass::Pix.rank();
    Paint::ramp(if is_fast(class) {
        0.6 + 0.4 * bonded(class) as f32 / bonded(best).max(1) as f32
    } else {
        0.52 * class.rank() as f32 / pcie as f32
    })
}

/// Rings a GPU's own cell, a pair's two cells, or the own cells of a larger set.
pub(crate) fn matrix_overlay(gpus: &[usize]) -> Overlay {
    match *gpus {
        [a, b] => Overlay::selecting([target_id(&[a, b]), target_id(&[b, a])]),
        _ => Overlay::selecting(gpus.iter().map(|&gpu| target_id(&[gpu]))),
    }
}
