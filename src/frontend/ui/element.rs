//! The handle through which `www/embed.js` mounts and steers one page.

use wasm_bindgen::prelude::*;
use web_sys::{Element, File};
use yew::AppHandle;

use super::context::Edit;
use super::host::Host;
use super::inputs;
use super::live::BridgeAddress;
use super::shell::{Message, Shell, ShellProps};
use crate::view::link::Params;

#[wasm_bindgen]
pub struct Page(AppHandle<Shell>);

#[wasm_bindgen]
impl Page {
    /// Draws nothing until the first `show`.
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element, host: Host) -> Self {
        Self(yew::Renderer::with_root_and_props(root, ShellProps { host }).render())
    }

    /// Replaces the whole state by that of a fragment.
    pub fn show(&self, fragment: &str) {
        self.0.send_message(Message::Show(Params::parse(fragment)));
    }

    /// Changes one parameter, after its attribute changed.
    pub fn set(&self, key: &str, value: Option<String>) {
        let change = [(key, value.as_deref())];
        let names_a_machine = value.is_some() && matches!(key, "source" | "listing");
        self.0.send_message(Message::Edit(if names_a_machine {
            Edit::new_machine(&change)
        } else {
            Edit::new(&change, true)
        }));
    }

    #[wasm_bindgen(js_name = setLook)]
    pub fn set_look(&self, dark: bool, compact: bool) {
        self.0.send_message(Message::Look { dark, compact });
    }

    pub fn connect(&self, origin: String, token: String) {
        self.0.send_message(Message::Connect(BridgeAddress { origin, token }));
    }

    /// Opens what was dropped, pasted or picked.
    pub fn receive(&self, files: Vec<File>) {
        self.0.send_message(Message::Receive(files));
    }

    pub fn destroy(self) {
        self.0.destroy();
    }
}

/// The value of `listing` or `log` that stands for an element's inline text.
#[wasm_bindgen(js_name = keyOfText)]
pub fn key_of_text(text: &str) -> String {
    inputs::key_of_text("inline text", text.as_bytes())
}

/// They are part of the wasm, so that the element needs no request and no `<style>` for them.
#[wasm_bindgen]
pub fn styles() -> String {
    [
        include_str!("../../../www/styles/base.css"),
        include_str!("../../../www/styles/table.css"),
        include_str!("../../../www/styles/shell.css"),
        include_str!("../../../www/styles/picture.css"),
        include_str!("../../../www/styles/devices.css"),
        include_str!("../../../www/styles/torus.css"),
        include_str!("../../../www/styles/gpu.css"),
        include_str!("../../../www/styles/placement.css"),
        include_str!("../../../www/styles/diagnose.css"),
    ]
    .concat()
}
