//! What every view is given: the machine, the view's parameters, the selection and the engine.

use std::rc::Rc;

use yew::prelude::*;

use super::engine::Engine;
use super::host::Host;
use super::inputs::{Input, key_of_text};
use super::live::Live;
use super::options::spelling;
use crate::api::options::Options;
use crate::base::diagnostic::Result;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::Snapshot;
use crate::view::action::Action;
use crate::view::link::{Params, key_of};

/// The keys that say which machine is shown, or that mean something only on one machine.
const MACHINE_KEYS: [&str; 10] =
    ["source", "listing", "slices", "generation", "device", "selected", "host", "best", "gpu", "route"];

#[derive(Clone)]
pub(crate) struct Explorer {
    /// The last machine that opened.
    pub snapshot: Rc<Snapshot>,
    /// The bridge, whichever machine is shown.
    pub live: Live,
    /// Whether the machine shown is the one behind the bridge.
    pub is_local: bool,
    /// The state of the view. It is the URL's fragment, and the element's attributes: keys are lower-case, with `-`.
    pub params: Rc<Params>,
    /// What `model` names, else the bundled example.
    pub model: Input,
    /// What `log` names: the text to diagnose.
    pub log: Option<Input>,
    pub engine: Engine,
    pub dark: bool,
    /// Whether only the view is shown, in a page that has little room for it.
    pub compact: bool,
    pub(super) host: Host,
    pub(super) edit: Callback<Edit>,
}

/// A change of parameters. `None` removes a key.
pub(super) struct Edit {
    pub changes: Vec<(String, Option<String>)>,
    /// Whether Back skips it.
    pub replace: bool,
}

#[hook]
pub(crate) fn use_explorer() -> Explorer {
    use_context().expect("views are drawn inside the shell")
}

impl Edit {
    pub(super) fn new(changes: &[(&str, Option<&str>)], replace: bool) -> Self {
        Self {
            changes: changes.iter().map(|&(key, value)| (key.to_owned(), value.map(str::to_owned))).collect(),
            replace,
        }
    }

    pub(super) fn of(action: &Action) -> Self {
        let is_new_machine = action.changes.iter().any(|(name, _)| ["source", "listing"].contains(name));
        let mut edit = if is_new_machine { Self::new_machine(&[]) } else { Self::new(&[], false) };
        edit.changes.extend(action.changes.iter().map(|(name, value)| match (*name, value) {
            ("listing", Some(text)) => (key_of(name), Some(key_of_text("devices of the error", text.as_bytes()))),
            _ => (key_of(name), value.clone()),
        }));
        edit
    }

    /// Forgets the present machine, then makes the changes.
    pub(super) fn new_machine(changes: &[(&str, Option<&str>)]) -> Self {
        Self::new(&[&MACHINE_KEYS.map(|key| (key, None))[..], changes].concat(), false)
    }
}

impl Explorer {
    pub(crate) fn param(&self, key: &str) -> Option<&str> {
        self.params.get(key)
    }

    /// The options of a question, from the parameters that are named after them.
    pub(crate) fn options<O: Options>(&self) -> Result<O> {
        self.params.options().map_err(|problem| problem.spelled(spelling))
    }

    /// The text of an option, as it was given.
    pub(crate) fn option(&self, name: &str) -> &str {
        self.param(&key_of(name)).unwrap_or_default().trim()
    }

    /// Carries out an action as a step that Back undoes.
    pub(crate) fn apply(&self, action: &Action) {
        self.edit.emit(Edit::of(action));
    }

    /// Changes parameters as a step that Back undoes. `None` removes a key.
    pub(crate) fn go(&self, changes: &[(&str, Option<&str>)]) {
        self.edit.emit(Edit::new(changes, false));
    }

    /// Changes parameters without a step in the history, as while typing.
    pub(crate) fn adjust(&self, changes: &[(&str, Option<&str>)]) {
        self.edit.emit(Edit::new(changes, true));
    }

    /// A callback that sets one option or other parameter as a step; the empty string removes it.
    pub(crate) fn setter(&self, name: &str) -> Callback<String> {
        let key = key_of(name);
        self.edit
            .reform(move |value: String| Edit::new(&[(&key, Some(&*value).filter(|value| !value.is_empty()))], false))
    }

    /// Shows another machine. `changes` sets `source` or `listing` (see `inputs::key_of_text`), and what else should change.
    pub(crate) fn open_machine(&self, changes: &[(&str, Option<&str>)]) {
        self.edit.emit(Edit::new_machine(changes));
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

    /// A file that is shipped beside the page, such as `data/…`.
    pub(crate) fn asset(&self, path: &str) -> Input {
        Input::at_url(path.rsplit('/').next().unwrap_or(path), self.host.asset_url(path))
    }
}

impl PartialEq for Explorer {
    fn eq(&self, other: &Self) -> bool {
        // A snapshot can hold a hundred thousand devices, so it is compared by address.
        Rc::ptr_eq(&self.snapshot, &other.snapshot)
            && (&self.params, &self.model, &self.live) == (&other.params, &other.model, &other.live)
            && (self.dark, self.compact, self.is_local) == (other.dark, other.compact, other.is_local)
    }
}
