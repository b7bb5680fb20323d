//! Gets the model to the worker and placed, and notices when the worker no longer has it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Blob;
use yew::prelude::*;

use super::params;
use crate::api::browse::{Overview, STALE, Scenario, Show, Showing};
use crate::api::detect::HEAD_BYTES;
use crate::api::place::{check_size, zip};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::ui::browser;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::engine::CANCELLED;
use crate::frontend::ui::hooks::{use_query, use_task};
use crate::frontend::ui::inputs::Input;
use crate::frontend::ui::options::spelling;
use crate::frontend::ui::queries::Routed;
use crate::frontend::ui::same::Same;

const REGISTRY: &str = "data/registry.txt.gz";
/// The first read in a zip archive. Each further one is twice as long, so that a huge directory takes few.
const FIRST_PIECE_BYTES: u64 = 1 << 18;

thread_local! {
    static LAST_TICKET: Cell<u32> = const { Cell::new(0) };
    /// A model's number is its place here.
    static MODELS: RefCell<Vec<(Input, Option<u64>)>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Loaded {
    /// The last placement that could be made, while the worker has it.
    pub shown: Option<(Rc<Overview>, Display)>,
    pub error: Option<Diagnostic>,
    pub retry: Callback<()>,
}

/// What the parts of a view need to ask about the placement on display.
#[derive(Clone, PartialEq)]
pub(super) struct Display {
    pub ticket: u32,
    lost: UseStateSetter<Option<(u32, Diagnostic)>>,
}

#[hook]
pub(super) fn use_overview(explorer: &Explorer) -> Loaded {
    let attempt = use_state_eq(|| 0_u32);
    let lost = use_state_eq(|| None::<(u32, Diagnostic)>);
    let wish = (explorer.model.clone(), Same(explorer.snapshot.clone()), params::scenario(explorer), *attempt);
    let asker = explorer.clone();
    let awaited = use_task(Some(wish), move |(_, _, scenario, _)| {
        let ticket = LAST_TICKET.with(|last| last.replace(last.get() + 1));
        Box::pin(async move { Ok((Rc::new(show(&asker, ticket, scenario?).await?), asker.engine.generation())) })
    });
    let mut error = awaited.error;
    let shown = awaited.value.and_then(|value| {
        let (overview, generation) = &*value;
        let loss = lost.as_ref().filter(|(ticket, _)| *ticket == overview.ticket && !awaited.pending);
        error = error.take().or(loss.map(|(_, why)| why.clone()));
        let is_held = loss.is_none() && *generation == explorer.engine.generation();
        is_held.then(|| (overview.clone(), Display { ticket: overview.ticket, lost: lost.setter() }))
    });
    if shown.is_none() && !awaited.pending {
        error.get_or_insert_with(|| Diagnostic::note(CANCELLED, "the work was cancelled"));
    }
    Loaded { shown, error, retry: Callback::from(move |()| attempt.set(*attempt + 1)) }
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

async fn show(explorer: &Explorer, ticket: u32, scenario: Scenario) -> Result<Overview> {
    let Explorer { model: input, snapshot, engine, .. } = explorer;
    let version = scenario.options.version().map_err(|error| error.spelled(spelling))?;
    let model = MODELS.with_borrow_mut(|models| {
        models.iter().position(|known| known.0 == *input && known.1 == version).unwrap_or_else(|| {
            models.push((input.clone(), version));
            models.len() - 1
        })
    });
    let mut files = Vec::new();
    loop {
        let (name, snapshot) = (input.name.clone(), (**snapshot).clone());
        let query = Show { ticket, model: model as u32, name, snapshot, scenario: scenario.clone() };
        let registry = match engine.ask_with(query, files).await? {
            Showing::Ready(overview) => return Ok(*overview),
            Showing::Needs { registry } => registry.then(|| explorer.asset(REGISTRY)),
        };
        let graph = async {
            graph_part(input.load().await?, version).await.map_err(|error| error.about(&input.name).spelled(spelling))
        };
        let registry = async { Some(registry?.load().await) };
        let (graph, registry) = futures::join!(graph, registry);
        files = [Some(graph?), registry.transpose()?].into_iter().flatten().collect();
    }
}

/// The file, or if it is a zip archive the graph in it. The rest of an archive, which may be gigabytes, is never read.
async fn graph_part(file: Blob, version: Option<u64>) -> Result<Blob> {
    let length = file.size() as u64;
    let mut pieces = vec![(0, browser::read(&file, 0, HEAD_BYTES as u64).await?)];
    if !zip::is_zip(&pieces[0].1) {
        return check_size(length).map(|()| file);
    }
    let member = loop {
        let at_hand: Vec<_> = pieces.iter().map(|(offset, bytes)| (*offset, &bytes[..])).collect();
        match zip::search(length, &at_hand, version)? {
            zip::Search::Found(member) => break member,
            zip::Search::Needs(offset) => {
                let size = FIRST_PIECE_BYTES << (pieces.len() - 1);
                check_size(size)?;
                pieces.push((offset, browser::read(&file, offset, offset + size).await?));
            }
        }
    };
    check_size(member.range.end - member.range.start)?;
    let data = file.slice_with_f64_and_f64(member.range.start as f64, member.range.end as f64).unwrap_throw();
    let [before, after] = [member.before, member.after].map(|bytes| Uint8Array::from(&bytes[..]));
    Ok(Blob::new_with_blob_sequence(&Array::of3(&before, &data, &after)).unwrap_throw())
}
