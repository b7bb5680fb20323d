//! What terminals and chat do to a listing changes nothing.

use proptest::prelude::*;
use proptest::sample::select;

use super::{SAMPLES, all_samples, open, without_lines};
use crate::base::testing::cases;
use crate::base::text::mess::mess;
use crate::machine::listings::read;

/// `N` stands for the number of the line.
const PREFIXES: &[&str] = &[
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

fn texts() -> impl Strategy<Value = String> {
    let mut saved = open(SAMPLES[0].1);
    saved.hosts[0].name = Some("box".to_owned());
    select(Vec::from_iter(all_samples().map(|sample| sample.1.to_owned()).chain([saved.to_line() + "\n"])))
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn every_format_reads_the_same_after_any_mix_of_changes(text in texts(), mess in mess(PREFIXES)) {
        prop_assert_eq!(read(&[("input", &mess.apply(&text))]).map(without_lines), Ok(open(&text)));
    }
}
