//! Reads pasted errors and placement logs. Says only what the text shows: it asks no registry and no hardware.

mod cursor;
mod fold;
mod jax;
mod message;
mod pieces;
mod report;
mod tensorflow;
#[cfg(test)]
mod tests;

pub(crate) use report::{Diagnosis, Finding, Target};

use self::fold::Findings;
use self::message::Message;
use self::pieces::Pieces;
use self::tensorflow::{assignment, colocation, kernels, placements};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::{Progress, Reporter};
use crate::base::text::Paste;

const TABLES: &[&[Message]] = &[assignment::MESSAGES, colocation::MESSAGES, kernels::MESSAGES, jax::MESSAGES];

/// # Errors
/// Fails, with kind `unrecognised`, if the text holds no message and no placement line that can be read.
pub(crate) fn diagnose(bytes: &[u8], report: Reporter) -> Result<Diagnosis> {
    report(Progress::new("Counting placements", 0, Some(2)));
    let paste = Paste::new(bytes).unescaped();
    let mut diagnosis = placements::count(&paste);
    report(Progress::new("Reading errors", 1, Some(2)));
    let paste = paste.undecorated();
    let Findings { folded, left_out } = read_messages(paste.text());
    if folded.is_empty() && diagnosis.placements.is_empty() {
        return Err(unrecognised());
    }
    let lines = paste.line_numbers(folded.iter().map(|problem| problem.offset));
    for (problem, line) in folded.into_iter().zip(lines) {
        let once = problem.message.finding(problem.facts, line.into());
        diagnosis.findings.push(Finding { count: problem.count, also_for: problem.other_subjects, ..once });
    }
    Ok(Diagnosis { left_out, ..diagnosis })
}

fn read_messages(text: &str) -> Findings {
    let (mut phrases, mut readers) = (Vec::new(), Vec::new());
    for &table in TABLES {
        for &(phrase, read) in table.iter().flat_map(|message| message.phrases) {
            phrases.push(phrase);
            readers.push((table, read));
        }
    }
    let (mut pieces, mut found) = (Pieces::new(text, &phrases), Findings::default());
    while let Some(piece) = pieces.next() {
        let (table, read) = readers[piece.index];
        // A reader's own table comes first, because each library words `other` in its own way.
        let mut messages = table.iter().chain(TABLES.iter().copied().flatten());
        if let Some(facts) = read(piece, &mut pieces)
            && let Some(message) = messages.find(|message| message.kind == facts.kind)
        {
            found.add(message, facts, piece.offset);
        }
    }
    found
}

fn unrecognised() -> Diagnostic {
    Diagnostic::error("unrecognised", "it holds no error or log that can be diagnosed")
        .hint("it reads TensorFlow's errors about placement, colocation and ops that XLA cannot compile, placement logs, and JAX's errors about meshes and device order")
        .hint("running out of memory, and a driver or library that does not load, are not covered")
        .hint("`tf.debugging.set_log_device_placement(True)` writes a placement log")
}
