//! Files that people take for a TensorFlow graph, each refused by name and with the way to a graph.

use memchr::memmem;

use super::binary;
use crate::base::diagnostic::Diagnostic;

const EXPORT: &str = "load it in Keras, run `model.export(\"saved\")`, and give that folder";
const ORIGINAL: &str = "give the SavedModel that it was converted from";
const BESIDE: &str = "give the saved_model.pb or the .meta file that was written with it";
const ONLY_TENSORFLOW: &str = "only TensorFlow graphs can be placed: a SavedModel, a GraphDef or a MetaGraphDef";

/// The end of every table file, which a checkpoint's index is.
const TABLE_MAGIC: &[u8] = b"\x57\xfb\x80\x8b\x24\x75\x47\xdb";

/// `content` is a whole file or its head.
pub(super) fn refusal(content: &[u8]) -> Option<Diagnostic> {
    let head = super::head(content);
    let at = |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    let has = |part: &str| memmem::find(head, part.as_bytes()).is_some();
    let (what, hint) = if at(0, b"version https://git-lfs") {
        ("a Git LFS pointer, not the file that it stands for", "run `git lfs pull` in its repository")
    } else if at(0, b"\x89HDF\r\n") {
        ("an HDF5 (.h5) file, which holds no graph", EXPORT)
    } else if at(4, b"TFL3") {
        ("a TFLite model, whose ops TensorFlow does not place", ORIGINAL)
    } else if content.ends_with(TABLE_MAGIC) || (at(0, b"\0\0") && at(3, b"\x08") && at(5, b"\x1a\x02\x08\x01")) {
        ("a checkpoint's index, which lists variables and holds no graph", BESIDE)
    } else if at(0, b"model_checkpoint_path:") {
        ("a list of checkpoints, which holds no graph", BESIDE)
    } else if binary::is_onnx(content) || at(0, b"ir_version:") {
        ("an ONNX model, whose ops TensorFlow does not place", ORIGINAL)
    } else if !at(0, b"{") && has("_tf_keras_") && has("root") && !has("serving_default") {
        ("the Keras metadata of a SavedModel, which holds no graph", BESIDE)
    } else if at(0, b"{") && has("\"modelTopology\"") {
        ("a TensorFlow.js model", ORIGINAL)
    } else if !at(0, b"{") && at(12, b"\x09") && has("brain.Event:") {
        ("a TensorBoard event file", "give the graph.pbtxt or the .meta file in the same folder")
    } else if at(0, b"GGUF") {
        ("a GGUF file of weights", ONLY_TENSORFLOW)
    } else if at(4, b"\0\0\0\0{\"") {
        ("a safetensors file of weights", ONLY_TENSORFLOW)
    } else if matches!(head, [0x80, 2..=5, ..]) {
        ("a Python pickle", ONLY_TENSORFLOW)
    } else if at(257, b"ustar") {
        ("a tar archive", "unpack it with `tar xf`, and give the folder that holds saved_model.pb")
    } else {
        return None;
    };
    Some(wrong_format(what, hint))
}

/// For a zip archive without a graph, by the name of one of its files.
pub(super) fn archive_refusal(file_name: &[u8]) -> Option<Diagnostic> {
    match file_name {
        b"model.weights.h5" | b"model.weights.npz" => {
            Some(wrong_format("a Keras archive, which holds no graph", EXPORT))
        }
        b"data.pkl" => Some(wrong_format("a PyTorch archive", ONLY_TENSORFLOW)),
        _ => None,
    }
}

/// For what is nothing that we know.
pub(super) fn unknown(content: &[u8]) -> Diagnostic {
    let text = super::head(content).trim_ascii().to_ascii_lowercase();
    if content.trim_ascii().is_empty() {
        Diagnostic::error("not_a_model", "the file is empty").hint("export or download it again")
    } else if text.starts_with(b"<!doctype html") || text.starts_with(b"<html") {
        wrong_format("a web page, not a model", "download the raw file, not the page that shows it")
    } else {
        let forms = "give a SavedModel (folder, zip or saved_model.pb), a GraphDef or a MetaGraphDef, binary or text";
        wrong_format("not a TensorFlow graph", forms)
    }
}

fn wrong_format(what: &str, hint: &str) -> Diagnostic {
    Diagnostic::error("not_a_model", format!("this is {what}")).hint(hint)
}
