//! The changes of state. An input comes here only once it has been read, so no step can fail half-way.

use super::keys::{self, CALL_SEPARATOR, JOB_MACHINE};
use super::{Machine, Model, Owned, State, Texts, View};
use crate::machine::snapshot::Snapshot;
use crate::view::link::Params;

/// More would crowd the list of inputs. Back still reaches the rest.
const MOST_EARLIER: usize = 4;
const WHAT_IF: [&str; 4] = ["call", "policy", "caller-device", "call-depth"];

/// Settings by their keys in a link, or `view`. `None` clears one.
pub(crate) type Changes = Vec<(String, Option<String>)>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// A link, or an example.
    Open {
        link: Params,
        has_bridge: bool,
    },
    /// The names of an element's attributes that changed, and all of them as they are now.
    Attributes {
        changed: Vec<String>,
        now: Params,
        has_bridge: bool,
    },
    Set(Changes),
    View(View),
    Machine(Machine),
    Model(Option<Model>),
    Compare(Option<Machine>),
    Program(Option<Model>),
    /// The older program to compare with.
    Against(Option<Model>),
    /// The program and the older one change places.
    Swap,
    Log(Option<Texts>),
    /// Drops an earlier machine.
    Forget(Texts),
}

impl State {
    pub(crate) fn after(mut self, step: Step) -> Self {
        match step {
            Step::Open { link, has_bridge } => self.follow(&link, has_bridge),
            Step::Attributes { changed, now, has_bridge } => self.follow_attributes(&changed, &now, has_bridge),
            Step::Set(changes) => self.set(&changes),
            Step::View(view) => self.view = view,
            // Choosing the machine that is open must not cost its settings.
            Step::Machine(machine) if machine == self.machine.input => {}
            Step::Machine(machine) => {
                self.other.take_if(|other| *other == machine);
                self.replace_machine(machine);
            }
            Step::Model(model) => self.model = Owned::new(model),
            Step::Compare(other) => {
                let before = std::mem::replace(&mut self.other, other);
                before.into_iter().for_each(|before| self.set_aside(before));
            }
            Step::Program(program) => (self.program, self.against) = (Owned::new(program), None),
            Step::Against(against) => self.against = against,
            Step::Swap => self.swap_programs(),
            Step::Log(log) => self.log = Owned::new(log),
            Step::Forget(texts) => self.earlier.retain(|it| *it != texts),
        }
        self
    }

    /// The view in which to show a machine that was just given.
    pub(crate) fn view_for(&self, machine: &Machine, snapshot: &Snapshot) -> View {
        let is_wired = snapshot.tpu.is_some() || snapshot.hosts.iter().any(|host| !host.links.is_empty());
        let is_gpu_cluster = snapshot.gpu_hosts().count() > 1;
        let is_named = matches!(machine, Machine::Named(_));
        match &self.view {
            // Someone who has opened a model wants it placed on what they paste.
            view if view.shows_model() && (is_named || self.model.input.is_some()) => view.clone(),
            View::Program if is_named || self.program.input.is_some() => View::Program,
            view @ (View::Devices | View::Topology) if is_named => view.clone(),
            view @ (View::Topology | View::Collectives) if is_gpu_cluster => view.clone(),
            View::Collectives if is_named || is_wired => View::Collectives,
            _ if is_wired && !is_named => View::Topology,
            _ => View::Devices,
        }
    }

    pub(super) fn replace_machine(&mut self, machine: Machine) {
        let before = std::mem::replace(&mut self.machine, Owned::new(machine)).input;
        // The one setting of a model that names a device.
        self.model.settings.set("caller-device", None);
        // The job did not run on whatever is opened next.
        self.log.settings.set(JOB_MACHINE, None);
        self.set_aside(before);
    }

    /// The layout and the checks are those of both programs, so only the selection goes.
    fn swap_programs(&mut self) {
        let Some(older) = self.against.take() else { return };
        (self.against, self.program.input) = (Some(self.shown_program()), Some(older));
        self.program.settings.set("row", None);
    }

    /// Keeps a pasted machine within reach, unless it lives on in the one that is open.
    fn set_aside(&mut self, machine: Machine) {
        if let Machine::Listed(texts) = machine {
            self.earlier.retain(|it| *it != texts);
            self.earlier.insert(0, texts);
        }
        let open = self.machine.input.texts();
        self.earlier.retain(|it| open.is_none_or(|open| !open.shares_a_file_with(it)));
        self.earlier.truncate(MOST_EARLIER);
    }

    /// Settings that choose an owner go first, so that they cannot sweep away the others.
    fn set(&mut self, changes: &Changes) {
        for (key, value) in changes {
            let Some(chosen) = keys::chooses(key).filter(|_| self.model.settings.get(key) != value.as_deref()) else {
                continue;
            };
            if key == "inside" {
                self.carry_what_if(depth(value.as_deref()));
            }
            self.model.settings.retain(|key| keys::owner(key, &self.view).is_some_and(|owner| owner < chosen));
        }
        for (key, value) in changes {
            match (&**key, value) {
                ("view", Some(word)) => self.view = View::named(word),
                // A what-if that is made or undone now is about the body that is open.
                ("call", _) => self.put("call-depth", None),
                _ => {}
            }
            self.put(key, value.as_deref());
        }
    }

    /// A what-if stays while the graph of its call, or a body within that, is open. `call-depth` says how far out it is.
    fn carry_what_if(&mut self, opened: usize) {
        let settings = &mut self.model.settings;
        let made_at =
            settings.get("call-depth").and_then(|it| it.parse().ok()).unwrap_or(depth(settings.get("inside")));
        if made_at > opened || settings.get("policy").or(settings.get("caller-device")).is_none() {
            settings.retain(|key| !WHAT_IF.contains(&key));
        } else {
            settings.set("call-depth", (made_at < opened).then(|| made_at.to_string()).as_deref());
        }
    }
}

fn depth(inside: Option<&str>) -> usize {
    inside.unwrap_or_default().split_terminator(CALL_SEPARATOR).count()
}
