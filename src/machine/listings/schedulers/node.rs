//! A Kubernetes node's labels and resources, whichever way it was printed.

use std::collections::BTreeMap;

use super::inventory::Entry;
use crate::base::wording::{counted, number};
use crate::machine::listings::scan;

pub(super) type Pairs<'a> = BTreeMap<&'a str, &'a str>;

#[derive(Default)]
pub(super) struct Node<'a> {
    pub name: Option<&'a str>,
    pub labels: Pairs<'a>,
    /// The devices that the plugins have registered, and those of them that are healthy.
    pub capacity: Pairs<'a>,
    pub allocatable: Pairs<'a>,
    pub is_cordoned: bool,
    /// The status of the condition `Ready`.
    pub ready: Option<&'a str>,
}

/// Kubernetes writes 1000 as `1k`.
pub(super) fn quantity(text: &str) -> u32 {
    let (count, unit) = scan::digits(text);
    let count = if count.is_empty() { 0 } else { count.parse().unwrap_or(u32::MAX) };
    count.saturating_mul(if unit == "k" { 1000 } else { 1 })
}

pub(super) fn total(resources: &Pairs, is_wanted: fn(&str) -> bool) -> u32 {
    resources.iter().filter(|(name, _)| is_wanted(name)).map(|(_, count)| quantity(count)).fold(0, u32::saturating_add)
}

impl Node<'_> {
    pub(super) fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).copied().filter(|value| !value.is_empty())
    }

    pub(super) fn gke(&self, key: &str) -> Option<&str> {
        self.label(&format!("cloud.google.com/gke-{key}"))
    }

    /// Notes it as a problem if fewer than `expected` are allocatable, where `shares` of them make one `noun`.
    pub(super) fn check_offer(
        &self,
        entry: &mut Entry,
        is_wanted: fn(&str) -> bool,
        expected: u32,
        shares: u32,
        noun: &str,
    ) {
        let offered = total(&self.allocatable, is_wanted) / shares;
        if offered < expected && !self.allocatable.is_empty() {
            entry.problems.push(format!("offering {} of its {}", number(offered), counted(expected, noun)));
        }
    }
}
