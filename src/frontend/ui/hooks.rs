//! Waiting for answers, and telling the element's `state` attribute about it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::context::use_explorer;
use super::host::Host;
use crate::api::Routed;
use crate::base::diagnostic::{Diagnostic, Result};

/// An answer that may be on its way.
pub(crate) struct Awaited<T> {
    /// The last good one. It stays while a newer one is pending, and after a newer one has failed.
    pub value: Option<Rc<T>>,
    /// Why the latest attempt failed.
    pub error: Option<Diagnostic>,
    pub pending: bool,
}

/// Asks the worker whenever `query` changes. `None` asks nothing and gives nothing.
#[hook]
pub(crate) fn use_query<Q>(query: Option<Q>) -> Awaited<Q::Answer>
where
    Q: Routed + Clone + PartialEq,
{
    let engine = use_explorer().engine;
    use_task(query, move |query| Box::pin(async move { engine.ask(query).await }))
}

/// Runs `start` whenever `key` changes, and drops the result of a run that a newer one has overtaken.
/// The element is `loading` meanwhile.
#[hook]
pub(crate) fn use_task<K, T, F>(key: Option<K>, start: F) -> Awaited<T>
where
    K: Clone + PartialEq + 'static,
    T: 'static,
    F: FnOnce(K) -> LocalBoxFuture<'static, Result<T>> + 'static,
{
    // Numbering the runs keeps the generic part of this hook, and so the wasm, small.
    let last = use_mut_ref(|| (None::<K>, Rc::new(Runs::default())));
    let redraw = use_force_update();
    let runs = last.borrow().1.clone();
    if last.borrow().0 != key {
        last.borrow_mut().0.clone_from(&key);
        let task = key.map(start).map(|task| {
            Box::pin(async move { task.await.map(|value| Rc::new(value) as Rc<dyn std::any::Any>) })
                as LocalBoxFuture<_>
        });
        runs.start(task, redraw);
    }
    let pending = runs.pending.get();
    use_status(if pending { Status::Loading } else { Status::Ready });
    let value = runs.value.borrow().clone().and_then(|value| value.downcast().ok());
    let error = runs.error.borrow().clone();
    Awaited { value, error, pending }
}

#[derive(Default)]
struct Runs {
    latest: Cell<u32>,
    pending: Cell<bool>,
    value: RefCell<Option<Rc<dyn std::any::Any>>>,
    error: RefCell<Option<Diagnostic>>,
}

impl Runs {
    fn start(
        self: &Rc<Self>,
        task: Option<LocalBoxFuture<'static, Result<Rc<dyn std::any::Any>>>>,
        redraw: UseForceUpdateHandle,
    ) {
        let (runs, run) = (self.clone(), self.latest.get() + 1);
        self.latest.set(run);
        self.pending.set(task.is_some());
        self.error.take();
        let Some(task) = task else { return drop(self.value.take()) };
        wasm_bindgen_futures::spawn_local(async move {
            let outcome = task.await;
            if runs.latest.get() == run {
                match outcome {
                    Ok(value) => _ = runs.value.replace(Some(value)),
                    Err(error) => _ = runs.error.replace(Some(error)),
                }
                runs.pending.set(false);
                redraw.force_update();
            }
        });
    }
}

/// The element's `state` is the highest of these that any part reports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Ready,
    /// The input is unusable, so there is no answer. "This cannot work" is an answer, and so `Ready`.
    Error,
    Loading,
}

/// Reports this component's part of the element's `state` for as long as it is drawn.
#[hook]
pub(crate) fn use_status(status: Status) {
    let board = use_context::<StatusBoard>();
    use_effect_with((board, status), |(board, status)| {
        let (board, status) = (board.clone(), *status);
        board.iter().for_each(|board| board.count(status, 1));
        move || board.iter().for_each(|board| board.count(status, -1))
    });
}

/// How many parts report each status.
#[derive(Clone, PartialEq)]
pub(super) struct StatusBoard {
    host: Host,
    counts: Rc<[Cell<i32>; 3]>,
}

impl StatusBoard {
    pub(super) fn new(host: Host) -> Self {
        Self { host, counts: Rc::default() }
    }

    fn count(&self, status: Status, change: i32) {
        self.counts[status as usize].update(|count| count + change);
        if status == Status::Loading && change > 0 {
            return self.host.set_state("loading");
        }
        // One part often finishes in the same redraw in which the next starts, so let that redraw end first.
        let board = self.clone();
        Timeout::new(0, move || board.publish()).forget();
    }

    fn publish(&self) {
        let any = |status: Status| self.counts[status as usize].get() > 0;
        if !any(Status::Loading) {
            self.host.set_state(if any(Status::Error) { "error" } else { "ready" });
        }
    }
}
