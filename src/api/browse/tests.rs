use super::*;
use crate::api::place::PlaceOptions;
use crate::api::place::lines::{Field, Line};
use crate::api::{Attachment, Query};
use crate::base::testing::test;
use crate::machine::device::DeviceName;
use crate::machine::presets;
use crate::view::document::Phrase;
use crate::view::placement::{calls_sentence, placement_sentence};

const EXAMPLE: &[u8] = include_bytes!("../../../www/examples/saved_model.pb");
const REGISTRY: &[u8] = include_bytes!("../../../www/data/registry.txt.gz");
const CLASSIFY: &str = "StatefulPartitionedCall/classify/StatefulPartitionedCall";
const TICKET: u32 = 5;

fn wish(ticket: u32, model: u32, scenario: Scenario) -> Show {
    let snapshot = presets::open("cpu=1,gpu=2", None).unwrap();
    Show { ticket, model, name: "model".into(), snapshot, scenario }
}

impl Session {
    fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Answer> {
        self.ask_with(query, Vec::new())
    }

    fn ask_with<Q: Query>(&mut self, query: Q, files: Vec<Attachment>) -> Result<Q::Answer> {
        query.answer(&files, self)
    }
}

fn files(model: &[u8]) -> Vec<Attachment> {
    vec![Rc::new(model.to_vec()), Rc::new(REGISTRY)]
}

fn showing(model: &[u8], scenario: Scenario) -> (Session, Overview) {
    let mut session = Session::default();
    let Showing::Ready(overview) = session.ask_with(wish(TICKET, 0, scenario), files(model)).unwrap() else {
        panic!("not ready")
    };
    (session, *overview)
}

fn rows(session: &mut Session, table: Table) -> Vec<Line> {
    session.ask(Rows { ticket: TICKET, table, start: 0, count: u32::MAX }).unwrap().lines
}

fn found(session: &mut Session, search: &str) -> Vec<String> {
    rows(session, Table::Ops { search: search.into(), order: None }).into_iter().filter_map(|line| line.key).collect()
}

fn level(session: &mut Session, scope: Option<&str>) -> Level {
    session
        .ask(DrawLevel { ticket: TICKET, scope: scope.map(str::to_owned), search: "op:Tanh".into(), selected: None })
        .unwrap()
}

fn device(kind: &str, id: i32) -> Field {
    Field::Device(Some(DeviceName::local(kind, id)))
}

#[test]
fn files_are_asked_for_once_and_a_bad_one_leaves_the_placement() {
    let mut session = Session::default();
    let mut ask = |ticket, model, files| session.ask_with(wish(ticket, model, Scenario::default()), files);
    assert!(matches!(ask(1, 0, Vec::new()), Ok(Showing::Needs { registry: true })));
    assert!(matches!(ask(1, 0, files(EXAMPLE)), Ok(Showing::Ready(_))));
    assert!(matches!(ask(TICKET, 0, Vec::new()), Ok(Showing::Ready(_))));
    assert!(matches!(ask(6, 1, Vec::new()), Ok(Showing::Needs { registry: false })));
    assert_eq!(ask(6, 1, files(b"nonsense")).err().unwrap().kind, "not_a_model");
    assert_eq!(ask(2, 0, Vec::new()).err().unwrap().kind, STALE);
    assert_eq!(found(&mut session, "").len(), 91);
    assert_eq!(session.ask(CountCalls { ticket: 1 }).err().unwrap().kind, STALE);
}

#[test]
fn each_number_of_a_sentence_finds_as_many_rows() {
    let (mut session, overview) = showing(EXAMPLE, Scenario::default());
    let counts = session.ask(CountCalls { ticket: TICKET }).unwrap();
    let mut check = |phrases: Vec<Phrase>, table: fn(String) -> Table| {
        let filters: Vec<_> = phrases.into_iter().filter_map(|phrase| Some((phrase.text, phrase.filter?))).collect();
        assert!(filters.len() >= 4);
        for (text, search) in filters {
            assert_eq!(text.split(' ').next().unwrap(), rows(&mut session, table(search)).len().to_string(), "{text}");
        }
    };
    check(placement_sentence(&overview.summary), |search| Table::Ops { search, order: None });
    check(calls_sentence(&overview.summary, &counts), |search| Table::Calls { search, toggled: Vec::new() });
}

#[test]
fn search_terms_combine() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    assert_eq!(found(&mut session, "OP:matmul device: GPU:1"), [format!("{CLASSIFY}/MatMul")]);
    assert_eq!(found(&mut session, "op:Tanh,Relu -dense/"), [format!("{CLASSIFY}/squash/Tanh")]);
    assert_eq!(found(&mut session, "device:").len(), 91);
    assert!(found(&mut session, "reason:whim").is_empty());
    let order = Some(OpOrder { column: 0, descending: true });
    assert_eq!(rows(&mut session, Table::Ops { search: String::new(), order })[0].key.as_deref(), Some("unknown_1"));
}

#[test]
fn what_the_table_of_ops_shows_can_be_searched_for() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    for (search, same) in [
        ("device:/GPU:1", "device:gpu:1"),
        ("device:/device:GPU:1", "device:gpu:1"),
        ("GPU:1", "device:gpu:1"),
        ("gpu", "device:gpu"),
        ("reason:pinned", "reason:requested,caller"),
        ("pinned", "reason:requested,caller"),
        ("reason:\"have no GPU kernel\"", "reason:no_kernel"),
        ("reason:restricts", "reason:default"),
    ] {
        let wanted = found(&mut session, same);
        assert!(!wanted.is_empty() && found(&mut session, search) == wanted, "{search}");
    }
    for line in rows(&mut session, Table::Ops { search: String::new(), order: None }) {
        let Some(Field::Why(why)) = line.fields.last() else { panic!("no reason") };
        assert!(found(&mut session, &format!("reason:\"{why}\"")).contains(line.key.as_ref().unwrap()), "{why}");
    }
}

#[test]
fn each_column_of_the_calls_can_be_searched_for() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    let mut calls = |search: &str| {
        let lines = rows(&mut session, Table::Calls { search: search.into(), toggled: Vec::new() });
        Vec::from_iter(lines.into_iter().filter_map(|line| line.key))
    };
    let squash = format!("{CLASSIFY}/squash");
    for search in ["call:/squash", "function:squash", "single_device", "requested:/GPU:1", "runs:GPU:1", "GPU:1"] {
        let found = calls(search);
        assert!(found.contains(&squash) && found.len() < 9, "{search}: {found:?}");
    }
    assert!(!calls("runs:cpu").is_empty() && !calls("runs:cpu").contains(&squash));
    assert_eq!(calls("requested:nothing").len() + calls("requested:cpu,gpu").len(), 9);
}

#[test]
fn a_search_that_finds_nothing_names_the_term_to_blame() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    let mut blamed = |search: &str| {
        let table = Table::Ops { search: search.into(), order: None };
        let term = session.ask(Rows { ticket: TICKET, table, start: 0, count: 1 }).unwrap().culprit?;
        Some(format!("{}:{}", term.key, term.values[0]))
    };
    assert_eq!(blamed("op:Tanh -colour:red").as_deref(), Some("colour:red"));
    assert_eq!(blamed("op:Tanh reason:whim").as_deref(), Some("reason:whim"));
    assert_eq!(blamed("GPU:7").as_deref(), Some(":gpu:7"));
    assert_eq!(blamed("op:Tanh op:MatMul"), None);
}

#[test]
fn calls_come_after_their_parents_and_fold() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    let mut depths = |toggled: &[&str]| -> Vec<u16> {
        let table = Table::Calls { search: String::new(), toggled: toggled.iter().map(|&name| name.into()).collect() };
        let depth =
            |line: Line| if let Field::Branch { depth, .. } = line.fields[0] { depth } else { panic!("no branch") };
        rows(&mut session, table).into_iter().map(depth).collect()
    };
    assert_eq!(depths(&[]), [0, 1, 1, 2, 1, 2, 2, 2, 2]);
    assert_eq!(depths(&[CLASSIFY]), [0, 1, 1, 2, 1]);
    let folded = Table::Calls { search: String::new(), toggled: vec![CLASSIFY.into()] };
    assert_eq!(rows(&mut session, folded.unfolded()).len(), 9);
}

#[test]
fn a_what_if_is_shown_with_what_it_moves() {
    let call = format!("{CLASSIFY}/squash");
    let options = PlaceOptions { call: Some(call.clone()), policy: Some("multi_device".into()), ..Default::default() };
    let (mut session, _) = showing(EXAMPLE, Scenario { options, ..Scenario::default() });
    let tanh =
        |lines: Vec<Line>| lines.into_iter().find(|line| line.key == Some(format!("{call}/Tanh"))).unwrap().fields;
    assert_eq!(tanh(rows(&mut session, Table::Moved(Change::WhatIf)))[1..3], [device("GPU", 1), device("CPU", 0)]);
    let request = || Field::Request("CPU:0".into());
    assert_eq!(
        tanh(rows(&mut session, Table::CallNodes(call.clone())))[3..6],
        [request(), request(), device("CPU", 0)]
    );
}

#[test]
fn an_op_that_moves_is_explained_on_both_sides() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    let stays = rows(&mut session, Table::Calls { search: "inlined:no".into(), toggled: Vec::new() }).remove(0).key;
    let what_if = |call| PlaceOptions { call, policy: Some("multi_device".into()), ..Default::default() };
    for (change, options, compare) in [
        (Change::WhatIf, what_if(Some(format!("{CLASSIFY}/squash"))), None),
        (Change::WhatIf, what_if(stays), None),
        (Change::Machine, PlaceOptions::default(), Some(vec![DeviceName::local("CPU", 0)])),
    ] {
        let (mut session, _) = showing(EXAMPLE, Scenario { options, compare, ..Scenario::default() });
        let moved = rows(&mut session, Table::Moved(change));
        assert!(!moved.is_empty());
        for Line { key, fields } in moved {
            let Inspection { node, mut others, .. } = session.ask(Inspect { ticket: TICKET, name: key }).unwrap();
            let other = others.remove(0).1;
            let sides = if change == Change::WhatIf { [other, node] } else { [node, other] };
            let place = |node: Option<NodeFacts>| node.map_or(Field::Text("new".into()), |it| Field::Device(it.device));
            assert_eq!(sides.map(place), fields[1..3]);
        }
    }
}

#[test]
fn a_scenario_that_cannot_be_played_leaves_the_placement_in_sight() {
    let scenario = Scenario { inside: vec!["nowhere".into()], ..Scenario::default() };
    let (_, overview) = showing(EXAMPLE, scenario);
    assert_eq!((overview.summary.node_count, overview.notes.len()), (91, 1));
}

#[test]
fn a_loop_that_is_not_lowered_is_among_the_calls_and_opens() {
    let model = "library { function { signature { name: 'f' } node_def { name: 'inner' op: 'NoOp' } } }
        node { name: 'loop' op: 'While' attr { key: 'T' value { list {} } }
            attr { key: 'cond' value { func { name: 'f' } } } attr { key: 'body' value { func { name: 'f' } } } }";
    let (mut session, _) = showing(model.as_bytes(), Scenario::default());
    let calls = rows(&mut session, Table::Calls { search: String::new(), toggled: Vec::new() });
    assert_eq!(Vec::from_iter(calls.into_iter().filter_map(|line| line.key)), ["loop/cond", "loop/body"]);
    let (mut session, _) =
        showing(model.as_bytes(), Scenario { inside: vec!["loop/body".into()], ..Scenario::default() });
    assert_eq!(found(&mut session, ""), ["inner"]);
}

#[test]
fn the_graph_opens_past_its_wrapper_and_folds_by_call() {
    let (mut session, _) = showing(EXAMPLE, Scenario::default());
    let top = level(&mut session, None);
    assert_eq!(top.trail.last().unwrap().id, "all|StatefulPartitionedCall");
    let at = |label: &str| top.parts.iter().position(|part| part.label.starts_with(label)).unwrap() as u16;
    assert!(top.links.contains(&Link { from: at("tokenize"), to: at("encode"), crossing: 0 }));
    assert!(top.links.iter().any(|link| link.from == at("classify") && link.crossing > 0));
    assert_eq!(top.matches, [at("classify")].into());
    let inner = level(&mut session, Some(&format!("{SCOPE_OF_NODE}{CLASSIFY}/squash/Tanh")));
    assert_eq!(inner.trail.last().unwrap().kind, PartKind::Call("squash".into()));
    assert_eq!(level(&mut session, Some(&inner.trail.last().unwrap().id)).parts.len(), inner.parts.len());
}

#[test]
fn an_open_scope_keeps_a_bounded_context() {
    // Each scope holds the next one, and an op that feeds the next one's op.
    let name = |depth: usize| format!("{}n", "s/".repeat(depth));
    let node = |depth| {
        format!(
            "node {{ name: '{}' op: 'Identity' input: '{}' attr {{ key: 'T' value {{ type: DT_FLOAT }} }} }}",
            name(depth),
            name(depth - 1)
        )
    };
    let first = "node { name: 'n' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }".to_owned();
    let (mut session, _) = showing((first + &String::from_iter((1..9).map(node))).as_bytes(), Scenario::default());
    let mut drawn = |scope| {
        let Level { parts, links, .. } = level(&mut session, Some(scope));
        assert_eq!(links.len(), parts.len() - 1);
        Vec::from_iter(parts.into_iter().map(|part| (part.depth, part.kind == PartKind::Port)))
    };
    assert_eq!(drawn("all|s|s"), [2, 2, 1, 0].map(|depth| (depth, false)));
    assert_eq!(drawn("all|s|s|s|s|s|s"), [4, 4, 3, 2, 1, 0].map(|depth| (depth, depth == 0)));
}

#[test]
fn every_op_of_a_flat_graph_is_reached_through_small_levels() {
    let model: String = (0..400).map(|index| format!("node {{ name: 'n{index}' op: 'NoOp' }}")).collect();
    let (mut session, _) = showing(model.as_bytes(), Scenario::default());
    let (mut scopes, mut ops) = (vec!["all".to_owned()], Vec::new());
    while let Some(scope) = scopes.pop() {
        let Level { mut parts, frames, .. } = level(&mut session, Some(&scope));
        parts.retain(|part| part.depth == frames);
        assert!(parts.len() <= 18);
        for part in parts.into_iter().rev() {
            if part.kind == PartKind::Scope { &mut scopes } else { &mut ops }.push(part.id);
        }
    }
    let mut all = found(&mut session, "");
    all.sort();
    ops.sort();
    assert_eq!(ops, all);
}
