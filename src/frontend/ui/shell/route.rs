//! What the parameters choose: the view, and the model.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{list, quoted};
use crate::frontend::ui::host::Host;
use crate::frontend::ui::inputs::Input;
use crate::frontend::ui::live::BridgeAddress;
use crate::view::link::Params;

/// The values of `view`, with their titles.
pub(super) const VIEWS: [(&str, &str); 5] = [
    ("devices", "Devices"),
    ("topology", "Topology"),
    ("placement", "Placement"),
    ("calls", "Calls"),
    ("diagnose", "Diagnose"),
];

pub(super) const LOCAL: &str = "local";
const EXAMPLE_MODEL: &str = "example:saved_model.pb";

/// Fills in `source` and `view`, so that there is always a working example and a link always means the same.
pub(super) fn with_defaults(mut params: Params, has_bridge: bool) -> Params {
    let has = |params: &Params, key| params.get(key).is_some_and(|value| !value.is_empty());
    let names_machine = has(&params, "source") || has(&params, "listing");
    let view = match params.get("view") {
        Some(view) if !view.is_empty() => view.trim().to_ascii_lowercase(),
        _ if has(&params, "model") => "placement".to_owned(),
        _ if has(&params, "log") => "diagnose".to_owned(),
        _ if has(&params, "mesh") => "topology".to_owned(),
        _ if names_machine || has_bridge => "devices".to_owned(),
        _ => "placement".to_owned(),
    };
    if !names_machine {
        let example = if view == "topology" { "v5p-128" } else { "cpu=1,gpu=2" };
        params.set("source", Some(if has_bridge { LOCAL } else { example }));
    }
    params.set("view", Some(&view));
    params
}

pub(super) fn view(params: &Params) -> Result<&'static str> {
    let wanted = params.get("view").unwrap_or_default();
    VIEWS.iter().map(|&(view, _)| view).find(|&view| view == wanted).ok_or_else(|| {
        Diagnostic::error("unknown_view", format!("there is no view {}", quoted(wanted)))
            .hint(format!("the views are {}", list(VIEWS.map(|(view, _)| view), "and")))
    })
}

pub(super) fn shows_model(params: &Params) -> bool {
    matches!(params.get("view"), Some("placement" | "calls"))
}

/// The model to show, and its origin if that is not the page's own.
pub(super) fn model(params: &Params, host: &Host, served: Option<(&BridgeAddress, &str)>) -> (Input, Option<String>) {
    let key = match (params.get("model").filter(|key| !key.is_empty()), served) {
        (Some(key), _) => key,
        (None, Some((bridge, name))) => {
            return (Input::at_url(name, bridge.model_url()), None);
        }
        (None, None) => EXAMPLE_MODEL,
    };
    if let Some(held) = Input::held(key) {
        return (held, None);
    }
    if let Some(name) = key.strip_prefix("example:").filter(|name| !name.contains(['/', '\\'])) {
        return (Input::at_url(&format!("{name} (example)"), host.asset_url(&format!("examples/{name}"))), None);
    }
    let base = gloo::utils::document().base_uri().ok().flatten().unwrap_or_default();
    let Ok(url) = web_sys::Url::new_with_base(key, &base) else { return (Input::at_url(key, key.to_owned()), None) };
    let foreign = Some(url.origin()).filter(|origin| *origin != gloo::utils::window().origin());
    (Input::at_url(url.pathname().rsplit('/').next().unwrap_or(key), url.href()), foreign)
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test]
    fn what_is_named_decides_the_first_view() {
        let opened = |fragment, has_bridge| with_defaults(Params::parse(fragment), has_bridge).fragment();
        assert_eq!(opened("", false), "source=cpu=1,gpu=2&view=placement");
        assert_eq!(opened("", true), "source=local&view=devices");
        assert_eq!(opened("mesh=8,8", false), "mesh=8,8&source=v5p-128&view=topology");
        assert_eq!(opened("source=dgx-1&view=Topology", true), "source=dgx-1&view=topology");
    }
}
