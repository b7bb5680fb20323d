//! Errors with their culprits and fixes, and the warnings.

use yew::prelude::*;

use super::details::chain;
use super::node_link;
use crate::api::place::{FixChange, Problem, Summary};
use crate::base::wording::{counted, joined, number};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::styled_button;
use crate::frontend::ui::widgets::{CopyButton, button, diagnostic_card};
use crate::machine::device::DeviceName;
use crate::view::action::Action;

/// Errors past these are folded away.
const ERRORS_IN_SIGHT: usize = 2;

pub(super) fn errors(explorer: &Explorer, errors: &[Problem], devices: &[DeviceName]) -> Html {
    let title = Problem::counted(&errors[errors.len().min(ERRORS_IN_SIGHT)..], "further error");
    let errors = Vec::from_iter(errors);
    let (first, rest) = errors.split_at(errors.len().min(ERRORS_IN_SIGHT));
    cards(explorer, first, rest, title, devices)
}

/// What limits the answer stays in sight. Requests with no effect are folded under their count.
pub(super) fn warnings(explorer: &Explorer, summary: &Summary) -> Html {
    let (idle, caveats): (Vec<_>, Vec<_>) =
        summary.warnings.iter().partition(|warning| warning.kind == "no_effect" && warning.node.is_some());
    let count: u32 = idle.iter().map(|warning| warning.count).sum();
    let title = format!("{} {} no effect", counted(count, "device request"), if count == 1 { "has" } else { "have" });
    cards(explorer, &caveats, &idle, title, &summary.devices)
}

/// `title` is what the folded ones are under.
fn cards(explorer: &Explorer, shown: &[&Problem], folded: &[&Problem], title: String, devices: &[DeviceName]) -> Html {
    let cards =
        |problems: &[&Problem]| Html::from_iter(problems.iter().map(|problem| card(explorer, problem, devices)));
    html! {
        <>
            {cards(shown)}
            if let Some(first) = folded.first() {
                <details class={classes!("problems", first.severity.word())}>
                    <summary>{title}</summary>
                    <div class="section">{cards(folded)}</div>
                </details>
            }
        </>
    }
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
    // The fixes were tried with this default device, which another machine would drop.
    let default_device = Some(explorer.option("default_device")).filter(|device| !device.is_empty());
    let machine = |label: &str, option, value: &str| {
        Action::new(format!("{label} (a verified fix)"), &[(option, Some(value)), ("default_device", default_device)])
    };
    let options = problem.fixes.iter().map(|fix| match &fix.change {
        FixChange::SoftPlacement => Action::clearing("Turn soft placement on (a verified fix)", &["no_soft_placement"]),
        FixChange::Machine(source) => machine(&format!("Use {source}"), "source", source),
    });
    let clusters = problem.other_fixes.iter().filter_map(|fix| fix.devices(devices));
    let clusters = clusters.map(|devices| machine("Add those devices to each task", "listing", &joined(devices, "\n")));
    let code = problem.other_fixes.iter().filter_map(|fix| fix.python.clone()).map(|text| {
        html! {
            <details class="fix-code">
                <summary>{"Python that clears the devices (a verified fix)"}</summary>
                <pre>{&text}</pre>
                <CopyButton label="Copy Python" {text} />
            </details>
        }
    });
    let extra = html! {
        <>
            if let Some(culprit) = &problem.culprit { <div class="culprit">{named("Caused by".to_owned(), std::slice::from_ref(culprit))}</div> }
            if !problem.path.is_empty() { {chain(explorer, &problem.path, devices, "")} }
            if problem.count > 1 { {named(format!("And {} more", number(problem.count - 1)), &problem.others)} }
            <div class="actions">{for options.chain(clusters).map(|fix| styled_button(explorer, "primary", fix))}{select}</div>
            {for code}
        </>
    };
    diagnostic_card(&diagnostic, extra)
}
