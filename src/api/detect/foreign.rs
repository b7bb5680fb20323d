//! The things that people give for a model, a listing or a log and that are none, each with the way to the real one.

use std::borrow::Cow;

use memchr::memmem;

use super::Kind::{self, Log, Machine, Model, Program};
use crate::analysis::model_file::{self, EXPORT_FROM_KERAS, HEAD_BYTES, ONLY_TENSORFLOW, zip};
use crate::base::text::is_gzip;

pub(super) struct Foreign {
    /// The kinds of input that it is taken for, which are those that its hint helps with.
    pub taken_for: &'static [Kind],
    /// What it is and, after a comma, why it will not do.
    pub what: &'static str,
    pub hint: &'static str,
    is_it: fn(&Sample) -> bool,
}

const ANY: &[Kind] = &[Model, Machine, Log, Program];
const ORIGINAL: &str = "give the SavedModel that it was converted from";
const BESIDE: &str = "give the saved_model.pb or the .meta file that was written with it";

/// The end of every table file, which a checkpoint's index is.
const TABLE_MAGIC: &[u8] = b"\x57\xfb\x80\x8b\x24\x75\x47\xdb";

/// The first that fits is taken.
const THINGS: &[Foreign] = &[
    thing(ANY, "empty", "export, download or copy it again", |it| it.text.is_some_and(|text| text.trim().is_empty())),
    thing(ANY, "a Git LFS pointer, not the file that it stands for", "run `git lfs pull` in its repository", |it| {
        it.at(0, b"version https://git-lfs")
            || it.text.is_some_and(|text| text.trim().starts_with("version https://git-lfs"))
    }),
    model("an HDF5 (.h5) file, which holds no graph", EXPORT_FROM_KERAS, |it| it.at(0, b"\x89HDF\r\n")),
    model("a TFLite model, whose ops TensorFlow does not place", ORIGINAL, |it| it.at(4, b"TFL3")),
    model("a checkpoint's index, which lists variables and holds no graph", BESIDE, |it| {
        it.content.ends_with(TABLE_MAGIC) || (it.at(0, b"\0\0") && it.at(3, b"\x08") && it.at(5, b"\x1a\x02\x08\x01"))
    }),
    model("a list of checkpoints, which holds no graph", BESIDE, |it| it.at(0, b"model_checkpoint_path:")),
    model("an ONNX model, whose ops TensorFlow does not place", ORIGINAL, |it| {
        model_file::is_onnx(&it.content) || it.at(0, b"ir_version:")
    }),
    model("the Keras metadata of a SavedModel, which holds no graph", BESIDE, |it| {
        !it.at(0, b"{") && it.has("_tf_keras_") && it.has("root") && !it.has("serving_default")
    }),
    model("a TensorFlow.js model", ORIGINAL, |it| it.at(0, b"{") && it.has("\"modelTopology\"")),
    model("a TensorBoard event file", "give the graph.pbtxt or the .meta file in the same folder", |it| {
        !it.at(0, b"{") && it.at(12, b"\x09") && it.has("brain.Event:")
    }),
    model("a GGUF file of weights", ONLY_TENSORFLOW, |it| it.at(0, b"GGUF")),
    model("a safetensors file of weights", ONLY_TENSORFLOW, |it| it.at(4, b"\0\0\0\0{\"")),
    model("a Python pickle", ONLY_TENSORFLOW, |it| matches!(*it.content, [0x80, 2..=5, ..])),
    model("a tar archive", "unpack it with `tar xf`, and give the folder that holds saved_model.pb", |it| {
        it.at(257, b"ustar")
    }),
    thing(&[Machine, Log], "a zip or gzip archive, not text", "unpack it first", |it| it.is_archive),
    thing(&[Machine, Log, Program], "packed with xz, zstd or bzip2, which are not read", "unpack it first", |it| {
        it.at(0, b"\xfd7zXZ") || it.at(0, b"\x28\xb5\x2f\xfd") || it.at(0, b"BZh") && it.at(4, b"1AY&SY")
    }),
    thing(ANY, "an image", "give the text or the file itself", |it| it.at(0, b"\x89PNG") || it.at(0, b"\xff\xd8")),
    thing(ANY, "a web page", "download the raw file, not the page that shows it", |it| {
        let start = it.head().trim_ascii().to_ascii_lowercase();
        start.starts_with(b"<!doctype html") || start.starts_with(b"<html")
    }),
    listing(
        "an error of nvidia-smi, which could not reach the driver and so listed nothing",
        "run it again once the driver works; a reboot often reloads it",
        |it| it.says("Failed to initialize NVML") || it.says("NVIDIA-SMI has failed"),
    ),
    listing(
        "an error of nvidia-smi, which found no GPU",
        "`lspci | grep -i nvidia` shows whether there is one",
        |it| it.says("No devices were found"),
    ),
    listing("NCCL's graph file, not its topology", "set NCCL_TOPO_DUMP_FILE, not NCCL_GRAPH_DUMP_FILE", |it| {
        it.says("<graphs")
    }),
    listing("in lstopo's text format, which is not read", "run `lstopo --of xml`", |it| it.says("Package L#0")),
    listing("a report, which is not read back", "`device-explorer snapshot` saves a machine", |it| {
        it.says("\"default_device\"")
    }),
    listing("a Python error, which lists no devices", "mend the error, and run the program again", |it| {
        it.says("Traceback (most recent")
    }),
];

const fn thing(
    taken_for: &'static [Kind],
    what: &'static str,
    hint: &'static str,
    is_it: fn(&Sample) -> bool,
) -> Foreign {
    Foreign { taken_for, what, hint, is_it }
}

const fn model(what: &'static str, hint: &'static str, is_it: fn(&Sample) -> bool) -> Foreign {
    thing(&[Model], what, hint, is_it)
}

const fn listing(what: &'static str, hint: &'static str, is_it: fn(&Sample) -> bool) -> Foreign {
    thing(&[Machine], what, hint, is_it)
}

/// `text` is the bytes as clean text, where they are text and the caller has it.
pub(super) fn identify(bytes: &[u8], text: Option<&str>) -> Option<&'static Foreign> {
    let is_archive = zip::is_zip(bytes) || is_gzip(bytes);
    let sample = Sample { content: model_file::unpacked(bytes), is_archive, text };
    THINGS.iter().find(|thing| (thing.is_it)(&sample))
}

struct Sample<'a> {
    /// For an archive, the start of what it holds.
    content: Cow<'a, [u8]>,
    is_archive: bool,
    text: Option<&'a str>,
}

impl Sample<'_> {
    fn head(&self) -> &[u8] {
        &self.content[..self.content.len().min(HEAD_BYTES)]
    }

    fn at(&self, offset: usize, magic: &[u8]) -> bool {
        self.content.get(offset..).is_some_and(|rest| rest.starts_with(magic))
    }

    fn has(&self, part: &str) -> bool {
        memmem::find(self.head(), part.as_bytes()).is_some()
    }

    fn says(&self, phrase: &str) -> bool {
        self.text.is_some_and(|text| text.contains(phrase))
    }
}
