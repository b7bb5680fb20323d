//! Errors and warnings about a graph, with repeats folded.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NodeId;
use crate::analysis::advice;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::wording::{counted, list};

/// Past this many different problems, further ones are only counted.
const MAX_DISTINCT: usize = 100;
const MAX_OTHERS: usize = 5;
/// How the one problem that stands for all further ones begins.
const UNLISTED: &str = "it has a problem that is not listed";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Problem {
    pub severity: Severity,
    pub kind: String,
    pub node: Option<String>,
    pub message: String,
    /// Fixes, best first. Those that were tried say so.
    pub hints: Vec<String>,
    /// Those of the tried fixes that are a change of options.
    pub fixes: Vec<Fix>,
    /// The rest of the tried fixes.
    pub other_fixes: Vec<OtherFix>,
    /// How many nodes have this problem.
    pub count: u32,
    /// A few more of them.
    pub others: Vec<String>,
    /// The member of a colocation group that causes a conflict.
    pub culprit: Option<String>,
    /// The nodes that lead to the culprit, each with what ties it to the next.
    pub path: Vec<Step>,
}

/// A fix that was tried, and that a user can try too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Fix {
    /// It is among the problem's hints too.
    pub text: String,
    pub change: FixChange,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FixChange {
    SoftPlacement,
    /// A built-in name, such as `cpu=1,gpu=4`.
    Machine(String),
}

/// A fix that was tried, and that changes a cluster or the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OtherFix {
    /// It is among the problem's hints too.
    pub text: String,
    /// How many CPUs and GPUs each task must have at least.
    pub each_task: Option<[i32; 2]>,
    /// Code that makes the change to the model.
    pub python: Option<String>,
}

/// One link of a chain of reasons, or of the path to a culprit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Step {
    /// Its place in the list of nodes. A culprit's path has none, because it may lie inside a call.
    pub node: Option<NodeId>,
    pub name: String,
    /// A short label, like `GPU:1`.
    pub device: Option<String>,
    pub text: String,
}

impl Step {
    /// All the steps of a short chain, or both ends of a long one.
    pub(super) fn folded(count: usize, step: impl Fn(usize) -> Self) -> Vec<Self> {
        const END: usize = 25;
        if count <= 2 * END + 1 {
            return (0..count).map(step).collect();
        }
        let text = format!("{} in between", counted(count - 2 * END, "more node"));
        let gap = Self { node: None, name: "…".to_owned(), device: None, text };
        (0..END).map(&step).chain([gap]).chain((count - END..count).map(&step)).collect()
    }
}

impl Problem {
    /// An error with the general fixes for its kind.
    pub(super) fn error(kind: &str, message: impl Into<String>) -> Self {
        advice::error(kind, message).into()
    }

    /// TensorFlow reports some problems as of another kind than their cause suggests.
    pub(super) fn of_kind(self, kind: &str) -> Self {
        Self { kind: kind.to_owned(), ..self }
    }

    /// In the form that is drawn everywhere. It leaves out the path.
    pub(crate) fn diagnostic(&self) -> Diagnostic {
        let mut message = self.message.clone();
        if self.count > 1 {
            let such_as = if self.others.len() + 1 < self.count as usize { ", such as" } else { ":" };
            let others =
                if self.others.is_empty() { String::new() } else { format!("{such_as} {}", list(&self.others, "and")) };
            message += &format!(" (and {}{others})", counted(self.count - 1, "other"));
        }
        Diagnostic::new(self.severity, &self.kind, message)
            .amended(|it| (it.subject, it.hints) = (self.node.clone(), self.hints.clone()))
    }

    /// Like `3 errors`, or `more than 100 errors` if the last stands for those that are not listed.
    pub(crate) fn counted(problems: &[Self], noun: &str) -> String {
        match problems {
            [listed @ .., last] if last.message.starts_with(UNLISTED) && !listed.is_empty() => {
                format!("more than {}", counted(listed.len(), noun))
            }
            _ => counted(problems.len(), noun),
        }
    }

    fn fold(&mut self, count: u32, node: impl FnOnce() -> Option<String>) {
        self.count = self.count.saturating_add(count);
        if self.others.len() < MAX_OTHERS {
            self.others.extend(node());
        }
    }
}

impl From<Diagnostic> for Problem {
    fn from(diagnostic: Diagnostic) -> Self {
        let Diagnostic { severity, kind, subject, message, hints, .. } = diagnostic;
        Self { severity, kind, node: subject, message, hints, count: 1, ..Self::default() }
    }
}

/// Problems in the order in which they were first met.
#[derive(Default)]
pub(super) struct Problems {
    pub list: Vec<Problem>,
    indices: FxHashMap<u64, u32>,
}

impl Problems {
    /// Records a problem of `node`, and returns its index. Problems with one `likeness` are one, described once.
    pub(super) fn add(
        &mut self,
        likeness: impl Hash,
        node: impl FnOnce() -> Option<String>,
        describe: impl FnOnce() -> Problem,
    ) -> u32 {
        self.add_many(FxBuildHasher.hash_one(likeness), 1, node, describe)
    }

    /// Records a problem that is like those with the same words.
    pub(super) fn push(&mut self, problem: &Problem) -> u32 {
        let likeness = FxBuildHasher.hash_one((&problem.kind, &problem.message));
        self.add_many(likeness, problem.count, || problem.node.clone(), || problem.clone())
    }

    fn add_many(
        &mut self,
        key: u64,
        count: u32,
        node: impl FnOnce() -> Option<String>,
        describe: impl FnOnce() -> Problem,
    ) -> u32 {
        let next = self.list.len().min(MAX_DISTINCT) as u32;
        let index = self.indices.get(&key).copied().unwrap_or(next);
        if let Some(known) = self.list.get_mut(index as usize) {
            known.fold(count, node);
        } else if self.list.len() == MAX_DISTINCT {
            let message = format!("{UNLISTED}, because {MAX_DISTINCT} different ones came before");
            let problem = Problem::from(Diagnostic::error("other", message).hint("fix those first"));
            self.list.push(Problem { severity: self.list[0].severity, node: node(), count, ..problem });
        } else {
            self.indices.insert(key, index);
            self.list.push(Problem { node: node(), ..describe() });
        }
        index
    }
}
