//! Errors with their culprits and fixes, and the warnings.

use yew::prelude::*;

use super::details::chain;
use super::node_link;
use super::params::{self, SOFT};
use crate::api::place::{Fix, FixChange, Problem, Summary};
use crate::base::wording::{counted, number};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::widgets::{button, diagnostic_card};
use crate::machine::device::DeviceName;

/// Errors past these are folded away.
const ERRORS_IN_SIGHT: usize = 2;

pub(super) fn errors(explorer: &Explorer, errors: &[Problem], devices: &[DeviceName]) -> Html {
    let (first, rest) = errors.split_at(errors.len().min(ERRORS_IN_SIGHT));
    html! { <>{cards(explorer, &mut first.iter(), devices)}{folded(explorer, counted(rest.len(), "more error"), &rest.iter().collect::<Vec<_>>(), devices)}</> }
}

/// What limits the answer stays in sight. Requests with no effect are folded under their count.
pub(super) fn warnings(explorer: &Explorer, summary: &Summary) -> Html {
    let (idle, caveats): (Vec<_>, Vec<_>) =
        summary.warnings.iter().partition(|warning| warning.kind == "no_effect" && warning.node.is_some());
    let count: u32 = idle.iter().map(|warning| warning.count).sum();
    let title = format!(
        "{} no effect",
        if count == 1 { "1 device request has".to_owned() } else { format!("{} device requests have", number(count)) }
    );
    html! { <>{cards(explorer, &mut caveats.into_iter(), &summary.devices)}{folded(explorer, title, &idle, &summary.devices)}</> }
}

fn folded(explorer: &Explorer, title: String, problems: &[&Problem], devices: &[DeviceName]) -> Option<Html> {
    let class = classes!("problems", problems.first()?.severity.word());
    Some(html! {
        <details {class}>
            <summary>{title}</summary>
            <div class="section">
                {cards(explorer, &mut problems.iter().copied(), devices)}
            </div>
        </details>
    })
}

fn cards(explorer: &Explorer, problems: &mut dyn Iterator<Item = &Problem>, devices: &[DeviceName]) -> Html {
    problems.map(|problem| card(explorer, problem, devices)).collect()
}

fn card(explorer: &Explorer, problem: &Problem, devices: &[DeviceName]) -> Html {
    let mut diagnostic = problem.diagnostic();
    (diagnostic.message, diagnostic.hints) = (problem.message.clone(), problem.hints.clone());
    diagnostic.hints.retain(|hint| problem.fixes.iter().all(|fix| fix.text != *hint));
    let named = |label: String, names: &[String]| {
        let links = names.iter().map(|name| node_link(explorer, name));
        html! { <div class="toolbar"><span class="muted">{label}</span>{for links}</div> }
    };
    let select = problem.node.clone().map(|node| {
        let explorer = explorer.clone();
        button("", "Show the op", move || explorer.select_node(Some(&node)))
    });
    let extra = html! {
        <>
            if let Some(culprit) = &problem.culprit { <div class="culprit">{named("Caused by".to_owned(), std::slice::from_ref(culprit))}</div> }
            if !problem.path.is_empty() { {chain(explorer, &problem.path, devices, "")} }
            if problem.count > 1 { {named(format!("And {} more", number(problem.count - 1)), &problem.others)} }
            <div class="actions">{for problem.fixes.iter().map(|fix| fix_button(explorer, fix))}{select}</div>
        </>
    };
    diagnostic_card(&diagnostic, extra)
}

fn fix_button(explorer: &Explorer, fix: &Fix) -> Html {
    let explorer = explorer.clone();
    match fix.change.clone() {
        FixChange::SoftPlacement => {
            button("primary", "Turn soft placement on (checked)", move || params::forget(&explorer, &[SOFT]))
        }
        FixChange::Machine(source) => button("primary", format!("Use {source} (checked)"), move || {
            explorer.open_machine(&[("source", Some(&source))])
        }),
    }
}
