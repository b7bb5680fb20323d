//! What one program sends that another does not. Instructions are renamed by any edit, so lines and kinds are matched.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks::{Check, first_few};
use super::shares::{GroupBy, Share, place, total_bytes};
use super::{Collective, Kind, Source};
use crate::base::sort::{Sort as _, Sorted as _};
use crate::base::wording::{bytes, joined};

/// The collectives of one kind that one line causes.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramChange")]
pub(crate) struct Change {
    pub change: How,
    pub kind: Kind,
    /// In the new program, or else in the old one.
    pub source: Option<Source>,
    /// JAX's path to the op that causes most of them.
    pub op_name: Option<String>,
    /// What a device sends for them in one run.
    pub old_bytes: u64,
    pub new_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ChangeKind")]
pub(crate) enum How {
    Added,
    Grew,
    Shrank,
    Removed,
}

impl Change {
    pub(crate) fn place(&self) -> String {
        place(&self.source, &self.op_name)
    }
}

impl How {
    pub(crate) fn word(self) -> &'static str {
        ["added", "grew", "shrank", "removed"][self as usize]
    }
}

/// The largest change comes first.
pub(crate) fn changes(old: &[Collective], new: &[Collective]) -> Vec<Change> {
    let (mut old, mut new) = (sites(old), sites(new));
    // An edit moves the lines below it, and another line may take the old number. So the surest matches go first.
    let line = |it: &Share| it.first().place();
    let passes: [&dyn Fn(&Share) -> String; 5] = [
        &|it| format!("{} {} {}", line(it), it.bytes, ops(it)),
        &|it| format!("{} {}", it.bytes, ops(it)),
        &|it| format!("{} {}", line(it), ops(it)),
        &ops,
        &line,
    ];
    let mut changes = Vec::new();
    for likeness in passes {
        let key = |it: &Share| {
            (it.first().kind, it.first().source.as_ref().map(|it| it.file_name().to_owned()), likeness(it))
        };
        let mut waiting = FxHashMap::<_, VecDeque<usize>>::default();
        old.iter().enumerate().for_each(|(index, site)| waiting.entry(key(site)).or_default().push_back(index));
        let mut unmatched = Vec::from_iter(old.into_iter().map(Some));
        new.retain(|site| {
            let before = waiting.get_mut(&key(site)).and_then(|indices| unmatched[indices.pop_front()?].take());
            changes.extend(before.iter().filter(|before| before.bytes != site.bytes).map(|before| {
                change(if site.bytes > before.bytes { How::Grew } else { How::Shrank }, site, before.bytes, site.bytes)
            }));
            before.is_none()
        });
        old = unmatched.into_iter().flatten().collect();
    }
    changes.extend(new.iter().map(|site| change(How::Added, site, 0, site.bytes)));
    changes.extend(old.iter().map(|site| change(How::Removed, site, site.bytes, 0)));
    changes.small_sort_by_key(|it| u64::MAX - it.new_bytes.abs_diff(it.old_bytes));
    changes
}

/// Met unless something was added or grew.
pub(crate) fn check(changes: &[Change], old: &[Collective], new: &[Collective]) -> Check {
    let worse = changes.iter().filter(|it| matches!(it.change, How::Added | How::Grew)).map(|it| {
        let how = if it.change == How::Added { "was added" } else { "grew" };
        format!("the {} from {} {how}", it.kind.name(), it.place())
    });
    let (worse, before, now) = (Vec::from_iter(worse), total_bytes(old), total_bytes(new));
    let met = worse.is_empty();
    let message = match changes {
        [] => format!("each line sends what it did in the old program, which is {} in all", bytes(now)),
        _ => {
            let what = if met { "nothing was added and nothing grew".to_owned() } else { first_few(worse.into_iter()) };
            format!("{what}; a device sends {} in a step, and sent {} in the old program", bytes(now), bytes(before))
        }
    };
    Check { option: "against".to_owned(), met, message }
}

/// One for each line and kind, in the order of the lines.
fn sites(collectives: &[Collective]) -> Vec<Share<'_>> {
    let sites = GroupBy::Line.shares(collectives).into_iter().flat_map(|line| GroupBy::Kind.shares(line.collectives));
    sites.small_sorted_by_key(|it| it.first().source.as_ref().map(|source| source.line)).collect()
}

/// What a line does, whatever its number.
fn ops(site: &Share) -> String {
    let names = site.collectives.iter().filter_map(|it| it.op_name.as_deref()).small_sorted().dedup();
    joined(site.first().source.iter().filter_map(|it| it.function.as_deref()).chain(names), " ")
}

fn change(change: How, site: &Share, old_bytes: u64, new_bytes: u64) -> Change {
    Change {
        change,
        kind: site.first().kind,
        source: site.first().source.clone(),
        op_name: site.first().op_name.clone(),
        old_bytes,
        new_bytes,
    }
}
