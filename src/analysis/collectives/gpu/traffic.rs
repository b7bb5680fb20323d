//! How groups of GPUs lie on a cluster, and what they have of its links when they all run a collective at once.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::machine::cluster::{GpuCluster, LinkRate, NoRate, Seat};

/// How far the groups of GPUs reach, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Level {
    /// AMD's XGMI counts as NVLink.
    NvlinkDomain,
    /// Within a host, but not within a domain.
    Pcie,
    /// Between domains, with all the GPUs of a group on one rail.
    Rail,
    AcrossRails,
}

pub(crate) struct GpuTraffic<'a> {
    pub(super) cluster: &'a GpuCluster<'a>,
    /// Each way in which a group of several GPUs lies, once.
    pub(super) spans: Vec<Span>,
}

/// All that the time of one group depends on. Where its domains differ, each figure is the worst among them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub gpus: u32,
    pub domains: u32,
    pub most_in_domain: u32,
    /// `None` if no domain has two of its GPUs.
    pub links: Option<Result<LinkRate, NoRate>>,
    /// The adapters that it has in a domain. One that other groups use too counts in part.
    pub adapters: f64,
    /// In an all-to-all, what one adapter carries over what one GPU holds.
    pub all_to_all_load: f64,
    pub is_on_one_rail: bool,
}

impl<'a> GpuTraffic<'a> {
    /// A GPU is in one group at most. Groups may differ in size and leave GPUs out.
    pub(crate) fn of(
        cluster: &'a GpuCluster,
        groups: impl IntoIterator<Item = impl IntoIterator<Item = Seat>>,
    ) -> Self {
        let (mut seats, mut ends) = (Vec::new(), vec![0]);
        for group in groups {
            seats.extend(group);
            ends.push(seats.len());
        }
        Self::of_joined(cluster, seats, &ends, usize::MAX)
    }

    /// Each is a sender and a receiver. Only the sender's adapter is taken, since a link carries both ways at once.
    pub(crate) fn of_sends(cluster: &'a GpuCluster, pairs: Vec<Seat>) -> Self {
        let ends = Vec::from_iter((0..=pairs.len()).step_by(2));
        Self::of_joined(cluster, pairs, &ends, 1)
    }

    /// The first `senders` of each group send.
    fn of_joined(cluster: &'a GpuCluster, mut seats: Vec<Seat>, ends: &[usize], senders: usize) -> Self {
        let mut adapters = Adapters::of(cluster);
        for pair in ends.windows(2) {
            let group = &mut seats[pair[0]..pair[1]];
            if group.iter().any(|&seat| cluster.domain(seat) != cluster.domain(group[0])) {
                group.iter().take(senders).for_each(|&seat| adapters.take(seat));
            }
            group.sort_unstable_by_key(|&seat| (cluster.domain(seat), seat));
        }
        let (mut spans, mut rates) = (Vec::new(), Rates::default());
        for group in ends.windows(2).map(|pair| &seats[pair[0]..pair[1]]).filter(|group| group.len() > 1) {
            let span = Span::of(cluster, group, &adapters, &mut rates);
            if !spans.contains(&span) {
                spans.push(span);
            }
        }
        Self { cluster, spans }
    }

    /// That of the worst group. `None` if nothing is sent, or the source does not tell.
    pub(crate) fn level(&self) -> Option<Level> {
        let level = |span: &Span| match span.links {
            _ if span.domains > 1 => {
                let is_known = self.cluster.knows_domains && self.cluster.rails().is_some();
                is_known.then_some(if span.is_on_one_rail { Level::Rail } else { Level::AcrossRails })
            }
            Some(Err(NoRate::LinksUntold)) => None,
            Some(Err(NoRate::Pcie)) => Some(Level::Pcie),
            // XGMI forwards by itself, and NVLink does not.
            Some(Err(NoRate::Forwarded)) if !self.cluster.is_amd() => Some(Level::Pcie),
            _ => Some(Level::NvlinkDomain),
        };
        self.spans.iter().map(level).collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// The most domains that a group has GPUs in.
    pub(crate) fn domains(&self) -> u32 {
        self.spans.iter().map(|span| span.domains).max().unwrap_or(1)
    }
}

impl Span {
    /// `group` is in the order of its domains.
    fn of(cluster: &GpuCluster, group: &[Seat], adapters: &Adapters, rates: &mut Rates) -> Self {
        let (gpus, rail) = (group.len() as u32, cluster.rail(group[0].slot));
        let mut span = Self {
            gpus,
            domains: 0,
            most_in_domain: 0,
            links: None,
            adapters: f64::INFINITY,
            all_to_all_load: 0.0,
            is_on_one_rail: group.iter().all(|seat| cluster.rail(seat.slot) == rail),
        };
        for part in group.chunk_by(|&a, &b| cluster.domain(a) == cluster.domain(b)) {
            let (inside, own) = (part.len() as u32, part.iter().map(|&seat| adapters.share(seat)).sum::<f64>());
            span.domains += 1;
            span.most_in_domain = span.most_in_domain.max(inside);
            span.adapters = span.adapters.min(own);
            let leaving = f64::from(inside) * f64::from(gpus - inside) / f64::from(gpus);
            span.all_to_all_load = span.all_to_all_load.max(leaving / own);
            for host in part.chunk_by(|a, b| a.member == b.member).filter(|_| inside > 1) {
                let rate = rates.among(cluster, host);
                span.links = Some(span.links.map_or(rate, |least| slower(least, rate)));
            }
        }
        span
    }
}

fn slower(a: Result<LinkRate, NoRate>, b: Result<LinkRate, NoRate>) -> Result<LinkRate, NoRate> {
    let (a, b) = (a?, b?);
    Ok(LinkRate { bytes_per_second: a.bytes_per_second.min(b.bytes_per_second), is_even: a.is_even && b.is_even })
}

/// The GPUs that send through each adapter. The GPUs of a host have its adapters in order.
struct Adapters {
    gpus: u32,
    per_host: u32,
    /// By host, then by adapter. Empty where each GPU has its own.
    users: Vec<u32>,
}

impl Adapters {
    fn of(cluster: &GpuCluster) -> Self {
        let gpus = cluster.gpus_per_host;
        let per_host = cluster.network.nics_per_host.unwrap_or(gpus);
        Self {
            gpus,
            per_host,
            users: vec![0; if per_host < gpus { cluster.members.len() * per_host as usize } else { 0 }],
        }
    }

    fn index(&self, seat: Seat) -> usize {
        seat.member as usize * self.per_host as usize
            + (seat.slot.min(self.gpus - 1) * self.per_host / self.gpus) as usize
    }

    fn take(&mut self, seat: Seat) {
        let index = self.index(seat);
        self.users.get_mut(index).into_iter().for_each(|users| *users += 1);
    }

    fn share(&self, seat: Seat) -> f64 {
        let own = f64::from(self.per_host) / f64::from(self.gpus);
        self.users.get(self.index(seat)).map_or(own, |&users| 1.0 / f64::from(users.max(1)))
    }
}

/// The same slots come up on every host.
#[derive(Default)]
struct Rates {
    known: FxHashMap<Vec<u32>, Result<LinkRate, NoRate>>,
    slots: Vec<u32>,
}

impl Rates {
    fn among(&mut self, cluster: &GpuCluster, seats: &[Seat]) -> Result<LinkRate, NoRate> {
        self.slots.clear();
        self.slots.extend(seats.iter().map(|seat| seat.slot));
        self.known
            .get(&self.slots)
            .copied()
            .unwrap_or_else(|| *self.known.entry(self.slots.clone()).or_insert(cluster.links.rate_among(&self.slots)))
    }
}
