//! What passes the placer and yet fails or strays at the first call: a warning, and a check that is not met.

use crate::common::run_with_input;
use crate::graphs::*;

const COMPILED: &str = "_XlaMustCompile=true";
const NO_INLINE: &str = "attr { key: '_noinline' value { b: true } }";

/// The function `name`, whose one node is a call of `callee` with these further words.
fn caller(name: &str, callee: &str, words: &str, more: &str) -> String {
    function(name, &[&format!("{} {words}", call("call", callee, "x"))], "call:output:0", more)
}

/// The kinds of hazard that fail the check of `main`. The plain answer must warn of the same.
#[track_caller]
fn hazards(model: &str, flags: &str) -> Vec<String> {
    let (outcome, plain) = (place(model, &format!("{flags} --expect-on GPU --json")), json(model, flags));
    let check = &outcome.json()["expect_on"];
    let found = items(&check["hazards"]);
    assert!(plain["ok"] == true && items(&check["offenders"]).is_empty(), "{plain}");
    assert_eq!((outcome.status, &check["met"]), (i32::from(!found.is_empty()), &found.is_empty().into()));
    assert!(found.iter().all(|hazard| items(&plain["warnings"]).contains(hazard)));
    column(&check["hazards"], "kind").into_iter().map(str::to_owned).collect()
}

#[test]
fn strings_are_found_at_any_depth_of_a_compiled_function() {
    let text = function("text", &["s = AsString x"], "x", "") + &function("none", &[], "x", "");
    let flow = |node: &str| function("f", &["p = Const dtype=BOOL", node], "x", "");
    for between in [
        caller("f", "text", "", ""),
        caller("f", "g", "", NO_INLINE) + &function("g", &["c = text x", "again = g x"], "x", ""),
        flow("c = If p:output:0 x Tcond=BOOL Tin=[FLOAT] Tout=[FLOAT] then_branch=none() else_branch=text()"),
        flow("c = While x T=[FLOAT] cond=none() body=text() _lower_using_switch_merge=true"),
        flow("c = XlaWhile x T=[FLOAT] cond=none() body=text()"),
    ] {
        let model = text.clone() + &between + &caller("main", "f", COMPILED, "");
        assert_eq!(hazards(&model, "--function main"), ["xla_unsupported_op"], "{between}");
        let printed = place(&model, "--function main --expect-on GPU --allow AsString").stdout;
        assert_holds(&printed, "call: XLA must compile function text, and has no strings, which it uses in AsString");
    }
}

#[test]
fn a_compiled_function_is_found_behind_calls_that_stay() {
    let marked = "attr { key: '_XlaMustCompile' value { b: true } }";
    let text = |more: &str| function("text", &["s = AsString x"], "x", more);
    let behind = |words| text("") + &caller("f", "text", words, NO_INLINE) + &caller("main", "f", "", "");
    assert_eq!(hazards(&behind(COMPILED), "--function main"), ["xla_unsupported_op"]);
    assert!(hazards(&behind(""), "--function main").is_empty());
    let session = text(marked) + &graph(&["c = Const", &call("call", "text", "c")]);
    assert_eq!(hazards(&session, ""), ["xla_unsupported_op"]);
    let alone = json(&text(marked), "--function text --expect-on GPU --allow AsString");
    assert_eq!(column(&alone["expect_on"]["hazards"], "kind"), ["xla_unsupported_op"]);
}

#[test]
fn a_constant_message_for_an_assertion_compiles() {
    let nodes = ["p = Const dtype=BOOL", "s = Const dtype=STRING", "a = Assert p:output:0 s:output:0 T=[STRING]"];
    let asserting = function("f", &nodes, "x", "") + &caller("main", "f", COMPILED, "");
    assert!(hazards(&asserting, "--function main").is_empty());
    let returning = function("f", &nodes, "s:output:0", "").replace("'y' type: DT_FLOAT", "'y' type: DT_STRING");
    let compiled = format!("call = PartitionedCall x f=f() Tin=[FLOAT] Tout=[STRING] {COMPILED}");
    assert_holds(&place(&(returning + &function("main", &[&compiled], "x", "")), "--function main").stdout, "a result");
}

#[test]
fn a_function_that_is_read_only_when_it_runs_must_be_sound() {
    let model = |node| function("f", &[node], "x", "") + &caller("main", "f", COMPILED, "");
    assert_eq!(hazards(&model("n = Neg nobody"), "--function main"), ["invalid_graph"]);
    assert_eq!(hazards(&model("n = MyOp x"), "--function main"), ["unknown_op"]);
    assert_eq!(json(&graph(&["n = Neg nobody"]), "--expect-on GPU")["expect_on"]["met"], false);
}

fn module(name: &str, words: &str, more: &str) -> String {
    function(name, &[&format!("m = XlaCallModule x Tin=[FLOAT] Tout=[FLOAT] {words}")], "x", more)
}

#[test]
fn a_module_must_be_built_for_the_platform_that_it_runs_on() {
    for (words, machine, fails) in [
        ("platforms={CPU}", "gpu=1", true),
        ("platforms={TPU,ROCM}", "dgx-h100", true),
        ("platforms={CPU,CUDA}", "gpu=1", false),
        ("platforms={CPU} disabled_checks={platform}", "gpu=1", false),
        ("platforms={CPU} disabled_checks={shape_assertions}", "gpu=1", true),
        ("platforms={}", "gpu=1", false),
        ("platforms={CUDA}", "mi300x", true),
        ("platforms={ROCM}", "mi300x", false),
    ] {
        let nested = module("f", words, "") + &caller("g", "f", "", "") + &caller("main", "g", COMPILED, "");
        for model in [module("main", words, ""), nested] {
            let found = hazards(&model, &format!("--function main --devices {machine}"));
            assert_eq!(found, Vec::from_iter(fails.then_some("wrong_platform")), "{words} on {machine}");
        }
    }
}

#[test]
fn a_modules_platform_follows_its_device() {
    let warns = |model: &str, flags: &str| place(model, &format!("--function main {flags}")).stdout;
    assert_holds(&warns(&module("main", "platforms={CUDA} @/cpu:0", ""), ""), "for CUDA, but runs on the platform CPU");
    let on_tpu = |platform: &str| warns(&module("main", platform, ""), "--devices v5e:2x2 --default-device TPU:0");
    assert_holds(&on_tpu("platforms={CPU}"), "runs on the platform TPU");
    assert!(!on_tpu("platforms={TPU}").contains("was built for"));
    // A request holds in a function that is placed when it runs, and not in one that is compiled.
    let pinned = |words| module("f", "platforms={CPU} @/cpu:0", NO_INLINE) + &caller("main", "f", words, "");
    assert!(hazards(&pinned(""), "--function main").is_empty());
    assert_eq!(hazards(&pinned(COMPILED), "--function main"), ["wrong_platform"]);
}

/// A MetaGraph whose signature `serving_default` reads the variable `table`, and whose signature `other` reads `spare`.
fn serving(table: &str, spare: &str) -> String {
    let read = function("f", &["r = ReadVariableOp x"], "r:value:0", "")
        .replace("'x' type: DT_FLOAT", "'x' type: DT_RESOURCE handle_data { dtype: DT_FLOAT }");
    let nodes = graph(&[
        &format!("table = VarHandleOp {table}"),
        &format!("spare = VarHandleOp {spare}"),
        "alias = Identity table T=RESOURCE",
        "serving_default = StatefulPartitionedCall alias:0 f=f() Tin=[RESOURCE] Tout=[FLOAT]",
        "other = StatefulPartitionedCall spare f=f() Tin=[RESOURCE] Tout=[FLOAT]",
    ]);
    let signature =
        |key| format!("signature_def {{ key: '{key}' value {{ outputs {{ value {{ name: '{key}:0' }} }} }} }}");
    format!("graph_def {{ {nodes} {read} }} {} {}", signature("serving_default"), signature("other"))
}

#[test]
fn a_variable_stays_where_the_main_graph_pins_it() {
    for (pin, flags, fails) in [
        ("@/cpu:0", "", true),
        ("@/job:ps/task:0", "", true),
        ("@/gpu:7", "--no-soft-placement", true),
        ("@/gpu:7", "", false),
        ("@/gpu:1", "", false),
        ("@/job:localhost", "", false),
        ("", "--signature other", true),
        ("", "--function f", true),
    ] {
        let found = hazards(&serving(pin, "@/cpu:0"), flags);
        assert_eq!(found, Vec::from_iter(fails.then_some("pinned_variable")), "{pin} {flags}");
    }
    let second = serving("@/gpu:1", "");
    assert_holds(&place(&second, "").stdout, "table: the main graph pins this variable to /gpu:1");
    assert_eq!(place(&second, "--expect-on GPU:0").status, 1);
}

#[test]
fn the_allow_list_excuses_a_variable_that_strays_but_not_one_that_cannot_load() {
    let status = |pin, allow: &str| place(&serving(pin, ""), &format!("--expect-on GPU --allow {allow}")).status;
    assert_eq!(["tab*", "VarHandleOp", "spare"].map(|allow| status("@/cpu:0", allow)), [0, 0, 1]);
    assert_eq!(status("@/job:ps", "table"), 1);
}

#[test]
fn tensorflows_own_export_is_judged_as_it_runs() {
    let check = |signature| {
        let args = ["place", "-", "--devices", "gpu=1", "--expect-on", "GPU", "--json", "--signature", signature];
        let answer = run_with_input(&args, include_bytes!("cases/hazards.pb")).json();
        column(&answer["expect_on"]["hazards"], "kind").join(" ")
    };
    assert_eq!(["asserts", "strings", "variable"].map(check), ["", "xla_unsupported_op", "pinned_variable"]);
}
