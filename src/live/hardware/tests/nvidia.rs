use futures::FutureExt;
use futures::future::{Either, select};

use super::*;
use crate::machine::platform::{BackEndState, Reset};

/// Four GPUs on the bus, under a driver with these faults.
pub(super) fn with_faults(faults: &str) -> Bench {
    let bench = Bench::new().set("STANDIN_FAULTS", faults).set("CUDA_VISIBLE_DEVICES", "0,1,2,3");
    for gpu in 0..4 {
        bench.plug(&format!("00 00:0{gpu}.0 {:x}:00.0", 0x1a + gpu), ["0x10de", "0x2330", "0x030200"], 0, &[]);
    }
    bench
}

#[test]
fn a_gpu_box_passes_the_suite() {
    block_on(suite::check(&with_faults("").platform()));
}

#[test]
fn the_three_back_ends_join_into_one_gpu() {
    let snapshot = with_faults("").set("CUDA_VISIBLE_DEVICES", "3,1").set("STANDIN_MIG", 1).snapshot();
    let (host, gpus) = (&snapshot.hosts[0], of_type(&snapshot, "GPU"));
    assert_eq!(Vec::from_iter(gpus.iter().map(|gpu| gpu.cuda_ordinal)), [None, Some(1), None, Some(0)]);
    assert_eq!((host.driver_version.as_deref(), host.cuda_version.as_deref()), (Some("570.86.15"), Some("12.8")));
    assert_eq!((gpus[3].model.as_deref(), gpus[3].memory_bytes), (Some("NVIDIA H100 80GB HBM3"), Some(81_559 << 20)));
    assert_eq!((gpus[3].bus_id.as_deref(), gpus[3].numa_node), (Some("0000:1d:00.0"), Some(0)));
    assert_eq!((gpus[3].compute_capability, gpus[3].pcie.unwrap().width), ("9.0".parse().ok(), Some(8)));
    assert_eq!((gpus[0].mig.join(" "), gpus[1].mig.len()), ("3g.40gb 1g.10gb".into(), 0));
    assert!(gpus.iter().all(|gpu| gpu.problem.is_none()));
    assert_eq!(notes(&snapshot), "hidden_from_cuda");
}

#[test]
fn cuda_is_matched_by_uuid_or_by_address() {
    for fault in ["cuDeviceGetUuid:*:999", "cuDeviceGetPCIBusId:*:999"] {
        let snapshot = with_faults(fault).set("CUDA_VISIBLE_DEVICES", "1,0,3,2").snapshot();
        assert_eq!(Vec::from_iter(of_type(&snapshot, "GPU").iter().filter_map(|gpu| gpu.cuda_ordinal)), [1, 0, 3, 2]);
    }
}

#[test]
fn nvlinks_come_before_pcie_paths() {
    let wired = |wiring, faults| with_faults(faults).set("STANDIN_GPUS", 5).set("STANDIN_NVLINK", wiring).snapshot();
    let pcie = wired("none", "");
    assert!(links(&pcie).starts_with("0-1:PIX 0-2:NODE 0-3:NODE 0-4:SYS"));
    assert_eq!([1, 2].map(|peer| pcie.hosts[0].link(0, peer).unwrap().peer_to_peer), [Some(true), Some(false)]);
    // The second is a driver too old to tell what is at the far end of a link.
    for faults in ["", "nvmlDeviceGetNvLinkRemoteDeviceType:*:13"] {
        assert!(links(&wired("pairs", faults)).starts_with("0-1:NV4 0-2:NODE 0-3:NODE 0-4:SYS"));
        let switched = wired("switch", faults);
        assert!(
            switched.hosts[0]
                .links
                .iter()
                .all(|link| (link.class.to_string(), link.switched) == ("NV18".into(), Some(true)))
        );
    }
}

#[test]
fn a_failed_query_never_drops_a_gpu() {
    let faults =
        "*:1:15 nvmlDeviceGetMemoryInfo_v2:0:4 nvmlDeviceGetHandleByIndex_v2:2:4 nvmlDeviceGetMemoryInfo_v2:3:13";
    let snapshot = with_faults(faults).set("CUDA_VISIBLE_DEVICES", "3").snapshot();
    let gpus = of_type(&snapshot, "GPU");
    let problems = Vec::from_iter(gpus.iter().map(|gpu| gpu.problem.as_deref().unwrap_or_default()));
    assert_eq!(
        problems,
        ["its memory could not be read: permission denied", "fell off the bus", "permission denied", ""]
    );
    assert_eq!((gpus[0].uuid.is_some(), gpus[0].memory_bytes, gpus[3].memory_bytes), (true, None, Some(81_559 << 20)));
    assert_eq!([1, 2].map(|gpu| gpus[gpu].bus_id.as_deref()), [Some("0000:1b:00.0"), Some("0000:1c:00.0")]);
    assert_eq!(links(&snapshot), "0-3:NODE");
}

#[test]
fn a_container_has_only_the_gpus_that_its_driver_shows() {
    let snapshot = with_faults("").set("STANDIN_GPUS", 2).snapshot();
    assert_eq!((of_type(&snapshot, "GPU").len(), notes(&snapshot).as_str()), (2, "gpus_not_shown"));
}

#[test]
fn nvml_that_fails_in_any_way_costs_only_its_own_facts() {
    for (fault, state, cause) in [
        ("nvmlInit_v2:*:4", BackEndState::Denied, "permission denied"),
        ("nvmlInit_v2:*:18", BackEndState::Failed, "different versions"),
        ("nvmlDeviceGetName:2:abort", BackEndState::Crashed, "FATAL: nvmlDeviceGetName gave up"),
        ("nvmlDeviceGetUUID:1:hang", BackEndState::Hung, "no answer in 3 s"),
    ] {
        let bench = with_faults(fault).set("DEVICE_EXPLORER_TIME_LIMIT", 3);
        let platform = bench.platform();
        let (nvml, snapshot) = (back_end(&platform, "NVML"), block_on(platform.snapshot()).unwrap());
        assert!(nvml.state == state && nvml.detail.contains(cause), "{nvml:?}");
        assert_eq!(snapshot.notes[0].message, nvml.detail);
        let gpus = of_type(&snapshot, "GPU");
        assert_eq!((gpus.len(), gpus[3].cuda_ordinal, gpus[3].memory_bytes), (4, Some(3), Some(81_000 << 20)));
        assert_eq!(gpus[3].model.as_deref(), Some("NVIDIA H100 80GB HBM3"));
        assert!(notes(&snapshot).ends_with("nvlinks_unknown"));
        assert!(probe(&platform, "GPU", 3).unwrap().measurements[0].verified);
        assert!(!bench.has_running("nvmlInit_v2"));
    }
}

#[test]
fn live_figures_come_for_each_gpu_and_tell_of_a_lost_one() {
    let platform = with_faults("nvmlDeviceGetUtilizationRates:1:15").set("STANDIN_MIG", 1).platform();
    let all = block_on(platform.utilisation()).unwrap();
    let [_, split, lost, _, last] = &all[..] else { panic!("{all:?}") };
    assert_eq!((split.busy_percent, &split.problem, lost.problem.as_deref()), (None, &None, Some("fell off the bus")));
    assert_eq!((last.busy_percent, last.memory_used_bytes), (Some(30.0), Some(3 << 30)));
    assert_eq!((last.temperature_celsius, last.power_watts), (Some(43.0), Some(73.5)));
}

#[test]
fn nvml_that_stops_later_holds_up_nothing_else_and_a_reset_brings_it_back() {
    let platform = with_faults("nvmlDeviceGetPowerUsage:2:hang").platform();
    let Either::Right((_, figures)) = block_on(select(platform.utilisation(), platform.snapshot())) else { panic!() };
    let figures = block_on(figures).unwrap();
    assert!(figures[0].memory_used_bytes.is_some() && figures[1].problem.as_deref() == Some("NVML is not answering"));

    let platform = with_faults("nvmlDeviceGetPowerUsage:2:abort").platform();
    assert!(block_on(platform.utilisation()).unwrap()[1].problem.as_ref().unwrap().contains("SIGABRT"));
    assert_eq!(back_end(&platform, "NVML").state, BackEndState::Crashed);
    block_on(platform.reset(Reset::default())).unwrap();
    assert_eq!(back_end(&platform, "NVML").state, BackEndState::Working);
}

#[test]
fn only_a_probe_creates_a_context_and_a_tear_down_ends_it() {
    let bench = with_faults("cuDevicePrimaryCtxRetain:0:abort").set("CUDA_VISIBLE_DEVICES", "3,0");
    let platform = bench.platform();
    block_on(platform.utilisation()).unwrap();
    assert_eq!(block_on(platform.executor(&DeviceName::local("GPU", 3))).unwrap(), Default::default());
    assert_eq!(probe(&platform, "GPU", 1).unwrap_err().message, "CUDA does not show this GPU");
    assert!(bench.callers("cuDevicePrimaryCtxRetain").is_empty() && !bench.has_running("cuInit"));

    for _ in 0..2 {
        let (link, nominal) = probe(&platform, "GPU", 3).unwrap().nominal.unwrap();
        assert_eq!((link.as_str(), (nominal / 1e8).round()), ("PCIe 5.0 x8", 315.0));
    }
    assert_eq!(bench.callers("cuDevicePrimaryCtxRetain").len(), 1);
    assert_eq!([bench.callers("cuMemAlloc_v2").len(), bench.callers("cuMemFree_v2").len()], [16, 16]);
    block_on(platform.reset(Reset { tear_down_only: true, ..Reset::default() })).unwrap();
    assert!(!bench.has_running("cuInit") && !bench.has_running("nvmlInit_v2"));
}

#[test]
fn a_probe_reports_a_full_gpu_changed_bytes_and_a_hung_copy() {
    let faults = "cuMemAlloc_v2:0:2 cuStreamSynchronize:2:hang";
    let platform = with_faults(faults).set("STANDIN_CORRUPT", 1).set("DEVICE_EXPLORER_TIME_LIMIT", 3).platform();
    assert_eq!(probe(&platform, "GPU", 0).unwrap_err().message, "CUDA error 2: out of memory");
    assert!(!probe(&platform, "GPU", 1).unwrap().measurements[0].verified);
    assert_eq!(probe(&platform, "GPU", 2).unwrap_err().kind, "hung");
    assert_eq!(back_end(&platform, "CUDA").state, BackEndState::Hung);
    assert!(probe(&platform, "CPU", 0).unwrap().measurements[0].verified);
}

#[test]
fn a_probe_that_is_dropped_stops() {
    let (platform, device) = (with_faults("").platform(), DeviceName::local("GPU", 0));
    let endless = ProbeRequest { device: device.clone(), sizes: vec![1; 16], milliseconds: 5_000 };
    assert!(platform.probe(endless, &|_| {}).now_or_never().is_none());
    assert!((0..100_000).any(|_| block_on(platform.executor(&device)).unwrap().infeed.is_some()));
    // Left to run, it would keep the device busy for 80 s.
    let is_free = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        probe(&platform, "GPU", 0).is_ok()
    };
    assert!((0..500).any(is_free));
}
