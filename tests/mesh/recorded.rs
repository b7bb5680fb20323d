//! Answers recorded from libtpu, JAX and TensorFlow by `tools/tpu/generate.py`.

use std::io::{BufRead, BufReader};
use std::process::Command;

use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::{BINARY, Outcome, finish};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mesh/cases");

fn check(file: &str, count: usize, agrees: fn(&Outcome, &Value) -> bool) {
    let lines =
        BufReader::new(GzDecoder::new(std::fs::File::open(format!("{CASES}/{file}.jsonl.gz")).unwrap())).lines();
    let cases: Vec<Value> = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    let fails = |case: &&Value| {
        let args = case["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        !agrees(&finish(Command::new(BINARY).current_dir(CASES).args(args).arg("--json"), b""), &case["expect"])
    };
    let failed: Vec<&Value> = cases.iter().filter(fails).map(|case| &case["name"]).collect();
    assert_eq!((cases.len(), failed), (count, Vec::new()));
}

fn same_keys(answer: &Value, expect: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| expect.get(key).is_none_or(|value| answer[key] == *value))
}

fn same_answer(outcome: &Outcome, expect: &Value) -> bool {
    outcome.status == i32::from(expect["ok"] == false)
        && same_keys(&outcome.json(), expect, &["ok", "device_ids", "core_assignment"])
}

/// The devices of the largest pods take too long to read into a `Value`.
#[derive(Deserialize)]
struct Topology {
    kind: Value,
    bounds: Value,
    wrap: Value,
    devices: Vec<Device>,
}

#[derive(Deserialize)]
struct Device {
    id: u32,
    coords: [u32; 3],
    core_on_chip: u32,
    process_index: u32,
    slice_index: u32,
}

fn same_topology(outcome: &Outcome, expect: &Value) -> bool {
    if expect["ok"] == false {
        return outcome.status == 2 && outcome.stderr.starts_with("error: ");
    }
    let Topology { kind, bounds, wrap, devices } = serde_json::from_str(&outcome.stdout).unwrap();
    let row = |&Device { id, coords: [x, y, z], core_on_chip, process_index, slice_index }| {
        json!([id, x, y, z, core_on_chip, process_index, slice_index])
    };
    same_keys(&json!({"kind": kind, "bounds": bounds, "wrap": wrap}), expect, &["kind", "bounds", "wrap"])
        && expect["device_count"] == devices.len()
        && expect["devices"].as_array().is_none_or(|rows| devices.iter().map(row).eq(rows.iter().cloned()))
}

#[test]
fn topologies_are_libtpus() {
    check("topology", 89, same_topology);
}

#[test]
fn accelerator_types_are_libtpus() {
    check("alias", 245, same_topology);
}

#[test]
fn meshes_are_jaxs() {
    check("mesh", 426, same_answer);
}

#[test]
fn assignments_are_tensorflows() {
    check("assign", 92, same_answer);
}
