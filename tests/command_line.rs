//! What every command has in common.
#![cfg(not(target_arch = "wasm32"))]

mod common;

use std::process::{Command, Stdio};

use common::{BINARY, finish, run};

#[test]
fn every_command_has_an_example_in_its_help() {
    let help = run(&["--help"]).stdout;
    let listed = help.split("With no command").next().unwrap().lines().filter_map(|line| line.strip_prefix("  "));
    let commands: Vec<_> = listed.filter_map(|line| line.split(' ').next().filter(|word| !word.is_empty())).collect();
    assert!(commands.len() > 12, "{help}");
    for command in commands {
        assert!(run(&[command, "--help"]).stdout.contains("\nExample"), "{command}");
    }
}

#[test]
fn the_version_is_the_packages() {
    assert_eq!(run(&["--version"]).stdout, format!("device-explorer {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_mistyped_command_and_a_missing_file_are_named() {
    run(&["plce", "model.pb", "--devices", "gpu=1"]).assert_refused("place");
    run(&["diagnose", "no-such.log"]).assert_refused("no-such.log: cannot read it");
}

#[test]
fn an_invalid_name_is_an_answer() {
    let outcome = run(&["name", "gpu:0", "--json"]);
    assert_eq!((outcome.status, &outcome.json()["valid"]), (1, &false.into()));
}

#[test]
fn no_color_wins_over_forced_colour() {
    let has_colour = |variables: &[&str]| {
        let mut command = Command::new(BINARY);
        command.args(["devices", "dgx-1"]).env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        finish(&mut command, b"").stdout.contains('\x1b')
    };
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(BINARY);
    let output =
        command.args(["topology", "v5p:16x16x16", "--json"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn common_surprises_are_explained() {
    let mixed = b"GPU 0: NVIDIA GeForce GT 1030 (UUID: GPU-1)\nGPU 1: NVIDIA GeForce RTX 4090 (UUID: GPU-2)\n";
    assert!(common::run_with_input(&["devices", "-"], mixed).stdout.contains("CUDA puts the fastest first"));
    assert!(!run(&["devices", "dgx-1"]).stdout.contains("fastest first"));
    assert!(run(&["mesh", "v4-8", "--shape", "8"]).stdout.contains("counts cores"));
    let uneven = run(&["mesh", "v5e:4x4", "--shape", "data=4,model=4", "--array", "bf16[30,8]", "--spec", "data,None"]);
    assert!(uneven.status == 1 && uneven.stdout.starts_with("The array cannot be sharded"), "{}", uneven.stdout);
}
