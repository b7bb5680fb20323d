//! The parameters of the two views. They are named after the flags of `place`, and links keep them for good.

use crate::api::browse::Scenario;
use crate::api::place::PlaceOptions;
use crate::base::diagnostic::Result;
use crate::frontend::ui::context::Explorer;
use crate::view::action::Action;

/// `inside` lists the calls that stayed and have been opened, outermost first, with this between them.
const SEPARATOR: &str = "|";

pub(super) const WHAT_IF_OPTIONS: [&str; 3] = ["call", "policy", "caller_device"];
/// Those that mean something only for one model. From `inside` on, only for one of its graphs.
pub(crate) const MODEL_OPTIONS: [&str; 11] = [
    "signature",
    "function",
    "main_graph",
    "inside",
    "call",
    "policy",
    "caller_device",
    "scope",
    "search",
    "call_search",
    "node",
];

/// Shows the body of the last of `calls`, or with none the graph itself.
pub(super) fn go_inside(label: &str, calls: &[String], view: Option<&str>) -> Action {
    let inside = (!calls.is_empty()).then(|| calls.join(SEPARATOR));
    Action::new(label, &[("inside", inside.as_deref()), ("view", view)]).forgetting(&MODEL_OPTIONS[3..])
}

pub(super) fn scenario(explorer: &Explorer) -> Result<Scenario> {
    Ok(Scenario {
        // The selected op is explained as it is inspected, which needs no new placement.
        options: PlaceOptions { explain: None, ..explorer.options()? },
        inside: explorer.param("inside").unwrap_or_default().split_terminator(SEPARATOR).map(str::to_owned).collect(),
        compare: Some(explorer.option("compare").to_owned()).filter(|name| !name.is_empty()),
    })
}
