//! Saves a picture, with its selection, as a file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{HtmlCanvasElement, HtmlImageElement};

use super::{PictureProps, canvas};
use crate::ui::browser::{blob, download};
use crate::view::scene::Overlay;
use crate::view::scene::svg::{self, Document};

/// Safari refuses a larger canvas.
const MOST_PIXELS: f32 = 16e6;
const MOST_SIDE: f32 = 16_000.0;

pub(super) fn svg(props: &PictureProps, dark: bool) {
    download(&format!("{}.svg", props.name), &blob(document(props, dark).text.as_bytes(), "image/svg+xml"));
}

pub(super) fn png(props: &PictureProps, dark: bool) {
    let (name, document) = (format!("{}.png", props.name), document(props, dark));
    spawn_local(async move {
        if let Some(png) = rasterise(document).await {
            download(&name, &blob(&png, "image/png"));
        }
    });
}

fn document(props: &PictureProps, dark: bool) -> Document {
    svg::document(&props.scene, props.overlay.as_deref().unwrap_or(&Overlay::default()), dark)
}

/// At twice the size where that is possible, to be sharp on dense screens.
async fn rasterise(Document { text, size }: Document) -> Option<Vec<u8>> {
    let image = HtmlImageElement::new().ok()?;
    image.set_src(&format!("data:image/svg+xml;base64,{}", STANDARD.encode(text)));
    JsFuture::from(image.decode()).await.ok()?;
    let size = size * (MOST_PIXELS / (size.x * size.y)).sqrt().min(MOST_SIDE / size.x.max(size.y)).min(2.0);
    let canvas: HtmlCanvasElement = gloo::utils::document().create_element("canvas").ok()?.unchecked_into();
    let context = canvas::context(&canvas, size)?;
    context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, size.x.into(), size.y.into()).ok()?;
    STANDARD.decode(canvas.to_data_url().ok()?.split_once(',')?.1).ok()
}
