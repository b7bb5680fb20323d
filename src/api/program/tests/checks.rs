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

#[test]
fn a_renamed_file_is_no_change_but_another_axis_is() {
    assert_eq!(compared(&step().replace("train.py", "model.py")), (true, vec![]));
    let turned = compared(&step().replace("{{0,2},{1,3}}", "{{0,1},{2,3}}"));
    assert_eq!(turned, (false, vec!["train.py:20 regrouped".to_owned()]));
}

fn changes_between(old: &str, new: &str) -> Vec<(u32, &'static str)> {
    let [old, new] = [old, new].map(|text| read(text).unwrap().collectives);
    compare::changes(&old, &new, true).into_iter().map(|it| (it.source.unwrap().line, it.change.word())).collect()
}

#[test]
fn lines_that_move_and_change_at_once_keep_their_order() {
    let gathers = |lines: [(u32, u32); 2]| {
        sending(2, &lines.map(|(at, size)| line(at, &format!("f32[{size}]"), "all-gather", "{}")))
    };
    let found = changes_between(&gathers([(5, 900), (6, 100)]), &gathers([(6, 50), (7, 800)]));
    assert_eq!(found, [(6, "shrank"), (7, "grew")]);
}

#[test]
fn a_count_that_becomes_unknown_is_no_saving() {
    let looped = |config: &str| {
        let callees = format!(
            "body {{\nROOT x = f32[8] parameter(0)\n{}}}\ntest {{\nROOT x = f32[8] parameter(0)\n}}",
            line(9, "f32[8]", "all-reduce", "{}")
        );
        module(2, &callees, &format!("x = f32[8] parameter(0)\ny = f32[8] while(x), condition=test, body=body{config}"))
    };
    let counted = looped(r#", backend_config={"known_trip_count":{"n":"10"}}"#);
    assert_eq!(changes_between(&counted, &looped("")), [(9, "uncounted")]);
    let limited = ProgramOptions { max_bytes: Some("1GiB".into()), ..ProgramOptions::default() };
    assert_eq!([counted, looped("")].map(|text| ask(&text, &limited, None).unwrap().ok), [true, false]);
}

#[test]
fn a_dump_that_may_hold_an_earlier_run_cannot_be_checked() {
    let (text, names) =
        (step(), ["module_0.jit_step.cpu_after_optimizations.txt", "module_6.jit_step.cpu_after_optimizations.txt"]);
    let program = &open(&names.map(|name| (name, text.as_bytes()))).unwrap();
    let ask = |options| run(&options, Programs { program, against: None, machine: None }, &mut Session::default());
    assert!(kinds(&ask(ProgramOptions::default()).unwrap().notes).contains(&"repeated_module"));
    let limited = ProgramOptions { max_bytes: Some("1GiB".into()), ..ProgramOptions::default() };
    assert_eq!(ask(limited).err().unwrap().kind, "repeated_module");
}

#[test]
fn of_two_meshes_the_user_must_choose_one() {
    let parameter = |at, mesh| format!("p{at} = f32[2] parameter({at}), sharding={{mesh[{mesh}], replicated}}\n");
    let text = module(4, "", &(parameter(0, "'data'=2,'model'=2") + &parameter(1, "'model'=2,'data'=2")));
    assert_eq!(kinds(&report(&text).notes)[0], "several_meshes");
    let checked = |options| ask(&text, &ProgramOptions { forbid: vec!["any:data".into()], ..options }, None).is_ok();
    assert_eq!([ProgramOptions::default(), shaped("data=2,model=2")].map(checked), [false, true]);
}
