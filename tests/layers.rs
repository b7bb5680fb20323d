//! Holds the architecture: which way imports point, and who may touch the outside world.
#![cfg(not(target_arch = "wasm32"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Lowest first. A folder may use those before it.
const LAYERS: [&str; 7] = ["base", "machine", "analysis", "api", "view", "live", "frontend"];

const OUTSIDE_WORLD: [&str; 9] =
    ["std::fs", "std::net", "std::env", "std::process", "Instant::now", "println!", "web_sys", "js_sys", "yew::"];

type ModulePath = Vec<String>;

/// The code of each module below a layer, without comments and tests.
fn modules() -> BTreeMap<ModulePath, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut paths, mut modules) = (vec![root.clone()], BTreeMap::new());
    while let Some(path) = paths.pop() {
        if path.file_stem().is_some_and(|stem| stem.to_str().unwrap().ends_with("tests")) {
            continue;
        } else if path.is_dir() {
            paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if let Some(name) = path.strip_prefix(&root).unwrap().to_str().unwrap().strip_suffix(".rs")
            && !matches!(name, "lib" | "main")
        {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
            modules.insert(name.trim_end_matches("/mod").split('/').map(String::from).collect(), code);
        }
    }
    modules
}

/// Every path in the code that starts at `crate` or `super`, made absolute, with `{…}` groups spelled out.
fn paths_in(module: &[String], code: &str) -> Vec<ModulePath> {
    let spaced = ["::", "{", "}", ",", ";", "(", ")", "<", ">", "&", "[", "|", "!"]
        .iter()
        .fold(code.to_owned(), |code, mark| code.replace(mark, &format!(" {mark} ")));
    let (mut paths, mut groups, mut path) = (Vec::new(), Vec::<ModulePath>::new(), None::<ModulePath>);
    let mut previous = "";
    for token in spaced.split_whitespace() {
        let continues = previous == "::" || (!groups.is_empty() && matches!(previous, "{" | ","));
        match (token, &mut path) {
            ("crate", _) if previous != "in" => path = Some(Vec::new()),
            ("super", None) => path = Some(module[..module.len() - 1].to_vec()),
            ("super", Some(path)) => _ = path.pop(),
            ("::", _) | (_, None) if groups.is_empty() || token == "::" => {}
            ("{", Some(path)) if previous == "::" => groups.push(path.clone()),
            ("," | "}", _) if !groups.is_empty() => {
                paths.extend(path.take().filter(|_| !matches!(previous, "," | "}")));
                groups.pop_if(|_| token == "}");
                path = groups.last().cloned();
            }
            (word, Some(path)) if continues => path.push(word.to_owned()),
            _ if groups.is_empty() => paths.extend(path.take().filter(|_| !matches!(previous, "crate" | "super"))),
            _ => {}
        }
        previous = token;
    }
    paths
}

/// Each module with each path that it names.
fn imports() -> Vec<(ModulePath, ModulePath)> {
    let named = |(module, code): (ModulePath, String)| {
        paths_in(&module, &code).into_iter().map(move |path| (module.clone(), path))
    };
    modules().into_iter().flat_map(named).collect()
}

#[track_caller]
fn assert_no_import(is_forbidden: impl Fn(&[String], &[String]) -> bool) {
    let found = imports().into_iter().filter(|(module, path)| is_forbidden(module, path));
    let found = Vec::from_iter(found.map(|(module, path)| format!("{} uses {}", module.join("::"), path.join("::"))));
    assert!(found.is_empty(), "{found:#?}");
}

fn layer(path: &[String]) -> usize {
    LAYERS.iter().position(|layer| *layer == path[0]).unwrap_or_else(|| panic!("{path:?} is in no layer"))
}

#[test]
fn paths_are_read_as_the_compiler_reads_them() {
    let code = "use crate::{a, b::{c as d, e},}; pub(crate) fn f() { super::super::g::h(x); } pub(super) use y::z;";
    let paths = paths_in(&["m", "n", "o"].map(String::from), code);
    assert_eq!(Vec::from_iter(paths.iter().map(|path| path.join("."))), ["a", "b.c", "b.e", "m.g.h"]);
}

#[test]
fn imports_point_down() {
    assert_no_import(|module, path| layer(path) > layer(module));
}

#[test]
fn only_api_uses_the_analyses() {
    assert_no_import(|module, path| path[0] == "analysis" && !matches!(&*module[0], "analysis" | "api"));
}

#[test]
fn fronts_use_only_the_data_of_the_machine_layer() {
    let is_data = |module: &str| ["device", "platform", "snapshot", "topology"].contains(&module);
    assert_no_import(|module, path| module[0] == "frontend" && path[0] == "machine" && !is_data(&path[1]));
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let modules = modules();
    // An import joins the two modules at which the paths part.
    let siblings = |(module, path): (ModulePath, ModulePath)| {
        let depth = module.iter().zip(&path).position(|(a, b)| a != b)?;
        modules.contains_key(&path[..=depth]).then(|| (module[..=depth].join("::"), path[..=depth].join("::")))
    };
    let mut edges = BTreeSet::from_iter(imports().into_iter().filter_map(siblings));
    // What is left once no edge starts at a source or ends at a sink lies on a circle, or between two.
    let mut before = usize::MAX;
    while edges.len() < before {
        before = edges.len();
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
    }
    assert!(edges.is_empty(), "{:#?}", Vec::from_iter(edges.iter().map(|(from, to)| format!("{from} uses {to}"))));
}

#[test]
fn only_live_and_frontend_touch_the_outside_world() {
    for (module, code) in modules().iter().filter(|(module, _)| !matches!(&*module[0], "live" | "frontend")) {
        for word in OUTSIDE_WORLD {
            assert!(!code.contains(word), "{} uses `{word}`", module.join("::"));
        }
    }
}
