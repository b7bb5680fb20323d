//! The parameters of the two views. They are named after the flags of `place`, and links keep them for good.

use crate::api::browse::Scenario;
use crate::api::place::PlaceOptions;
use crate::base::diagnostic::Result;
use crate::frontend::ui::context::Explorer;
use crate::view::action::Action;

/// `inside` lists the calls that stayed and have been opened, outermost first, with this between them.
const SEPARATOR: &str = "|";

pub(super) const WHAT_IF_OPTIONS: [&str; 3] = ["call", "policy", "caller_device"];
/// Those that mean something only for one graph of a model.
const GRAPH_OPTIONS: [&str; 8] =
    ["inside", "call", "policy", "caller_device", "scope", "search", "call_search", "node"];

/// Those that mean something only for one model.
pub(crate) fn model_options() -> Vec<&'static str> {
    [&["signature", "function", "main_graph"][..], &GRAPH_OPTIONS].concat()
}

/// Shows the body of the last of `calls`, or with none the graph itself.
pub(super) fn go_inside(label: &str, calls: &[String], view: Option<&str>) -> Action {
    let inside = (!calls.is_empty()).then(|| calls.join(SEPARATOR));
    Action::clearing(label, &GRAPH_OPTIONS).with("inside", inside.as_deref()).with("view", view)
}

pub(super) fn scenario(explorer: &Explorer) -> Result<Scenario> {
    Ok(Scenario {
        // The selected op is explained as it is inspected, which needs no new placement.
        options: PlaceOptions { explain: None, ..explorer.options()? },
        inside: explorer.param("inside").unwrap_or_default().split_terminator(SEPARATOR).map(str::to_owned).collect(),
        compare: Some(explorer.option("compare").to_owned()).filter(|name| !name.is_empty()),
    })
}
