//! The views, and each setting with its owner and the views that show it. Links hold these names, so none may change.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{list, quoted};

/// Stands between the calls of `inside`.
pub(crate) const CALL_SEPARATOR: &str = "|";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum View {
    Devices,
    Topology,
    Collectives,
    #[default]
    Placement,
    Calls,
    Program,
    Diagnose,
    /// A link or an attribute asked for this one.
    Unknown(String),
}

/// From `Model` on, each is a part of the one before, and goes with it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Owner {
    Log,
    Program,
    Machine,
    Model,
    Version,
    /// The signature, function or main graph that is placed.
    Graph,
    /// That graph, or the body of a call in it that has been opened.
    Body,
}

/// Set while the machine that is open is the one that the log's job ran on.
pub(crate) const JOB_MACHINE: &str = "job-machine";

const PLACED: &[View] = &[View::Placement, View::Calls];
const ON_A_MACHINE: &[View] =
    &[View::Devices, View::Topology, View::Collectives, View::Placement, View::Calls, View::Program];

/// A program has a mesh of its own, so these have two owners.
const LAYOUT: &[&str] = &["mesh", "dcn-shape", "split-physical-axes", "contiguous-submeshes", "optimize"];
const MESH: &[&str] = &["heaviest", "size", "array", "dtype", "spec", "axes"];
const SLICE: &[&str] = &["route", "replicas", "computation-shape", "color-by", "projection", "angle"];
const GPUS: &[&str] = &["host", "gpu", "best", "numbering", "cuda-visible-devices", "cuda-device-order", "expect"];
/// What a name or a listing may leave unsaid.
pub(crate) const MACHINE_KEYS: &[&str] = &["slices", "generation", "hosts", "network", "nvlink-domain"];

pub(super) const SETTINGS: &[(Owner, &[View], &[&str])] = &[
    (Owner::Machine, ON_A_MACHINE, MACHINE_KEYS),
    (Owner::Machine, &[View::Collectives], &["op", "bytes", "gpus-per-host", "versus", "versus-hosts"]),
    (Owner::Machine, &[View::Devices, View::Topology], &["selected"]),
    (Owner::Machine, &[View::Devices, View::Placement, View::Calls], &["device"]),
    (Owner::Machine, &[View::Devices], &["device-filter", "device-sort"]),
    (Owner::Machine, &[View::Topology], LAYOUT),
    (Owner::Machine, &[View::Topology], MESH),
    (Owner::Machine, &[View::Topology], SLICE),
    (Owner::Machine, &[View::Topology], GPUS),
    (Owner::Log, &[View::Diagnose], &[JOB_MACHINE, "finding", "communicator", "channel", "job-host"]),
    (Owner::Program, &[View::Program], LAYOUT),
    (Owner::Program, &[View::Program], &["forbid", "max-bytes", "group-by", "row"]),
    (Owner::Model, PLACED, &["model-version", "soft", "expect-on", "allow"]),
    (Owner::Version, PLACED, &["signature", "function", "main-graph"]),
    (Owner::Graph, PLACED, &["inside", "call", "policy", "caller-device", "call-depth"]),
    (Owner::Body, PLACED, &["node"]),
    (Owner::Body, &[View::Placement], &["scope", "search", "op-sort"]),
    (Owner::Body, &[View::Calls], &["call-search"]),
];

/// Of two owners, the one whose setting the view shows, or else the first.
pub(super) fn owner(key: &str, view: &View) -> Option<Owner> {
    let rows = SETTINGS.iter().filter(|(.., keys)| keys.contains(&key));
    rows.min_by_key(|(_, views, _)| !views.contains(view)).map(|&(owner, ..)| owner)
}

/// The owner that a change of this setting replaces.
pub(super) fn chooses(key: &str) -> Option<Owner> {
    match key {
        "model-version" => Some(Owner::Version),
        "signature" | "function" | "main-graph" => Some(Owner::Graph),
        "inside" => Some(Owner::Body),
        _ => None,
    }
}

impl View {
    pub(crate) const ALL: [Self; 7] =
        [Self::Devices, Self::Topology, Self::Collectives, Self::Placement, Self::Calls, Self::Program, Self::Diagnose];

    pub(crate) fn named(word: &str) -> Self {
        let word = word.trim().to_ascii_lowercase();
        Self::ALL.into_iter().find(|view| view.word() == word).unwrap_or(Self::Unknown(word))
    }

    pub(crate) fn title(&self) -> &str {
        match self {
            Self::Devices => "Devices",
            Self::Topology => "Topology",
            Self::Collectives => "Collectives",
            Self::Placement => "Placement",
            Self::Calls => "Calls",
            Self::Program => "Program",
            Self::Diagnose => "Diagnose",
            Self::Unknown(word) => word,
        }
    }

    pub(crate) fn word(&self) -> String {
        self.title().to_ascii_lowercase()
    }

    pub(crate) fn problem(&self) -> Option<Diagnostic> {
        let Self::Unknown(word) = self else { return None };
        let problem = Diagnostic::error("unknown_view", format!("there is no view {}", quoted(word)));
        Some(problem.hint(format!("the views are {}", list(Self::ALL.map(|view| view.word()), "and"))))
    }

    pub(crate) fn shows_model(&self) -> bool {
        PLACED.contains(self)
    }

    pub(super) fn shows(&self, key: &str) -> bool {
        SETTINGS.iter().any(|(_, views, keys)| views.contains(self) && keys.contains(&key))
    }
}
