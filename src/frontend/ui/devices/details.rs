//! The side panel: one device, and its host.

use yew::prelude::*;

use super::Overview;
use crate::base::diagnostic::Diagnostic;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::styled_button;
use crate::frontend::ui::widgets::{CopyButton, details_panel, diagnostic_card, facts};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::Device;
use crate::view::action::Action;
use crate::view::devices::{device_facts, host_facts, program_name};

pub(super) fn draw(explorer: &Explorer, overview: &Overview, host_index: usize, device: &Device) -> Html {
    let host = &overview.snapshot.hosts[host_index];
    let card = |problem: Diagnostic| diagnostic_card(&problem, Html::default());
    let problem = device.problem.as_ref().map(|problem| card(Diagnostic::error("device", problem)));
    let hidden = device.hidden.as_ref().map(|why| card(Diagnostic::warning("hidden", format!("it is hidden: {why}"))));
    let role = program_name(host, device).map(|name| role(explorer, overview, device, &name));
    let differences =
        overview.differences(host_index).map(|how| card(Diagnostic::warning("outlier", format!("it {how}"))));
    let about_host = host_facts(host);
    let body = html! {
        <>
            <code class="full-name">{device.name.to_string()}</code>
            {problem}
            {hidden}
            {facts(device_facts(device, &overview.snapshot))}
            {role}
            if differences.is_some() || !about_host.is_empty() {
                <h3>{"Host "}{host.label()}</h3>
                {differences}
                {facts(about_host)}
            }
        </>
    };
    let context = explorer.clone();
    let on_close = explorer.param("selected").map(|_| Callback::from(move |()| context.select_devices(&[])));
    details_panel(&device.name.label(), on_close, body)
}

/// `in_program` is the name by which a placement knows the device.
fn role(explorer: &Explorer, overview: &Overview, device: &Device, in_program: &DeviceName) -> Html {
    let is_chosen = explorer.chosen_device().as_ref() == Some(in_program);
    let is_default = overview.default.as_ref() == Some(&device.name);
    let name = in_program.to_string();
    let (label, choice, effect) = match is_chosen {
        true => ("Clear the current device", None, "This is the current device: Placement puts"),
        false => ("Make it the current device", Some(&*name), "Placement would then put"),
    };
    html! {
        <div class="role">
            <div class="actions">
                {styled_button(explorer, "", Action::new(label, &[("default_device", choice)]))}
                <CopyButton label="Copy name" text={name.clone()} />
            </div>
            <p class="muted">{effect}{" ops that name no device here."}{is_default.then_some(" With no current device they go here too, since it is the default.")}</p>
        </div>
    }
}
