//! What is said and drawn about an error or a log.

mod document;
mod grid;
mod memory;
mod plot;
mod ring;
mod wiring;

use itertools::Itertools;

pub(crate) use self::document::{COMMUNICATORS, lines_of, open};
pub(crate) use self::grid::host_of_target;
use super::link::Params;
use super::scene::{Overlay, Scene};
use crate::api::diagnose::{Communicator, Diagnosis, Finding, largest};
use crate::machine::snapshot::Snapshot;

/// One picture of a diagnosis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Drawing {
    /// The hosts and ranks of the whole job.
    Ranks,
    Ring(RingChoice),
    /// That ring's way through one host of the machine.
    Wiring(RingChoice, String),
    /// These have the index of a finding.
    Plot(usize),
    Memory(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RingChoice {
    pub communicator: usize,
    /// An index into its rings.
    pub ring: usize,
}

impl Drawing {
    /// That of the first finding comes first. `settings` choose the ring and the host; without them, the worst are shown.
    pub(crate) fn all(report: &Diagnosis, settings: &Params) -> Vec<Self> {
        let ring = RingChoice::of(report, settings);
        let wiring = ring
            .and_then(|ring| Some(Self::Wiring(ring, wiring::choose_host(report, ring, settings.get("job-host"))?)));
        let (ring, ranks) = (ring.map(Self::Ring), grid::has_ranks(report).then_some(Self::Ranks));
        let is_plotted = |finding: &Finding| finding.keys.measured.as_ref().is_some_and(|it| !it.is_empty());
        let of_findings = report.findings.iter().enumerate().filter_map(|(index, finding)| match &*finding.kind {
            "out_of_memory" => memory::has_bar(&finding.keys).then_some(Self::Memory(index)),
            "nccl_test" => is_plotted(finding).then_some(Self::Plot(index)),
            "nccl_test_slow" => {
                let is_its_run =
                    |it: &Finding| is_plotted(it) && it.keys.share_of_estimate == finding.keys.share_of_estimate;
                report.findings.iter().position(is_its_run).map(Self::Plot)
            }
            "nccl_far_adapter" => wiring.clone(),
            "nccl_socket_fallback" | "nccl_no_gdr" | "nccl_shm_transport" => ring.clone(),
            _ => ranks.clone(),
        });
        of_findings.chain([&ranks, &ring, &wiring].into_iter().flatten().cloned()).unique().collect()
    }

    /// What an exported file is called.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Ranks => "ranks",
            Self::Ring(_) => "ring",
            Self::Wiring(..) => "wiring",
            Self::Plot(_) => "benchmark",
            Self::Memory(_) => "memory",
        }
    }

    /// `machine` is the one that the report was made with.
    pub(crate) fn draw(
        &self,
        report: &Diagnosis,
        machine: Option<&Snapshot>,
        is_narrow: bool,
    ) -> Option<(Scene, Overlay)> {
        let scene = match self {
            Self::Ranks => grid::draw(report, is_narrow),
            Self::Ring(ring) => ring::draw(report, *ring, is_narrow),
            Self::Wiring(ring, host) => return wiring::draw(report, *ring, host, machine?),
            Self::Plot(finding) => plot::draw(&report.findings[*finding].keys, is_narrow)?,
            Self::Memory(finding) => memory::draw(&report.findings[*finding].keys, is_narrow)?,
        };
        Some((scene, Overlay::default()))
    }
}

impl RingChoice {
    fn of(report: &Diagnosis, settings: &Params) -> Option<Self> {
        let (all, chosen) = (&report.communicators, |key| settings.get(key)?.trim().parse::<usize>().ok());
        let has_ring = |index: &usize| all.get(*index).is_some_and(|it| it.rings.iter().any(|ring| ring.len() > 1));
        let is_flawed = |index: &usize| all[*index].connections.iter().any(|it| it.flaw.is_some());
        let usual = || largest(all).into_iter().chain(0..all.len()).filter(has_ring);
        let communicator = chosen("communicator").and_then(|it| it.checked_sub(1)).filter(has_ring);
        let communicator = communicator.or_else(|| usual().find(is_flawed)).or_else(|| usual().next())?;
        let channels = &all[communicator].channels;
        let worst = |&ring: &usize| Self { communicator, ring }.hops(report).filter_map(|hop| hop.2?.flaw).max();
        let ring = channels.iter().position(|&channel| Some(channel as usize) == chosen("channel"));
        Some(Self { communicator, ring: ring.or_else(|| (0..channels.len()).rev().max_by_key(worst))? })
    }

    fn communicator(self, report: &Diagnosis) -> &Communicator {
        &report.communicators[self.communicator]
    }

    pub(crate) fn channel(self, report: &Diagnosis) -> u32 {
        self.communicator(report).channels[self.ring]
    }

    /// Whether the log has all the ring's ranks.
    fn is_whole(self, report: &Diagnosis) -> bool {
        let communicator = self.communicator(report);
        communicator.size == Some(communicator.rings[self.ring].len() as u32)
    }

    fn hops(self, report: &Diagnosis) -> impl Iterator<Item = ring::Hop<'_>> {
        let communicator = self.communicator(report);
        let ring = &communicator.rings[self.ring];
        let back = ring.first().filter(|_| self.is_whole(report));
        ring.iter().chain(back).copied().tuple_windows().map(|(from, to)| (from, to, communicator.connection(from, to)))
    }
}
