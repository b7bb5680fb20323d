//! The handle through which `www/embed.js` mounts and steers one page.

use wasm_bindgen::prelude::*;
use web_sys::{Blob, Element, File};
use yew::AppHandle;

use super::host::Host;
use super::live::BridgeAddress;
use super::message::{Content, Message, Purpose};
use super::shell::{Shell, ShellProps};
use super::{browser, files};
use crate::view::link::{self, Params};
use crate::view::state::{Input, Place};

const INLINE: &str = "inline text";

#[wasm_bindgen]
pub struct Page(AppHandle<Shell>);

#[wasm_bindgen]
impl Page {
    /// Draws nothing until the first `show`.
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element, host: Host) -> Self {
        Self(yew::Renderer::with_root_and_props(root, ShellProps { host }).render())
    }

    /// Shows what a fragment says. `saved` is the state that `Host.navigate` was given with it.
    pub fn show(&self, fragment: &str, saved: Option<Vec<u8>>) {
        let saved = saved.and_then(|saved| postcard::from_bytes(&saved).ok());
        self.0.send_message(Message::Show(Params::parse(fragment), saved));
    }

    /// `attributes` are all that the element has now, as a fragment.
    pub fn change(&self, changed: Vec<String>, attributes: &str) {
        self.0.send_message(Message::Attributes(changed, Params::parse(attributes)));
    }

    #[wasm_bindgen(js_name = setLook)]
    pub fn set_look(&self, dark: bool, compact: bool) {
        self.0.send_message(Message::Look { dark, compact });
    }

    pub fn connect(&self, origin: String, token: String) {
        self.0.send_message(Message::Connect(BridgeAddress { origin, token }));
    }

    /// Opens what was dropped or pasted.
    pub fn receive(&self, files: Vec<File>, is_to_compare: bool) {
        let purpose = if is_to_compare { Purpose::Compare } else { Purpose::Any };
        self.0.send_message(Message::receive(Content::Files(files), purpose));
    }

    pub fn destroy(self) {
        self.0.destroy();
    }
}

/// The value of `listing` or `log` that stands for an element's inline text.
#[wasm_bindgen(js_name = keyOfText)]
pub fn key_of_text(text: &str) -> String {
    let held = || files::hold_text(INLINE, browser::blob(text.as_bytes()));
    link::pack(text.as_bytes()).map_or_else(held, |packed| Input::new(INLINE, Place::Packed(packed))).value()
}

/// Takes an input of a saved HTML file, under the number by which its view names it.
#[wasm_bindgen]
pub fn hold(number: u32, content: Blob) {
    files::hold_as(number.into(), vec![(String::new(), content)]);
}

/// They are part of the wasm, so that the element needs no request and no `<style>` for them.
#[wasm_bindgen]
pub fn styles() -> String {
    [
        include_str!("../../../www/styles/base.css"),
        include_str!("../../../www/styles/table.css"),
        include_str!("../../../www/styles/shell.css"),
        include_str!("../../../www/styles/dialog.css"),
        include_str!("../../../www/styles/picture.css"),
        include_str!("../../../www/styles/devices.css"),
        include_str!("../../../www/styles/torus.css"),
        include_str!("../../../www/styles/gpu.css"),
        include_str!("../../../www/styles/placement.css"),
        include_str!("../../../www/styles/program.css"),
        include_str!("../../../www/styles/diagnose.css"),
    ]
    .concat()
}
