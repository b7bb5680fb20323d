//! `scontrol show nodes`, on several lines or one for each node, and the tables of `sinfo` that have a GRES column.

use indexmap::IndexMap;
use itertools::Itertools;

use super::inventory::{Entry, Inventory};
use super::mig::{self, Instances};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{LONGEST_HOST_NAME, expand_hosts};
use crate::base::wording::{counted, quoted};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, MAX_DEVICES};

/// How the states that keep jobs off a node start, in their long and short forms. Saving power is not among them.
const STATES: [(&[&str], &str); 9] = [
    (&["down"], "down"),
    (&["draining", "drng"], "draining"),
    (&["drain"], "drained"),
    (&["fail"], "failing"),
    (&["maint"], "under maintenance"),
    (&["inval"], "not as it is configured"),
    (&["not_respond", "no_respond"], "not responding"),
    (&["unk"], "in an unknown state"),
    (&["fut"], "not yet in service"),
];
const WIDEN: &str = "sinfo cuts each column to its width; `-o` without widths prints them whole";
/// The last field that every node has.
const LAST_FIELD: &str = "CurrentWatts=";

pub(super) fn read_scontrol(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, "NodeName=").is_none() || ["CPUTot=", " Arch="].iter().all(|it| scan::find(text, it).is_none())
    {
        return Ok(None);
    }
    let (mut inventory, mut left_out) = (Inventory::default(), Vec::new());
    let mut lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()).peekable();
    while let Some(first) = lines.next() {
        // slurm.conf and gres.conf have such lines too, with other keys.
        let second = first.split_ascii_whitespace().nth(1).map_or("", |word| scan::until(word, &['=']));
        let is_last = lines.peek().is_none();
        let is_known = |key: &&str| *key == second || is_last && key.starts_with(second);
        if !first.starts_with("NodeName=") || !["Arch", "CoresPerSocket", "CPUAlloc", "CPUTot"].iter().any(is_known) {
            continue;
        }
        if first.contains(" NodeName=") {
            return Err(Fault::malformed(first, "several nodes are on one line"));
        }
        let (mut record, mut is_whole) = (vec![first], first.contains(LAST_FIELD));
        let starts_record =
            |line: &str| ["NodeName=", "PartitionName=", "JobId="].iter().any(|it| line.starts_with(it));
        while let Some(line) = lines.next_if(|line| !starts_record(line) && (!is_whole || is_fields(line))) {
            record.extend(line.contains('=').then_some(line));
            is_whole |= line.contains(LAST_FIELD);
        }
        let last = record[record.len() - 1];
        marks.used_through(first, last);
        let field =
            |key| record.iter().flat_map(|line| line.split_ascii_whitespace()).find_map(|it| it.strip_prefix(key));
        let name = scan::head(field("NodeName=").unwrap_or_default(), LONGEST_HOST_NAME);
        let Some(gres) = field("Gres=").filter(|gres| !scan::ends_text(text, gres)) else {
            left_out.push((name, last));
            continue;
        };
        // Who gave the reason and when follows it in brackets.
        let reason = record.iter().find_map(|line| scan::after(line, "Reason=")).unwrap_or_default();
        let signed =
            scan::around(reason, " [").find(|(_, rest)| scan::until(scan::head(rest, 80), &[']']).contains('@'));
        let mut entry = entry(gres, field("State=").unwrap_or_default(), signed.map_or(reason, |it| it.0))?;
        // A node is never down or drained without a reason.
        let lacks_reason =
            signed.is_none() && entry.problems.iter().any(|it| it.starts_with("down") || it.starts_with("drain"));
        let is_last = lines.peek().is_none_or(|line| scan::ends_text(text, line) && !line.contains('='));
        if is_last && (!is_whole || lacks_reason) {
            marks.doubt(Fault::cut(last, format!("it ends within {}, so nodes may be missing", quoted(name))));
        }
        // It is 1 where slurm.conf does not say.
        entry.memory_bytes = scan::size(field("RealMemory=").filter(|&size| size != "1").unwrap_or_default(), 20)?;
        inventory.add(Some(name), entry, first)?;
    }
    inventory.finish(&left_out, "Gres", marks)
}

fn is_fields(line: &str) -> bool {
    let is_key =
        |key: &str| key.starts_with(char::is_uppercase) && key.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    line.split_once('=').is_some_and(|(key, _)| is_key(key))
}

pub(super) fn read_sinfo(text: &str, marks: &mut Marks) -> Reading {
    if scan::find(text, "GRES").is_none() {
        return Ok(None);
    }
    let (mut inventory, mut lines) =
        (Inventory::default(), text.lines().filter(|line| !line.trim_ascii().is_empty()).peekable());
    while let Some(header) = lines.next() {
        // squeue has such columns too, and counts what jobs ask for.
        let columns = if header.contains("GRES") && !header.contains("JOBID") { cells(header) } else { continue };
        let column = |names: &[&str]| columns.iter().position(|column| names.contains(column));
        let Some((hosts, gres)) = column(&["NODELIST", "HOSTNAMES"]).zip(column(&["GRES"])) else { continue };
        let [state, reason, count] = ["STATE", "REASON", "NODES"].map(|name| column(&[name]));
        let is_row = |line: &&str| {
            line.contains("gpu:") && !line.contains("=gpu:") || cells(line).get(gres).is_some_and(|it| is_gres(it))
        };
        while let Some(line) = lines.next_if(is_row) {
            let row = cells(line);
            if count.and_then(|at| row.get(at)) == Some(&"0") {
                marks.used_through(header, line);
                continue;
            }
            if row.len() < columns.len() || row.len() > columns.len() && reason != Some(columns.len() - 1) {
                let message = format!("the row has {}, and the header {}", counted(row.len(), "cell"), columns.len());
                return Err(Fault::malformed(line, message).hint(WIDEN));
            }
            let names = expand(row[hosts])?;
            if count.is_some_and(|count| row[count].parse() != Ok(names.len())) {
                return Err(Fault::cut(line, format!("{} does not name all the nodes of its row", quoted(row[hosts]))));
            }
            if state.is_some_and(|at| scan::ends_text(text, row[at]) && is_half_a_state(row[at])) {
                marks.doubt(Fault::cut(line, "it ends within the state of a node"));
            }
            let reason = reason.map(|at| row[at..=at + row.len() - columns.len()].join(" ")).filter(|it| it != "none");
            let entry = entry(row[gres], state.map_or("", |at| row[at]), &reason.unwrap_or_default())?;
            names.iter().try_for_each(|name| inventory.add(Some(name), entry.clone(), line))?;
            marks.used_through(header, line);
        }
        // What stopped the table may be half a row, or stand for rows that were left out.
        let is_unfinished = |line: &&&str| {
            let is_next = text.strip_suffix(**line).is_some_and(|above| !above.ends_with("\n\n"));
            is_next && (1..columns.len()).contains(&cells(line).len())
        };
        if let Some(line) =
            lines.peek().filter(|line| is_unfinished(line) || line.contains("...") || line.contains('…'))
        {
            marks.doubt(Fault::cut(line, "rows may be missing"));
        }
    }
    marks.doubts.truncate(1);
    Ok(inventory.into_cluster())
}

fn is_half_a_state(word: &str) -> bool {
    const WORDS: &str = "alloc allocated comp completing down drain drained draining drng fail failg failing futr future \
        idle inval maint mix mixed planned plnd reserved resv unk unknown";
    WORDS.split(' ').any(|state| state.starts_with(word)) && WORDS.split(' ').all(|state| state != word)
}

fn cells(line: &str) -> Vec<&str> {
    line.split([' ', '\t', '|']).filter(|cell| !cell.is_empty()).collect()
}

fn is_gres(cell: &str) -> bool {
    cell == "(null)"
        || cell.split_once(':').is_some_and(|(name, rest)| name.starts_with(char::is_lowercase) && !rest.is_empty())
}

/// Splits at the commas that are outside brackets.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    list.split(move |c| {
        is_inside = matches!(c, '(' | '[') || is_inside && !matches!(c, ')' | ']');
        c == ',' && !is_inside
    })
}

fn expand(list: &str) -> Result<Vec<String>> {
    expand_hosts(list, MAX_DEVICES).ok_or_else(|| {
        let most = counted(MAX_DEVICES, "node");
        Fault::malformed(list, format!("{} is not a whole list of nodes, or is past the limit of {most}", quoted(list)))
            .hint(WIDEN)
    })
}

/// `gres` is a list of `name:type:count(sockets)`, in which shards and MPS are shares of the GPUs.
fn entry(gres: &str, state: &str, reason: &str) -> Result<Entry> {
    let mut entry = Entry { problems: Vec::from_iter(problem(state, reason)), ..Entry::default() };
    let mut split: IndexMap<&str, Vec<Instances>> = IndexMap::new();
    let gpu = |model| Device { model: scan::known(model), ..roster::gpu(0) };
    for item in items(gres) {
        let mut parts =
            scan::until(item, &['(']).trim_start_matches("gres/").split(':').filter(|&it| it != "no_consume");
        let name = parts.next().unwrap_or_default();
        if name != "gpu" {
            if ["gpu", "npu", "tpu", "hpu", "gaudi"].iter().any(|kind| name.ends_with(kind)) {
                entry.notes.push(Diagnostic::warning(
                    "unknown_resource",
                    format!("the resource {} is left out", quoted(name)),
                ));
            }
            continue;
        }
        let count = parts.next_back().and_then(|count| count.parse().ok());
        let count = count.ok_or_else(|| Fault::cut(item, format!("{} has no count", quoted(item))).hint(WIDEN))?;
        let kind = parts.next().unwrap_or_default();
        match Instances::named(kind, count) {
            Some((model, instances)) => split.entry(model).or_default().push(instances),
            None => _ = entry.add_gpus(count, &gpu(kind), item)?,
        }
    }
    for (model, instances) in split {
        mig::add_cards(&mut entry, &instances, &gpu(model), gres)?;
    }
    if items(gres).last().is_some_and(|last| last.contains('(') != last.ends_with(')') || !last.contains([':', '('])) {
        let warning = Diagnostic::warning("maybe_cut", "the list of GRES looks cut short, so GPUs may be missing");
        entry.notes.push(warning.hint(WIDEN));
    }
    Ok(entry)
}

/// From a state such as `IDLE+DRAIN` or `down*`.
fn problem(state: &str, reason: &str) -> Option<String> {
    let state = state.to_ascii_lowercase().replace('*', "+not_responding");
    let is_busy = state.starts_with("mix") || state.starts_with("alloc");
    let words = state.split('+').filter_map(|flag| {
        let (_, words) = STATES.iter().find(|(starts, _)| starts.iter().any(|start| flag.starts_with(start)))?;
        Some(if is_busy && *words == "drained" { "draining" } else { *words })
    });
    let words = words.unique().join(", ");
    let reason = scan::known(reason).map(|reason| format!(" ({reason})"));
    (!words.is_empty()).then(|| words + &reason.unwrap_or_default())
}
