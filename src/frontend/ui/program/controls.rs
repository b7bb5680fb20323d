//! The view's forms: the mesh, the machine, the checks and the older program.

use yew::prelude::*;

use super::answer::Answer;
use crate::base::diagnostic::Severity;
use crate::base::wording::{joined, quoted};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::document::{action_button, fold, option_field, option_switch};
use crate::frontend::ui::gpu::cluster_fields;
use crate::frontend::ui::message::{Dialog, Message, Purpose};
use crate::frontend::ui::pickers::folder_picker;
use crate::frontend::ui::widgets::{button, diagnostic_card, rich_text};
use crate::view::program::fitting::Wanted;
use crate::view::state::{EXAMPLE_MACHINE, Step};

/// How to give a program, and the one that it is compared with.
pub(super) fn programs(explorer: &Explorer) -> Html {
    let press = |label: &'static str, message: fn() -> Message| {
        let send = explorer.send.clone();
        button("", label, move || send.emit(message()))
    };
    let said = match (&explorer.state.program.input, &explorer.state.against) {
        (_, Some(older)) => format!("Compared with the older program {}.", quoted(&older.label())),
        (None, _) => "This is an example. Drop an `--xla_dump_to` folder, or paste `compiled.as_text()`.".to_owned(),
        _ => String::new(),
    };
    html! {
        <div class="actions program-inputs">
            <span class="muted">{rich_text(&said)}</span>
            {folder_picker(&explorer.send)}
            {press("Compare with an older program…", || Message::Dialog(Some(Dialog::Ask(Purpose::Against, Vec::new()))))}
            if explorer.state.against.is_some() {
                {press("Swap", || Message::go(Step::Swap))}
                {press("Stop comparing", || Message::go(Step::Against(None)))}
            }
        </div>
    }
}

pub(super) fn toolbar(explorer: &Explorer, answer: Option<&Answer>) -> Html {
    let (machine, is_given) = (&explorer.snapshot, |name| !explorer.option(name).is_empty());
    // With a DCN shape, the field is for the shape of one slice.
    let axes = answer.and_then(|answer| answer.report.mesh.as_ref()).filter(|_| !is_given("dcn_shape"));
    let own_shape = axes.map(|axes| joined(axes.iter().map(|axis| format!("{}={}", axis.name, axis.size)), ","));
    let is_laid = answer.is_some_and(|answer| answer.machine.is_some());
    let is_on_open = answer.is_none_or(|answer| answer.misfit.is_none() || answer.machine.is_none());
    let spans = machine.tpu.as_ref().map_or(machine.gpu_hosts().count() > 1, |tpu| tpu.slices > 1);
    let has_slices = machine.tpu.is_some() && is_built_in(explorer);
    let lacks_generation = machine.tpu.as_ref().is_some_and(|tpu| tpu.generation.is_none());
    html! {
        <div class="toolbar controls">
            <span class="mesh-field">{option_field(explorer, "shape", own_shape.as_deref().unwrap_or("data=2,model=-1"))}</span>
            <>if spans || is_given("dcn_shape") { {option_field(explorer, "dcn_shape", "2,1")} }</>
            <>if has_slices || is_given("slices") { <span class="count-field">{option_field(explorer, "slices", "1")}</span> }</>
            <>if (machine.gpu_hosts().next().is_some() && is_on_open) || is_given("hosts") { {cluster_fields(explorer)} }</>
            <>if lacks_generation || is_given("generation") { {option_field(explorer, "generation", "v5e")} }</>
            <>if is_laid || is_given("optimize") { {option_switch(explorer, "optimize")} }</>
        </div>
    }
}

pub(super) fn folds(explorer: &Explorer, answer: Option<&Answer>) -> Html {
    let switches = ["split_physical_axes", "contiguous_submeshes"];
    let options = html! { <div class="toolbar">{for switches.map(|name| option_switch(explorer, name))}</div> };
    let checks = html! {
        <div class="toolbar">
            <span class="mesh-field">{option_field(explorer, "forbid", "all-gather:model")}</span>
            {option_field(explorer, "max_bytes", "1GiB")}
        </div>
    };
    html! {
        <div class="torus-folds controls">
            <>{answer.filter(|answer| answer.misfit.is_none()).map(|answer| fold(explorer, "Other machines", &[], offers(explorer, answer)))}</>
            {fold(explorer, "Mesh options", &switches, options)}
            {fold(explorer, "Checks", &["forbid", "max_bytes"], checks)}
        </div>
    }
}

/// Says so if the answer is not for the open machine.
pub(super) fn misfit(explorer: &Explorer, answer: &Answer) -> Option<Html> {
    let misfit = answer.misfit.clone()?.with_severity(Severity::Note).about(explorer.state.machine.input.label());
    let misfit = misfit.amended(|it| {
        it.message += &match answer.machine {
            Some(_) => format!(", so the example is laid on `{EXAMPLE_MACHINE}` instead"),
            None => ", so there are no links and no times".to_owned(),
        };
        // The buttons say the same.
        if it.kind == "device_count" {
            it.hints.clear();
        }
    });
    Some(diagnostic_card(&misfit, offers(explorer, answer)))
}

fn is_built_in(explorer: &Explorer) -> bool {
    explorer.state.machine.input.texts().is_none() && !explorer.is_local()
}

fn offers(explorer: &Explorer, answer: &Answer) -> Html {
    let is_shape_typed = !explorer.option("shape").is_empty();
    let wanted = Wanted { report: &answer.report, slices: answer.slices, is_shape_typed };
    let offers = wanted.machines(&explorer.snapshot, is_built_in(explorer));
    html! {
        <div class="actions">
            <span class="muted">{"Lay it on"}</span>{for offers.into_iter().map(|offer| action_button(explorer, offer))}
        </div>
    }
}
