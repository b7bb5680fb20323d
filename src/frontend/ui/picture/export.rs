//! Saves a picture, with its selection, as a file.

use wasm_bindgen::prelude::*;
use web_sys::{Blob, HtmlCanvasElement};

use super::PictureProps;
use super::canvas::Brush;
use crate::frontend::ui::browser::{blob, download};
use crate::view::scene::Plate;

/// Safari refuses a larger canvas.
const MOST_PIXELS: f32 = 16e6;
const MOST_SIDE: f32 = 16_000.0;

pub(super) fn svg(props: &PictureProps, dark: bool) {
    let svg = Plate::new(&props.scene, &props.overlay).to_svg(dark);
    download(&format!("{}.svg", props.name), "image/svg+xml", &blob(svg.as_bytes()));
}

/// At twice the size where that is possible, to be sharp on dense screens. It is painted rather than converted from
/// the SVG, which a page that allows no images would block.
pub(super) fn png(props: &PictureProps, dark: bool) {
    let (plate, name) = (Plate::new(&props.scene, &props.overlay), format!("{}.png", props.name));
    let size = plate.size;
    let density = (MOST_PIXELS / (size.x * size.y)).sqrt().min(MOST_SIDE / size.x.max(size.y)).min(2.0);
    let canvas: HtmlCanvasElement = gloo::utils::document().create_element("canvas").unwrap_throw().unchecked_into();
    let Some(mut brush) = Brush::clearing(&canvas, size, density, dark) else { return };
    for (marks, place) in plate.layers() {
        brush.paint(marks, place);
    }
    let save =
        Closure::once_into_js(move |png: Option<Blob>| png.iter().for_each(|png| download(&name, "image/png", png)));
    _ = canvas.to_blob(save.unchecked_ref());
}
