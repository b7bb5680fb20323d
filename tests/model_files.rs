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
fn a_folder_of_versions_opens_the_highest_or_the_one_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let add = |name: &str, content: &[u8]| {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("saved_model.pb"), content).unwrap();
    };
    let list = |version: &str| {
        run(&["place", folder.path().to_str().unwrap(), "--list", "--json", "--model-version", version])
    };
    place(folder.path()).assert_refused("has no saved_model.pb");
    add("best", EXAMPLE);
    place(folder.path()).assert_refused("best`");
    add("9", b"node { name: 'a' op: 'NoOp' }");
    add("0010", EXAMPLE);
    let highest = place(folder.path()).json();
    assert_eq!(highest["opened"].to_string(), r#"{"path":"0010/saved_model.pb","version":10,"versions":[10,9]}"#);
    assert_eq!(highest["notes"][0]["hints"][0], "`--model-version 9` opens another version");
    assert_eq!(list("9").json()["main_graph_nodes"], 1);
    list("3").assert_refused("there is no version 3: the model has 10 and 9");
    list("best").assert_refused("`--model-version` cannot be `best`");
}
