//! From a link to a state, and back.

use super::keys::{self, MACHINE_KEYS, Owner};
use super::{EXAMPLE_MACHINE, LOCAL, Machine, Model, Owned, Place, State, Texts, View};
use crate::view::link::Params;

/// The keys of a machine: as a name, and as listings.
pub(super) const MACHINE: [&str; 2] = ["source", "listing"];
pub(super) const OTHER: [&str; 2] = ["compare", "compare-listing"];

/// Every key that names a machine, the view or a setting.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) fn link_keys() -> impl Iterator<Item = &'static str> {
    let settings = keys::SETTINGS.iter().flat_map(|(.., keys)| keys.iter().copied());
    [MACHINE[0], OTHER[0], "view"].into_iter().chain(settings)
}

pub(super) fn given<'a>(link: &'a Params, key: &str) -> Option<&'a str> {
    link.get(key).map(str::trim).filter(|value| !value.is_empty())
}

pub(super) fn machine_in(link: &Params, [name, listing]: [&str; 2]) -> Option<Machine> {
    let listed = given(link, listing).map(|value| Machine::Listed(Texts::parse(value)));
    listed.or_else(|| Some(Machine::Named(given(link, name)?.to_owned())))
}

/// What is named decides the view, unless the link does.
pub(super) fn view_in(link: &Params, has_bridge: bool) -> View {
    let has = |key| given(link, key).is_some();
    match given(link, "view") {
        Some(word) => View::named(word),
        None if has("model") => View::Placement,
        None if has("program") => View::Program,
        None if has("log") => View::Diagnose,
        None if has("op") || has("bytes") => View::Collectives,
        None if has("mesh") => View::Topology,
        None if has_bridge || MACHINE.into_iter().any(has) => View::Devices,
        None => View::Placement,
    }
}

/// There is always a working example.
pub(super) fn default_machine(view: &View, has_bridge: bool) -> Machine {
    match view {
        _ if has_bridge => Machine::Named(LOCAL.to_owned()),
        View::Topology => Machine::Named("v5p-128".to_owned()),
        View::Collectives => Machine::Named("dgx-h100".to_owned()),
        View::Program => Machine::Named(EXAMPLE_MACHINE.to_owned()),
        _ => Machine::default(),
    }
}

impl State {
    /// What the view shows, and nothing else.
    pub(crate) fn link(&self) -> Params {
        let mut link = Params::default();
        let put = |link: &mut Params, [name, listing]: [&str; 2], machine: &Machine| {
            link.set(if machine.texts().is_some() { listing } else { name }, Some(&machine.value()));
        };
        if self.shows_machine() {
            put(&mut link, MACHINE, &self.machine.input);
        }
        link.set("view", Some(&self.view.word()));
        if self.view.shows_model() {
            link.set("model", self.model.input.as_ref().map(Model::value).as_deref());
            self.other.iter().for_each(|other| put(&mut link, OTHER, other));
        }
        if self.view == View::Program {
            link.set("program", self.program.input.as_ref().map(Model::value).as_deref());
            link.set("against", self.against.as_ref().map(Model::value).as_deref());
        }
        if self.view == View::Diagnose {
            link.set("log", self.log.input.as_ref().map(Texts::value).as_deref());
        }
        self.shown_settings().pairs().for_each(|(key, value)| link.set(key, Some(value)));
        link
    }

    pub(crate) fn shown_settings(&self) -> Params {
        self.settings()
            .pairs()
            .filter(|(key, _)| self.view.shows(key) || self.shows_machine() && MACHINE_KEYS.contains(key))
            .collect()
    }

    /// The state without what its view does not show.
    pub(crate) fn only_shown(&self) -> Self {
        let mut shown = Self { view: self.view.clone(), ..Self::default() };
        if self.shows_machine() {
            shown.machine = Owned::new(self.machine.input.clone());
        }
        if self.view.shows_model() {
            (shown.model, shown.other) = (Owned::new(self.model.input.clone()), self.other.clone());
        }
        if self.view == View::Program {
            (shown.program, shown.against) = (Owned::new(self.program.input.clone()), self.against.clone());
        }
        shown.log.input = self.log.input.clone().filter(|_| self.view == View::Diagnose);
        self.shown_settings().pairs().for_each(|(key, value)| shown.put(key, Some(value)));
        shown
    }

    /// The names of the inputs that the view shows and that a link cannot carry.
    pub(crate) fn beyond_a_link(&self) -> Vec<String> {
        let mut shown = self.only_shown();
        let models = [shown.model.input.take(), shown.program.input.take(), shown.against.take()];
        let models = models.into_iter().flatten().filter(|model| matches!(model, Model::Held(_)));
        let is_held = |texts: &&mut Texts| texts.in_link().iter().any(|file| matches!(file.place, Place::Held(_)));
        shown.texts().filter(is_held).map(|texts| texts.label()).chain(models.map(|model| model.label())).collect()
    }

    /// Shows what the link shows. An input that the link neither names nor shows stays.
    pub(super) fn follow(&mut self, link: &Params, has_bridge: bool) {
        self.view = view_in(link, has_bridge);
        let owners = Vec::from_iter(link.pairs().filter_map(|(key, _)| keys::owner(key, &self.view)));
        if self.view == View::Diagnose || given(link, "log").is_some() {
            self.log = Owned::new(given(link, "log").map(Texts::parse));
        }
        let (machine, is_first) = (machine_in(link, MACHINE), self.machine == Owned::default());
        if machine.is_some() || self.shows_machine() || owners.contains(&Owner::Machine) || is_first {
            self.replace_machine(machine.unwrap_or_else(|| default_machine(&self.view, has_bridge)));
        }
        let (model, other) = (given(link, "model").map(Model::parse), machine_in(link, OTHER));
        let sets_model = owners.iter().any(|&owner| owner >= Owner::Model);
        if model.is_some() || other.is_some() || self.view.shows_model() || sets_model {
            (self.model, self.other) = (Owned::new(model), other);
        }
        let [program, against] = ["program", "against"].map(|key| given(link, key).map(Model::parse));
        if program.is_some() || against.is_some() || self.view == View::Program || owners.contains(&Owner::Program) {
            (self.program, self.against) = (Owned::new(program), against);
        }
        link.pairs().for_each(|(key, value)| self.put(key, Some(value)));
    }
}
