//! Answers recorded from libtpu, JAX and TensorFlow by `tools/tpu/generate.py`.

use std::io::{BufRead, BufReader};
use std::process::Command;

use flate2::read::GzDecoder;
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

fn same_topology(outcome: &Outcome, expect: &Value) -> bool {
    if expect["ok"] == false {
        return outcome.status == 2 && !outcome.stderr.is_empty();
    }
    let answer = outcome.json();
    let devices = answer["devices"].as_array().unwrap();
    let row = |device: &Value| {
        let [x, y, z] = [0, 1, 2].map(|axis| &device["coords"][axis]);
        json!([device["id"], x, y, z, device["core_on_chip"], device["process_index"], device["slice_index"]])
    };
    same_keys(&answer, expect, &["kind", "bounds", "wrap"])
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
