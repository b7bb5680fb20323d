//! The ways to name a MODEL on the command line.
#![cfg(not(target_arch = "wasm32"))]

mod common;

use std::fs;
use std::path::Path;

use common::{Outcome, run, run_with_input};

const EXAMPLE: &[u8] = include_bytes!("../www/examples/saved_model.pb");

fn place(model: &Path) -> Outcome {
    run(&["place", model.to_str().unwrap(), "--devices", "cpu=1,gpu=2", "--json"])
}

#[test]
fn a_folder_its_file_and_standard_input_read_alike() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("saved_model.pb");
    fs::write(&file, EXAMPLE).unwrap();
    let piped = run_with_input(&["place", "-", "--devices", "cpu=1,gpu=2", "--json"], EXAMPLE).json();
    assert_eq!(piped["nodes"].as_array().unwrap().len(), 91);
    assert_eq!(place(folder.path()).json()["nodes"], piped["nodes"]);
    assert_eq!(place(&file).json()["nodes"], piped["nodes"]);
}

#[test]
fn a_folder_of_versions_points_at_them() {
    let folder = tempfile::tempdir().unwrap();
    place(folder.path()).assert_refused("has no saved_model.pb");
    fs::create_dir(folder.path().join("0007")).unwrap();
    fs::write(folder.path().join("0007/saved_model.pb"), EXAMPLE).unwrap();
    place(folder.path()).assert_refused("0007`");
}
