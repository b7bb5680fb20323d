//! Opens the inputs that the state names.

use std::rc::Rc;

use yew::prelude::*;

use super::FrameProps;
use crate::api::machine::MachineOptions;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::ui::engine::Engine;
use crate::frontend::ui::hooks::use_task;
use crate::frontend::ui::live::Live;
use crate::frontend::ui::machines;
use crate::frontend::ui::same::Same;
use crate::machine::snapshot::Snapshot;
use crate::view::state::{Machine, Model, View};

#[derive(Default)]
pub(super) struct Opened {
    /// Never that of another machine. With an `error` too, it is this machine without the options at fault.
    pub snapshot: Option<Rc<Snapshot>>,
    pub error: Option<Diagnostic>,
    pub pending: bool,
}

#[hook]
pub(super) fn use_machine(
    machine: Option<&Machine>,
    options: Result<MachineOptions>,
    engine: &Engine,
    live: &Live,
) -> Opened {
    let last = use_mut_ref(|| None::<(Machine, Rc<Snapshot>)>);
    let is_plain = options == Ok(MachineOptions::default());
    let local = machines::local(live);
    let measured = local.clone().and_then(Result::ok).filter(|_| !is_plain && machine.is_some_and(Machine::is_local));
    let restated = use_memo((measured.map(Same), options.clone()), |(measured, options)| {
        measured.as_ref().map(|measured| machines::restated(measured, &options.clone()?))
    });
    let (engine, wanted) = (engine.clone(), machine.filter(|it| !it.is_local()).map(|it| (it.clone(), options)));
    let awaited = use_task(wanted, move |(machine, options)| {
        Box::pin(async move {
            match async { machines::open(&machine, options?, &engine).await }.await {
                Ok(snapshot) => Ok((snapshot, None)),
                Err(problem) if is_plain => Err(problem),
                Err(misfit) => Ok((machines::open(&machine, MachineOptions::default(), &engine).await?, Some(misfit))),
            }
        })
    });
    let Some(machine) = machine else { return Opened::default() };
    if machine.is_local() {
        let wanted = Option::clone(&restated).or(local.clone());
        return Opened {
            pending: local.is_none(),
            error: wanted.clone().and_then(Result::err),
            snapshot: wanted.and_then(Result::ok).or(local.and_then(Result::ok)),
        };
    }
    let before = last.borrow().clone().filter(|last| last.0 == *machine).map(|last| last.1);
    let (snapshot, error) = match (awaited.value.as_deref(), awaited.error) {
        _ if awaited.pending => (machines::kept(machine).filter(|_| is_plain).or(before), None),
        (_, Some(problem)) => (None, Some(problem)),
        (Some((plain, Some(misfit))), _) => (before.or(Some(plain.clone())), Some(misfit.clone())),
        (opened, _) => (opened.map(|it| it.0.clone()), None),
    };
    last.replace(snapshot.clone().map(|snapshot| (machine.clone(), snapshot)));
    Opened { snapshot, error, pending: awaited.pending }
}

/// The model to show, with its name.
pub(super) fn model(props: &FrameProps, live: &Live) -> (String, Model) {
    let model = match (&props.state.model.input, props.bridge.as_ref().zip(live.model_name.clone())) {
        (Some(model), _) => absolute(model, props),
        (None, Some((bridge, name))) => return (name, Model::Url(bridge.model_url())),
        (None, None) => Model::Example("saved_model.pb".to_owned()),
    };
    (model.label(), model)
}

/// The program to show, and the older one.
pub(super) fn programs(props: &FrameProps) -> (Model, Option<Model>) {
    (absolute(&props.state.shown_program(), props), props.state.against.as_ref().map(|it| absolute(it, props)))
}

fn absolute(file: &Model, props: &FrameProps) -> Model {
    if let Model::Url(url) = file { Model::Url(props.host.document_url(url)) } else { file.clone() }
}

/// What the view would fetch from other origins on a link's word, as each address with its origin.
pub(super) fn foreign(props: &FrameProps) -> Vec<(String, String)> {
    let state = &props.state;
    let shown = match &state.view {
        // An element's attributes are its author's own words, but anybody can send a link.
        _ if !props.host.standalone() => [&None; 2],
        View::Program => [&state.program.input, &state.against],
        view => [if view.shows_model() { &state.model.input } else { &None }, &None],
    };
    let with_origin = |file| {
        let Model::Url(url) = absolute(file, props) else { return None };
        let origin = web_sys::Url::new(&url).ok()?.origin();
        (origin != gloo::utils::window().origin()).then_some((url, origin))
    };
    shown.into_iter().flatten().filter_map(with_origin).collect()
}
