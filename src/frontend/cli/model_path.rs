//! A MODEL named on the command line.

use std::fs;
use std::path::{Path, PathBuf};

use super::files;
use crate::api::Attachment;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{list, printable};

const GRAPH_FILES: [&str; 2] = ["saved_model.pb", "saved_model.pbtxt"];

/// The bytes of a file, or of the graph in a SavedModel folder. The weights beside it are never opened.
pub(super) fn read(path: &Path) -> Result<Attachment> {
    if !path.is_dir() {
        return files::read(path);
    }
    files::read(&graph_in(path).ok_or_else(|| no_graph(path))?)
}

fn graph_in(folder: &Path) -> Option<PathBuf> {
    GRAPH_FILES.iter().map(|name| folder.join(name)).find(|file| file.exists())
}

/// Points at what the user may have meant: a version folder of TensorFlow Serving, or a checkpoint's graph.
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
    Diagnostic::error("not_a_model", "the folder has no saved_model.pb").about(files::label(folder)).hint(hint)
}
