//! Output gathered from many hosts by `srun --label`, `pdsh` or `gcloud … --worker=all`.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::formats::{HOSTS, Listing, Role, SAVED};
use super::{combine, scan};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text;
use crate::base::wording::quoted;
use crate::machine::cluster;
use crate::machine::snapshot::{FORMAT, Snapshot};

/// The lines of each `label:`, without it. Lines that have none are under the empty label.
fn by_label(text: &str) -> Vec<(&str, String)> {
    let mut groups: Vec<(&str, String)> = Vec::new();
    let mut places = FxHashMap::default();
    for line in text.lines() {
        let (label, rest) = split_label(line).unwrap_or(("", line));
        let place = *places.entry(label).or_insert(groups.len());
        if place == groups.len() {
            groups.push((label, String::new()));
        }
        groups[place].1.extend([rest, "\n"]);
    }
    groups.sort_by_cached_key(|(label, _)| cluster::natural_key(label));
    groups
}

fn split_label(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = text::first_word(line);
    let is_host = |label: &&str| label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
    Some((word.strip_suffix(':').filter(is_host)?, rest.strip_prefix(' ').unwrap_or(rest)))
}

/// srun's labels are ranks, and pdsh's are names.
fn name_after(label: &str, snapshot: &mut Snapshot) {
    if let ([host], false) = (&mut snapshot.hosts[..], scan::digits(label).1.is_empty()) {
        host.name.get_or_insert_with(|| label.to_owned());
    }
}

/// Where each saved snapshot starts, with its format.
fn saved_starts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    scan::around(text, "\"format\"").filter_map(|(before, rest)| {
        let start = before.trim_ascii_end().strip_suffix('{')?.len();
        let (format, rest) = scan::digits(scan::skip(rest, ":")?);
        (!format.is_empty() && !rest.starts_with('.')).then(|| (&text[start..], format))
    })
}

/// Every saved snapshot in the text. A host that gave none, or half of one, costs a warning and not the rest.
pub(super) fn read_saved(text: &str) -> Result<Vec<Listing<'static>>> {
    if !scan::around(text, "\"format\"").any(|(_, rest)| scan::skip(rest, ":").and_then(scan::leading_number).is_some())
    {
        return Ok(Vec::new());
    }
    let (mut snapshots, mut failures, mut silent) = (Vec::new(), Vec::new(), Vec::new());
    for (label, lines) in by_label(text) {
        // srun breaks a long line into labelled pieces, and a terminal wraps one.
        let joined = if label.is_empty() { text::undecorated(Cow::Borrowed(&lines)) } else { Cow::Borrowed(&*lines) };
        let joined = joined.replace('\n', "");
        let (first, failed) = (snapshots.len(), failures.len());
        let mut starts = saved_starts(&joined).peekable();
        while let Some((json, format)) = starts.next() {
            check_format(format)?;
            match Snapshot::from_json(&json[..json.len() - starts.peek().map_or(0, |next| next.0.len())]) {
                Ok(snapshot) => snapshots.push(snapshot),
                Err(problem) => failures.push((label, problem)),
            }
        }
        snapshots[first..].iter_mut().for_each(|snapshot| name_after(label, snapshot));
        // Without labels, hosts come in the order in which they happened to answer.
        snapshots[first..].sort_by_cached_key(|it| cluster::natural_key(it.hosts[0].name.as_deref().unwrap_or("")));
        if !label.is_empty() && (first, failed) == (snapshots.len(), failures.len()) {
            silent.push((label, quoted(scan::until(&lines, &['\n']))));
        }
    }
    let Some(first) = snapshots.first_mut() else { return failures.pop().map_or(Ok(Vec::new()), |it| Err(it.1)) };
    let failures = failures.into_iter().map(|(label, problem)| (label, problem.into_details().message));
    // Tools put their own messages behind a word and a colon too, but that word has no number.
    let silent = silent.into_iter().filter(|(label, _)| label.contains(|c: char| c.is_ascii_digit()));
    for (label, why) in failures.chain(silent.map(|(label, said)| (label, format!("it printed {said}")))) {
        let host = if label.is_empty() { "a host".to_owned() } else { format!("host {}", quoted(label)) };
        let note = Diagnostic::warning("host_missing", format!("{host} is left out: {why}"));
        first.notes.push(note.hint("run `device-explorer snapshot` there again"));
    }
    Ok(snapshots.into_iter().map(|snapshot| SAVED.listing(snapshot)).collect())
}

fn check_format(format: &str) -> Result<()> {
    if format.parse() == Ok(FORMAT) {
        return Ok(());
    }
    let message = format!("the snapshot has format {}, and this version reads format {FORMAT}", scan::head(format, 20));
    Err(Diagnostic::error("newer_format", message).hint("a newer device-explorer saved it; update this one"))
}

/// Listings of whole machines, such as those of `pdsh nvidia-smi`, each behind its host's label.
pub(super) fn read_labelled(text: &str) -> Result<Option<Listing<'static>>> {
    let mut lines = text.lines().filter(|line| !line.trim_ascii().is_empty());
    if lines.clone().take(1000).filter(|line| split_label(line).is_none()).nth(8).is_some() || lines.nth(1).is_none() {
        return Ok(None);
    }
    let groups = Vec::from_iter(by_label(text).into_iter().filter(|(label, _)| !label.is_empty()));
    if groups.len() < 2 {
        return Ok(None);
    }
    let (mut snapshots, mut notes) = (Vec::new(), Vec::new());
    for (label, lines) in &groups {
        let listings = super::read_text(Cow::Borrowed(lines));
        let is_machine = |listings: &Vec<Listing>| listings.iter().any(|listing| listing.format.role <= Role::Tree);
        match listings.and_then(|it| is_machine(&it).then(|| combine::combine(it)).transpose()) {
            Ok(Some(mut snapshot)) if is_whole_host(&snapshot) => {
                name_after(label, &mut snapshot);
                snapshots.push(snapshot);
            }
            // The labels are something else, such as the numbers of the lines.
            Ok(_) => return Ok(None),
            Err(_) if notes.len() > snapshots.len() + 8 => return Ok(None),
            Err(problem) => {
                let message = format!("host {} is left out: {}", quoted(label), problem.message);
                notes.push(Diagnostic::warning("host_missing", message));
            }
        }
    }
    if snapshots.len() < 2 {
        return Ok(None);
    }
    let mut snapshot = cluster::join(snapshots)?;
    snapshot.notes.extend(notes);
    Ok(Some(HOSTS.listing(snapshot)))
}

/// One line of a longer listing lacks GPU 0, or the header.
fn is_whole_host(snapshot: &Snapshot) -> bool {
    snapshot.hosts[0].gpus().any(|gpu| gpu.ordinal() == 0)
        && snapshot.notes.iter().all(|it| it.kind != "guessed_columns")
}
