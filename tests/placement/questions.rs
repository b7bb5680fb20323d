//! Calls, what-ifs, comparisons, expectations and the table of contents.

use crate::common::run_with_input;
use crate::graphs::*;

/// `main` has the one node `call`, which calls `f`: a free op and then one pinned to the CPU.
fn calling(node: &str, function_attrs: &str) -> String {
    function("f", &["free = Neg x", "pinned = Neg free:y:0 @/cpu:0"], "pinned:y:0", function_attrs)
        + &function("main", &[node], if node.contains("Partitioned") { "call:output:0" } else { "call:y:0" }, "")
}

#[test]
fn a_single_device_call_overrides_requests_and_says_so() {
    let answer = json(&calling("call = f x @/gpu:1", ""), "--function main --call call");
    let call = &answer["call"];
    assert!(call["policy"] == "single_device" && call["inlined"] == true);
    assert_holds(text(&call["policy_reason"]), "calls its function directly");
    assert_eq!(column(&call["nodes"], "role"), ["input", "body", "body", "output", "control"]);
    assert!(call["nodes"][2]["written_request"] == "/cpu:0" && call["nodes"][2]["request"] == "/gpu:1");
    assert!(answer["warnings"][0]["kind"] == "no_effect" && answer["warnings"][0]["node"] == "call/pinned");
}

#[test]
fn a_what_if_shows_what_moves() {
    let model = calling("call = f x @/gpu:1", "");
    let moves = |change: &str| {
        let answer = json(&model, &format!("--function main --call call {change}"));
        let body = items(&answer["what_if"]["moved"]).iter().filter(|node| node["op"] == "Neg");
        body.map(|node| format!("{} {}", text(&node["name"]), text(&node["to"]).rsplit("device:").next().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(moves("--policy multi_device"), ["call/pinned CPU:0"]);
    assert_eq!(moves("--policy default"), ["call/free GPU:0", "call/pinned CPU:0"]);
    assert_eq!(moves("--caller-device GPU:0"), ["call/free GPU:0", "call/pinned GPU:0"]);
    assert!(moves("--policy single-device").is_empty());
    place(&model, "--function main --policy default").assert_refused("--call");
    place(&model, "--function main --call call --policy both").assert_refused("not an inline policy");
    place(&model, "--function main --call nobody").assert_refused("there is no call `nobody`");
}

#[test]
fn a_call_that_stays_opens_from_its_own_device() {
    let model = calling(&(call("call", "f", "x") + " @/gpu:1"), "attr { key: '_noinline' value { b: true } }");
    let answer = json(&model, "--function main --call call");
    assert_eq!(answer["calls"][0]["not_inlined_reason"], "its function has `_noinline`");
    assert_eq!(["free", "pinned"].map(|node| verdict(&answer["body"], node)), ["GPU:1 default", "CPU:0 requested"]);
    let inlined = json(&model, "--function main --call call --policy multi_device");
    assert!(column(&inlined["what_if"]["added"], "name").contains(&"call/pinned"));
}

#[test]
fn requests_inside_a_compiled_function_have_no_effect() {
    let answer = json(&calling(&(call("call", "f", "x") + " _XlaMustCompile=true"), ""), "--function main --call call");
    assert_eq!(answer["warnings"][0]["kind"], "no_effect");
    assert_holds(text(&answer["warnings"][0]["message"]), "1 device request inside");
    assert_eq!(verdict(&answer["body"], "pinned"), "GPU:0 caller");
}

#[test]
fn a_comparison_lists_moves_new_copies_and_what_breaks() {
    let model = graph(&["a = Placeholder", "b = Neg a @/gpu:1", "c = Neg b @/gpu:0"]);
    let grown = &json(&model, "--devices gpu=1 --compare gpu=2")["compare"];
    assert_eq!(column(&grown["moved"], "name"), ["a", "b"]);
    assert_eq!(column(&grown["new_copies"], "source"), ["b"]);
    let broken = place(&model, "--no-soft-placement --compare gpu=1 --json");
    assert_eq!((broken.status, column(&broken.json()["compare"]["new_errors"], "node")), (1, vec!["b"]));
    assert_holds(&place(&model, "--compare gpu=4").stdout, "no op moves.");
}

#[test]
fn an_expectation_fails_the_job_unless_the_op_is_allowed() {
    let model = graph(&["a = Placeholder", "b = Neg a", "log/text = AsString b"]);
    place(&model, "--expect-on GPU:7").assert_refused("no device `GPU:7`");
    let failed = place(&model, "--expect-on GPU");
    assert_eq!(failed.status, 1);
    assert_holds(&failed.stdout, "1 op is off GPU.");
    assert_holds(&failed.stdout, "--allow AsString");
    assert!(
        ["AsString", "Neg,log/*"]
            .iter()
            .all(|allow| place(&model, &format!("--expect-on gpu --allow {allow}")).status == 0)
    );
    assert_eq!(json(&model, "--expect-on GPU:1 --allow AsString,Relu")["expect_on"]["unused"][0], "Relu");
    assert_eq!(place(&model, "--expect-on GPU:1 --allow AsString").status, 1);
    place(&model, "--expect-on GUP").assert_refused("`GUP`");
}

#[test]
fn the_contents_are_listed_without_a_machine() {
    let model = calling("call = f x", "");
    let listed = run_with_input(&["place", "-", "--list", "--json"], model.as_bytes()).json();
    assert_eq!(column(&listed["functions"], "name"), ["f", "main"]);
    place(&model, "--function mai").assert_refused("`main`");
    assert_holds(&place(&model, "").stdout, "--list");
}

#[test]
fn each_function_of_control_flow_that_is_not_lowered_can_be_opened() {
    let types = "Tin=[FLOAT] Tout=[FLOAT]";
    let choice = format!("choice = If p c Tcond=BOOL then_branch=f() else_branch=g() {types} @/gpu:1");
    let case = graph(&[&format!("case = Case i c {types} branches=none")])
        .replace("s: 'none'", "list { func { name: 'g' } func { name: 'g' } func { name: 'f' } }");
    let model = calling("call = f x", "")
        + &function("g", &["text = AsString x"], "x", "")
        + &graph(&["c = Const", "p = Const dtype=BOOL", "i = Const dtype=INT32", &choice])
        + &graph(&["loop = While c T=[FLOAT] cond=g() body=f()"])
        + &case;
    let answer = json(&model, "--call choice/then");
    assert!(items(&answer["calls"]).is_empty());
    let names =
        ["choice/then", "choice/else", "loop/cond", "loop/body", "case/branch0", "case/branch1", "case/branch2"];
    assert_eq!(column(&answer["branches"], "name"), names);
    assert_eq!(column(&answer["branches"], "function"), ["f", "g", "g", "f", "g", "g", "f"]);
    assert_eq!(["free", "pinned"].map(|node| verdict(&answer["body"], node)), ["GPU:1 caller"; 2]);
    assert!(items(&answer["body"]["warnings"]).is_empty());
    assert_holds(&place(&model, "--call case/branch1").stdout, "its caller's device, but AsString has no GPU kernel");
    place(&model, "--call loop").assert_refused("`loop/cond` or `loop/body`");
    place(&model, "--call loop/body --policy default").assert_refused("is not lowered");
}

#[test]
fn the_items_of_a_list_are_numbered_in_an_opened_body() {
    let nodes = ["sum = AddN x N=3", "axis = Const dtype=INT32", "parts = Split axis:output:0 sum:sum:0 num_split=3"];
    let model = function("f", &nodes, "parts:output", "")
        .replace("' type: DT_FLOAT }", "' type: DT_FLOAT number_attr: 'N' }")
        .replace("name: 'f'", "name: 'f' attr { name: 'N' type: 'int' }")
        + &graph(&["c = Const", "call = f c c c N=3"]);
    let answer = json(&model, "--call call");
    let names = ["x_0", "x_1", "x_2", "sum", "axis", "parts", "y_RetVal_0", "y_RetVal_1", "y_RetVal_2"];
    assert_eq!(column(&answer["body"]["nodes"], "name"), names);
}

#[test]
fn a_graph_in_a_terminals_colours_is_placed() {
    let plain = graph(&["c = Const", "n = Neg c @/gpu:1"]);
    let coloured = plain.replace("node", "\x1b[1;34mnode\x1b[0m").replace("gpu", "\x1b[01;31m\x1b[Kgpu\x1b[m\x1b[K");
    assert_eq!(json(&coloured, ""), json(&plain, ""));
}
