//! Times buffers on their way to a device and back, and checks every byte.
//!
//! A burst fills the infeed and then drains it through the outfeed, so the two directions never compete. Preparing and
//! checking the bytes happens outside the timed parts.

use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::feeds::{InfeedManager, echo};
use super::{DeviceBuffer, Executor, HostBuffer};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::{Measurement, ProbeReport, ProbeRequest, ProbeSample};

/// The most device memory that a burst of several buffers takes.
const BURST_BYTES: u64 = 128 << 20;
const LEAST_BURSTS: usize = 3;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(20);
/// A prime, so that a page or chunk copied to the wrong place does not match.
const TILE_BYTES: usize = 4099;

/// The way that a probe's buffers take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Queues,
    /// The same copies in a plain loop, against which the benchmark holds the queues.
    Bare,
}

/// Told of a burst now and then. Breaking ends the probe.
type Listener<'a> = &'a mut dyn FnMut(ProbeSample) -> ControlFlow<()>;

impl Executor {
    /// Gives a measurement for each size and route. Routes take turns burst by burst, so they meet the same noise.
    pub(crate) fn probe(&self, request: &ProbeRequest, routes: &[Route], listener: Listener) -> Result<ProbeReport> {
        request.check()?;
        // Two at once would take each other's buffers.
        let mut echoing = self.probing.try_lock().map_err(|_| {
            Diagnostic::error("busy", "a probe is already running on this device").hint("try again when it has ended")
        })?;
        if !*echoing {
            let (infeed, outfeed) = (self.infeed()?.clone(), self.outfeed()?.clone());
            std::thread::spawn(move || echo(&infeed, &outfeed));
            *echoing = true;
        }
        let mut run = Run { executor: self, listener, began: Instant::now(), patterns: Patterns::default() };
        let mut measurements = Vec::new();
        for &bytes in &request.sizes {
            let outcome = run.measure(bytes, routes, Duration::from_millis(request.milliseconds.into()));
            // A burst that failed on its way in leaves items behind.
            self.infeed.get().inspect(|infeed| infeed.queue.discard());
            self.transfers.trim();
            measurements.extend(outcome?);
        }
        let detour = if routes.contains(&Route::Bare) { ", every second row without the queues" } else { "" };
        let method = self.transfers.method() + detour;
        Ok(ProbeReport { device: request.device.clone(), method, nominal: None, measurements })
    }
}

struct Run<'a> {
    executor: &'a Executor,
    listener: Listener<'a>,
    began: Instant,
    patterns: Patterns,
}

/// One direction of one burst.
#[derive(Clone, Copy)]
struct Leg {
    seconds_each: f64,
    depth: u32,
}

struct Burst {
    infeed: Leg,
    outfeed: Leg,
    verified: bool,
}

/// The timed bursts of one size on one route.
#[derive(Default)]
struct Series {
    singles: Vec<Burst>,
    full: Vec<Burst>,
}

impl Run<'_> {
    fn measure(&mut self, bytes: u64, routes: &[Route], budget: Duration) -> Result<Vec<Measurement>> {
        let count = (BURST_BYTES / bytes).clamp(1, InfeedManager::CAPACITY.into()) as usize;
        let allocate =
            || (0..count).map(|_| self.executor.transfers.host_buffer(bytes as usize)).collect::<Result<_>>();
        let (mut sources, mut spare): (Vec<_>, Vec<_>) = (allocate()?, allocate()?);

        // The first burst pays for allocation and page faults, so it is checked but not timed.
        let warm_up = self.burst(Route::Queues, &mut sources, &mut spare)?;
        let mut all: Vec<_> = routes.iter().map(|_| Series::default()).collect();
        let (started, mut last_sample) = (Instant::now(), None::<Instant>);
        while all.iter().any(|series| series.full.len() < LEAST_BURSTS || started.elapsed() < budget) {
            // A plugin's allocator is faster after one route than after the other, so each goes first in turn.
            let mut turns: Vec<_> = routes.iter().zip(&mut all).collect();
            if turns[0].1.full.len() % 2 == 1 {
                turns.reverse();
            }
            for (&route, series) in turns {
                series.singles.push(self.burst(route, &mut sources[..1], &mut spare)?);
                let burst = self.burst(route, &mut sources, &mut spare)?;
                if last_sample.is_none_or(|last| last.elapsed() >= SAMPLE_INTERVAL) {
                    self.report(bytes, &burst)?;
                    last_sample = Some(Instant::now());
                }
                series.full.push(burst);
            }
        }
        let summarise = |Series { singles, full }: &Series| Measurement {
            bytes,
            verified: warm_up.verified && singles.iter().chain(full).all(|burst| burst.verified),
            transfers: (singles.len() + (full.len() + 1) * count) as u64,
            infeed_bytes_per_second: bytes as f64 / median(full, |burst| burst.infeed),
            outfeed_bytes_per_second: bytes as f64 / median(full, |burst| burst.outfeed),
            infeed_latency_seconds: median(singles, |burst| burst.infeed),
            outfeed_latency_seconds: median(singles, |burst| burst.outfeed),
        };
        Ok(all.iter().map(summarise).collect())
    }

    fn report(&mut self, bytes: u64, burst: &Burst) -> Result<()> {
        let sample = ProbeSample {
            seconds: self.began.elapsed().as_secs_f64(),
            bytes,
            infeed_bytes_per_second: bytes as f64 / burst.infeed.seconds_each,
            outfeed_bytes_per_second: bytes as f64 / burst.outfeed.seconds_each,
            infeed_depth: burst.infeed.depth,
            outfeed_depth: burst.outfeed.depth,
        };
        (self.listener)(sample).continue_value().ok_or_else(|| Diagnostic::error("cancelled", "the probe was stopped"))
    }

    /// Sends each source there and back, into as many of the `spare` buffers.
    fn burst(&mut self, route: Route, sources: &mut [HostBuffer], spare: &mut Vec<HostBuffer>) -> Result<Burst> {
        let count = sources.len();
        let tiles: Vec<_> = sources.iter_mut().map(|source| self.patterns.write(source)).collect();
        let mut on_device = Vec::with_capacity(count);
        let infeed = Leg::time(count, || self.send(route, sources, &mut on_device))?;

        // With the sources spoiled, only a device that really holds a copy can return the pattern. The two fillers
        // differ from each other and from the pattern's first byte. The sources go last, to push the rest out of the cache.
        let mut destinations = spare.split_off(spare.len() - count);
        destinations.iter_mut().zip(&tiles).for_each(|(destination, tile)| destination.fill(!tile[0]));
        sources.iter_mut().zip(&tiles).for_each(|(source, tile)| source.fill(tile[0] ^ 0x55));
        let outfeed = Leg::time(count, || self.receive(route, on_device, &mut destinations))?;

        let is_intact =
            |(buffer, tile): (&HostBuffer, &Vec<u8>)| buffer.chunks(TILE_BYTES).all(|part| tile.starts_with(part));
        let verified = destinations.iter().zip(&tiles).all(is_intact);
        if !verified && destinations.iter().zip(&*sources).any(|(back, spoiled)| back[..] == spoiled[..]) {
            let message = "the device kept a pointer to the host's buffer and copied nothing, so there is no bandwidth";
            return Err(Diagnostic::error("zero_copy", message));
        }
        spare.append(&mut destinations);
        Ok(Burst { infeed, outfeed, verified })
    }

    fn send(&self, route: Route, sources: &[HostBuffer], on_device: &mut Vec<Box<dyn DeviceBuffer>>) -> Result<u32> {
        let mut deepest = 0;
        for source in sources {
            match route {
                Route::Queues => deepest = self.executor.infeed()?.send(&[source])?.max(deepest),
                Route::Bare => on_device.push(self.executor.transfers.copy_to_device(source)?),
            }
        }
        Ok(deepest)
    }

    fn receive(
        &self,
        route: Route,
        on_device: Vec<Box<dyn DeviceBuffer>>,
        destinations: &mut Vec<HostBuffer>,
    ) -> Result<u32> {
        if route == Route::Bare {
            on_device.into_iter().zip(destinations).try_for_each(|(buffer, to)| buffer.copy_to_host(to))?;
            return Ok(0);
        }
        let outfeed = self.executor.outfeed()?;
        let receipts = destinations.drain(..).map(|leaf| outfeed.request(vec![leaf])).collect::<Result<Vec<_>>>()?;
        let deepest = receipts.iter().map(|receipt| receipt.depth).max().unwrap_or(0);
        // Waiting for all, even past a failure, leaves no destination behind. The last is waited for first, so that
        // this thread wakes once.
        let filled: Vec<_> = receipts.into_iter().rev().map(|receipt| receipt.wait()).collect();
        for leaves in filled.into_iter().rev() {
            destinations.extend(leaves?);
        }
        Ok(deepest)
    }
}

impl Leg {
    fn time(count: usize, work: impl FnOnce() -> Result<u32>) -> Result<Self> {
        let started = Instant::now();
        let depth = work()?;
        // A coarse clock must not turn into an infinite rate.
        Ok(Self { seconds_each: started.elapsed().as_secs_f64().max(1e-9) / count as f64, depth })
    }
}

fn median(bursts: &[Burst], leg: fn(&Burst) -> Leg) -> f64 {
    let mut seconds: Vec<_> = bursts.iter().map(|burst| leg(burst).seconds_each).collect();
    *seconds.select_nth_unstable_by(bursts.len() / 2, f64::total_cmp).1
}

/// Gives each buffer bytes of its own, so that stale device memory cannot pass for a copy.
#[derive(Default)]
struct Patterns {
    hasher: RandomState,
    written: u64,
}

impl Patterns {
    /// Fills the buffer with repeats of a new random tile, and returns the tile.
    fn write(&mut self, buffer: &mut [u8]) -> Vec<u8> {
        self.written += 1;
        let mut state = self.hasher.hash_one(self.written) | 1;
        let mut tile = vec![0; buffer.len().min(TILE_BYTES)];
        for word in tile.chunks_mut(8) {
            // xorshift64
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            word.copy_from_slice(&state.to_le_bytes()[..word.len()]);
        }
        buffer.chunks_mut(TILE_BYTES).for_each(|part| part.copy_from_slice(&tile[..part.len()]));
        tile
    }
}
