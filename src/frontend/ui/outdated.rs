//! An answer belongs to the settings that made it. When newer ones fail, it is marked as old, and they are blamed.

use yew::prelude::*;

use super::context::Explorer;
use super::message::Message;
use super::widgets::{Failure, button};
use crate::base::diagnostic::Diagnostic;
use crate::view::link::Params;
use crate::view::state::{Changes, Step};

/// These change how an answer is drawn, and not what it is.
const LOOKS: [&str; 6] = ["selected", "node", "color-by", "angle", "group-by", "row"];

/// While there is an error: the changes that lead back to the last settings that worked.
#[hook]
pub(super) fn use_blame(explorer: &Explorer, has_failed: bool, is_pending: bool) -> Changes {
    let worked = use_mut_ref(|| None::<std::rc::Rc<Params>>);
    if !has_failed && !is_pending {
        worked.replace(Some(explorer.params.clone()));
    }
    let Some(worked) = worked.borrow().clone().filter(|_| has_failed) else { return Changes::new() };
    let keys = worked.pairs().chain(explorer.params.pairs().filter(|(key, _)| worked.get(key).is_none()));
    let changed = keys.map(|(key, _)| key).filter(|key| worked.get(key) != explorer.param(key) && !LOOKS.contains(key));
    changed.map(|key| (key.to_owned(), worked.get(key).map(str::to_owned))).collect()
}

/// The class of an element whose answer may not be current. `base.css` takes away the buttons that copy and export.
pub(super) fn currency(has_failed: bool, is_pending: bool) -> Option<&'static str> {
    if has_failed { Some("old") } else { is_pending.then_some("pending") }
}

/// Goes right under the controls, and above an answer that is still shown.
pub(super) fn failure(explorer: &Explorer, error: Option<Diagnostic>) -> Html {
    let undo = undo_button(explorer);
    html! {
        <Failure {error}>
            <div class="actions">{undo}<span class="muted">{"The answer shown is out of date: it is not for these settings."}</span></div>
        </Failure>
    }
}

/// Leads back to the last settings that worked, if there were any.
pub(super) fn undo_button(explorer: &Explorer) -> Option<Html> {
    let (send, undo) = (explorer.send.clone(), explorer.blamed.clone());
    (!undo.is_empty()).then(|| button("", "Undo", move || send.emit(Message::go(Step::Set(undo.clone())))))
}
