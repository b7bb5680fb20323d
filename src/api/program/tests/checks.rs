use super::*;
use crate::base::testing::test;

fn step() -> String {
    sending(
        4,
        &[
            line(10, "f32[2000000]", "all-gather", "{{0,1},{2,3}}"),
            line(20, "f32[1000000]", "all-reduce", "{{0,2},{1,3}}"),
        ],
    )
}

fn checked(forbid: &str, max_bytes: &str) -> Result<(bool, String)> {
    let options =
        ProgramOptions { forbid: vec![forbid.into()], max_bytes: Some(max_bytes.into()), ..shaped("data=2,model=2") };
    ask(&step(), &options, None).map(|mut report| (report.ok, report.checks.remove(0).message))
}

#[test]
fn a_forbidden_collective_is_named_by_its_line() {
    for (rule, at) in [("all-gather", 10), ("AllGather:model", 10), ("psum", 20), ("any: data", 20)] {
        let (ok, message) = checked(rule, "").unwrap();
        assert!(!ok && message.ends_with(&format!("from train.py:{at} (3.81 MiB)")), "{message}");
    }
    assert!(checked("all-gather:data", "").unwrap().0 && checked("all-to-all", "").unwrap().0);
}

#[test]
fn a_check_that_could_never_fail_is_refused() {
    assert_eq!(
        ["all-gahter", "all-gather:modle", "all-gather:"].map(|rule| checked(rule, "").unwrap_err().kind),
        ["unknown_op", "no_such_axis", "no_such_axis"]
    );
    let without_mesh = ProgramOptions { forbid: vec!["any:data".into()], ..ProgramOptions::default() };
    assert_eq!(ask(&step(), &without_mesh, None).err().unwrap().kind, "no_mesh");
}

#[test]
fn the_limit_on_bytes_is_exact() {
    assert!(checked("", "8MB").unwrap().0 && !checked("", "0").unwrap().0);
    let (ok, message) = checked("", "7999999").unwrap();
    assert!(
        !ok && message.contains("8,000,000 B in a step, which is over 7,999,999 B; most is from train.py:10"),
        "{message}"
    );
}

fn compared(new: &str) -> (bool, Vec<String>) {
    let programs = Programs { program: &read(new).unwrap(), against: Some(&read(&step()).unwrap()), machine: None };
    let report = run(&ProgramOptions::default(), programs, &mut Session::default()).unwrap();
    let words = |it: &Change| format!("{} {}", it.source.as_ref().unwrap(), it.change.word());
    (report.ok, report.changes.unwrap().iter().map(words).collect())
}

#[test]
fn other_names_folders_and_line_numbers_are_no_change() {
    let moved = step()
        .replace("c10", "other")
        .replace("/a/", "/b/")
        .replace("line=20", "line=30")
        .replace("line=10", "line=20");
    assert_eq!(compared(&moved), (true, vec![]));
}

#[test]
fn what_is_added_or_grows_fails_and_what_goes_does_not() {
    let grown = step().replace("2000000", "4000000").replace("{{0,1},{2,3}}", "{}");
    assert_eq!(compared(&grown), (false, vec!["train.py:10 grew".to_owned()]));
    let other = compared(&step().replace("all-reduce", "all-to-all"));
    assert_eq!(other, (false, vec!["train.py:20 removed".to_owned(), "train.py:20 added".to_owned()]));
    assert_eq!(compared(&step().replace("all-reduce", "negate")), (true, vec!["train.py:20 removed".to_owned()]));
}
