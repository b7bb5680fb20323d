//! What every [`Platform`] must do, whether simulated, native or bridged.

use std::cell::{Cell, RefCell};

use futures::StreamExt;
use futures::channel::mpsc;

use super::{BackEndState, ExecutorState, Facts, Platform, ProbeRequest, Reset, find_device};
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Origin, Snapshot};

/// Panics at the first broken promise. Needs a platform that nobody has probed or reset, and leaves it working.
pub(crate) async fn check(platform: &dyn Platform) {
    platform.initialise().await.unwrap();
    platform.initialise().await.unwrap();
    let snapshot = platform.snapshot().await.unwrap();
    facts_agree_with(&snapshot, platform).await;
    bad_requests_are_refused(&snapshot, platform).await;
    for device in &snapshot.hosts[0].devices {
        let executor = platform.executor(&device.name).await.unwrap();
        assert_eq!((executor.infeed, executor.outfeed), (None, None), "looking must create no manager");
        match executor.unavailable {
            Some(reason) => assert_eq!(platform.probe(quick(&device.name), &|_| {}).await.unwrap_err(), reason),
            None => a_probe_is_verified(&device.name, platform).await,
        }
    }
    let device = &snapshot.hosts[0].devices[0].name;
    let live = platform.executor(device).await.unwrap().unavailable.is_none();
    if live {
        a_reset_wakes_a_running_probe(device, platform).await;
    } else {
        assert_eq!(platform.utilisation().await.unwrap(), [], "figures must not be invented");
    }
    a_tear_down_lasts_until_the_next_reset(&snapshot, platform).await;
    if live {
        a_probe_is_verified(device, platform).await;
    }
}

fn quick(device: &DeviceName) -> ProbeRequest {
    ProbeRequest { device: device.clone(), sizes: vec![1, 70_001], milliseconds: 5 }
}

async fn facts_agree_with(snapshot: &Snapshot, platform: &dyn Platform) {
    let facts = Facts::gather(platform).await.unwrap();
    assert!(!facts.name.is_empty() && !facts.runtime_version.metadata.is_empty());
    assert_eq!(facts.last_reset, None);
    assert!(facts.back_ends.iter().any(|back_end| back_end.state == BackEndState::Working));
    assert!(facts.back_ends.iter().all(|back_end| !back_end.detail.is_empty()), "each back end gives its reason");
    assert!(snapshot.devices().all(|device| device.name.is_full()));
    if let Some(limit) = facts.memory_limit {
        assert!(snapshot.devices().any(|device| device.usable_memory_bytes.or(device.memory_bytes) == Some(limit)));
    }
    if snapshot.devices().all(|device| device.name.has_type("CPU")) {
        assert_eq!(facts.device_to_device_copy, Some(false));
    }
    assert_eq!(platform.topology().await.unwrap(), snapshot.tpu);
    if let Some(location) = facts.host_location {
        let devices = &snapshot.tpu.as_ref().expect("a location needs a slice").devices;
        let own = devices.iter().filter(|device| device.process_index == location.id).copied();
        assert_eq!(location.cores, Vec::from_iter(own));
    }
    for figures in platform.utilisation().await.unwrap() {
        assert_eq!(find_device(snapshot, &figures.device).unwrap().origin, Origin::Measured);
        assert!(figures.busy_percent.is_none_or(|busy| (0.0..=100.0).contains(&busy)));
    }
}

async fn bad_requests_are_refused(snapshot: &Snapshot, platform: &dyn Platform) {
    let absent = DeviceName::local("GPU", 9_999);
    assert_eq!(platform.executor(&absent).await.unwrap_err().kind, "no_such_device");
    assert_eq!(platform.probe(quick(&absent), &|_| {}).await.unwrap_err().kind, "no_such_device");
    let fine = quick(&snapshot.hosts[0].devices[0].name);
    let sized = |sizes| ProbeRequest { sizes, ..fine.clone() };
    let endless = ProbeRequest { milliseconds: u32::MAX, ..fine.clone() };
    for request in [sized(vec![]), sized(vec![0]), sized(vec![u64::MAX]), sized(vec![1; 17]), endless] {
        assert_eq!(platform.probe(request, &|_| {}).await.unwrap_err().kind, "probe_limit");
    }
}

async fn a_probe_is_verified(device: &DeviceName, platform: &dyn Platform) {
    let (request, samples) = (quick(device), RefCell::new(Vec::new()));
    let report = platform.probe(request.clone(), &|sample| samples.borrow_mut().push(sample)).await.unwrap();
    assert_eq!(report.device, *device);
    assert_eq!(Vec::from_iter(report.measurements.iter().map(|size| size.bytes)), request.sizes);
    for size in &report.measurements {
        assert!(size.verified && size.infeed_bytes_per_second > 0.0 && size.outfeed_bytes_per_second > 0.0);
        assert!(size.infeed_latency_seconds > 0.0 && size.outfeed_latency_seconds > 0.0);
        assert!(samples.borrow().iter().any(|sample| sample.bytes == size.bytes));
    }
    assert!(samples.borrow().iter().all(|sample| (1..=8).contains(&sample.infeed_depth)));

    let executor = platform.executor(device).await.unwrap();
    let (infeed, outfeed) = (executor.infeed.unwrap(), executor.outfeed.unwrap());
    assert_eq!((infeed.depth, infeed.capacity, outfeed.depth, outfeed.capacity), (0, Some(8), 0, None));
    let transfers = report.measurements.iter().map(|size| size.transfers).sum();
    assert_eq!((infeed.transfers, outfeed.transfers), (transfers, transfers), "every buffer goes through both queues");
}

async fn a_reset_wakes_a_running_probe(device: &DeviceName, platform: &dyn Platform) {
    let (sampled, mut samples) = mpsc::unbounded();
    let ended = Cell::new(false);
    let probe = async {
        let request = ProbeRequest { sizes: vec![4096; 16], milliseconds: 5_000, ..quick(device) };
        let outcome = platform.probe(request, &move |_| _ = sampled.unbounded_send(())).await;
        ended.set(true);
        outcome
    };
    let interrupt = async {
        samples.next().await.expect("the probe sends a sample");
        assert!(platform.executor(device).await.unwrap().infeed.is_some());
        assert_eq!(platform.probe(quick(device), &|_| {}).await.unwrap_err().kind, "busy");
        assert!(!ended.get(), "other calls are answered while a probe runs");
        platform.reset(Reset { tear_down_only: false, reason: "making room".into() }).await.unwrap();
    };
    let problem = futures::join!(probe, interrupt).0.unwrap_err();
    assert!(problem.kind == "reset" && problem.message.contains("making room"), "{problem}");
    assert_eq!(platform.executor(device).await.unwrap(), ExecutorState::default());
}

async fn a_tear_down_lasts_until_the_next_reset(snapshot: &Snapshot, platform: &dyn Platform) {
    let working = async || platform.back_ends().await.unwrap().iter().any(|one| one.state == BackEndState::Working);
    let names = |snapshot: &Snapshot| Vec::from_iter(snapshot.devices().map(|device| device.name.clone()));
    let tear_down = Reset { tear_down_only: true, reason: "handing over".into() };
    platform.reset(tear_down.clone()).await.unwrap();
    platform.initialise().await.unwrap();
    assert_eq!(platform.last_reset().await.unwrap(), Some(tear_down));
    assert!(!working().await);
    assert_eq!(platform.utilisation().await.unwrap(), []);
    assert_eq!(names(&platform.snapshot().await.unwrap()), names(snapshot));
    platform.probe(quick(&snapshot.hosts[0].devices[0].name), &|_| {}).await.unwrap_err();

    platform.reset(Reset::default()).await.unwrap();
    assert_eq!(platform.last_reset().await.unwrap(), Some(Reset::default()));
    assert!(working().await);
    assert_eq!(names(&platform.snapshot().await.unwrap()), names(snapshot));
}
