//! Reads pasted errors and placement logs. Says only what the text shows: it asks no registry and no hardware.

mod cursor;
mod dump;
mod explain;
mod finding;
mod jax;
mod kernels;
mod pieces;
mod placements;
mod present;
mod tensorflow;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub(crate) use finding::{Finding, Target};
pub(crate) use placements::Placed;
use serde::{Deserialize, Serialize};

use self::finding::Findings;
use self::pieces::Pieces;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::progress::{Progress, Reporter};
use crate::base::text::{decode, undecorated};
use crate::base::wording::{counted, joined, list, number};

/// How JSON, Python's `repr`, syslog and HTML spell characters of a message that they carry.
const ESCAPES: [(&str, &str); 15] = [
    ("\\r\\n", "\n"),
    ("\\\\n", "\n"),
    ("\\n", "\n"),
    ("\\t", " "),
    ("\\'", "'"),
    ("\\\"", "\""),
    ("\\/", "/"),
    ("\\u0027", "'"),
    ("\\u003e", ">"),
    ("#012", "\n"),
    ("#011", " "),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&#x27;", "'"),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagnosis {
    /// In the order of the text.
    pub findings: Vec<Finding>,
    /// Messages past the limit on different findings.
    pub left_out: u64,
    pub placements: Vec<Placed>,
    /// The devices that the placement log names.
    pub placed_devices: Option<Target>,
}

/// # Errors
/// Fails if the text holds no message and no placement line that can be read.
pub(crate) fn diagnose(bytes: &[u8], report: Reporter) -> Result<Diagnosis> {
    report(Progress::new("Counting placements", 0, Some(2)));
    let (text, added_lines) = unescaped(decode(bytes));
    let placements = placements::count(&text);
    report(Progress::new("Reading errors", 1, Some(2)));
    let text = undecorated(text);
    let (mut pieces, mut found) = (Pieces::new(&text), Findings::default());
    while let Some(piece) = pieces.next() {
        if let Some(facts) = jax::read(piece).or_else(|| tensorflow::read(piece, &mut pieces)) {
            found.add(facts, piece.offset);
        }
    }
    if found.folded.is_empty() && placements.is_empty() {
        return Err(unrecognised(&text));
    }
    let (mut line, mut counted_to) = (1, 0);
    let findings = found.folded.into_iter().map(|folded| {
        line += line_breaks(&text[counted_to..folded.offset]);
        counted_to = folded.offset;
        present::present(folded, u64::from(line) - added_lines.partition_point(|&added| added <= line) as u64)
    });
    let placed_devices = present::devices_target(&placements.iter().map(|on| on.device.clone()).collect::<Vec<_>>());
    Ok(Diagnosis { findings: findings.collect(), left_out: found.left_out, placements, placed_devices })
}

/// The text with its escapes undone, and the numbers of the lines that this begins, which the input does not have.
fn unescaped(text: Cow<'_, str>) -> (Cow<'_, str>, Vec<u32>) {
    let (mut result, mut copied) = (String::new(), 0);
    let (mut line, mut added_lines) = (1, Vec::new());
    for at in memchr::memchr3_iter(b'\\', b'#', b'&', text.as_bytes()) {
        if let Some((spelling, plain)) =
            ESCAPES.iter().find(|(spelling, _)| at >= copied && text[at..].starts_with(spelling))
        {
            result.push_str(&text[copied..at]);
            result.push_str(plain);
            line += line_breaks(&text[copied..at]) + line_breaks(plain);
            added_lines.extend((*plain == "\n").then_some(line));
            copied = at + spelling.len();
        }
    }
    (if copied == 0 { text } else { Cow::Owned(result + &text[copied..]) }, added_lines)
}

fn line_breaks(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

fn unrecognised(text: &str) -> Diagnostic {
    let message = if text.trim().is_empty() { "it is empty" } else { "it holds no error or log that can be diagnosed" };
    Diagnostic::error("unrecognised", message)
        .hint("it reads TensorFlow's errors about placement, colocation and ops that XLA cannot compile, placement logs, and JAX's errors about meshes and device order")
        .hint("running out of memory, and a driver or library that does not load, are not covered")
        .hint("`tf.debugging.set_log_device_placement(True)` writes a placement log; for a machine listing, use `devices`")
}

impl Diagnosis {
    /// The answer in a sentence.
    pub(crate) fn headline(&self) -> String {
        let left_out = format!("{} past the limit went unread.", counted(self.left_out, "more message"));
        let sentences = [self.findings_sentence(), (self.left_out > 0).then_some(left_out), self.placements_sentence()];
        joined(sentences.into_iter().flatten(), " ")
    }

    fn findings_sentence(&self) -> Option<String> {
        let gravest = self.findings.iter().min_by_key(|finding| finding.diagnostic.severity)?;
        let with = |severity| self.findings.iter().filter(|it| it.diagnostic.severity == severity).count();
        let kinds = [(with(Severity::Error), "error"), (with(Severity::Warning), "warning")];
        let kinds =
            list(kinds.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count, noun)), "and");
        let which = if self.findings.len() > 1 { ", above all that" } else { ":" };
        let culprits = match gravest.culprit_ops.as_slice() {
            [] => String::new(),
            [op] => format!(" The op at fault is {op}."),
            ops if ops.len() <= 4 => format!(" The ops at fault are {}.", list(ops, "and")),
            ops => format!(" {} are at fault.", counted(ops.len(), "op type")),
        };
        Some(format!("{kinds}{which} {}.{culprits}", gravest.gist))
    }

    fn placements_sentence(&self) -> Option<String> {
        let total: u64 = self.placements.iter().map(|on| on.count).sum();
        let on_cpu: u64 = self.placements.iter().filter(|on| on.device.has_type("CPU")).map(|on| on.count).sum();
        let (ops, place) = match self.placements.as_slice() {
            [] => return None,
            [only] => (counted(total, "op"), only.device.label()),
            all if on_cpu == 0 || on_cpu == total => (counted(total, "op"), counted(all.len(), "device")),
            _ => (format!("{} of {}", number(on_cpu), counted(total, "op")), "the CPU".to_owned()),
        };
        Some(format!("The log puts {ops} on {place}."))
    }
}

impl Finding {
    /// Where it is and how often, such as `line 12; 3 times, also for b and c`.
    pub(crate) fn occurrences(&self) -> String {
        let mut text = format!("line {}", number(self.line));
        if self.count > 1 {
            text += &format!("; {} times", number(self.count));
        }
        if !self.other_subjects.is_empty() {
            let shown = &self.other_subjects[..self.other_subjects.len().min(3)];
            let more = (shown.len() < self.other_subjects.len()).then(|| "others".to_owned());
            text += &format!(", also for {}", list(shown.iter().chain(&more), "and"));
        }
        text
    }
}

impl Placed {
    /// Such as `MatMul ×3, Relu`.
    pub(crate) fn commonest_ops(&self) -> String {
        let op =
            |(op, count): &(String, u64)| if *count > 1 { format!("{op} ×{}", number(*count)) } else { op.clone() };
        self.ops.iter().map(op).collect::<Vec<_>>().join(", ")
    }
}
