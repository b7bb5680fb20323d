//! Shows a text to every reader, and words what they find and their faults.

use std::cell::OnceCell;

use itertools::Itertools;

use super::fault::{CUT, Fault, tells_of_cut};
use super::format::{Format, Input, Role};
use super::formats::{FALLBACKS, FORMATS};
use super::marks::Marks;
use super::roster::LABEL_HOSTS;
use super::{scan, source_code};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::text::{Joined, Paste, PrefixEnd};
use crate::base::wording::{number, quoted};
use crate::machine::snapshot::Snapshot;

/// How many listings of one format are read from one host's text. Each costs a search of the rest.
const MOST_REPEATS: usize = 100;
/// Of each format. Finding a doubt's line costs a pass over the text.
const MOST_DOUBTS: usize = 5;

#[derive(Clone)]
pub(super) struct Listing {
    pub format: &'static Format,
    /// See [`Marks::form`].
    pub form: String,
    /// Set where there are several files.
    pub file: Option<String>,
    /// Set where a text has several listings of this format.
    pub line: Option<u32>,
    pub label: Option<Label>,
    pub snapshot: Snapshot,
}

/// What the text calls the host that printed a listing.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Host(String),
    Rank(u32),
}

/// What a text holds.
#[derive(Default)]
pub(super) struct Found {
    pub listings: Vec<Listing>,
    /// Warnings about the text as a whole.
    pub notes: Vec<Diagnostic>,
    /// The first and the last line of each stretch that was used.
    pub used: Vec<[u32; 2]>,
}

/// Reads what one host printed.
pub(super) fn read_text(paste: Paste) -> Result<Found> {
    let mut paste = paste.undecorated().without_labels();
    let (mut found, length) = (read_any_format(&paste)?, paste.text().len());
    if found.is_none() {
        // The listing may be a string in a log of JSON, or in a Python repr.
        paste = paste.without_json_records().unescaped();
        if paste.text().len() < length {
            found = read_any_format(&paste)?;
            found.iter_mut().flat_map(|it| &mut it.used).for_each(|[_, last]| *last = paste.last_line(*last));
        }
    }
    found.ok_or_else(|| unknown(paste.text()))
}

fn read_any_format(paste: &Paste) -> Result<Option<Found>> {
    match read_behind_prefix(paste, FORMATS, PrefixEnd::AnyWord)? {
        None => read_behind_prefix(paste, FALLBACKS, PrefixEnd::NoPlainWord),
        Some(mut found) if found.listings.iter().all(|listing| listing.format.role == Role::Network) => {
            let gpus = read_behind_prefix(paste, FALLBACKS, PrefixEnd::NoPlainWord)?.unwrap_or_default();
            found.listings.extend(gpus.listings);
            found.notes.extend(gpus.notes);
            found.used.extend(gpus.used);
            Ok(Some(found))
        }
        found => Ok(found),
    }
}

/// A fault may be the work of a prefix, so it counts only if nothing is found behind one.
fn read_behind_prefix(paste: &Paste, formats: &'static [&[Format]], end: PrefixEnd) -> Result<Option<Found>> {
    let mut first_fault = None;
    let found = paste.find_behind_prefix(end, |paste| match read_formats(paste, formats) {
        Err(problem) if problem.kind != "too_large" => {
            first_fault.get_or_insert(problem);
            None
        }
        outcome => outcome.transpose(),
    });
    found.or(first_fault.map(Err)).transpose()
}

/// The listings of these formats. One that is cut short is only a warning beside another that is whole.
fn read_formats(paste: &Paste, formats: &'static [&[Format]]) -> Result<Option<Found>> {
    let (joined, mut found) = (OnceCell::new(), Found::default());
    for format in formats.iter().copied().flatten() {
        match format.input {
            Input::Lines => format.read_all(Shown::Lines(paste), &mut found)?,
            Input::Joined => format.read_all(Shown::Joined(joined.get_or_init(|| paste.joined())), &mut found)?,
            Input::JoinedOutput => format.read_all(Shown::Joined(&source_code::output(paste).joined()), &mut found)?,
        }
        if !found.listings.is_empty() && std::ptr::eq(formats, FALLBACKS) {
            break;
        }
    }
    if found.listings.is_empty() {
        return found.notes.into_iter().next().map_or(Ok(None), |cut| Err(cut.with_severity(Severity::Error)));
    }
    Ok(Some(found))
}

fn unknown(text: &str) -> Diagnostic {
    if text.trim().ends_with("[]") {
        return Diagnostic::error("unknown_format", "the list is empty, so it names no device")
            .hint("the program saw no GPU; `nvidia-smi` shows whether the machine has one");
    }
    let start = quoted(scan::until(scan::head(text.trim(), 60), &['\n']));
    unknown_format(format!("it is in no format that describes devices; it starts with {start}"))
}

pub(super) fn unknown_format(message: String) -> Diagnostic {
    let commands = "`nvidia-smi`, `nvidia-smi topo -m`, `jax.devices()`, `tf.config.list_logical_devices()`";
    let others = "`rocm-smi`, `tpu-info`, `lspci`, `kubectl describe nodes` and `scontrol show nodes` are read too";
    Diagnostic::error("unknown_format", message).hint(format!("give what one of these prints: {commands}")).hint(others)
}

/// The text that a reader is shown.
#[derive(Clone, Copy)]
enum Shown<'a> {
    Lines(&'a Paste<'a>),
    Joined(&'a Joined<'a>),
}

impl<'a> Shown<'a> {
    fn text(self) -> &'a str {
        match self {
            Self::Lines(paste) => paste.text(),
            Self::Joined(joined) => &joined.text,
        }
    }

    fn line_numbers(self, offsets: impl IntoIterator<Item = usize>) -> Vec<u32> {
        match self {
            Self::Lines(paste) => paste.line_numbers(offsets),
            Self::Joined(joined) => joined.line_numbers(offsets),
        }
    }
}

impl Format {
    pub(super) fn listing(&'static self, snapshot: Snapshot) -> Listing {
        Listing { format: self, form: String::new(), file: None, line: None, label: None, snapshot }
    }

    /// A hardware tool may have been run again and again, or on one host after another. So its reader goes on behind each
    /// listing, and those that differ from the one before are all kept, to be held against each other.
    fn read_all(&'static self, shown: Shown, found: &mut Found) -> Result<()> {
        let (text, first) = (shown.text(), found.listings.len());
        let (mut used, mut starts, mut doubts) = (Vec::<[usize; 2]>::new(), Vec::new(), Vec::new());
        let mut repeats = 0_usize;
        for _ in 0..if self.role <= Role::Network { MOST_REPEATS } else { 1 } {
            let (mut marks, rest) = (Marks::default(), used.last().map_or(text, |&[_, last]| &text[last + 1..]));
            let snapshot = match (self.read)(rest, &mut marks) {
                Ok(Some(snapshot)) => snapshot,
                Ok(None) => break,
                Err(fault) if fault.problem.kind != CUT => return Err(self.explain(fault, shown)),
                Err(cut) => {
                    doubts.push(cut);
                    break;
                }
            };
            let offsets = marks.offsets_in(text);
            let is_new = |before: &Listing| {
                before.snapshot != snapshot && !marks.doubts.iter().any(|it| tells_of_cut(&it.problem))
            };
            repeats += usize::from(found.listings[first..].last().is_some_and(|before| before.snapshot == snapshot));
            if found.listings[first..].last().is_none_or(is_new) {
                starts.push(offsets.first().map_or(0, |&[start, _]| start));
                found.listings.push(Listing { form: marks.form, ..self.listing(snapshot) });
            }
            doubts.extend(marks.doubts);
            if offsets.is_empty() {
                break;
            }
            used.extend(offsets);
        }
        // Hosts of one make print the same, unless the listing has UUIDs.
        if repeats > 0 && found.listings[first..].iter().all(|it| it.snapshot.devices().all(|it| it.uuid.is_none())) {
            let message = format!("the {} comes {} times, and is read as one host's", self.name, number(repeats + 1));
            found.notes.push(Diagnostic::note("repeated", message).hint(LABEL_HOSTS));
        }
        if starts.len() > 1 {
            found.listings[first..].iter_mut().zip(shown.line_numbers(starts)).for_each(|(it, at)| it.line = Some(at));
        }
        found.used.extend(shown.line_numbers(used.into_iter().flatten()).into_iter().tuples().map(|(a, b)| [a, b]));
        let doubts = doubts.into_iter().take(MOST_DOUBTS).map(|doubt| self.explain(doubt, shown));
        found.notes.extend(doubts.map(|doubt| doubt.with_severity(Severity::Warning)));
        Ok(())
    }

    /// Says what was recognised, where it broke and how to get it whole.
    fn explain(&self, fault: Fault, shown: Shown) -> Diagnostic {
        let line = shown.line_numbers(fault.offset_in(shown.text())).pop();
        let place = line.map(|line| format!(", line {}", number(line))).unwrap_or_default();
        let problem = fault.problem.amended(|it| it.message = format!("{}{place}: {}", self.name, it.message));
        match self.command {
            "" if problem.hints.is_empty() => {
                problem.hint("write one name a line, like /job:worker/replica:0/task:1/device:GPU:0")
            }
            "" => problem,
            command => problem.hint(format!("`{command}` gives a listing that can be read; paste all of it")),
        }
    }
}

impl Listing {
    pub(super) fn in_file(self, file: Option<&str>) -> Self {
        Self { file: file.map(String::from), ..self }
    }

    /// What to call it beside another.
    pub(super) fn name(&self) -> String {
        let line = self.line.map(|line| format!(" at line {}", number(line))).unwrap_or_default();
        // A paste is named after its format.
        let file = self.file.as_ref().filter(|file| !file.ends_with(self.format.name));
        let file = file.map(|file| format!(" in {file}")).unwrap_or_default();
        format!("the {}{line}{file}", self.format.name)
    }

    /// Whether it tells only of the host on which it was printed, so that another host would print its own.
    pub(super) fn is_of_one_host(&self) -> bool {
        match self.format.role {
            Role::Driver | Role::Tree | Role::Bus | Role::Peers | Role::Network => true,
            // JAX lists the devices of all hosts, in every process.
            Role::Program => self.format.name.starts_with("TensorFlow") && self.snapshot.is_local(),
            Role::Saved | Role::Inventory | Role::Names | Role::Cluster => false,
        }
    }

    /// Whether the two come from the same command.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.format.name, &self.form) == (other.format.name, &other.form)
    }
}
