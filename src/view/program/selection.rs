//! What is selected of a program: what the picture shows of it, and what is said beside the picture.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::tables::partition_spec;
use crate::api::program::{Collective, GroupBy, Link, LinkKind, ProgramReport, Share, groups_of, links_of, shards_of};
use crate::base::wording::{bytes, counted, duration, joined, list, number};
use crate::machine::snapshot::Snapshot;
use crate::view::document::Fact;
use crate::view::scene::Paint;
use crate::view::traffic::{Groups, Load, Traffic, Way};

const MOST_LISTED_GROUPS: usize = 4;
const MOST_LISTED_SHARDS: usize = 16;
const MOST_LISTED_MEMBERS: usize = 8;

pub(crate) struct Selection {
    /// Whether nothing is selected, so that all of the program is shown.
    pub is_whole: bool,
    pub title: String,
    pub facts: Vec<Fact>,
    pub hint: &'static str,
    pub traffic: Rc<Traffic>,
}

impl Selection {
    /// `key` is that of a row of the shares or the parameters. One that the report lacks selects nothing.
    /// Without a `machine` to draw, devices go by their positions.
    pub(crate) fn new(report: &ProgramReport, machine: Option<&Snapshot>, key: &str) -> Self {
        let parameter = key.strip_prefix("parameter:").and_then(|index| index.parse().ok());
        let by = GroupBy::ALL.into_iter().find(|by| key.starts_with(by.word()));
        let share = by.and_then(|by| Some((by, by.shares(report.selected(key)).pop()?)));
        match (parameter.filter(|&index| index < report.parameters.len()), share) {
            (Some(index), _) => Self::of_parameter(report, machine, index),
            (_, Some((by, share))) => Self::of_share(report, machine, by, &share),
            _ => Self::of_whole(report, machine),
        }
    }

    fn of_whole(report: &ProgramReport, machine: Option<&Snapshot>) -> Self {
        let layout = report.layout.as_ref();
        let loads = loads(layout.map_or(&[][..], |layout| &layout.links), machine);
        let traffic = Traffic::new(format!("What {} sends", report.name), String::new(), Groups::default(), loads);
        let mesh =
            report.mesh.as_ref().map(|axes| joined(axes.iter().map(|it| format!("{}={}", it.name, it.size)), ", "));
        let mut facts = vec![
            (
                "Compiled for",
                Some(report.compiled_for.map_or("devices", |it| it.plural())).map(|devices| {
                    format!(
                        "{} {}",
                        number(report.device_count),
                        devices.trim_end_matches(|it| it == 's' && report.device_count == 1)
                    )
                }),
            ),
            ("Mesh", mesh),
            ("Collectives", Some(number(report.collectives.len()))),
            ("A device sends", Some(bytes(report.sent_bytes))),
        ];
        if let Some(layout) = layout {
            facts.push(("Laid on", Some(layout.machine.clone())));
            facts.push(("Estimated time", layout.estimated_seconds.map(duration)));
            facts.extend(layout.jax_estimated_seconds.map(|seconds| ("In JAX's order", Some(duration(seconds)))));
        }
        facts.extend(of_links(&traffic));
        let hint = "Select a row below to see its groups and links, or a parameter to see its shards.";
        Self { is_whole: true, title: report.name.clone(), facts, hint, traffic: traffic.into() }
    }

    fn of_share(report: &ProgramReport, machine: Option<&Snapshot>, by: GroupBy, share: &Share) -> Self {
        let first = share.first();
        let title = match by {
            GroupBy::Line => first.place(),
            GroupBy::Axis => format!("Along {}", first.reach()),
            GroupBy::Kind => first.kind.name().to_owned(),
            GroupBy::Collective => first.name.clone(),
        };
        // A device has one colour, so it shows its group in the collective that sends most.
        let members = match machine {
            Some(_) => groups_of(report, &[first]),
            None => first.members().map(|members| members.to_vec()).unwrap_or_default(),
        };
        let members = if first.pairs.is_some() { chains(&members) } else { members };
        let are_alike = share.collectives.iter().map(|it| (it.members(), it.scope)).all_equal();
        let caption = match (members.is_empty(), are_alike) {
            (true, _) => String::new(),
            (_, true) => "Devices of one group send to each other. ".to_owned(),
            _ => format!("The groups are those of {}, which sends most of this. ", first.name),
        };
        let links = machine.map(|machine| links_of(report, machine, &share.collectives)).unwrap_or_default();
        let traffic = Traffic::new(format!("What is sent: {title}"), caption, groups(&members), loads(&links, machine));

        let distinct =
            |text: fn(&Collective) -> String| Some(some_of(share.collectives.iter().map(|it| text(it)).unique()));
        let mut facts =
            vec![("Kind", distinct(|it| it.kind.name().to_owned())), ("Along", distinct(Collective::reach))];
        facts.extend([("Runs", share.executions().map(number)), ("A device sends", Some(bytes(share.bytes)))]);
        facts.extend(report.layout.as_ref().map(|_| ("Estimated time", share.seconds().map(duration))));
        facts.extend(of_links(&traffic));
        facts.extend(
            (!members.is_empty())
                .then(|| (if first.pairs.is_some() { "Chains" } else { "Groups" }, Some(listed(&members)))),
        );
        match first.source.as_ref().filter(|_| share.collectives.iter().map(|it| it.place()).all_equal()) {
            Some(source) => {
                let function = source.function.as_ref().map(|name| format!(", in {name}")).unwrap_or_default();
                facts.push(("Line", Some(format!("{}:{}{function}", source.file, source.line))));
            }
            None => facts.push(("Lines", distinct(Collective::place))),
        }
        facts.push(("Instructions", distinct(|it| it.name.clone())));
        facts.extend(first.op_name.clone().map(|name| ("JAX op", Some(name))));
        Self { is_whole: false, title, facts, hint: "", traffic: traffic.into() }
    }

    fn of_parameter(report: &ProgramReport, machine: Option<&Snapshot>, index: usize) -> Self {
        let (parameter, sharding) = (&report.parameters[index], shards_of(report, index));
        let (array, title) = (&parameter.array, parameter.label().to_string());
        let typed = |shape: &Vec<u64>| format!("{}[{}]", array.dtype, joined(shape, ","));
        let mut facts = vec![
            ("Whole array", array.shape.as_ref().map(typed)),
            ("Sharding", array.spec.as_deref().map(partition_spec)),
            ("Shard", Some(typed(&array.shard_shape))),
            ("On a device", Some(bytes(array.bytes))),
        ];
        let (mut groups, mut caption) = (Groups { letter: "s", ..Groups::default() }, String::new());
        if let Some(sharding) = &sharding {
            let ids = report.device_ids.as_ref().filter(|_| machine.is_some());
            let id = |position: usize| ids.and_then(|ids| ids.get(position).copied()).unwrap_or(position as u32);
            let (count, held) = (sharding.shards.len(), sharding.device_shards.iter().enumerate());
            groups.of_device = held.map(|(position, &shard)| (id(position), shard)).collect();
            groups.names = (0..count as u32).map(|shard| format!("s{shard} {}", sharding.label(shard))).collect();
            "Devices with one shard number hold the same part of the array. ".clone_into(&mut caption);
            let copies = counted(sharding.device_shards.len() / count.max(1), "device");
            facts.push(("Shards", Some(format!("{}, each on {copies}", number(count)))));
            // The legend names only as many as have a colour of their own.
            if count > Paint::CATEGORY_COUNT {
                let rest = (count > MOST_LISTED_SHARDS).then(|| "…".to_owned());
                facts.push(("Parts", Some(joined(groups.names.iter().take(MOST_LISTED_SHARDS).chain(&rest), "\n"))));
            }
        }
        facts.push(("Donated", Some(if array.donated { "yes" } else { "no" }.to_owned())));
        facts.extend(parameter.source.as_ref().map(|source| ("First used at", Some(source.to_string()))));
        let hint = match sharding {
            Some(_) => "",
            None => "The text does not tell which device holds which part. A dump folder does.",
        };
        let traffic = Traffic::new(format!("The shards of {title}"), caption, groups, Vec::new());
        Self { is_whole: false, title, facts, hint, traffic: traffic.into() }
    }
}

fn loads(links: &[Link], machine: Option<&Snapshot>) -> Vec<Load> {
    let load = |link: &Link| {
        let way = match link.kind {
            LinkKind::TpuLink => link.hop(machine?.tpu.as_ref()?).map(|(slice, hop)| Way::Torus(slice, hop))?,
            LinkKind::GpuLink => Way::Fabric,
            LinkKind::Network => Way::Network,
        };
        Some(Load { from: link.from, to: link.to, way, bytes: link.bytes })
    };
    links.iter().filter_map(load).collect()
}

fn of_links(traffic: &Traffic) -> Vec<Fact> {
    let busiest = |name, is_network| {
        let loads = traffic.loads().iter().filter(|load| (load.way == Way::Network) == is_network);
        let (count, most) = (loads.clone().count(), loads.map(|load| load.bytes).max()?);
        Some((name, Some(format!("{} used; the busiest carries {}", number(count), bytes(most)))))
    };
    [busiest("Links", false), busiest("Network links", true)].into_iter().flatten().collect()
}

fn groups(members: &[Vec<u32>]) -> Groups {
    let of_device = (0..).zip(members).flat_map(|(group, ids)| ids.iter().map(move |&id| (id, group))).collect();
    let names = (0..members.len()).map(|group| format!("group g{group}")).collect();
    Groups { letter: "g", names, of_device }
}

/// Joins pairs end to end. A device sends to one other at most and receives from one, so they make rings and rows.
fn chains(pairs: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let pairs = || pairs.iter().filter_map(|pair| Some((*pair.first()?, *pair.get(1)?)));
    let (mut next, previous) = (FxHashMap::from_iter(pairs()), FxHashMap::from_iter(pairs().map(|(a, b)| (b, a))));
    let starts = pairs().filter(|(from, _)| !previous.contains_key(from)).chain(pairs());
    let chain =
        |(start, _)| Vec::from_iter(std::iter::successors(Some(start), |at| next.remove(at).filter(|&to| to != start)));
    starts.map(chain).filter(|chain| chain.len() > 1).collect()
}

fn listed(members: &[Vec<u32>]) -> String {
    let line = |(group, ids): (usize, &Vec<u32>)| {
        let more = if ids.len() > MOST_LISTED_MEMBERS {
            format!(" … ({} in all)", number(ids.len()))
        } else {
            String::new()
        };
        format!("g{group}: {}{more}", joined(ids.iter().take(MOST_LISTED_MEMBERS), " "))
    };
    let rest = members.len().checked_sub(MOST_LISTED_GROUPS + 1).map(|rest| format!("and {} more", number(rest + 1)));
    joined(members.iter().take(MOST_LISTED_GROUPS).enumerate().map(line).chain(rest), "\n")
}

fn some_of(texts: impl Iterator<Item = String>) -> String {
    let mut texts = Vec::from_iter(texts);
    if texts.len() > 3 {
        let rest = texts.drain(2..).count();
        texts.push(format!("{} more", number(rest)));
    }
    list(texts, "and")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn pairs_join_into_rows_and_rings() {
        let pairs = [[5, 6], [0, 1], [1, 2], [2, 0], [4, 5], [7, 7]].map(Vec::from);
        assert_eq!(chains(&pairs), [[4, 5, 6], [0, 1, 2]]);
    }
}
