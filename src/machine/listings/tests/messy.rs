//! What terminals and chat do to a listing changes nothing.

#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use super::{SAMPLES, open};
use crate::machine::listings::read;

const PROMPTS: [&str; 6] = [
    "$ cat listing.txt\n",
    "(base) me@box:~/work$ ./show --all\n",
    "PS C:\\Users\\me> .\\show.exe\n",
    ">>> print(devices)\n",
    "In [7]: devices\n",
    "root@pod-1:/# show\n",
];

/// `N` stands for the number of the line.
const PREFIXES: [&str; 14] = [
    "> ",
    "    ",
    "# ",
    "// ",
    "node7: ",
    " 3: ",
    "N: ",
    "[rank0]: ",
    "[1,0]<stdout>:",
    "(Worker pid=812) ",
    "trainer_1  | ",
    "2025-03-01T10:00:00.NZ [pod/train-0/main] ",
    "I0301 10:00:00.N 77 run.py:12] ",
    "job N out -- ",
];

fn mangled(text: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut text = text.to_owned();
    if random.bool() {
        text = text.replace('\t', ["    ", " ", "\u{a0}\u{a0}"][random.usize(..3)]);
    }
    if random.bool() {
        let prefix = PREFIXES[random.usize(..PREFIXES.len())];
        let line = |(index, line): (usize, &str)| format!("{}{line}\n", prefix.replace('N', &index.to_string()));
        text = text.lines().enumerate().map(line).collect();
    }
    if random.bool() {
        text.insert_str(0, PROMPTS[random.usize(..PROMPTS.len())]);
    }
    if random.bool() {
        text = format!("```{}\n{text}```\n", ["", "text", "console"][random.usize(..3)]);
    }
    if random.bool() {
        text = text.replace('\n', "\r\n");
    }
    let marked = format!("\u{feff}{text}");
    match random.u8(..4) {
        0 => text.into_bytes(),
        1 => marked.into_bytes(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

#[test]
fn every_format_reads_the_same_after_any_mix_of_changes() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut saved = open(SAMPLES[0].1);
    saved.hosts[0].name = Some("box".to_owned());
    let saved = saved.to_line() + "\n";
    for (name, text) in SAMPLES.iter().map(|sample| (sample.0, sample.1)).chain([("saved", saved.as_str())]) {
        let expected = open(text);
        for _ in 0..60 {
            let bytes = mangled(text, &mut random);
            let shown = || crate::base::text::decode(&bytes).into_owned();
            assert_eq!(read(&[("input", &bytes)]).as_ref(), Ok(&expected), "{name}:\n{}", shown());
        }
    }
}

#[test]
fn no_cut_of_a_sample_panics_or_gives_an_unsound_snapshot() {
    for (_, text, _) in SAMPLES {
        let whole = open(text).devices().count();
        for end in (0..text.len()).step_by(text.len() / 40 + 1) {
            match read(&[("input", &text.as_bytes()[..end])]) {
                Ok(snapshot) => assert!(snapshot.devices().count() <= whole, "{}", &text[..end]),
                Err(problem) => assert!(!problem.hints.is_empty(), "{problem}"),
            }
        }
    }
}
