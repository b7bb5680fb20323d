//! The `probe` command, and the child processes behind it.
#![cfg(target_os = "linux")]

mod common;
#[path = "../tools/standins/mod.rs"]
mod standins;

use std::process::{Command, Stdio};
use std::time::Duration;

use common::{BINARY, Outcome, finish};
use serde_json::{Value, json};

/// `probe` on a machine with the two stand-in GPUs and nothing else.
fn command(args: &[&str], variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(BINARY);
    command.arg("probe").args(args).env("LD_LIBRARY_PATH", standins::folder()).env_remove("CUDA_VISIBLE_DEVICES");
    command.env("DEVICE_EXPLORER_SYSFS_ROOT", "/nonexistent").env("STANDIN_GPUS", "2").envs(variables.iter().copied());
    command
}

fn probe(args: &[&str], variables: &[(&str, &str)]) -> Outcome {
    finish(&mut command(args, variables), b"")
}

fn column(outcome: &Outcome, key: &str) -> Value {
    outcome.json()["probes"].as_array().unwrap().iter().map(|probe| probe[key].clone()).collect()
}

#[test]
fn json_has_a_row_for_each_size_whatever_libraries_print() {
    let outcome = probe(&["gpu:1", "--sizes", "100,64KiB", "--json"], &[]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    assert_eq!(column(&outcome, "device")[1], "/job:localhost/replica:0/task:0/device:GPU:1");
    assert_eq!([column(&outcome, "bytes"), column(&outcome, "verified")], [json!([100, 65_536]), json!([true, true])]);
    assert_eq!(column(&outcome, "link")[0], "PCIe 5.0 x16");
    assert_eq!(outcome.json()["runtime_version"], "12.8.0 (CUDA)");
    for key in ["infeed_bytes_per_second", "outfeed_bytes_per_second", "infeed_latency_seconds"] {
        assert!(column(&outcome, key)[1].as_f64() > Some(0.0), "{key}");
    }
}

#[test]
fn with_no_device_all_are_probed_and_the_rest_explained() {
    let outcome = probe(&["--sizes", "4k"], &[("CUDA_VISIBLE_DEVICES", "1")]);
    assert_eq!(outcome.status, 0);
    for part in
        ["intact from 2 devices", "63 GB/s (PCIe 5.0 x16)", "No XLA program", "warning: GPU:0: CUDA does not show"]
    {
        assert!(outcome.stdout.contains(part), "wanted `{part}` in: {}", outcome.stdout);
    }
}

#[test]
fn changed_bytes_or_a_failed_transfer_mean_that_it_cannot_work() {
    let changed = probe(&["GPU:0", "--sizes", "4k"], &[("STANDIN_CORRUPT", "1")]);
    assert!(changed.status == 1 && changed.stdout.starts_with("Bytes sent to GPU:0 came back changed."));
    let full = probe(&["GPU", "--sizes", "4k", "--json"], &[("STANDIN_FAULTS", "cuMemAlloc_v2:0:2")]);
    assert_eq!((full.status, column(&full, "verified")), (1, json!([true])));
    assert_eq!(full.json()["problems"][0]["subject"], "GPU:0");
}

#[test]
fn with_a_plugin_the_devices_are_the_plugins() {
    let mut by_bare_name = command(&["--pjrt-plugin", standins::PLUGIN, "--sizes", "4k", "--json"], &[]);
    let outcome = finish(by_bare_name.current_dir(standins::folder()), b"");
    let devices = (0..4).map(|id| format!("/job:localhost/replica:0/task:0/device:TPU:{id}"));
    assert_eq!((outcome.status, column(&outcome, "device")), (0, devices.collect()));
}

#[test]
fn a_named_plugin_that_cannot_be_loaded_is_refused() {
    let (nvml, standin) = (standins::folder().join("libnvidia-ml.so.1"), standins::folder().join(standins::PLUGIN));
    for (plugin, faults, cause) in [
        ("absent.so", "", "No such file"),
        ("Cargo.toml", "", "ELF"),
        (nvml.to_str().unwrap(), "", "undefined symbol: GetPjrtApi"),
        (standin.to_str().unwrap(), "PJRT_Plugin_Initialize:*:13", "told to fail"),
        (standin.to_str().unwrap(), "PJRT_Plugin_Initialize:*:abort", "SIGABRT"),
    ] {
        probe(&["--pjrt-plugin", plugin], &[("STANDIN_FAULTS", faults)]).assert_refused(cause);
    }
}

#[test]
fn unusable_arguments_are_refused() {
    probe(&["TPU:0"], &[]).assert_refused("it has CPU:0, GPU:0 and GPU:1");
    probe(&["GPU:0"], &[("CUDA_VISIBLE_DEVICES", "")]).assert_refused("CUDA_VISIBLE_DEVICES");
    probe(&["--sizes", "1GiB"], &[]).assert_refused("256 MiB");
    probe(&["--sizes", "0"], &[]).assert_refused("not a size");
    probe(&["--sizes", "99999999999999999999"], &[]).assert_refused("not a size");
    probe(&[], &[("DEVICE_EXPLORER_TIME_LIMIT", "NaN")]).assert_refused("not a time limit");
}

#[test]
fn a_hung_child_dies_with_its_parent() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let variables = [("STANDIN_FAULTS", "nvmlInit_v2:*:hang"), ("STANDIN_LOG", log.path().to_str().unwrap())];
    let mut parent = command(&[], &variables).stdout(Stdio::null()).spawn().unwrap();
    let child = eventually(|| {
        let calls = std::fs::read_to_string(log.path()).unwrap();
        calls.lines().find_map(|line| line.strip_suffix(" nvmlInit_v2").map(str::to_owned))
    });
    // An orphan stays a zombie where nothing reaps it.
    let is_alive = || std::fs::read_to_string(format!("/proc/{child}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    assert!(is_alive());
    parent.kill().unwrap();
    parent.wait().unwrap();
    eventually(|| (!is_alive()).then_some(()));
}

fn eventually<T>(mut check: impl FnMut() -> Option<T>) -> T {
    let attempt = |_| {
        std::thread::sleep(Duration::from_millis(10));
        check()
    };
    (0..1_000).find_map(attempt).expect("it did not happen in 10 s")
}
