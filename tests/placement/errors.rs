//! Graphs that TensorFlow refuses.

use crate::graphs::*;

#[test]
fn all_errors_come_in_one_pass_with_repeats_folded() {
    let model = graph(&[
        "c = Const",
        "a = Neg c @/gpu:5",
        "b = Relu c @/gpu:5",
        "s = AsString c @/gpu:0",
        "m = Neg c @gpu0",
        "ok = Neg c",
    ]);
    let answer = json(&model, "--no-soft-placement");
    assert_eq!(column(&answer["errors"], "kind"), ["malformed_device", "no_such_device", "no_kernel_on_device"]);
    assert!(answer["errors"][1]["count"] == 2 && answer["errors"][1]["others"][0] == "b");
    assert_eq!([verdict(&answer, "b"), verdict(&answer, "ok")], ["none failed", "GPU:0 default"]);
    assert_eq!(place(&model, "--no-soft-placement").status, 1);
}

#[test]
fn a_conflict_names_its_culprit_and_the_way_there() {
    let model = graph(&[
        "weights = VarHandleOp @/gpu:0",
        "slot = VarHandleOp @/gpu:1",
        "alias = Identity slot T=RESOURCE",
        "c = Const",
        "update = ResourceApplyAdagrad weights alias c c",
    ]);
    let error = &json(&model, "")["errors"][0];
    assert!(error["kind"] == "resource_device_conflict" && error["node"] == "update" && error["culprit"] == "slot");
    assert_eq!(column(&error["path"], "name"), ["weights", "update", "alias", "slot"]);
    assert_holds(&place(&model, "").stdout, "→ slot: it asks for /gpu:1");
}

#[test]
fn a_group_that_cannot_be_satisfied_blames_the_op_without_a_kernel() {
    let model = graph(&[
        "v = VarHandleOp dtype=INT64 @/gpu:0",
        "read = ReadVariableOp v dtype=INT64",
        "count = ResourceCountUpTo v T=INT64",
    ]);
    let answer = json(&model, "--no-soft-placement");
    assert_eq!(column(&answer["errors"], "culprit"), ["count"]);
    assert_eq!(column(&answer["errors"][0]["path"], "name"), ["read", "v", "count"]);
}

#[test]
fn a_fix_is_offered_only_if_it_works() {
    let error_for =
        |device: &str| json(&graph(&[&format!("c = Const @{device}")]), "--no-soft-placement")["errors"][0].clone();
    let missing_gpu = error_for("/gpu:3");
    assert_eq!(missing_gpu["fixes"][0]["change"], "soft_placement");
    assert_eq!(missing_gpu["fixes"][1]["change"]["machine"], "cpu=1,gpu=4");
    assert_holds(text(&missing_gpu["hints"][0]), "checked: the whole graph is then placed");
    let missing_task = error_for("/task:3/gpu:0");
    assert!(items(&missing_task["fixes"]).is_empty());
    assert!(!missing_task["hints"].to_string().contains("allow soft placement"));
    assert_holds(text(&missing_task["hints"][0]), "devices cleared");
    assert_holds(text(&missing_task["other_fixes"][0]["python"]), "node.device = \"\"");
}

#[test]
fn an_invalid_graph_says_what_is_wrong_with_which_node() {
    for (nodes, wanted) in [
        (&["a = Neg nobody"][..], "a: its input `nobody` does not exist"),
        (&["c = Const", "a = Neg c:1"], "a: its input `c:1` does not exist"),
        (&["c = Const", "c = Const"], "c: another node has the same name"),
        (&["c = Const dtype=INT32", "a = Neg c"], "a: its input 0 must be float32, but c gives int32"),
        (&["c = Const", "a = Neg ^c c"], "a: it has a data input after a control input"),
        (&["c = Const", "a = Neg c c"], "a: it has too many inputs"),
        (&["c = Const", "a = Cast c"], "a: it lacks the attribute SrcT"),
        (&["last = Neg a", "a = Neg b", "b = Neg a"], "a: it is part of a cycle"),
        (&["_send = Const"], "_send: that is not a valid node name"),
        (&["a = AddN N=9999999999"], "a: its attribute N is 9999999999"),
    ] {
        let outcome = place(&graph(nodes), "");
        assert_eq!(outcome.status, 1);
        assert_holds(&outcome.stdout, wanted);
    }
}

#[test]
fn clear_devices_is_not_offered_for_a_request_inside_a_function() {
    let pinned = function("f", &["n = Neg x @/job:gone", "m = Neg n:y:0"], "m:y:0", "");
    let inlined = call("call", "f", "c") + " _lower_as_multi_device_function=true";
    for flags in ["--function f", "--main-graph"] {
        let hints = json(&(pinned.clone() + &graph(&["c = Const", &inlined])), flags)["errors"][0]["hints"].to_string();
        assert!(!hints.contains("clear_devices"), "{hints}");
        assert_holds(&hints, "outside a strategy's scope (checked: the whole graph is then placed)");
    }
}

#[test]
fn errors_past_the_limit_are_not_counted_as_one() {
    let ops = |count| String::from_iter((0..count).map(|index| graph(&[&format!("n{index} = Custom{index}")])));
    assert_holds(&place(&ops(100), "").stdout, "with 100 errors.");
    let printed = place(&ops(150), "").stdout;
    assert_holds(&printed, "with more than 100 errors.");
    assert_holds(&printed, "and more than 80 further problems");
    let pinned = String::from_iter((0..150).map(|id| graph(&[&format!("n{id} = NoOp @/gpu:{id}")])));
    let compared = place(&pinned, "--no-soft-placement --devices gpu=150 --compare gpu=1").stdout;
    assert_holds(&compared, "more than 100 errors are new");
}

#[test]
fn soft_placement_is_tried_if_any_error_is_about_a_task_that_exists() {
    let answer = json(&graph(&["a = NoOp @/job:gone", "b = NoOp @/gpu:5"]), "--no-soft-placement");
    assert!(items(&answer["errors"][0]["fixes"]).is_empty());
    assert_eq!(answer["errors"][1]["fixes"][0]["change"], "soft_placement");
}
