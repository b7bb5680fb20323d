//! Says what can be told of an error whose message is not known: its form, its type and its library.

use super::extent::is_exception;
use super::unread::{FAILURE_STARTS, has_error_level};
use crate::base::text::Paste;
use crate::base::wording::{number, quoted};

const TRACEBACK: &str = "Traceback (most recent";
/// How an error of XLA, TensorFlow or CUDA starts when it is copied without its exception.
const STATUSES: [&str; 10] = [
    "RESOURCE_EXHAUSTED:",
    "INVALID_ARGUMENT:",
    "FAILED_PRECONDITION:",
    "DEADLINE_EXCEEDED:",
    "UNIMPLEMENTED:",
    "UNAVAILABLE:",
    "NOT_FOUND:",
    "INTERNAL:",
    "CUDA error",
    "CUDA out of memory",
];
/// Parts of the names of exceptions, of the paths of stack frames, and of messages.
const LIBRARIES: [(&str, &[&str]); 3] = [
    ("JAX", &["jax.", "jaxlib", "/jax/", "\\jax\\", "JaxRuntimeError", "XlaRuntimeError"]),
    ("TensorFlow", &["tensorflow.", "tensorflow/python", "tensorflow\\python", "{{function_node", "{{node", "[Op:"]),
    ("PyTorch", &["torch.", "/torch/", "\\torch\\", "PyTorch"]),
];

pub(crate) struct Failure {
    /// Such as "a Python traceback that ends in `KeyError`, from JAX".
    pub what: String,
    /// The index of the line at which Python starts to report it. There is none for a line of a log.
    #[cfg_attr(
        not(any(target_arch = "wasm32", test)),
        expect(dead_code, reason = "only the page takes unlabelled text")
    )]
    pub raised_at: Option<usize>,
}

impl Failure {
    /// The last exception, which is the one that ended the program, or else the first line that is an error.
    pub(crate) fn find(logged: &Paste) -> Option<Self> {
        let paste = logged.borrowed().undecorated();
        let text = paste.text();
        let (mut raised_at, mut traceback, mut exception, mut error_line, mut start) = (None, None, None, None, 0);
        for (index, (line, whole)) in text.split('\n').zip(logged.text().split('\n')).enumerate() {
            if line.contains(TRACEBACK) {
                (traceback, exception) = (Some(start), None);
                raised_at.get_or_insert(index);
            } else if is_exception(line) {
                exception = Some((start, line));
                raised_at.get_or_insert(index);
            } else if error_line.is_none() && is_error_line(line, whole) {
                error_line = Some((start, whole));
            }
            start += line.len() + 1;
        }
        let (what, library) = match (traceback, exception) {
            (Some(from), Some((to, line))) => {
                let what = format!("a Python traceback that ends in {}", exception_type(line));
                (what, library(line).or_else(|| library(&text[from..to])))
            }
            (Some(from), None) => ("a Python traceback without its last line".to_owned(), library(&text[from..])),
            (None, Some((_, line))) => (format!("a Python error of type {}", exception_type(line)), library(line)),
            (None, None) => {
                let (at, line) = error_line?;
                (format!("a log with an error in line {}", number(paste.line_numbers([at])[0])), library(line))
            }
        };
        Some(Self { what: library.map_or(what.clone(), |library| format!("{what}, from {library}")), raised_at })
    }
}

/// `whole` is the line with its log prefix.
pub(crate) fn is_error_line(line: &str, whole: &str) -> bool {
    let words = line.trim_ascii_start();
    STATUSES.iter().chain(&FAILURE_STARTS).any(|start| words.starts_with(start))
        || has_error_level(&whole.as_bytes()[..whole.len().saturating_sub(line.len())])
}

fn exception_type(line: &str) -> String {
    let mut words = line.split([':', ' ', '\t', '.']);
    quoted(words.find(|word| word.ends_with("Error") || word.ends_with("Exception")).unwrap_or_default())
}

/// The one that is named last, as the innermost frame of a traceback is.
fn library(text: &str) -> Option<&'static str> {
    let last = |marks: &[&str]| marks.iter().filter_map(|mark| text.rfind(mark)).max();
    LIBRARIES.iter().filter_map(|(name, marks)| Some((last(marks)?, *name))).max().map(|(_, name)| name)
}
