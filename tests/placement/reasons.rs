//! Why each node is where it is.

use crate::graphs::*;

#[test]
fn each_rule_gives_its_own_reason() {
    let model = graph(&[
        "c = Const",
        "pinned = Neg c @/gpu:1",
        "free = Neg pinned",
        "shape = Shape pinned",
        "ints = Const dtype=INT64",
        "product = MatMul ints ints T=INT64",
        "lost = Neg pinned @/gpu:7",
        "moved = AsString pinned @/gpu:1",
        "beside = Neg free _class=pinned",
        "list = EmptyTensorList element_dtype=STRING shape_type=INT32",
        "handed = Identity list T=VARIANT",
        "data = Placeholder dtype=VARIANT",
        "ahead = PrefetchDataset data ints",
    ]);
    let answer = json(&model, "");
    for (node, wanted) in [
        ("c", "GPU:1 follows_consumer"),
        ("pinned", "GPU:1 requested"),
        ("free", "GPU:0 default"),
        ("shape", "GPU:1 follows_input"),
        ("product", "CPU:0 no_kernel"),
        ("lost", "GPU:0 soft_placement"),
        ("moved", "CPU:0 soft_placement"),
        ("beside", "GPU:1 colocated"),
        ("handed", "CPU:0 host_only"),
        ("ahead", "CPU:0 kernel_priority"),
    ] {
        assert_eq!(verdict(&answer, node), wanted, "{node}");
    }
    let why = text(&named(&answer, "product")["why"]);
    assert_holds(why, "MatMul has no GPU kernel for T=int64 (it has one for ");
    assert_holds(why, "float32");
    let group = items(&answer["cpu_ops"]).iter().find(|group| group["reason"] == "no_kernel").unwrap();
    assert_eq!(group["ops"]["MatMul"], 1);
}

#[test]
fn the_chain_leads_over_each_tie_to_the_op_that_decides() {
    let model = graph(&[
        "v = VarHandleOp dtype=INT64 @/gpu:1",
        "count = ResourceCountUpTo v T=INT64",
        "read = ReadVariableOp v dtype=INT64",
        "size = Size read T=INT64",
    ]);
    let answer = json(&model, "--explain size");
    assert_eq!(column(&answer["explain"], "name"), ["size", "read", "v", "count"]);
    assert_eq!(column(&answer["warnings"], "node"), ["v"]);
    let printed = place(&model, "--explain size").stdout;
    assert_holds(&printed, "→ read on CPU:0: it takes a resource from v\n");
    assert_holds(&printed, "→ count on CPU:0: ResourceCountUpTo has no GPU kernel");
    place(&model, "--explain SIZ").assert_refused("`size`");
}

#[test]
fn a_request_is_traced_to_the_caller_that_made_it() {
    let model = function("leaf", &["n = Neg x"], "n:y:0", "")
        + &function("middle", &[&call("inner", "leaf", "x")], "inner:output:0", "")
        + &function("main", &[&(call("outer", "middle", "x") + " @/gpu:1")], "outer:output:0", "");
    let answer = json(&model, "--function main");
    assert_eq!(verdict(&answer, "outer/inner/n"), "GPU:1 caller");
    assert_eq!(named(&answer, "outer/inner/n")["why"], "its caller outer asks for /gpu:1");
    assert_eq!(verdict(&json(&model, "--function main --default-device gpu:1"), "x"), "GPU:1 argument");
    place(&model, "--function main --default-device GPU:5").assert_refused("no device matches");
}

#[test]
fn an_unknown_op_hides_only_what_depends_on_its_kernel() {
    let model =
        graph(&["v = VarHandleOp", "c = Const", "custom = MyOp v c", "shape = Shape custom:2", "after = Neg custom"]);
    let answer = json(&model, "");
    assert_eq!(column(&answer["errors"], "kind"), ["unknown_op"]);
    for node in ["v", "c", "custom", "shape"] {
        assert_eq!(verdict(&answer, node), "none unknown", "{node}");
    }
    assert_eq!(verdict(&answer, "after"), "GPU:0 default");
}

#[test]
fn tpus_and_xla_clusters_are_not_guessed_at() {
    let model = graph(&["a = Const @/device:TPU:0", "b = Neg a", "c = Neg a _xla_compile_id=cluster"]);
    let answer = json(&model, "--devices v5e:2x2");
    assert_eq!(["a", "b", "c"].map(|node| verdict(&answer, node)), ["none unknown", "CPU:0 default", "none unknown"]);
    assert_eq!(column(&answer["warnings"], "kind"), ["uncovered_device", "xla"]);
}

#[test]
fn copies_are_counted_once_for_each_device_and_ranked_by_size() {
    let model = graph(&[
        "small = Placeholder shape=<10> @/cpu:0",
        "batch = Placeholder shape=<-1,1000> @/cpu:0",
        "same = Identity batch @/cpu:0",
        "sum = AddN small same same N=3 @/gpu:0",
        "back = Neg sum @/cpu:0",
    ]);
    let answer = json(&model, "--summary");
    let (there, back) = (&answer["transfers"][0], &answer["transfers"][1]);
    assert_eq!(column(&there["copies"], "type"), ["float32[?,1000]", "float32[10]"]);
    assert!(there["bytes"] == 4040 && there["copies"][0]["exact"] == false && there["copies"][1]["exact"] == true);
    assert!(back["unsized"] == 1 && back["copies"][0]["bytes"].is_null());
    assert!(answer.get("nodes").is_none() && answer.get("calls").is_none());
}

#[test]
fn a_function_with_a_type_attribute_is_placed_for_each_type() {
    let generic = function("square", &["m = MatMul x x T=$T"], "m:product:0", "")
        .replace("' type: DT_FLOAT }", "' type_attr: 'T' }")
        .replace("name: 'square'", "name: 'square' attr { name: 'T' type: 'type' }");
    let inlined = "_lower_as_multi_device_function=true";
    let calls = [format!("a = square real {inlined}"), format!("b = square whole T=INT64 {inlined}")];
    let answer = json(&(generic + &graph(&["real = Const", "whole = Const dtype=INT64", &calls[0], &calls[1]])), "");
    assert!(verdict(&answer, "a/m").starts_with("GPU:0"));
    assert_eq!(verdict(&answer, "b/m"), "CPU:0 no_kernel");
}

#[test]
fn each_part_of_a_name_selects_among_the_devices_of_a_cluster() {
    let devices = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/placement/cases/devices/cluster.txt");
    for (request, wanted) in [
        ("/task:1", "worker/replica:0/task:1/device:GPU:0"),
        ("/job:ps", "ps/replica:0/task:0/device:CPU:0"),
        ("/task:1/cpu:0", "worker/replica:0/task:1/device:CPU:0"),
        ("/replica:0/device:*:1", "worker/replica:0/task:0/device:GPU:1"),
    ] {
        let model = graph(&[&format!("n = NoOp @{request}")]);
        let answer = crate::common::run_with_input(&["place", "-", "--devices", devices, "--json"], model.as_bytes());
        assert_eq!(answer.json()["nodes"][0]["device"], format!("/job:{wanted}"));
    }
}
