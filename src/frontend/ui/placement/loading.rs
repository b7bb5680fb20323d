//! Keeps the placement on display in step with the state, and notices when the worker no longer has it.

use std::rc::Rc;

use yew::prelude::*;

use super::params;
use crate::api::browse::{Overview, STALE};
use crate::api::place::Choice;
use crate::base::diagnostic::Diagnostic;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::engine::CANCELLED;
use crate::frontend::ui::hooks::{use_query, use_task};
use crate::frontend::ui::models;
use crate::frontend::ui::queries::Routed;
use crate::frontend::ui::same::Same;

pub(super) struct Loaded {
    /// The last placement of this model that could be made, while the worker has it.
    pub shown: Option<(Rc<Overview>, Display)>,
    pub error: Option<Diagnostic>,
    pub pending: bool,
    pub retry: Callback<()>,
}

/// What the parts of a view need to know about the placement on display.
#[derive(Clone, PartialEq)]
pub(super) struct Display {
    pub ticket: u32,
    /// Which of the model's versions or files it is of.
    pub choice: Option<Choice>,
    lost: UseStateSetter<Option<(u32, Diagnostic)>>,
}

#[hook]
pub(super) fn use_overview(explorer: &Explorer) -> Loaded {
    let attempt = use_state_eq(|| 0_u32);
    let lost = use_state_eq(|| None::<(u32, Diagnostic)>);
    let machines = (Same(explorer.snapshot.clone()), explorer.other.clone());
    let wish = (explorer.model.clone(), machines, params::scenario(explorer), *attempt + explorer.refusals);
    let engine = explorer.engine.clone();
    let awaited = use_task(Some(wish), move |((name, model), (machine, other), scenario, _)| {
        Box::pin(async move {
            let mut scenario = scenario?;
            scenario.compare = other.map(|other| other.runtime_devices().names().to_vec());
            let (overview, choice) = models::show((&name, &model), &machine, scenario, &engine).await?;
            Ok((Rc::new(overview), choice, model, engine.generation()))
        })
    });
    let mut error = awaited.error;
    let shown = awaited.value.and_then(|value| {
        let (overview, choice, model, generation) = &*value;
        let loss = lost.as_ref().filter(|(ticket, _)| *ticket == overview.ticket && !awaited.pending);
        error = error.take().or(loss.map(|(_, why)| why.clone()));
        let is_held = loss.is_none() && *generation == explorer.engine.generation() && *model == explorer.model.1;
        let display = Display { ticket: overview.ticket, choice: choice.clone(), lost: lost.setter() };
        is_held.then(|| (overview.clone(), display))
    });
    if shown.is_none() && !awaited.pending {
        error.get_or_insert_with(|| Diagnostic::note(CANCELLED, "the work was cancelled"));
    }
    Loaded { shown, error, pending: awaited.pending, retry: Callback::from(move |()| attempt.set(*attempt + 1)) }
}

/// Asks about the placement on display. The last answer stays while a newer one is on its way.
#[hook]
pub(super) fn use_shown<Q, F>(query: F) -> Option<Rc<Q::Answer>>
where
    Q: Routed + Clone + PartialEq,
    F: FnOnce(u32) -> Q,
{
    let display = use_context::<Display>();
    let awaited = use_query(display.as_ref().map(|display| query(display.ticket)));
    use_effect_with(display.zip(awaited.error), |loss| {
        if let Some((display, error)) = loss {
            display.lost.set(Some((display.ticket, error.clone())));
        }
    });
    awaited.value
}

/// Whether the error is the worker's end rather than the input's fault.
pub(super) fn is_loss(error: &Diagnostic) -> bool {
    [CANCELLED, STALE, "worker_died"].contains(&&*error.kind)
}
