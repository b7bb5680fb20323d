//! An answer tells which lines it used, and warns of others that seem to matter.

use super::{all_samples, note_kinds, open, sample};
use crate::base::testing::test;
use crate::machine::listings::read;

#[test]
fn the_lines_that_were_used_are_enough_and_take_in_nothing_around_the_listing() {
    let saved = open(sample("smi-list.txt")).to_line() + "\n";
    for (name, text) in all_samples().map(|it| (it.0, it.1)).chain([("saved", &*saved)]) {
        let pasted = format!("export TOKEN=secret\n\n{text}\nmy password is secret\n");
        let snapshot = read(&[("input", pasted.as_bytes())]).unwrap();
        let used = pasted.split_inclusive('\n').zip(1..).filter(|(_, line)| snapshot.read[0].contains(*line));
        let used = String::from_iter(used.map(|it| it.0));
        assert!(!used.contains("secret"), "{name}: {used}");
        assert_eq!(open(&used), open(text), "{name}: {used}");
    }
}

#[test]
fn each_file_has_its_own_lines() {
    let list = format!("$ nvidia-smi -L\n{}", sample("smi-list.txt"));
    let snapshot = read(&[("a.txt", list.as_bytes()), ("b.txt", sample("smi-matrix.txt").as_bytes())]).unwrap();
    let sentences = Vec::from_iter(snapshot.read.iter().map(|read| read.sentence()));
    assert_eq!(sentences, [Some("Lines 2–6 of a.txt were used, and 1 other line was not.".to_owned()), None]);
}

#[test]
fn an_unread_line_that_looks_like_a_listing_a_host_or_an_error_is_named() {
    for (line, kind) in [
        ("Machine (64GB) Package L#0", "unread_listing"),
        ("ssh: connect to host n3 port 22: No route to host", "unread_error"),
        ("RuntimeError: CUDA driver initialization failed", "unread_error"),
        ("(Worker pid=1) ready [repeated 3x across cluster]", "unread_hosts"),
    ] {
        let snapshot = open(&format!("{}{line}\n", sample("smi-list.txt")));
        assert_eq!(note_kinds(&snapshot), [kind]);
        assert!(snapshot.notes[0].message.starts_with("line 6 "), "{}", snapshot.notes[0]);
    }
    assert_eq!(open(&format!("step 1: loss 0.5\n{}done\n", sample("smi-list.txt"))).notes, []);
}
