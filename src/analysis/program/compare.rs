//! What one program sends that another does not. Instructions are renamed by any edit, so lines and kinds are matched.

use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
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
    /// It runs among other devices, as along another axis.
    Regrouped,
    /// It is now in a loop whose count is not known.
    Uncounted,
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
        ["added", "grew", "regrouped", "uncounted", "shrank", "removed"][self as usize]
    }
}

/// The largest change comes first. Groups are compared only if the two programs have as many devices.
pub(crate) fn changes(old: &[Collective], new: &[Collective], compares_groups: bool) -> Vec<Change> {
    let (mut old, mut new) = (sites(old), sites(new));
    let groups = |site: &Share| {
        let members = site.collectives.iter().filter_map(|it| it.members()).filter(|_| compares_groups);
        members.unique_by(|it| Rc::as_ptr(it)).map(|it| FxBuildHasher.hash_one(it)).small_sorted().collect_vec()
    };
    let traffic = |it: &Share| format!("{} {} {:?}", it.bytes, it.executions().is_some(), groups(it));
    let line = |it: &Share| it.first().place();
    // An edit moves the lines below it, and another line may take the old number. So the surest matches go first, and
    // lines that do the same are paired in their order as long as there are equally many.
    let passes: [(Likeness, bool); 7] = [
        (&|it| line(it) + &ops(it) + &traffic(it), false),
        (&|it| ops(it) + &traffic(it), false),
        (&ops, true),
        (&|it| line(it) + &ops(it), false),
        (&traffic, false),
        (&ops, false),
        (&line, false),
    ];
    let mut changes = Vec::new();
    for (likeness, needs_as_many) in passes {
        let key = |it: &Share| (it.first().kind, likeness(it));
        let mut alike = FxHashMap::<_, [Vec<usize>; 2]>::default();
        for (side, sites) in [&old, &new].into_iter().enumerate() {
            sites.iter().enumerate().for_each(|(index, site)| alike.entry(key(site)).or_default()[side].push(index));
        }
        let alike = alike.into_values().filter(|[before, now]| !needs_as_many || before.len() == now.len());
        let pairs = alike.flat_map(|[before, now]| now.into_iter().zip(before)).small_sorted();
        let [mut old_left, mut new_left] = [old, new].map(|sites| sites.into_iter().map(Some).collect_vec());
        for (now, before) in pairs.filter_map(|(now, before)| new_left[now].take().zip(old_left[before].take())) {
            let how = match now.bytes.cmp(&before.bytes) {
                _ if now.executions().is_none() && before.executions().is_some() => How::Uncounted,
                Ordering::Greater => How::Grew,
                _ if !groups(&now).iter().all(|it| groups(&before).contains(it)) => How::Regrouped,
                Ordering::Less => How::Shrank,
                Ordering::Equal => continue,
            };
            changes.push(change(how, &now, before.bytes, now.bytes));
        }
        [old, new] = [old_left, new_left].map(|sites| sites.into_iter().flatten().collect());
    }
    changes.extend(new.iter().map(|site| change(How::Added, site, 0, site.bytes)));
    changes.extend(old.iter().map(|site| change(How::Removed, site, site.bytes, 0)));
    changes.small_sort_by_key(|it| u64::MAX - it.new_bytes.abs_diff(it.old_bytes));
    changes
}

/// Two lines may be the same one if this is equal for both.
type Likeness<'a> = &'a dyn Fn(&Share) -> String;

/// Met if all that changed shrank or was removed.
pub(crate) fn check(changes: &[Change], old: &[Collective], new: &[Collective]) -> Check {
    let worse = changes.iter().filter_map(|it| {
        let how = match it.change {
            How::Added => "was added",
            How::Grew => "grew",
            How::Regrouped => "runs among other devices",
            How::Uncounted => "is now in a loop without a count",
            How::Shrank | How::Removed => return None,
        };
        Some(format!("the {} from {} {how}", it.kind.name(), it.place()))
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

/// What a line does in its file, whatever its number. An op's path starts with the step's name, which is left out.
fn ops(site: &Share) -> String {
    let paths = site.collectives.iter().filter_map(|it| it.op_name.as_deref());
    let paths = paths.map(|path| path.split_once(")/").map_or(path, |it| it.1)).small_sorted().dedup();
    joined(site.first().source.iter().map(Source::file_name).chain(paths), " ")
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
