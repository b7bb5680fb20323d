//! Answers about `local`, and about a snapshot of it, are about the GPUs that a program would get.
#![cfg(target_os = "linux")]

mod common;
#[path = "../tools/standins/mod.rs"]
mod standins;

use std::process::Command;

use common::{BINARY, Outcome, finish, run_with_input};
use serde_json::json;

/// The answer on four stand-in GPUs in linked pairs, and then from their snapshot. `SOURCE` stands for each.
fn answers(visible: &str, command: &str) -> [Outcome; 2] {
    let local = |args: &[&str]| {
        let mut command = Command::new(BINARY);
        command.args(args).env("LD_LIBRARY_PATH", standins::folder()).env("CUDA_VISIBLE_DEVICES", visible);
        finish(command.env("DEVICE_EXPLORER_SYSFS_ROOT", "/nonexistent").env("STANDIN_NVLINK", "pairs"), b"")
    };
    let args = |source| Vec::from_iter(command.split(' ').map(|word| if word == "SOURCE" { source } else { word }));
    [local(&args("local")), run_with_input(&args("-"), local(&["snapshot"]).stdout.as_bytes())]
}

#[test]
fn devices_lists_them_all_and_says_which_a_program_gets() {
    for answer in answers("3,1", "devices SOURCE --json").map(|outcome| outcome.json()) {
        let gpu = |id| json!(format!("/job:localhost/replica:0/task:0/device:GPU:{id}"));
        assert_eq!([&answer["default_device"], &answer["devices"][4]["program_name"]], [&gpu(3), &gpu(0)]);
        assert!(answer["devices"][1]["hidden"].as_str().unwrap().contains("CUDA_VISIBLE_DEVICES=3,1"));
        assert_eq!(answer["platform"], json!({"name": "native", "reason": "no PJRT plugin was named"}));
    }
}

#[test]
fn a_placement_without_them_is_on_the_cpu() {
    for outcome in answers("", "place www/examples/towers.pb --devices SOURCE --json") {
        assert_eq!(outcome.json()["counts"].as_object().unwrap().len(), 1);
    }
}

#[test]
fn a_placement_and_a_mesh_say_which_are_left_out_and_which_is_which() {
    let place = "place www/examples/towers.pb --devices SOURCE";
    for command in [place, &format!("{place} --expect-on GPU"), "mesh SOURCE --shape 2", "mesh SOURCE"] {
        for outcome in answers("3,1", command) {
            let said = Vec::from_iter(outcome.stdout.split_whitespace()).join(" ");
            for part in ["GPU:0 and GPU:2", "CUDA_VISIBLE_DEVICES=3,1", "GPU:3 and GPU:1"] {
                assert_eq!(said.matches(part).count(), 1, "`{part}` in: {said}");
            }
        }
    }
}

#[test]
fn a_mesh_is_laid_in_cudas_order() {
    for (visible, shape, link) in [("3,1", "2", "NODE"), ("3,2", "2", "NV4"), ("0,2,1,3", "2,2", "NV4")] {
        for outcome in answers(visible, &format!("mesh SOURCE --shape {shape} --json")) {
            assert_eq!((outcome.status, &outcome.json()["axes"][0]["worst_link"]), (0, &json!(link)), "{visible}");
        }
    }
}

#[test]
fn links_picks_and_numbers_only_those() {
    for outcome in answers("3,2", "links SOURCE --best 2 --numbering") {
        for part in ["CUDA_VISIBLE_DEVICES=2,3", "does not get GPU:0 and GPU:1", "CUDA sees 2 of 4"] {
            assert!(outcome.stdout.contains(part), "wanted `{part}` in: {}", outcome.stdout);
        }
    }
}
