//! What every view is given: the state, its inputs as they were opened, and the ways to change it.

use std::rc::Rc;

use yew::prelude::*;

use super::browser;
use super::engine::Engine;
use super::files::hold_text;
use super::live::Live;
use super::message::{Arrival, Content, Dialog, Message, Purpose};
use super::options::spelling;
use super::same::Same;
use crate::api::options::Options;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::Snapshot;
use crate::view::action::Action;
use crate::view::link::{Params, key_of};
use crate::view::state::{Changes, Machine, Model, State, Step};

#[derive(Clone)]
pub(crate) struct Explorer {
    pub state: Rc<State>,
    /// The state's settings, by their keys in a link.
    pub params: Rc<Params>,
    pub snapshot: Rc<Snapshot>,
    /// Why the machine's own settings, such as its slices, cannot be used. `snapshot` is then without them.
    pub misfit: Option<Diagnostic>,
    /// Whether the machine is being opened with new settings. `snapshot` is then the one before.
    pub is_opening: bool,
    /// The machine to compare with, once it has opened.
    pub other: Option<Same<Snapshot>>,
    /// Why it has not, or why the last one that was given was refused.
    pub other_problem: Option<Diagnostic>,
    /// The state's model, else the server's, else the example, with what to call it.
    pub model: (String, Model),
    /// The program that is shown and the older one, with their addresses made absolute.
    pub programs: (Model, Option<Model>),
    /// How many inputs have been refused. The worker may have been replaced on the way.
    pub refusals: u32,
    /// The settings that a view holds responsible for its error.
    pub blamed: Changes,
    /// The bridge, whichever machine is shown.
    pub live: Live,
    pub engine: Engine,
    pub dark: bool,
    /// Whether only the view is shown, in a page that has little room for it.
    pub compact: bool,
    pub send: Callback<Message>,
}

#[hook]
pub(crate) fn use_explorer() -> Explorer {
    use_context().expect("views are drawn inside the shell")
}

fn set(changes: &[(&str, Option<&str>)]) -> Step {
    Step::Set(changes.iter().map(|&(key, value)| (key.to_owned(), value.map(str::to_owned))).collect())
}

impl Explorer {
    pub(crate) fn param(&self, key: &str) -> Option<&str> {
        self.params.get(key)
    }

    /// The options of a question, from the settings that are named after them.
    pub(crate) fn options<O: Options>(&self) -> Result<O> {
        self.params.options().map_err(|problem| problem.spelled(spelling))
    }

    /// The text of an option, as it was given.
    pub(crate) fn option(&self, name: &str) -> &str {
        self.param(&key_of(name)).unwrap_or_default().trim()
    }

    /// Whether the machine shown is the one behind the bridge.
    pub(crate) fn is_local(&self) -> bool {
        self.state.machine.input.is_local()
    }

    pub(crate) fn other_label(&self) -> String {
        self.state.other.as_ref().map(Machine::label).unwrap_or_default()
    }

    /// Carries out an action as a step that Back undoes. A machine that it names is read first.
    pub(crate) fn apply(&self, action: &Action) {
        let then = Changes::from_iter(action.changes.iter().map(|(name, value)| (key_of(name), value.clone())));
        let content = match action.changes.iter().find(|(name, _)| ["source", "listing"].contains(name)) {
            None => return self.send.emit(Message::go(Step::Set(then))),
            Some((_, None)) => return self.send.emit(Message::Dialog(Some(Dialog::Ask(Purpose::Machine, then)))),
            Some(("source", Some(name))) => Content::Machine(Machine::Named(name.clone())),
            Some((_, Some(text))) => {
                Content::Listings(vec![hold_text("devices of the error", browser::blob(text.as_bytes()))])
            }
        };
        self.send.emit(Message::Receive(Arrival { content, purpose: Purpose::Machine, then }));
    }

    /// Changes settings as a step that Back undoes. `None` clears one.
    pub(crate) fn go(&self, changes: &[(&str, Option<&str>)]) {
        self.send.emit(Message::go(set(changes)));
    }

    /// Changes settings without a step in the history, as while typing.
    pub(crate) fn adjust(&self, changes: &[(&str, Option<&str>)]) {
        self.send.emit(Message::Adjust(set(changes)));
    }

    /// A callback that changes one setting as a step; the empty string clears it.
    pub(crate) fn setter(&self, name: &str) -> Callback<String> {
        let key = key_of(name);
        self.send.reform(move |value: String| Message::go(set(&[(&key, Some(&*value).filter(|it| !it.is_empty()))])))
    }

    /// The devices selected in any view, in the order picked.
    pub(crate) fn selected_devices(&self) -> Vec<DeviceName> {
        self.param("selected").unwrap_or_default().split_terminator(',').filter_map(|name| name.parse().ok()).collect()
    }

    pub(crate) fn select_devices(&self, devices: &[DeviceName]) {
        let names = crate::base::wording::joined(devices, ",");
        self.adjust(&[("selected", Some(&*names).filter(|names| !names.is_empty()))]);
    }

    /// The op or call selected in any view.
    pub(crate) fn selected_node(&self) -> Option<&str> {
        self.param("node")
    }

    pub(crate) fn select_node(&self, node: Option<&str>) {
        self.adjust(&[("node", node)]);
    }

    /// The current device, if the user chose one.
    pub(crate) fn chosen_device(&self) -> Option<DeviceName> {
        self.param("device")?.parse().ok()
    }
}

impl PartialEq for Explorer {
    fn eq(&self, other: &Self) -> bool {
        // A snapshot can hold a hundred thousand devices, so it is compared by address.
        Rc::ptr_eq(&self.snapshot, &other.snapshot)
            && Rc::ptr_eq(&self.state, &other.state)
            && (&self.other, &self.model, &self.live) == (&other.other, &other.model, &other.live)
            && (&self.misfit, &self.other_problem) == (&other.misfit, &other.other_problem)
            && self.is_opening == other.is_opening
            && (self.dark, self.compact, self.refusals) == (other.dark, other.compact, other.refusals)
    }
}
