//! The parameters of the two views. They are named after the flags of `place`, and links keep them for good.

use crate::api::browse::Scenario;
use crate::api::place::PlaceOptions;
use crate::base::diagnostic::Result;
use crate::frontend::ui::context::Explorer;

pub(super) const SIGNATURE: &str = "signature";
pub(super) const FUNCTION: &str = "function";
pub(super) const MAIN_GRAPH: &str = "main-graph";
pub(super) const SOFT: &str = "soft";
pub(super) const COMPARE: &str = "compare";
/// The calls that stayed and have been opened, outermost first, with [`SEPARATOR`] between them.
pub(super) const INSIDE: &str = "inside";
/// The call of the what-if.
pub(super) const CALL: &str = "call";
pub(super) const POLICY: &str = "policy";
pub(super) const CALLER_DEVICE: &str = "caller-device";
pub(super) const SCOPE: &str = "scope";
pub(super) const SEARCH: &str = "search";
pub(super) const CALL_SEARCH: &str = "call-search";

pub(super) const SEPARATOR: &str = "|";

pub(super) const WHAT_IF_KEYS: [&str; 3] = [CALL, POLICY, CALLER_DEVICE];
/// The keys that mean something only for one model. From `inside` on, only for one of its graphs.
pub(crate) const MODEL_KEYS: [&str; 11] =
    [SIGNATURE, FUNCTION, MAIN_GRAPH, INSIDE, CALL, POLICY, CALLER_DEVICE, SCOPE, SEARCH, CALL_SEARCH, "node"];

pub(super) fn forget(explorer: &Explorer, keys: &[&str]) {
    start_over(explorer, keys, &[]);
}

/// Removes `keys`, then makes the changes, all as one step.
pub(super) fn start_over(explorer: &Explorer, keys: &[&str], changes: &[(&str, Option<&str>)]) {
    explorer.go(&keys.iter().map(|&key| (key, None)).chain(changes.iter().copied()).collect::<Vec<_>>());
}

/// Shows the body of the last of `calls`, or with none the graph itself.
pub(super) fn go_inside(explorer: &Explorer, calls: &[String], view: Option<&str>) {
    let inside = calls.join(SEPARATOR);
    let changes = [(INSIDE, Some(&*inside).filter(|_| !calls.is_empty())), ("view", view.or(explorer.param("view")))];
    start_over(explorer, &MODEL_KEYS[3..], &changes);
}

pub(super) fn scenario(explorer: &Explorer) -> Result<Scenario> {
    Ok(Scenario {
        // The selected op is explained as it is inspected, which needs no new placement.
        options: PlaceOptions { explain: None, ..explorer.options()? },
        inside: explorer.param(INSIDE).unwrap_or_default().split_terminator(SEPARATOR).map(str::to_owned).collect(),
        compare: Some(explorer.option(COMPARE).to_owned()).filter(|name| !name.is_empty()),
    })
}
