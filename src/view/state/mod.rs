//! All that the page is showing, as plain data. [`State::after`] is the only way to change it.
//!
//! It holds no answer and no file's content. The address, the link, the embed code and Back all derive from it.

mod attributes;
mod inputs;
mod keys;
mod links;
mod step;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;

use serde::{Deserialize, Serialize};

use self::inputs::EXAMPLE_PROGRAM;
pub(crate) use self::inputs::{EXAMPLE_MACHINE, Input, LOCAL, Machine, Model, PASTED, Place, Texts};
use self::keys::Owner;
pub(crate) use self::keys::{CALL_SEPARATOR, JOB_MACHINE, MACHINE_KEYS, View};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::links::link_keys;
pub(crate) use self::step::{Changes, Step};
use super::link::Params;
use crate::api::options::switch;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub view: View,
    pub machine: Owned<Machine>,
    /// Without a model of the user's, the server's or the example is shown.
    pub model: Owned<Option<Model>>,
    /// The machine that a placement is compared with.
    pub other: Option<Machine>,
    /// Without a program of the user's, the example is shown.
    pub program: Owned<Option<Model>>,
    /// The older program that it is compared with.
    pub against: Option<Model>,
    /// The text to diagnose. Without it, an example is shown.
    pub log: Owned<Option<Texts>>,
    /// Pasted machines that others have replaced, the newest first. They can be combined, compared or opened again.
    pub earlier: Vec<Texts>,
}

/// An input with the settings that mean something only for it, so that they go when it goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owned<T> {
    pub input: T,
    settings: Params,
}

impl<T> Owned<T> {
    fn new(input: T) -> Self {
        Self { input, settings: Params::default() }
    }
}

impl State {
    /// The settings of every owner, by their keys in a link.
    pub(crate) fn settings(&self) -> Params {
        let is_programs = |key: &str| keys::owner(key, &self.view) == Some(Owner::Program);
        let others = [&self.machine.settings, &self.model.settings, &self.log.settings];
        let others = others.into_iter().flat_map(Params::pairs).filter(|(key, _)| !is_programs(key));
        others.chain(self.program.settings.pairs().filter(|(key, _)| is_programs(key))).collect()
    }

    /// The user's program, or else the example.
    pub(crate) fn shown_program(&self) -> Model {
        self.program.input.clone().unwrap_or_else(|| Model::Example(EXAMPLE_PROGRAM.to_owned()))
    }

    /// Diagnose shows it only once the user has said that the job ran on it.
    pub(crate) fn shows_machine(&self) -> bool {
        self.view != View::Diagnose
            || self.log.settings.get(JOB_MACHINE).is_some_and(|value| switch(JOB_MACHINE, value) == Some(true))
    }

    /// Puts a value with its owner. A key that nothing owns is dropped.
    fn put(&mut self, key: &str, value: Option<&str>) {
        match keys::owner(key, &self.view) {
            Some(Owner::Machine) => self.machine.settings.set(key, value),
            Some(Owner::Log) => self.log.settings.set(key, value),
            Some(Owner::Program) => self.program.settings.set(key, value),
            Some(_) => self.model.settings.set(key, value),
            None => {}
        }
    }

    /// The texts in use or set aside.
    fn texts(&mut self) -> impl Iterator<Item = &mut Texts> {
        let machines = [&mut self.machine.input].into_iter().chain(&mut self.other);
        let listed = machines.filter_map(|it| if let Machine::Listed(texts) = it { Some(texts) } else { None });
        listed.chain(&mut self.log.input).chain(&mut self.earlier)
    }

    pub(crate) fn names_of_texts(&self) -> Vec<String> {
        self.clone().texts().flat_map(|texts| &texts.files).map(|file| file.name.clone()).collect()
    }

    /// A reload loses the files that a tab held. What a link would carry of them stands in.
    pub(crate) fn without_lost_files(mut self, is_held: impl Fn(u64) -> bool) -> Self {
        let is_lost = |texts: &Texts| texts.files.iter().any(|it| matches!(it.place, Place::Held(id) if !is_held(id)));
        for texts in self.texts().filter(|texts| is_lost(texts)) {
            texts.files = texts.in_link().to_vec();
        }
        self.earlier.retain(|texts| !is_lost(texts));
        self
    }
}
