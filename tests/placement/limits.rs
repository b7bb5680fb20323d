//! Graphs that have no answer, or too large a one.

use crate::common::run_with_input;
use crate::graphs::*;

/// `f<levels>` calls the function below it `width` times, and so on down to `f0`.
fn tower(levels: usize, width: usize) -> String {
    let level = |level: usize| {
        let calls: Vec<_> =
            (0..width).map(|index| call(&format!("c{index}"), &format!("f{}", level - 1), "x")).collect();
        function(&format!("f{level}"), &Vec::from_iter(calls.iter().map(String::as_str)), "c0:output:0", "")
    };
    function("f0", &[], "x", "") + &(1..=levels).map(level).collect::<String>()
}

#[test]
fn inlining_past_a_limit_is_refused() {
    place(&tower(70, 2), "--function f70").assert_refused("limit of 5,000,000 nodes");
    let deep = tower(2001, 1);
    place(&deep, "--function f2001").assert_refused("limit of 2,000 levels");
    assert_eq!(json(&deep, "--function f2000 --summary")["ok"], true);
}

#[test]
fn a_huge_name_that_is_inlined_again_and_again_is_refused() {
    let leaf = function("f0", &[&format!("{} = NoOp", "n".repeat(100_000))], "x", "");
    place(&(leaf + &tower(15, 2)), "--function f15").assert_refused("bytes of names");
}

#[test]
fn a_function_cannot_take_the_place_of_an_op_that_inlining_makes() {
    let model = function("Identity", &[], "x", "") + &tower(1, 1);
    assert_eq!(json(&model, "--function f1")["ok"], true);
}

#[test]
fn recursion_is_an_error_rather_than_a_hang() {
    let calls = |name, callee| function(name, &[&call("a", callee, "x"), &call("b", callee, "x")], "a:output:0", "");
    let answer = json(&(calls("even", "odd") + &calls("odd", "even")), "--function even");
    assert_eq!(column(&answer["errors"], "kind"), ["recursive_function"]);
}

#[test]
fn attributes_nested_past_protobufs_limit_are_refused() {
    fn field(number: u8, content: &[u8]) -> Vec<u8> {
        [&[number << 3 | 2, content.len() as u8 | 0x80, (content.len() >> 7) as u8], content].concat()
    }
    let nested = |depth| {
        let entry = |value: Vec<u8>| [field(1, b"f"), field(2, &value)].concat();
        let value = (0..depth).fold(Vec::new(), |inner, _| field(10, &field(2, &entry(inner))));
        let node = field(1, &[field(1, b"a"), field(2, b"NoOp"), field(5, &entry(value))].concat());
        run_with_input(&["place", "-", "--devices", "cpu=1"], &node)
    };
    assert_eq!(nested(30).status, 0);
    nested(40).assert_refused("limit of 100 levels");
}

#[test]
fn a_long_chain_of_reasons_is_folded() {
    let tied: Vec<_> = (1..300).map(|index| format!("n{index} = Identity n{} T=RESOURCE", index - 1)).collect();
    let model = graph(&["n0 = VarHandleOp @/gpu:1"]) + &graph(&Vec::from_iter(tied.iter().map(String::as_str)));
    let answer = json(&model, "--summary --explain n299");
    let names = column(&answer["explain"], "name");
    assert_eq!((names.len(), names[25], names[50]), (51, "…", "n0"));
}
