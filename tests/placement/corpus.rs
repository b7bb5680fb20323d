//! TensorFlow 2.21's own answers, as `tools/placement/generate` stored them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::common::run;
use crate::graphs::{items, text};

fn cases_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/placement/cases").join(name)
}

fn open(name: &str) -> GzDecoder<File> {
    GzDecoder::new(File::open(cases_path(name)).unwrap())
}

fn cases(group: &str) -> Vec<Value> {
    let lines = BufReader::new(open(&format!("{group}.jsonl.gz"))).lines();
    lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

/// Checks each case of a group on the model that `model_of` makes of its name.
fn check_group(group: &str, at_least: usize, model_of: fn(&str) -> String) {
    let (cases, folder) = (cases(group), tempfile::tempdir().unwrap());
    assert!(cases.len() >= at_least);
    for case in cases {
        let archive = case["archive"].as_str().unwrap_or(group);
        let models = folder.path().join(archive);
        if !models.exists() {
            tar::Archive::new(open(&format!("{archive}.tar.gz"))).unpack(&models).unwrap();
        }
        check(&case, &models.join(model_of(text(&case["model"]))));
    }
}

fn check(case: &Value, model: &Path) {
    let (name, expected) = (text(&case["name"]), &case["expected"]);
    let devices = cases_path(&format!("devices/{}.txt", text(&case["devices"])));
    let mut args = vec!["place", model.to_str().unwrap(), "--devices", devices.to_str().unwrap(), "--json"];
    args.extend(items(&case["flags"]).iter().map(text));
    if case["default_choice"] != true
        && !args.iter().any(|arg| ["--function", "--signature", "--main-graph"].contains(arg))
    {
        args.push("--main-graph");
    }
    let outcome = run(&args);
    if let Some(causes) = expected["refused"].as_str() {
        return outcome.assert_refused(causes.split('|').next().unwrap());
    }
    let answer = outcome.json();
    assert_eq!((&answer["ok"], outcome.status), (&expected["ok"], i32::from(expected["ok"] == false)), "{name}");
    if let Some(wanted) = expected["errors"].get(0) {
        let found = &answer["errors"][0];
        assert_eq!(found["kind"], wanted["kind"], "{name}");
        assert!(wanted["node"].is_null() || found["node"] == wanted["node"], "{name}: {found}");
        assert!(items(&answer["errors"]).iter().all(|error| !items(&error["hints"]).is_empty()), "{name}: no fix");
    } else {
        for (list, keys) in
            [("nodes", &["name", "op", "device"][..]), ("calls", &["name", "function", "policy", "inlined"])]
        {
            assert_eq!(rows(&answer[list], keys), rows(&expected[list], keys), "{name}");
        }
    }
    check_reasons(name, items(&answer["nodes"]));
}

fn rows(list: &Value, keys: &[&str]) -> Vec<Vec<String>> {
    let mut rows: Vec<Vec<_>> =
        items(list).iter().map(|item| keys.iter().map(|key| item[key].to_string()).collect()).collect();
    rows.sort();
    rows
}

/// TensorFlow gives no reasons to compare with, but each must at least fit the facts.
fn check_reasons(case: &str, nodes: &[Value]) {
    let default = nodes.iter().find(|node| node["reason"] == "default").map(|node| &node["device"]);
    let names = Vec::from_iter(nodes.iter().map(|node| text(&node["name"])));
    for (index, node) in nodes.iter().enumerate() {
        let (why, asks) = (text(&node["why"]), node["request"].is_string());
        let is_other = |word| names[..index].contains(&word) || names[index + 1..].contains(&word);
        let names_a_node = || why.split([' ', ',']).any(is_other);
        let fits = match text(&node["reason"]) {
            "default" => Some(&node["device"]) == default,
            "requested" => node["written_request"].is_string(),
            "caller" => asks && node["call"].is_number(),
            "soft_placement" => asks,
            "colocated" | "follows_input" | "follows_consumer" => names_a_node(),
            "host_only" => text(&node["device"]).contains("CPU"),
            "unknown" | "failed" => node["device"].is_null(),
            _ => node["device"].is_string(),
        };
        assert!(fits && !why.is_empty(), "{case}: {node}");
    }
}

#[test]
fn each_rule_holds_in_its_scenario() {
    check_group("scenarios", 150, str::to_owned);
}

#[test]
fn the_scenarios_read_the_same_as_text() {
    check_group("scenarios", 150, |model| format!("{model}txt"));
}

#[test]
fn random_graphs_are_placed_as_tensorflow_does() {
    check_group("random", 300, str::to_owned);
}

#[test]
fn exported_models_are_placed_as_tensorflow_does() {
    check_group("real", 120, str::to_owned);
}

#[test]
fn signatures_choose_what_is_placed() {
    check_group("signature", 40, str::to_owned);
}

#[test]
fn device_names_are_read_as_tensorflow_does() {
    for case in cases("names") {
        let answer = run(&["name", text(&case["spec"]), "--json"]).json();
        let wanted = case["expected"].as_object().unwrap();
        for (key, value) in wanted.iter().filter(|(key, _)| wanted["valid"] == true || *key == "valid") {
            assert_eq!(&answer[key], value, "{}", case["spec"]);
        }
    }
}
