//! Holds the direction of imports, and keeps I/O and the browser out of the lower layers.
#![cfg(not(target_arch = "wasm32"))]

use std::fs;
use std::path::{Path, PathBuf};

/// Lowest first. A module may use its own layer and those before it.
const LAYERS: [&[&str]; 4] = [
    &[
        "advice",
        "csv",
        "device",
        "diagnostic",
        "graph",
        "model_file",
        "platform",
        "progress",
        "snapshot",
        "topology",
        "wording",
    ],
    &["cluster", "diagnose", "import", "interconnect", "mesh", "placement", "presets"],
    &["api", "link", "view"],
    &["bridge", "cli", "hardware", "js", "lib", "library", "main", "page", "ui"],
];

const OUTSIDE_WORLD: [&str; 9] =
    ["std::fs", "std::net", "std::env", "std::process", "Instant::now", "println!", "web_sys", "js_sys", "yew::"];

struct SourceFile {
    path: PathBuf,
    layer: usize,
    /// Without comments and without its tests.
    code: String,
}

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut paths, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = paths.pop() {
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        } else if path.is_dir() {
            paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let top =
                path.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
            let layer = layer_of(top).unwrap_or_else(|| panic!("`{top}` is in no layer"));
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            files.push(SourceFile { path, layer, code });
        }
    }
    files
}

/// The top modules that `crate::a` and `crate::{a, b::c}` name.
fn modules_used(code: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').map(str::trim).collect(),
        None => vec![rest],
    });
    paths.map(|path| path.split(|c| !is_word(c)).next().unwrap()).collect()
}

#[test]
fn imports_point_down() {
    assert_eq!(modules_used("use crate::{csv, ui::a}; crate::api::b()"), ["csv", "ui", "api"]);
    for file in source_files() {
        for used in modules_used(&file.code) {
            assert!(layer_of(used) <= Some(file.layer), "{} uses `{used}`, which is above it", file.path.display());
        }
    }
}

#[test]
fn only_hosts_touch_the_outside_world() {
    for file in source_files().iter().filter(|file| file.layer < LAYERS.len() - 1) {
        for word in OUTSIDE_WORLD {
            assert!(!file.code.contains(word), "{} uses `{word}`", file.path.display());
        }
    }
}
