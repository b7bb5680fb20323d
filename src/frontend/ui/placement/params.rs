//! The parameters of the two views. They are named after the flags of `place`, and links keep them for good.

use crate::analysis::placement::{Entry, WhatIf};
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
/// The caller's device when it is to have none, as an empty parameter is no parameter.
pub(super) const NO_DEVICE: &str = "none";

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

fn text(explorer: &Explorer, key: &str) -> Option<String> {
    explorer.param(key).map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
}

fn is_off(explorer: &Explorer, key: &str) -> bool {
    explorer
        .param(key)
        .is_some_and(|value| ["off", "false", "no", "0"].iter().any(|off| value.eq_ignore_ascii_case(off)))
}

pub(super) fn options(explorer: &Explorer) -> PlaceOptions {
    let main_graph =
        (explorer.param(MAIN_GRAPH).is_some() && !is_off(explorer, MAIN_GRAPH)).then_some(Entry::MainGraph);
    let entry = text(explorer, FUNCTION)
        .map(Entry::Function)
        .or(text(explorer, SIGNATURE).map(Entry::Signature))
        .or(main_graph);
    PlaceOptions {
        entry: entry.unwrap_or_default(),
        default_device: explorer.chosen_device().map(String::from),
        no_soft_placement: is_off(explorer, SOFT),
    }
}

pub(super) fn scenario(explorer: &Explorer) -> Result<Scenario> {
    let policy = text(explorer, POLICY).map(|policy| policy.parse()).transpose()?;
    let device = text(explorer, CALLER_DEVICE).map(|device| if device == NO_DEVICE { String::new() } else { device });
    let call = text(explorer, CALL).filter(|_| policy.is_some() || device.is_some());
    Ok(Scenario {
        inside: explorer.param(INSIDE).unwrap_or_default().split_terminator(SEPARATOR).map(str::to_owned).collect(),
        what_if: call.map(|call| WhatIf { call, policy, device }),
        compare: text(explorer, COMPARE),
    })
}
