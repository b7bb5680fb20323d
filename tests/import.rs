//! `devices`, `snapshot` and the SOURCE argument.
#![cfg(not(target_arch = "wasm32"))]

mod common;

use common::{run, run_with_input};
use serde_json::{Value, json};

/// Holds every field of format 1. Users have such files, so this one must never be changed.
const FORMAT_1: &str = include_str!("import/format-1.json");

fn assert_holds(new: &Value, old: &Value) {
    match old {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| assert_holds(&new[key], field)),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| assert_holds(&new[index], item)),
        _ => assert_eq!(new, old),
    }
}

#[test]
fn a_file_of_format_1_opens_and_loses_nothing() {
    let saved = run_with_input(&["snapshot", "-"], FORMAT_1.as_bytes());
    assert_holds(&saved.json(), &serde_json::from_str(FORMAT_1).unwrap());
    assert_eq!(saved.stdout.lines().count(), 1);
}

#[test]
fn a_saved_source_answers_as_the_source_does() {
    for source in ["local", "dgx-1", "gb200-nvl72", "v5p:4x4x8_twisted", "docs/samples/cluster.jsonl"] {
        let saved = run(&["snapshot", source]).stdout;
        let reopened = run_with_input(&["devices", "-", "--json"], saved.as_bytes());
        let mut answers = [reopened, run(&["devices", source, "--json"])].map(|outcome| outcome.json());
        answers.iter_mut().for_each(|answer| answer["read"] = ().into());
        assert_eq!(answers[0], answers[1], "{source}");
    }
}

#[test]
fn the_answer_comes_first_and_the_default_is_marked() {
    let text = run(&["devices", "dgx-h200"]).stdout;
    assert!(text.starts_with("8 GPUs (NVIDIA H200, 140 GiB each, 1.1 TiB in all) and 1 CPU on one host.\nSimulated"));
    let marked = Vec::from_iter(text.lines().filter(|line| line.ends_with("default")));
    assert!(matches!(marked[..], [line] if line.contains("GPU:0")), "{text}");
    assert!(run(&["devices", "gpu=200"]).stdout.contains("… and 101 more"));
}

#[test]
fn listings_combine_and_keep_the_two_kinds_of_memory_apart() {
    let log = "Created device /device:GPU:0 with 1024 MB memory: -> device: 0, name: NVIDIA RTX A6000, \
        pci bus id: 0000:1a:00.0";
    let memory = |args: &[&str]| {
        let gpu = &run_with_input(args, log.as_bytes()).json()["devices"][1];
        json!([gpu["memory_bytes"], gpu["usable_memory_bytes"]])
    };
    assert_eq!(memory(&["devices", "-", "--json"]), json!([1 << 30, 1 << 30]));
    let both = ["devices", "docs/samples/gpus.csv", "--with", "-", "--json"];
    assert_eq!(memory(&both), json!([49_140_u64 << 20, 1 << 30]));
    run_with_input(&both, b"GPU 0: Tesla T4 (UUID: GPU-0)").assert_refused("the number of GPUs is 3");
}

#[test]
fn a_generation_completes_a_jax_list() {
    let answer = run(&["devices", "docs/samples/jax-devices.txt", "--generation", "V5E", "--json"]).json();
    assert_eq!((&answer["devices"][1]["memory_bytes"], &answer["notes"]), (&json!(16_u64 << 30), &json!([])));
    run(&["devices", "v4-8", "--generation", "v5e"]).assert_refused("not v5e");
    run(&["devices", "dgx-1", "--generation", "v5e"]).assert_refused("has no TPUs");
    run(&["devices", "docs/samples/jax-devices.txt", "--slices", "2"]).assert_refused("lists 1 slice");
}

#[test]
fn a_model_name_stays_text_in_every_format() {
    let listing = "GPU 0: =cmd|\u{202e}\u{9b}<b> (UUID: GPU-0)".as_bytes();
    let print = |format| run_with_input(&["devices", "-", "--format", format], listing);
    assert!(print("csv").stdout.contains(",'=cmd|"));
    assert_eq!(print("json").json()["devices"][1]["model"], "=cmd|\u{202e}\u{9b}<b>");
    for format in ["table", "csv", "json", "mlir"] {
        assert!(!print(format).stdout.contains(['\u{202e}', '\u{9b}']), "{format}");
    }
}

#[test]
fn a_thousand_hosts_open_and_the_odd_one_is_flagged() {
    let line = run(&["snapshot", "dgx-h100"]).stdout;
    let host =
        |index| format!("node{index}: {}", if index == 617 { line.replace("NV18", "NV17") } else { line.clone() });
    let answer = run_with_input(&["devices", "-", "--json"], String::from_iter((0..1000).map(host)).as_bytes()).json();
    assert_eq!(answer["devices"][8999]["name"], "/job:worker/replica:0/task:999/device:GPU:7");
    let difference = "NV17 as the slowest link, where 999 of 1,000 hosts have NV18 as the slowest link";
    assert_eq!(answer["outliers"], json!([{"host": "node617", "differences": [difference]}]));
}

#[test]
fn a_source_that_is_not_there_gets_a_suggestion() {
    run(&["devices", "docs/samples/gpu.csv"]).assert_refused("did you mean `docs/samples/gpus.csv`?");
    run(&["devices", "dgx-a10"]).assert_refused("did you mean `dgx-a100`?");
    run(&["devices", "docs"]).assert_refused("it is a folder");
    run(&["devices", "dgx-1", "--with", "docs/samples/gpus.csv"]).assert_refused("cannot be combined");
    run(&["snapshot", "dgx-1", "--slice", "v5p-8"]).assert_refused("about this machine");
}

#[test]
fn warnings_go_to_standard_error_where_the_output_has_no_place_for_them() {
    let text = b"GPU 0: Tesla T4\nGPU 1: Tesla T4\nFailed to initialize NVML: Unknown Error\n";
    for command in ["devices - --format csv", "devices - --format mlir", "snapshot -", "mesh - --shape 2 --python"] {
        let outcome = run_with_input(&Vec::from_iter(command.split(' ')), text);
        assert!(outcome.stderr.contains("line 3 looks like an error"), "{command}: {}", outcome.stderr);
    }
}

#[test]
fn an_answer_that_counts_on_a_host_with_a_problem_says_so() {
    let nodes = b"NODELIST GRES STATE\ng1 gpu:2 drain\ng2 gpu:2 idle\n";
    assert!(run_with_input(&["mesh", "-", "--shape", "4"], nodes).stdout.contains("g1, which has a problem (drained)"));
    assert!(run_with_input(&["links", "-"], nodes).stdout.contains("this host has a problem: drained"));
}
