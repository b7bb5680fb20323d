//! Output gathered from many hosts by `srun --label`, `pdsh` or `gcloud … --worker=all`.

use super::formats::{HOSTS, Listing, Role, SAVED};
use super::{combine, scan};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{Paste, Sender};
use crate::base::wording::quoted;
use crate::machine::cluster;
use crate::machine::snapshot::{FORMAT, Snapshot};

/// What each host printed, in the order of their labels.
fn by_sender<'a>(paste: &'a Paste) -> Vec<(Option<Sender<'a>>, Paste<'static>)> {
    let mut parts = paste.by_sender();
    parts.sort_by_cached_key(|(sender, _)| sender.map(|sender| cluster::natural_key(&sender.to_string())));
    parts
}

fn name_after(sender: Option<Sender>, snapshot: &mut Snapshot) {
    if let ([host], Some(Sender::Host(name))) = (&mut snapshot.hosts[..], sender) {
        host.name.get_or_insert_with(|| name.to_owned());
    }
}

fn left_out(sender: Option<Sender>, why: &str) -> Diagnostic {
    let host = sender.map_or("a host".to_owned(), |sender| format!("host {}", quoted(&sender.to_string())));
    Diagnostic::warning("host_missing", format!("{host} is left out: {why}"))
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
pub(super) fn read_saved(paste: &Paste) -> Result<Vec<Listing<'static>>> {
    let is_number = |rest| scan::skip(rest, ":").and_then(scan::leading_number).is_some();
    if !scan::around(paste.text(), "\"format\"").any(|(_, rest)| is_number(rest)) {
        return Ok(Vec::new());
    }
    let (mut snapshots, mut failures, mut silent) = (Vec::new(), Vec::new(), Vec::new());
    for (sender, part) in by_sender(paste) {
        // srun breaks a long line into labelled pieces, and a terminal wraps one.
        let part = if sender.is_none() { part.undecorated() } else { part };
        let joined = part.unbroken();
        let (first, failed) = (snapshots.len(), failures.len());
        let mut starts = saved_starts(&joined).peekable();
        while let Some((json, format)) = starts.next() {
            check_format(format)?;
            match Snapshot::from_json(&json[..json.len() - starts.peek().map_or(0, |next| next.0.len())]) {
                Ok(snapshot) => snapshots.push(snapshot),
                Err(problem) => failures.push((sender, problem)),
            }
        }
        snapshots[first..].iter_mut().for_each(|snapshot| name_after(sender, snapshot));
        // Without labels, hosts come in the order in which they happened to answer.
        snapshots[first..].sort_by_cached_key(|it| cluster::natural_key(it.hosts[0].name.as_deref().unwrap_or("")));
        // Tools put their own messages behind a word and a colon too, but that word has no number.
        let is_host = sender.is_some_and(|sender| sender.to_string().contains(|c: char| c.is_ascii_digit()));
        if is_host && (first, failed) == (snapshots.len(), failures.len()) {
            silent.push(left_out(sender, &format!("it printed {}", quoted(scan::until(part.text(), &['\n'])))));
        }
    }
    let Some(first) = snapshots.first_mut() else { return failures.pop().map_or(Ok(Vec::new()), |it| Err(it.1)) };
    let notes = failures.iter().map(|(sender, problem)| left_out(*sender, &problem.message)).chain(silent);
    first.notes.extend(notes.map(|note| note.hint("run `device-explorer snapshot` there again")));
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
pub(super) fn read_labelled(paste: &Paste) -> Result<Option<Listing<'static>>> {
    let mut lines = paste.lines().filter(|line| line.sender.is_some() || !line.text.trim_ascii().is_empty());
    if lines.clone().take(1000).filter(|line| line.sender.is_none()).nth(8).is_some() || lines.nth(1).is_none() {
        return Ok(None);
    }
    let groups = Vec::from_iter(by_sender(paste).into_iter().filter(|(sender, _)| sender.is_some()));
    if groups.len() < 2 {
        return Ok(None);
    }
    let (mut snapshots, mut notes) = (Vec::new(), Vec::new());
    for (sender, part) in groups {
        let listings = super::read_text(part);
        let is_machine = |listings: &Vec<Listing>| listings.iter().any(|listing| listing.format.role <= Role::Tree);
        match listings.and_then(|it| is_machine(&it).then(|| combine::combine(it)).transpose()) {
            Ok(Some(mut snapshot)) if is_whole_host(&snapshot) => {
                name_after(sender, &mut snapshot);
                snapshots.push(snapshot);
            }
            // The labels are something else, such as the numbers of the lines.
            Ok(_) => return Ok(None),
            Err(_) if notes.len() > snapshots.len() + 8 => return Ok(None),
            Err(problem) => notes.push(left_out(sender, &problem.message)),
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
