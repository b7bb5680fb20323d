//! Times buffers on their way to a device and back, and checks every byte.
//!
//! A burst fills the infeed and then drains it through the outfeed, so the two directions never compete. Preparing and
//! checking the bytes happens outside the timed parts.

use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::feeds::{InfeedManager, echo};
use super::{DeviceBuffer, Executor, HostBuffer};
use crate::diagnostic::{Diagnostic, Result};
use crate::platform::{Measurement, ProbeReport, ProbeRequest, ProbeSample};

/// The most device memory that a burst of several buffers takes.
const BURST_BYTES: u64 = 128 << 20;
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
    pub(crate) fn probe(&self, request: &ProbeRequest, route: Route, listener: Listener) -> Result<ProbeReport> {
        request.check()?;
        // Two at once would take each other's buffers.
        let mut echoing = self.probing.try_lock().map_err(|_| {
            Diagnostic::error("busy", "a probe is already running on this device").hint("try again when it has ended")
        })?;
        if route == Route::Queues && !*echoing {
            let (infeed, outfeed) = (self.infeed()?.clone(), self.outfeed()?.clone());
            std::thread::spawn(move || echo(&infeed, &outfeed));
            *echoing = true;
        }
        let mut run = Run { executor: self, route, listener, began: Instant::now(), patterns: Patterns::default() };
        let budget = Duration::from_millis(request.milliseconds.into());
        let measure = |&bytes: &u64| {
            let measurement = run.measure(bytes, budget);
            // A burst that failed on its way in leaves items behind.
            self.infeed.get().inspect(|infeed| infeed.queue.discard());
            self.transfers.trim();
            measurement
        };
        let measurements = request.sizes.iter().map(measure).collect::<Result<_>>()?;
        let detour = if route == Route::Bare { ", without the queues" } else { "" };
        let method = self.transfers.method() + detour;
        Ok(ProbeReport { device: request.device.clone(), method, nominal: None, measurements })
    }
}

struct Run<'a> {
    executor: &'a Executor,
    route: Route,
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

impl Run<'_> {
    fn measure(&mut self, bytes: u64, budget: Duration) -> Result<Measurement> {
        let count = (BURST_BYTES / bytes).clamp(1, InfeedManager::CAPACITY.into()) as usize;
        let allocate =
            || (0..count).map(|_| self.executor.transfers.host_buffer(bytes as usize)).collect::<Result<_>>();
        let (mut sources, mut destinations): (Vec<_>, Vec<_>) = (allocate()?, allocate()?);

        // The first burst pays for allocation and page faults, so it is checked but not timed.
        let warm_up = self.burst(&mut sources, &mut destinations)?;
        let (mut singles, mut bursts) = (Vec::new(), Vec::new());
        let (started, mut last_sample) = (Instant::now(), None::<Instant>);
        while bursts.len() < 3 || started.elapsed() < budget {
            singles.push(self.burst(&mut sources[..1], &mut destinations)?);
            let burst = self.burst(&mut sources, &mut destinations)?;
            if last_sample.is_none_or(|last| last.elapsed() >= SAMPLE_INTERVAL) {
                self.report(bytes, &burst)?;
                last_sample = Some(Instant::now());
            }
            bursts.push(burst);
        }
        Ok(Measurement {
            bytes,
            verified: warm_up.verified && singles.iter().chain(&bursts).all(|burst| burst.verified),
            transfers: (singles.len() + (bursts.len() + 1) * count) as u64,
            infeed_bytes_per_second: bytes as f64 / median(&bursts, |burst| burst.infeed),
            outfeed_bytes_per_second: bytes as f64 / median(&bursts, |burst| burst.outfeed),
            infeed_latency_seconds: median(&singles, |burst| burst.infeed),
            outfeed_latency_seconds: median(&singles, |burst| burst.outfeed),
        })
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
    fn burst(&mut self, sources: &mut [HostBuffer], spare: &mut Vec<HostBuffer>) -> Result<Burst> {
        let count = sources.len();
        let tiles: Vec<_> = sources.iter_mut().map(|source| self.patterns.write(source)).collect();
        let mut on_device = Vec::with_capacity(count);
        let infeed = Leg::time(count, || self.send(sources, &mut on_device))?;

        // With the sources spoiled, only a device that really holds a copy can return the pattern. The two fillers
        // differ from each other and from the pattern's first byte.
        let mut destinations = spare.split_off(spare.len() - count);
        for ((source, destination), tile) in sources.iter_mut().zip(&mut destinations).zip(&tiles) {
            source.fill(tile[0] ^ 0x55);
            destination.fill(!tile[0]);
        }
        let outfeed = Leg::time(count, || self.receive(on_device, &mut destinations))?;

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

    fn send(&self, sources: &[HostBuffer], on_device: &mut Vec<Box<dyn DeviceBuffer>>) -> Result<u32> {
        let mut deepest = 0;
        for source in sources {
            match self.route {
                Route::Queues => deepest = self.executor.infeed()?.send(&[source])?.max(deepest),
                Route::Bare => on_device.push(self.executor.transfers.copy_to_device(source)?),
            }
        }
        Ok(deepest)
    }

    fn receive(&self, on_device: Vec<Box<dyn DeviceBuffer>>, destinations: &mut Vec<HostBuffer>) -> Result<u32> {
        if self.route == Route::Bare {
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
