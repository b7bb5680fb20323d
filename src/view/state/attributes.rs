//! Follows an element's attributes. They are its author's words, so those that stand outlast a change of their owner.

use super::keys::{self, JOB_MACHINE, MACHINE_KEYS, Owner};
use super::links::{MACHINE, OTHER, default_machine, given, machine_in, view_in};
use super::{Machine, Model, Owned, State, Texts};
use crate::view::link::Params;

/// These name a part of a machine. Like those that say what it is, they do not carry over to another.
const OF_ONE_MACHINE: [&str; 7] = ["device", "selected", "host", "best", "gpu", "gpus-per-host", "route"];

impl State {
    pub(super) fn follow_attributes(&mut self, changed: &[String], now: &Params, has_bridge: bool) {
        let is_changed = |key: &str| changed.iter().any(|it| it == key);
        // A name that has just been set wins over a listing that stands.
        let machine = |keys @ [name, listing]: [&str; 2]| {
            let named = given(now, name).filter(|_| !is_changed(listing)).map(|it| Machine::Named(it.to_owned()));
            named.or_else(|| machine_in(now, keys))
        };
        let view_before = self.view.clone();
        if is_changed("view") {
            self.view = view_in(now, has_bridge);
        }
        let is_new_machine = MACHINE.into_iter().any(is_changed);
        if is_new_machine {
            self.replace_machine(machine(MACHINE).unwrap_or_else(|| default_machine(&self.view, has_bridge)));
        }
        if is_changed("model") {
            self.model = Owned::new(given(now, "model").map(Model::parse));
        }
        if OTHER.into_iter().any(is_changed) {
            self.other = machine(OTHER);
        }
        if is_changed("program") {
            self.program = Owned::new(given(now, "program").map(Model::parse));
        }
        if is_changed("program") || is_changed("against") {
            self.against = given(now, "against").map(Model::parse);
        }
        if is_changed("log") {
            self.log = Owned::new(given(now, "log").map(Texts::parse));
        }
        let view = self.view.clone();
        let stands = |key: &&str| match keys::owner(key, &view) {
            owner if owner != keys::owner(key, &view_before) => true,
            Some(Owner::Program) => is_changed("program"),
            Some(Owner::Machine) => is_new_machine && !OF_ONE_MACHINE.contains(key) && !MACHINE_KEYS.contains(key),
            Some(Owner::Log) => is_changed("log") || (is_new_machine && *key == JOB_MACHINE),
            _ => is_changed("model") || (is_new_machine && *key == "caller-device"),
        };
        for key in now.pairs().map(|(key, _)| key).filter(stands).chain(changed.iter().map(String::as_str)) {
            self.put(key, now.get(key));
        }
    }
}
