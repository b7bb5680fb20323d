//! Adds collectives up by line, axis or kind.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Collective, Scope, Source};
use crate::base::sort::Sorted as _;
use crate::base::wording::{joined, quoted};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum GroupBy {
    #[default]
    Line,
    Axis,
    Kind,
    Collective,
}

/// The collectives that have one key.
pub(crate) struct Share<'a> {
    pub key: String,
    /// Never empty, and the costliest first.
    pub collectives: Vec<&'a Collective>,
    /// What a device sends for them in one run.
    pub bytes: u64,
}

impl GroupBy {
    pub(crate) const ALL: [Self; 4] = [Self::Line, Self::Axis, Self::Kind, Self::Collective];

    pub(crate) fn word(self) -> &'static str {
        ["line", "axis", "kind", "collective"][self as usize]
    }

    /// Links hold these, so they may not change.
    pub(crate) fn key(self, collective: &Collective) -> String {
        let own = match self {
            Self::Line => match &collective.source {
                Some(Source { file, line, .. }) => format!("{file}:{line}"),
                None => collective.place(),
            },
            Self::Axis => collective.reach(),
            Self::Kind => collective.kind.name().to_owned(),
            Self::Collective => collective.name.clone(),
        };
        format!("{}:{own}", self.word())
    }

    /// Those that send most come first.
    pub(crate) fn shares<'a>(self, collectives: impl IntoIterator<Item = &'a Collective>) -> Vec<Share<'a>> {
        let mut parts = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for collective in collectives.into_iter().small_sorted_by_key(|it| u64::MAX - it.total_bytes()) {
            parts.entry(self.key(collective)).or_default().push(collective);
        }
        let share =
            |(key, collectives): (_, Vec<_>)| Share { key, bytes: total_bytes(collectives.clone()), collectives };
        parts.into_iter().map(share).small_sorted_by_key(|it| u64::MAX - it.bytes).collect()
    }
}

pub(crate) fn total_bytes<'a>(collectives: impl IntoIterator<Item = &'a Collective>) -> u64 {
    collectives.into_iter().fold(0, |sum, it| sum.saturating_add(it.total_bytes()))
}

impl Share<'_> {
    pub(crate) fn first(&self) -> &Collective {
        self.collectives[0]
    }

    pub(crate) fn executions(&self) -> Option<u64> {
        self.collectives.iter().try_fold(0u64, |sum, it| sum.checked_add(it.executions?))
    }

    pub(crate) fn seconds(&self) -> Option<f64> {
        self.collectives.iter().map(|it| it.total_seconds()).sum()
    }
}

impl Collective {
    pub(crate) fn place(&self) -> String {
        place(&self.source, &self.op_name)
    }

    /// Its axes, such as `data+model`, or what is known in their place.
    pub(crate) fn reach(&self) -> String {
        match (self.scope, &self.axes, &self.groups) {
            (Scope::Host, ..) => "the host".to_owned(),
            (Scope::Slices, ..) => "slices".to_owned(),
            (_, Some(axes), _) if axes.is_empty() => "no axis".to_owned(),
            (_, Some(axes), _) => joined(axes, "+"),
            (_, _, Some(groups)) => format!("groups of {}", groups.iter().map(Vec::len).max().unwrap_or(0)),
            _ => "pairs".to_owned(),
        }
    }
}

/// A line such as `train.py:64`. The gather of a parameter often has none, and goes by the parameter's name.
pub(super) fn place(source: &Option<Source>, op_name: &Option<String>) -> String {
    match (source, op_name) {
        (Some(source), _) => source.to_string(),
        (_, Some(path)) if path.contains('(') && path.contains('/') => {
            format!("op {}", quoted(path.rsplit('/').next().unwrap_or(path)))
        }
        (_, Some(name)) => format!("parameter {}", quoted(name)),
        _ => "ops with no line".to_owned(),
    }
}
