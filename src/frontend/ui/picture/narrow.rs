//! Whether the element is so narrow that pictures are laid out for it, and start zoomed in.

use wasm_bindgen::JsCast;
use web_sys::{Element, ShadowRoot};
use yew::prelude::*;

const NARROW_PX: i32 = 640;

/// Gives the callback for a picture's `on_narrow`, and what that was last told.
#[hook]
pub(crate) fn use_narrowness() -> (Callback<bool>, bool) {
    // The window is usually right, which saves laying a picture out twice.
    let is_narrow = use_state_eq(|| gloo::utils::document_element().client_width() < NARROW_PX);
    let setter = is_narrow.setter();
    (Callback::from(move |narrow| setter.set(narrow)), *is_narrow)
}

/// Goes by the whole element, so that a picture does not change when the side panel opens.
pub(super) fn is_narrow(stage: &Element) -> bool {
    let host = stage.get_root_node().dyn_into::<ShadowRoot>().map(|root| root.host());
    host.as_ref().unwrap_or(stage).client_width().max(stage.client_width()) < NARROW_PX
}
