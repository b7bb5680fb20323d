use super::tpu::{outline, v5e};
use super::*;
use crate::machine::platform::{BackEndState, Facts, Reset};
use crate::machine::topology::TpuTopology;

fn with_plugin(mut bench: Bench, plugin: impl Into<PathBuf>) -> Bench {
    bench.options.pjrt_plugin = Some(plugin.into());
    bench
}

fn with_standin(bench: Bench) -> Bench {
    with_plugin(bench, standins::folder().join(standins::PLUGIN))
}

fn named_in(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable} to the plugin's path"))
}

#[test]
fn a_plugin_tells_the_slice_and_overrules_the_environment() {
    let bench = with_standin(v5e(4).set("TPU_ACCELERATOR_TYPE", "v5litepod-8").set("TPU_WORKER_ID", 0));
    assert_eq!(outline(&bench), "v5e:2x4 2 Some(1) [4, 5, 6, 7]");
    let platform = bench.platform();
    let facts = block_on(Facts::gather(&platform)).unwrap();
    assert_eq!((facts.memory_limit, facts.device_to_device_copy), (Some(16_000 << 20), Some(true)));
    assert_eq!(facts.host_location.unwrap().coords, [0, 1, 0]);
    assert_eq!(block_on(platform.utilisation()).unwrap()[1].memory_used_bytes, Some(4 << 20));
    assert_eq!(probe(&platform, "CPU", 0).unwrap_err().kind, "not_probeable");
    assert!(probe(&platform, "TPU", 3).unwrap().measurements[0].verified);
}

#[test]
fn a_plugin_passes_the_suite_and_each_reset_destroys_its_client() {
    let bench = with_standin(Bench::new().set("STANDIN_PLATFORM", "cpu"));
    let platform = bench.platform();
    block_on(suite::check(&platform));
    block_on(platform.reset(Reset { tear_down_only: true, ..Reset::default() })).unwrap();
    assert_eq!(bench.callers("PJRT_Client_Create").len(), 3);
    assert_eq!(bench.callers("PJRT_Client_Destroy"), bench.callers("PJRT_Client_Create"));
}

#[test]
fn the_metadata_server_is_skipped_unless_the_user_says_otherwise() {
    for (own, passed_on) in [("", "1"), ("true", "1"), ("0", "unset")] {
        let platform = with_standin(Bench::new()).set("TPU_SKIP_MDS_QUERY", own).platform();
        let version = block_on(platform.runtime_version()).unwrap().to_string();
        assert_eq!(version, format!("0.77.0 (PJRT API; skip {passed_on} options 0)"));
    }
}

#[test]
fn a_cuda_plugins_devices_are_the_gpus_already_found() {
    let bench = nvidia::with_faults("").set("STANDIN_PLATFORM", "cuda");
    let plugin = bench.path("xla_cuda_plugin.so");
    fs::copy(standins::folder().join(standins::PLUGIN), &plugin).unwrap();
    let bench = with_plugin(bench, plugin);
    let platform = bench.platform();
    let snapshot = block_on(platform.snapshot()).unwrap();
    let gpus = of_type(&snapshot, "GPU");
    assert_eq!(
        (gpus.len(), gpus[0].memory_bytes, gpus[0].usable_memory_bytes),
        (4, Some(81_559 << 20), Some(16_000 << 20))
    );
    assert!(block_on(platform.runtime_version()).unwrap().metadata.ends_with("options 1"), "it must not preallocate");
    assert!(probe(&platform, "GPU", 2).unwrap().method.contains("cuda PJRT plugin"));
}

#[test]
fn an_alias_is_not_reported_as_bandwidth() {
    let platform = with_standin(Bench::new().set("STANDIN_ALIAS", 1)).platform();
    assert_eq!(probe(&platform, "TPU", 0).unwrap_err().kind, "zero_copy");
}

#[test]
fn a_plugin_that_loads_but_gives_no_client_costs_only_its_own_facts() {
    for (action, state) in [("5", BackEndState::Failed), ("abort", BackEndState::Crashed)] {
        let bench = v5e(4).set("STANDIN_FAULTS", format!("nvmlInit_v2:*:9 cuInit:*:34 PJRT_Client_Create:*:{action}"));
        let bench = with_standin(bench).set("TPU_ACCELERATOR_TYPE", "v5litepod-4");
        assert!(outline(&bench).starts_with("v5e:2x2 1 Some(0) [0, 1, 2, 3] "));
        let platform = bench.platform();
        assert_eq!(back_end(&platform, "PJRT").state, state);
        assert_eq!(probe(&platform, "TPU", 0).unwrap_err().message, back_end(&platform, "PJRT").detail);
    }
}

#[test]
fn a_busy_plugin_is_tried_again_and_then_passed_over_with_a_warning() {
    let outcome = |bench: Bench, tries| {
        let lock = bench.path("lock");
        fs::write(&lock, "").unwrap();
        let bench = with_standin(bench).set("STANDIN_LOCK", lock.display()).set("DEVICE_EXPLORER_TRIES", tries);
        let snapshot = bench.snapshot();
        let (chosen, clients) = (snapshot.platform.as_ref().unwrap(), bench.callers("PJRT_Client_Create").len());
        format!("{} {clients} {}: {}", chosen.name, notes(&snapshot).contains("platform_fallback"), chosen.reason)
    };
    assert_eq!(outcome(v5e(4), 5), "pjrt 2 false: a PJRT plugin was named; it was found on try 2");
    let fallback = "native 1 true: the preferred one, pjrt, was not found in 1 try";
    assert_eq!(outcome(v5e(4), 1), fallback);
    assert_eq!(outcome(Bench::new(), 5), fallback, "with no accelerator there is nothing to wait for");
    assert_eq!(Bench::new().snapshot().platform.unwrap().reason, "no PJRT plugin was named");
}

#[test]
#[ignore = "needs the plugin of the Python package xla-cpu-pjrt, named in DEVICE_EXPLORER_TEST_PJRT"]
fn the_real_cpu_plugin_passes_the_suite() {
    let platform = with_plugin(Bench::new(), named_in("DEVICE_EXPLORER_TEST_PJRT")).platform();
    block_on(suite::check(&platform));
    assert!(back_end(&platform, "PJRT").detail.starts_with("platform cpu"));
    let request = ProbeRequest { device: DeviceName::local("CPU", 0), sizes: vec![16 << 20], milliseconds: 0 };
    let report = block_on(platform.probe(request, &|_| {})).unwrap();
    assert!(report.measurements[0].verified && report.method.contains("cpu PJRT plugin"));
}

#[test]
#[ignore = "needs libtpu.so, named in DEVICE_EXPLORER_TEST_LIBTPU, and a machine without a TPU"]
fn libtpus_compile_only_topology_is_ours() {
    for (name, slices) in [("v5e:4x4", 1), ("v5p:4x4x8_twisted", 1), ("v4-32", 1), ("tpu7x:2x2x2", 2), ("v6e:1x1", 1)] {
        let bench = with_plugin(Bench::new(), named_in("DEVICE_EXPLORER_TEST_LIBTPU"));
        let logs = bench.path("logs");
        let mut bench =
            bench.set("TPU_SKIP_MDS_QUERY", 1).set("TPU_LOG_DIR", logs.display()).set("MEGASCALE_NUM_SLICES", slices);
        bench.options.slice = Some(name.into());
        let snapshot = bench.snapshot();
        assert!(notes(&snapshot).contains("compile_only"), "{name}: {:?}", snapshot.notes);
        let read = TpuTopology { local_process: None, ..snapshot.tpu.unwrap() };
        assert_eq!(read, TpuTopology::from_name(name, slices).unwrap().unwrap(), "{name}");
    }
}
