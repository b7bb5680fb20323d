//! A MODEL named on the command line.

use std::fs;
use std::path::{Path, PathBuf};

use super::files;
use crate::api::place::{Choice, ModelInput, choose_graph};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{list, printable};

const GRAPH_FILES: [&str; 2] = ["saved_model.pb", "saved_model.pbtxt"];

/// A file, or the graph in a SavedModel folder or in a folder of its versions. The weights beside it are never opened.
pub(super) fn read(path: &Path, version: Option<u64>) -> Result<ModelInput> {
    if !path.is_dir() {
        return Ok(files::read(path)?.into());
    }
    let choice = choose(path, version).map_err(|problem| problem.about(files::label(path)))?;
    Ok(ModelInput { bytes: files::read(&path.join(&choice.path))?, choice: Some(choice) })
}

/// Looks one level down, as TensorFlow Serving does. A model there that is no version is for the user to name.
fn choose(folder: &Path, version: Option<u64>) -> Result<Choice> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let inner = children.filter_map(|child| Some(format!("{}/", child.file_name().to_str()?)));
    let places = [String::new()].into_iter().chain(inner);
    let mut paths = Vec::from_iter(places.flat_map(|place| GRAPH_FILES.map(|name| format!("{place}{name}"))));
    paths.retain(|path| folder.join(path).exists());
    paths.sort();
    let choice = choose_graph(&Vec::from_iter(paths.iter().map(String::as_str)), version)?;
    choice.filter(|it| it.version.is_some() || !it.path.contains('/')).ok_or_else(|| no_graph(folder))
}

fn graph_in(folder: &Path) -> Option<PathBuf> {
    GRAPH_FILES.iter().map(|name| folder.join(name)).find(|file| file.exists())
}

/// Points at what the user may have meant: a SavedModel further down, or a checkpoint's graph.
fn no_graph(folder: &Path) -> Diagnostic {
    const MOST_NAMED: usize = 5;
    let is_graph_file =
        |path: &Path| path.extension().is_some_and(|end| ["pb", "pbtxt", "meta"].iter().any(|e| end == *e));
    let mut nearby: Vec<String> = (fs::read_dir(folder).into_iter().flatten().flatten())
        .map(|entry| entry.path())
        .filter(|path| is_graph_file(path) || graph_in(path).is_some())
        .map(|path| format!("`{}`", printable(&path.to_string_lossy())))
        .collect();
    nearby.sort();
    nearby.truncate(MOST_NAMED);
    let hint = if nearby.is_empty() {
        "give the folder that `tf.saved_model.save` or `model.export` wrote".to_owned()
    } else {
        format!("try {}", list(nearby, "or"))
    };
    Diagnostic::error("not_a_model", "the folder has no saved_model.pb").hint(hint)
}
