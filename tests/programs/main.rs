//! Programs that JAX compiled, against what XLA itself recorded about them. `tools/programs` makes the cases.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;

use std::fs::{self, File};
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use common::{run, run_with_input};
use flate2::read::GzDecoder;
use serde_json::Value;

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/cases")
}

fn unpacked(path: &Path) -> String {
    read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap()
}

/// `{"or_null": V}` stands for what the input need not tell.
fn assert_agrees(got: &Value, wanted: &Value, place: &str) {
    match wanted {
        Value::Object(keys) if keys.contains_key("or_null") && got.is_null() => {}
        Value::Object(keys) if keys.contains_key("or_null") => assert_agrees(got, &keys["or_null"], place),
        Value::Object(keys) => {
            keys.iter().for_each(|(key, it)| assert_agrees(&got[key], it, &format!("{place}.{key}")))
        }
        Value::Array(items) => {
            assert_eq!(got.as_array().map(Vec::len), Some(items.len()), "{place}");
            items.iter().enumerate().for_each(|(at, it)| assert_agrees(&got[at], it, &format!("{place}[{at}]")));
        }
        _ => assert_eq!(got, wanted, "{place}"),
    }
}

#[test]
fn each_answer_is_xlas_own() {
    let lists = fs::read_dir(cases()).unwrap().map(|entry| entry.unwrap().path());
    let lines = String::from_iter(lists.filter(|path| path.is_file()).map(|path| unpacked(&path)));
    assert!(lines.lines().count() >= 85);
    for line in lines.lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        let input = cases().join(case["input"].as_str().unwrap()).display().to_string();
        let input = if Path::new(&input).is_dir() { input } else { input + ".gz" };
        let flags = case["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let mut answer = run(&Vec::from_iter(["program", &input, "--json"].into_iter().chain(flags))).json();
        for report in [&mut answer, &mut case["expect"]] {
            report["collectives"].as_array_mut().unwrap().sort_by_key(|it| it["name"].to_string());
        }
        assert_agrees(&answer, &case["expect"], case["name"].as_str().unwrap());
    }
}

#[test]
fn one_file_of_a_dump_brings_the_others_of_its_module() {
    let folder = tempfile::tempdir().unwrap();
    let example = unpacked(&Path::new(env!("CARGO_MANIFEST_DIR")).join("www/examples/transformer-step.hlo.gz"));
    let files = Vec::from_iter(example.split('\x1c').filter_map(|file| file.split_once('\n')));
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let (name, text) = files.iter().find(|file| file.0.ends_with("after_optimizations.txt")).unwrap();
    fs::write(folder.path().join("module_0001.jit_larger.cpu_after_optimizations.txt"), text.repeat(2)).unwrap();

    let answer = run(&["program", folder.path().join(name).to_str().unwrap(), "--json"]).json();
    assert_eq!(
        (&answer["mesh"][0]["name"], &answer["memory"]["temp_bytes"]),
        (&"data".into(), &7_776_313_696u64.into())
    );
    let alone = run_with_input(&["program", "-", "--json"], text.as_bytes()).json();
    assert_eq!((&alone["mesh"], &alone["sent_bytes"]), (&Value::Null, &answer["sent_bytes"]));
}

#[test]
fn an_empty_check_is_refused() {
    for flag in ["--forbid", "--max-bytes"] {
        run(&["program", "docs/samples/dump", flag, ""]).assert_refused("a value is required");
    }
}
