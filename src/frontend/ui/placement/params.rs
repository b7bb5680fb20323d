//! The settings of the two views. They are named after the flags of `place`, and links keep them for good.

use crate::api::browse::Scenario;
use crate::api::place::PlaceOptions;
use crate::base::diagnostic::Result;
use crate::frontend::ui::context::Explorer;
use crate::view::action::Action;
use crate::view::state::CALL_SEPARATOR;

pub(super) const WHAT_IF_OPTIONS: [&str; 3] = ["call", "policy", "caller_device"];
pub(super) const ENTRY_OPTIONS: [&str; 3] = ["signature", "function", "main_graph"];

/// Shows the body of the last of `calls`, or with none the graph itself.
pub(super) fn go_inside(label: &str, calls: &[String], view: Option<&str>) -> Action {
    let inside = (!calls.is_empty()).then(|| calls.join(CALL_SEPARATOR));
    Action::new(label, &[("inside", inside.as_deref()), ("view", view)])
}

/// Whether the what-if is about a call outside the body that is open.
pub(super) fn is_what_if_outside(explorer: &Explorer) -> bool {
    !explorer.option("call_depth").is_empty()
}

/// The other machine is not in it yet.
pub(super) fn scenario(explorer: &Explorer) -> Result<Scenario> {
    Ok(Scenario {
        // The selected op is explained as it is inspected, which needs no new placement.
        options: PlaceOptions { explain: None, ..explorer.options()? },
        inside: explorer.option("inside").split_terminator(CALL_SEPARATOR).map(str::to_owned).collect(),
        call_depth: explorer.option("call_depth").parse().ok(),
        compare: None,
    })
}
