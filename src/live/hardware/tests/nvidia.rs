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

#[test]
fn a_program_gets_the_gpus_that_cuda_shows_in_its_order() {
    let snapshot = with_faults("").set("CUDA_VISIBLE_DEVICES", "3,1").snapshot();
    assert_eq!((program_gpus(&snapshot), snapshot.default_device().unwrap().ordinal()), (vec![3, 1], 3));
    assert_eq!(joined(snapshot.runtime_devices().names().iter().map(DeviceName::label), " "), "CPU:0 GPU:0 GPU:1");
    assert_eq!(
        Vec::from_iter(snapshot.program_notes().into_iter().map(|note| note.message)),
        [
            "a program does not get GPU:0 and GPU:2 (CUDA does not show it under `CUDA_VISIBLE_DEVICES=3,1`)",
            "a program numbers its GPUs from 0, in the order GPU:3 and GPU:1"
        ]
    );
    let mut first_release = snapshot.clone();
    first_release.hosts[0].devices.iter_mut().for_each(|device| device.hidden = None);
    for saved in [snapshot, first_release] {
        assert_eq!(program_gpus(&Snapshot::from_json(&saved.to_line()).unwrap().0), [3, 1]);
    }

    let upper = with_faults("").set("CUDA_VISIBLE_DEVICES", "2,3").set("STANDIN_NVLINK", "pairs").snapshot();
    assert_eq!(best(&upper, 2).unwrap().visible_devices, "2,3");
    assert!(best(&upper, 3).unwrap_err().hints[0].contains("GPU:0 and GPU:1"));
}

#[test]
fn an_error_from_cuda_hides_every_gpu_and_silence_hides_none() {
    assert_eq!(program_gpus(&with_faults("").set("CUDA_VISIBLE_DEVICES", "").snapshot()), [0; 0]);
    let refused = with_faults("cuInit:*:803").snapshot();
    assert!(program_gpus(&refused).is_empty() && why_hidden(&refused, 0).contains("error 803"));
    let (crashed, mut unasked) = (with_faults("cuInit:*:abort"), with_faults(""));
    unasked.options.no_init = true;
    for snapshot in [crashed.snapshot(), unasked.snapshot()] {
        assert_eq!((program_gpus(&snapshot).len(), snapshot.program_notes()[0].kind.as_str()), (4, "cuda_not_asked"));
    }
    assert!(unasked.callers("cuInit").is_empty() && unasked.callers("nvmlInit_v2").is_empty());
    assert!(unasked.snapshot().platform.unwrap().reason.ends_with("not initialised"));
}

#[test]
fn tensorflow_skips_a_small_gpu_only_beside_a_larger_one() {
    let with_small = || with_faults("").set("STANDIN_SMALL", 1);
    assert_eq!(program_gpus(&with_small().snapshot()), [0, 2, 3]);
    assert_eq!(program_gpus(&with_small().set("CUDA_VISIBLE_DEVICES", "1").snapshot()), [1]);
    assert_eq!(program_gpus(&with_small().set("TF_MIN_GPU_MULTIPROCESSOR_COUNT", 2).snapshot()), [0, 1, 2, 3]);
}

#[test]
fn a_container_with_mig_has_a_healthy_gpu_with_its_instances_memory() {
    let split = |how| with_faults("nvmlDeviceGetMemoryInfo_v2:0:4").set("STANDIN_MIG", how).snapshot();
    let snapshot = split(1);
    let gpu = of_type(&snapshot, "GPU")[0];
    assert_eq!((&gpu.problem, gpu.memory_bytes), (&None, Some((40_192 + 9_984) << 20)));
    assert_eq!((gpu.usable_memory_bytes, best(&snapshot, 1).unwrap().gpus), (Some(40_000 << 20), vec![0]));

    let twice = split(2);
    assert_eq!(
        (program_gpus(&twice), of_type(&twice, "GPU")[0].memory_bytes),
        (vec![0, 1, 2, 3, 4], Some(40_192 << 20))
    );
    assert_eq!((notes(&twice).as_str(), &*best(&twice, 4).unwrap().visible_devices), ("mig_instance", "0,1,2,3"));
}

#[test]
fn a_fabric_counts_once_it_is_joined_and_has_a_uuid() {
    let fabrics = |bench: Bench| Vec::from_iter(of_type(&bench.snapshot(), "GPU").iter().map(|gpu| gpu.fabric.clone()));
    assert_eq!(fabrics(with_faults("")), [None, None, None, None]);
    let joined = fabrics(with_faults("").set("STANDIN_CLIQUE", 7));
    let first = joined[0].as_ref().unwrap();
    assert_eq!((&*first.cluster_uuid, first.clique_id, &joined[3]), ("abababab-abab-abab-abab-abababababab", 7, &None));
}

#[test]
fn a_probe_is_rated_by_the_c2c_links_that_are_up() {
    for (up, rate) in [(10, 450e9), (5, 225e9)] {
        let report = probe(&with_faults("").set("STANDIN_C2C", up).platform(), "GPU", 0).unwrap();
        assert_eq!(report.nominal, Some(("NVLink-C2C".to_owned(), rate)));
    }
}
