//! A listing that is cut at any byte is refused, or carries a warning, or says nothing that the whole does not.

use serde_json::Value;

use super::{all_samples, note_kinds, open, refusal};
use crate::base::diagnostic::Severity;
use crate::machine::listings::read;
use crate::machine::snapshot::Snapshot;

/// Formats with no mark at their end, in which a cut between two entries cannot show.
const OPEN_ENDED: &[&str] = &[
    "smi-list",
    "smi-nvlink",
    "smi-query",
    "smi-table",
    "tf-log",
    "tf-found",
    "names",
    "x10.",
    "lspci.",
    "lspci-verbose",
    "amd-smi-static",
    "kubectl-describe",
    "scontrol",
    "sinfo",
];

/// Ends at which what is left could be a whole listing: a driver may have a version of two parts, and a bridge no card.
const COULD_BE_WHOLE: &[&str] = &[", 550.54", "[81]--"];

fn warnings(snapshot: &Snapshot) -> Vec<&str> {
    // That note says that `XGMI1` stands for one link or more.
    let doubts = snapshot.notes.iter().filter(|note| note.severity != Severity::Note || note.kind == "xgmi_count");
    doubts.map(|note| note.kind.as_str()).collect()
}

/// The path to a value of `part` that `whole` does not have.
fn untruth(part: &Value, whole: &Value) -> Option<String> {
    let among = |part: &Value| {
        let mut found = whole.as_array().into_iter().flatten().map(|whole| untruth(part, whole));
        found.all(|it| it.is_some()).then(|| part.to_string())
    };
    match part {
        Value::Null | Value::Bool(false) => None,
        Value::Array(items) => items.iter().find_map(among),
        Value::Object(fields) => fields.iter().find_map(|(key, value)| untruth(value, &whole[key])),
        _ => (part != whole).then(|| part.to_string()),
    }
}

fn facts(snapshot: &Snapshot) -> Value {
    let mut hosts = snapshot.hosts.clone();
    // `NIC0` is the card's name until the legend gives another.
    hosts.iter_mut().for_each(|host| host.nics.retain(|nic| !nic.name.starts_with("NIC")));
    hosts.iter_mut().for_each(|host| host.become_task("any", 0));
    serde_json::to_value(hosts).unwrap()
}

fn size(snapshot: &Snapshot) -> [usize; 2] {
    [snapshot.devices().count(), snapshot.hosts[0].links.len()]
}

#[test]
fn no_cut_of_any_sample_passes_in_silence() {
    let saved = open(super::sample("smi-matrix.txt")).to_line();
    let mut faults = Vec::new();
    for (name, text) in all_samples().map(|it| (it.0, it.1)).chain([("saved", &*saved)]) {
        let whole = open(text);
        let all_facts = facts(&whole);
        for end in (0..text.len()).filter(|&end| text.is_char_boundary(end)) {
            let (kept, lost) = text.split_at(end);
            let part = match read(&[("input", kept.as_bytes())]) {
                Ok(part) if warnings(&part).iter().all(|kind| warnings(&whole).contains(kind)) => part,
                Ok(_) => continue,
                Err(problem) => {
                    assert!(!problem.hints.is_empty(), "{problem}");
                    continue;
                }
            };
            // Half a line that lists no device is a cut between two entries.
            let line_end =
                end + if kept.trim_end_matches([' ', '\t']).ends_with('\n') { 0 } else { lost.find('\n').unwrap_or(0) };
            let loses_no_entry =
                || read(&[("input", &text.as_bytes()[..line_end])]).is_ok_and(|it| size(&it) == size(&part));
            let may_be_less =
                OPEN_ENDED.iter().any(|it| name.starts_with(it)) && (name.starts_with("tf-") || loses_no_entry());
            let is_less = size(&part) != size(&whole);
            let fault = untruth(&facts(&part), &all_facts).or((is_less && !may_be_less).then(|| "less".into()));
            let line = kept.rsplit('\n').next().unwrap();
            let shows = !line.starts_with('#') && !COULD_BE_WHOLE.iter().any(|end| line.ends_with(end));
            faults.extend(
                fault.filter(|_| shows).map(|fault| format!("{name} at {line:?}: {}", &fault[..fault.len().min(60)])),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_whole_listing_needs_no_final_line_break_and_may_be_followed_by_a_prompt() {
    for (name, text, _) in all_samples() {
        for changed in [text.trim_end().to_owned(), format!("{text}me@box:~$ "), format!("{text}\n$ exi")] {
            assert_eq!(open(&changed).notes, open(text).notes, "{name}");
            assert_eq!(open(&changed), open(text), "{name}");
        }
    }
}

#[test]
fn half_a_value_at_the_end_is_doubted() {
    for text in [
        "GPU 0: NVIDIA H20",
        "name, memory.used [MiB], memory.total [MiB]\nTesla T4, 512, 2",
        "name, memory.total [MiB]\nTesla T4, 15360 MiB\nTesla P4, 819",
        "name, memory.total [MiB]\nTesla T4, 15360\nTesla T4, 1536",
        "name, uuid\nTesla T4, GPU-0a1b",
        "\tGPU0\tGPU1\tCPU Affinity\nGPU0\tX\tSYS\t0-23,48-71\nGPU1\tSYS\tX\t24-4",
        "\tGPU0\tGPU1\tCPU Affinity\nGPU0\tX\tSYS\t0-23,48-71\nGPU1\tSYS\tX\t24-47",
    ] {
        assert_eq!(note_kinds(&open(text)), ["maybe_cut"], "{text}");
    }
    for text in
        ["[CudaDevice(id=0), CudaDevice(id=1)", "[[cuda(id=0) cuda(id=1)]", "[cuda(id=0)]\n[cuda(id=1)", "['TPU:0'"]
    {
        assert!(refusal(text).contains("never closed"), "{text}");
    }
}
