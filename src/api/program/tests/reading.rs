use serde_json::json;

use super::*;
use crate::base::testing::test;

const STEP: &str = r#"HloModule step, is_scheduled=true, a_new_key={"}": [1, 2]}, num_partitions=4

FileNames
1 "/src/gr\303\266\303\237e.py"

FileLocations
1 {file_name_id=1 function_name_id=1 line=7 end_line=7}

StackFrames
1 {file_location_id=1 parent_frame_id=1}

%add (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %sum = f32[] add(f32[] %a, f32[] %b)
}

ENTRY %main (p: (f32[8], f32[2])) -> f32[8] {
  %p = (f32[8]{0}, /*index=1*/f32[2]{0}) parameter(0)
  %kernel = f32[2]{0} custom-call(%p#1), custom_call_target="mine", frontend_attributes={text={
"a":"\"{"
}}, metadata={op_name="), replica_groups={}"}
  ROOT %psum = f32[8]{0} all-reduce(%p#0), channel_id=1, replica_groups=[2,2]<=[2,2]T(1,0), use_global_device_ids=true, to_apply=%add, metadata={stack_frame_id=1}
}
"#;

fn json(text: &str) -> serde_json::Value {
    serde_json::to_value(report(text)).unwrap()
}

#[test]
fn unknown_attributes_and_line_breaks_in_them_are_passed_over() {
    let psum = &json(STEP)["collectives"][0];
    assert_eq!((&psum["groups"], &psum["operand_bytes"]), (&json!([[0, 2], [1, 3]]), &json!(32)));
    assert_eq!(psum["source"], json!({"file": "/src/größe.py", "line": 7, "function": null}));
}

#[test]
fn a_text_as_people_save_it_reads_like_a_clean_one() {
    let each_line = |prefix: &str| String::from_iter(STEP.lines().map(|line| format!("{prefix}{line}\n")));
    let messes = [
        format!("\u{feff}{}", STEP.replace('\n', "\r\n")),
        format!("WARNING: no GPU was found\n```text\n{STEP}```\nthanks"),
        format!("'{}'", STEP.replace('\\', "\\\\").replace('\n', "\\n")),
        serde_json::to_string(STEP).unwrap(),
        STEP.trim_end().to_owned(),
        each_line("    "),
        each_line("> "),
        each_line("[rank0]: "),
    ];
    for mess in messes {
        assert!(is_program(mess.as_bytes()), "{mess}");
        assert_eq!(json(&mess), json(STEP), "{mess}");
    }
}

#[test]
fn an_error_that_quotes_a_program_and_a_listing_in_mlir_are_none() {
    let mlir = |attributes| format!("module @m attributes {{{attributes}}} {{\n  func.func @main()\n}}");
    assert!(is_program(mlir("").as_bytes()) && !is_program(mlir("tf.devices = {}").as_bytes()));
    assert!(!is_program(format!("XlaRuntimeError: RESOURCE_EXHAUSTED in\n{STEP}").as_bytes()));
}

#[test]
fn no_cut_text_is_taken_for_a_whole_one() {
    let whole = STEP.trim_end();
    for cut in 0..whole.len() {
        assert!(read(&whole[..cut]).is_err(), "{}", &whole[..cut]);
        assert!(cut == 0 || read(&whole[cut..]).is_err(), "{}", &whole[cut..]);
        assert!(cut < 10 || read(&format!("{STEP}{}", &whole[..cut])).is_err(), "{}", &whole[..cut]);
    }
    for (gone, said) in
        [("  %b =", "lacks the instruction `b`"), ("  ROOT %sum", "the ROOT of `add`"), ("  %p =", "`p`")]
    {
        let rest = String::from_iter(STEP.split_inclusive('\n').filter(|line| !line.starts_with(gone)));
        assert!(refusal(&rest).contains("incomplete") && refusal(&rest).contains(said), "{}", refusal(&rest));
    }
    assert!(refusal(&STEP.replace("  %b =", "...\n  %b =")).contains("may have been cut"));
}

#[test]
fn what_is_not_compiled_is_refused_with_the_python_that_compiles_it() {
    let stablehlo = "module @jit_step {\n  func.func public @main() {\n  }\n}";
    for text in [stablehlo, &STEP.replace("is_scheduled=true, ", "")] {
        assert!(refusal(text).contains("not been compiled") && refusal(text).contains(".compile().as_text()"));
    }
}

#[test]
fn the_numbers_of_a_group_follow_its_mode() {
    let groups = |instruction: &str| {
        let text = module(2, "", &format!("x = f32[4] parameter(0)\ny = f32[4] {instruction}"));
        json(&text.replace("num_part", "replica_count=2, num_part"))["collectives"][0]["groups"].take()
    };
    assert_eq!(groups("all-reduce(x), replica_groups={{0,1}}"), json!([[0, 2], [1, 3]]));
    assert_eq!(groups("all-to-all(x), channel_id=1, replica_groups={{1,0}}"), json!([[1, 0], [3, 2]]));
    assert_eq!(groups("all-reduce(x), channel_id=1, replica_groups={{0},{1}}"), json!([[0, 1], [2, 3]]));
    assert_eq!(groups("all-reduce(x), channel_id=1, replica_groups={}"), json!([[0, 1, 2, 3]]));
}

#[test]
fn impossible_groups_are_refused_before_they_are_written_out() {
    let spellings = [
        "[4000000000,4]<=[4000000000,4]",
        "[2,2]<=[4000000000]",
        "[2,2]<=[2,2]T(0,0)",
        "[0,2]<=[0]",
        "{{0,4}}",
        "{{0,1},{1,2}}",
        "{{}}",
        "mesh['a'=65536,'b'=65536] {'a'}",
        "mesh['a'=4] {'a','a'}",
        "mesh['a'=4] {'a':(3)2}",
        "mesh['a'=4] {'b'}",
    ];
    for spelling in spellings {
        let said = refusal(&sending(4, &[line(1, "f32[4]", "all-reduce", spelling)]));
        assert!(said.contains("cannot read the groups of the HLO instruction `c1` on line 6"), "{spelling}: {said}");
    }
    assert!(refusal(&module(500_001, "", "x = f32[] parameter(0)")).contains("500,000"));
}

#[test]
fn deep_nesting_is_read_without_recursion() {
    let depth = 20_000;
    let calls = (1..depth)
        .map(|it| format!("f{it} {{\nx = f32[] parameter(0)\nROOT y = f32[] call(x), to_apply=f{}\n}}\n", it - 1));
    let first = format!("f0 {{\nx = f32[] parameter(0)\nROOT {}}}\n", line(3, "f32[]", "all-reduce", "{}"));
    let tuple = format!("{}f32[]{}", "(".repeat(depth), ")".repeat(depth));
    let entry = format!("x = f32[] parameter(0)\ny = {tuple} call(x), to_apply=f{}", depth - 1);
    let report = report(&module(2, &(first + &String::from_iter(calls)), &entry));
    assert_eq!((report.collectives[0].executions, report.outputs.len()), (Some(1), 1));
}

#[test]
fn a_tpus_pieces_are_one_collective() {
    let piece = |name: &str, more: &str| {
        let gather = line(1, "f32[8]", "all-gather", "{}").replace("c1 =", &format!("{name}.gather ="));
        format!(
            "{name} {{\nx = f32[4] parameter(0)\n{more}ROOT {}, frontend_attributes={{chain_id=\"0\"}}\n}}\n",
            gather.trim()
        )
    };
    let scatter = line(2, "f32[4]", "all-reduce", "{}");
    let callees = piece("start", "s = () custom-call(), custom_call_target=\"AsyncCollectiveStart\"\n")
        + &piece("done", "")
        + &format!(
            "all-reduce-scatter.1 {{\nx = f32[4] parameter(0)\n{scatter}ROOT y = f32[2] dynamic-slice(c2)\n}}\n"
        );
    let calls =
        ["start", "done", "all-reduce-scatter.1"].map(|name| format!("call.{name} = f32[] fusion(x), calls={name}\n"));
    let report = report(&module(2, &callees, &format!("x = f32[4] parameter(0)\n{}", calls.concat())));
    let found = Vec::from_iter(report.collectives.iter().map(|it| (it.kind.name(), it.result_bytes)));
    assert_eq!(found, [("all-gather", 32), ("reduce-scatter", 8)]);
    assert!(!kinds(&report.notes).contains(&"custom_calls"));
}

#[test]
fn a_layout_pads_and_packs_and_the_hosts_memory_is_not_the_devices() {
    let shapes =
        ["f32[16,64]{1,0:T(8,128)}", "f32[16,64]{0,1:T(8,128)}", "f32[]{:T(128)}", "s4[5]{0:E(4)}", "f32[8]{0:S(5)}"];
    let entry =
        String::from_iter(shapes.iter().enumerate().map(|(it, shape)| format!("p{it} = {shape} parameter({it})\n")));
    let report = report(&module(1, "", &entry));
    assert_eq!(Vec::from_iter(report.parameters.iter().map(|it| it.array.bytes)), [8192, 32768, 512, 3, 32]);
    assert_eq!(report.memory.argument_bytes, 8192 + 32768 + 512 + 3);
}

#[test]
fn a_dump_gives_its_largest_module_and_that_ones_files_alone() {
    let compiled = module(2, "", "x = f32[4] parameter(0)\ny = f32[4] negate(x)");
    let original =
        module(2, "", "x = f32[8] parameter(0), sharding={mesh['data'=2], [{'data'}]}\ny = f32[8] negate(x)");
    let files = [
        ("d/module_1.jit_g.before_optimizations.txt", "not this one"),
        ("d/module_1.jit_g.cpu_after_optimizations.txt", "small"),
        ("d/module_12.jit_f.before_optimizations.txt", &original),
        ("d/module_12.jit_f.cpu_after_optimizations.txt", &compiled),
        (
            "d/module_12.jit_f.cpu_after_optimizations-buffer-assignment.txt",
            "allocation 0: size 96, preallocated-temp:\n",
        ),
        ("d/module_12.jit_f.execution_options.txt", "replica_device_ids: 7\nreplica_device_ids: 3\n"),
    ];
    assert_eq!(files_to_read(&files.map(|(name, text)| (name, text.len() as u64))), [3, 2, 4, 5]);
    let program = &open(&files.map(|(name, text)| (name, text.as_bytes()))).unwrap();
    let ask =
        |options| run(&options, Programs { program, against: None, machine: None }, &mut Session::default()).unwrap();
    let report = ask(ProgramOptions::default());
    assert_eq!((report.memory.temp_bytes, &report.device_ids), (Some(96), &Some(vec![7, 3])));
    assert_eq!(report.parameters[0].array.spec, Some(vec![vec!["data".to_owned()]]));
    assert_eq!(shards_of(&report, 0).unwrap().label(1), "[4:8]");
    assert!(kinds(&report.notes).contains(&"several_modules"));
    assert_eq!(ask(shaped("2")).mesh.unwrap()[0].name, "data");
    assert!(kinds(&ask(shaped("model=2")).notes).contains(&"other_mesh"));
}
