//! What the element in `www/embed.js` does for the page: everything that touches the document around it.

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The `Host` of `www/lib/host.js`, which documents each member.
    #[derive(Clone, PartialEq)]
    pub type Host;

    #[wasm_bindgen(method, getter)]
    pub fn standalone(this: &Host) -> bool;
    #[wasm_bindgen(method, js_name = assetUrl)]
    pub fn asset_url(this: &Host, path: &str) -> String;
    #[wasm_bindgen(method, js_name = documentUrl)]
    pub fn document_url(this: &Host, url: &str) -> String;
    #[wasm_bindgen(method)]
    pub fn link(this: &Host, fragment: &str) -> Option<String>;
    #[wasm_bindgen(method, js_name = isPrivate)]
    pub fn is_private(this: &Host) -> bool;
    #[wasm_bindgen(method)]
    pub fn asset(this: &Host, path: &str) -> Promise;
    #[wasm_bindgen(method)]
    pub fn navigate(this: &Host, fragment: &str, state: Vec<u8>, replace: bool);
    #[wasm_bindgen(method, js_name = setState)]
    pub fn set_state(this: &Host, state: &str);
    #[wasm_bindgen(method, js_name = announceSelection)]
    pub fn announce_selection(this: &Host, devices: Vec<String>, node: Option<String>);
    #[wasm_bindgen(method)]
    pub fn ask(
        this: &Host,
        request: Vec<u8>,
        files: Vec<web_sys::Blob>,
        as_blob: bool,
        on_progress: &Function,
    ) -> Promise;
    #[wasm_bindgen(method)]
    pub fn warm(this: &Host);
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Host);
}
