//! Reads pasted errors and placement logs. Says only what the text shows: it asks no registry and no hardware.

mod cursor;
mod extent;
mod failure;
mod fold;
mod jax;
mod maxtext;
mod message;
mod pieces;
mod report;
mod tensorflow;
#[cfg(test)]
mod tests;
mod unread;

pub(crate) use failure::Failure;
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use failure::is_error_line;
use itertools::Itertools;
pub(crate) use report::{Diagnosis, Finding, Target};

use self::extent::Reading;
use self::fold::Findings;
use self::message::Message;
use self::pieces::Pieces;
use self::tensorflow::placements::Counted;
use self::tensorflow::{assignment, colocation, kernels, placements};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::{Progress, Reporter};
use crate::base::sort::Sorted as _;
use crate::base::text::Paste;
use crate::base::wording::{list, number};

const TABLES: &[&[Message]] = &[
    assignment::MESSAGES,
    colocation::MESSAGES,
    kernels::MESSAGES,
    jax::MESSAGES,
    jax::axes::MESSAGES,
    jax::export::MESSAGES,
    jax::pmap::MESSAGES,
    maxtext::MESSAGES,
];
const MAX_CUTS_NAMED: usize = 5;

/// # Errors
/// Fails, with kind `unrecognised`, if the text holds no message and no placement line that can be read.
pub(crate) fn diagnose(bytes: &[u8], report: Reporter) -> Result<Diagnosis> {
    report(Progress::new("Counting placements", 0, Some(2)));
    let logged = Paste::new(bytes).without_json_records().unescaped();
    let Counted { mut diagnosis, mut stretches, cut } = placements::count(&logged);
    report(Progress::new("Reading errors", 1, Some(2)));
    let paste = logged.borrowed().undecorated();
    let Findings { folded, left_out, extents } = read_messages(paste.text());
    if folded.is_empty() && diagnosis.placements.is_empty() {
        return Err(unrecognised());
    }
    // The last message counts even as a repeat, because its lost part may have told it apart.
    let cuts = folded.iter().filter_map(|problem| problem.cut).chain(extents.last().and_then(|last| last.cut));
    diagnosis.notes.extend(cut_short(paste.line_numbers(cuts.small_sorted()).into_iter().chain(cut)));
    diagnosis.notes.extend(unread::warnings(&logged, &paste, &extents));
    stretches.extend(paste.stretches(extents.iter().filter(|it| it.is_used).map(|it| it.lines.clone())));
    diagnosis.read = vec![paste.lines_read(stretches)];
    let lines = paste.line_numbers(folded.iter().map(|problem| problem.offset));
    for (problem, line) in folded.into_iter().zip(lines) {
        let once = problem.message.finding(problem.facts, line.into());
        diagnosis.findings.push(Finding { count: problem.count, also_for: problem.other_subjects, ..once });
    }
    Ok(Diagnosis { left_out, omitted: left_out, ..diagnosis })
}

fn read_messages(text: &str) -> Findings {
    let (mut phrases, mut readers) = (Vec::new(), Vec::new());
    for &table in TABLES {
        for &(phrase, read) in table.iter().flat_map(|message| message.phrases) {
            phrases.push(phrase);
            readers.push((table, read));
        }
    }
    let (mut pieces, mut found, mut covered) = (Pieces::new(text, &phrases), Findings::default(), 0..0);
    while let Some(piece) = pieces.next() {
        let (table, read) = readers[piece.index];
        // A reader's own table comes first, because each library has its own words and fixes for a kind.
        let mut messages = table.iter().chain(TABLES.iter().copied().flatten());
        if let Some(facts) = read(piece, &mut pieces)
            && let Some(message) = messages.find(|message| message.kind == facts.kind)
        {
            let extent = Reading { text, piece, pieces: &pieces, read, facts: &facts }.extent(covered);
            covered = extent.lines.clone();
            found.add(message, facts, piece.offset, extent);
        }
    }
    found
}

fn cut_short(lines: impl Iterator<Item = u32>) -> Option<Diagnostic> {
    let lines = lines.small_sorted().dedup().collect_vec();
    let more = (lines.len() > MAX_CUTS_NAMED).then(|| "others".to_owned());
    let named = list(lines.iter().take(MAX_CUTS_NAMED).map(|&line| number(line)).chain(more), "and");
    let fact = match lines.len() {
        0 => return None,
        1 => format!("the message in line {named} is cut short"),
        _ => format!("the messages in lines {named} are cut short"),
    };
    let message = format!("{fact}, so a list of devices, kernels or ops may be incomplete");
    Some(Diagnostic::warning("cut_short", message).hint("paste the text up to its end"))
}

/// Its hints say what is read.
pub(crate) fn unrecognised() -> Diagnostic {
    Diagnostic::error("unrecognised", "it holds no error or log that can be diagnosed")
        .hint("it reads TensorFlow's errors about placement, colocation and ops that XLA cannot compile, placement logs, and JAX's and MaxText's errors about meshes, partition specs, platforms and device order")
        .hint("running out of memory, and a driver or library that does not load, are not covered")
        .hint("`tf.debugging.set_log_device_placement(True)` writes a placement log")
}
