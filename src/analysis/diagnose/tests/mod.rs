//! Whole texts in, findings out. The messages are TensorFlow's and JAX's wording around made-up graphs.

use serde_json::{Value, json};

use super::pieces::Pieces;
use super::{Diagnosis, diagnose};
use crate::base::testing::test;

#[cfg(not(target_arch = "wasm32"))]
mod messy;

const CPU: &str = "/job:localhost/replica:0/task:0/device:CPU:0";
const GPU: &str = "/job:localhost/replica:0/task:0/device:GPU:0";

/// `CPU0` and `GPU0` stand for full names.
fn expand(text: &str) -> String {
    text.replace("CPU0", CPU).replace("GPU0", GPU)
}

fn read(bytes: &[u8]) -> Option<Value> {
    diagnose(bytes, &|_| {}).ok().map(|diagnosis| serde_json::to_value(diagnosis).unwrap())
}

fn findings(text: &str) -> Vec<Value> {
    read(expand(text).as_bytes()).expect(text)["findings"].as_array().unwrap().clone()
}

fn dump(rows: &str) -> String {
    format!(
        "Colocation Debug Info:\nColocation group had the following types and supported devices: \n\
         Root Member(assigned_device_name_index_=-1 requested_device_name_='/device:GPU:0' assigned_device_name_='' \
         resource_device_name_='' supported_device_types_=[CPU] possible_devices_=[]\n{rows}\n\n\
         Colocation members, user-requested devices, and framework assigned devices, if any:\n  v (VarHandleOp) /device:GPU:0\n"
    )
}

fn warning(rows: &str) -> String {
    let start = "Failed to place the graph without changing the devices of some resources.";
    format!("{start} Current candidate devices are [\n  CPU0].\nSee below for details:\n{}", dump(rows))
}

const NO_KERNEL: &str = "Cannot assign a device for operation m/dot: Could not satisfy explicit device specification \
                         '/device:GPU:0' because no supported kernel for GPU devices is available.\n";
const KERNELS: &str = "Registered kernels:\n  device='GPU'; T in [DT_HALF]\n  device='GPU'; T in [DT_FLOAT]\n  \
                       device='CPU'; T in [DT_INT16]\n\n\t [[{{node m/dot}}]]\n";

/// Each text with keys that its one finding must have.
fn cases() -> Vec<(String, Value)> {
    let group = "Cannot assign a device for operation v/read: Could not satisfy explicit device specification '' because \
                 the node {{colocation_node v/read}} was colocated with a group of nodes that required incompatible \
                 device 'GPU0'. All available devices [CPU0, GPU0]. \n";
    let tpu = |id, x, y| format!("TpuDevice(id={id}, process_index=0, coords=({x},{y},0), core_on_chip=0)");
    let lists = |second: &str| {
        format!(
            "ValueError: Received incompatible devices for jitted computation. Got argument input_ids of step with shape \
             int32[8] and device ids [10, 11, 12] on platform TPU and sharding_constraint inside jit with device ids {second}\n"
        )
    };
    let cases = [
        (
            "Cannot assign a device for operation a/b: {{node a/b}}was explicitly assigned to /gpu:3 but available devices \
             are [ CPU0, GPU0 ]. Make sure the device specification refers to a valid device.\n"
                .to_owned(),
            json!({"kind": "no_such_device", "node": "a/b", "requested": "/device:GPU:3", "available": [CPU, GPU], "cause": "no_such_index"}),
        ),
        (
            "Cannot assign a device to node 'a': Could not satisfy explicit device specification '/job:ps' because no devices \
             matching that specification are registered in this process; available devices: CPU0, GPU0\n"
                .to_owned(),
            json!({"kind": "no_such_device", "node": "a", "cause": "no_such_job"}),
        ),
        (
            "Could not satisfy device specification 'GPU0'. enable_soft_placement=0. Supported device types [CPU]. All \
             available devices [GPU0, CPU0]. [Op:DecodePng]\n"
                .to_owned(),
            json!({"kind": "no_kernel_on_device", "culprit_ops": ["DecodePng"]}),
        ),
        (
            format!("{NO_KERNEL}{}\nOp: MatMul\nNode attrs: T=DT_INT16, a=1\n{KERNELS}", dump("MatMul: CPU ")),
            json!({"kind": "no_kernel_on_device", "culprit_ops": ["MatMul"], "cause": "dtype", "dtype": "DT_INT16"}),
        ),
        (
            format!("{NO_KERNEL}{}\nOp: MatMul\nNode attrs: T=DT_INT16\n{KERNELS}", dump("MatMul: GPU CPU \nMy>Join: CPU ")),
            json!({"culprit_ops": ["My>Join"], "cause": null}),
        ),
        (
            format!("{NO_KERNEL}\t [[Node: m/dot = Bincount[T=DT_FLOAT](x)]]\n"),
            json!({"node": "m/dot", "culprit_ops": ["Bincount"]}),
        ),
        (
            format!("{group}{}", dump("VarHandleOp: GPU CPU \nResourceSparseApplyFtrl: CPU \nAssert: \nMul: GPU CPU ")),
            json!({"kind": "group_unsatisfiable", "node": "v/read", "requested": GPU, "culprit_ops": ["ResourceSparseApplyFtrl", "Assert"]}),
        ),
        (dump("Foo: CPU \nBar: GPU CPU "), json!({"kind": "group_unsatisfiable", "node": null, "culprit_ops": ["Foo"]})),
        (warning("Mul: CPU \nVariableV2: CPU "), json!({"kind": "resource_moved", "cause": "no_gpu", "culprit_ops": []})),
        (warning("Const: CPU XLA_GPU "), json!({"cause": "xla_gpu_only", "severity": "warning"})),
        (warning("HashTableV2: CPU "), json!({"cause": null, "culprit_ops": ["HashTableV2"]})),
        (
            "No OpKernel was registered to support Op 'Warp' used by {{node w}} with these attrs: [T=DT_FLOAT]\n\
             Registered devices: [CPU, XLA_GPU]\nRegistered kernels:\n  device='GPU'; T in [DT_FLOAT]\n\n\t [[w]]\n"
                .to_owned(),
            json!({"kind": "no_kernel", "node": "w", "available": ["CPU", "XLA_GPU"], "cause": "xla_gpu_only"}),
        ),
        (
            "No OpKernel was registered to support Op 'Warp' with these attrs.  Registered devices: [CPU,GPU], Registered \
             kernels:\n  device='CPU'; T in [DT_FLOAT]\n\n\t [[Node: w = Warp[T=DT_BFLOAT16, n=1](x)]]\n"
                .to_owned(),
            json!({"node": "w", "cause": "dtype", "dtype": "DT_BFLOAT16"}),
        ),
        (
            "Cannot colocate nodes 'a' and 'b: Cannot merge devices with incompatible tasks: '/task:1' and '/task:0'\n".to_owned(),
            json!({"kind": "colocation_device_conflict", "node": "a", "devices": ["/task:1", "/task:0"]}),
        ),
        (
            format!(
                "Cannot colocate nodes {{{{colocation_node a}}}} and {{{{colocation_node b}}}} because no device type \
                 supports both of those nodes and the other nodes colocated with them.\n{}",
                dump("Left: GPU \nBoth: GPU CPU \nRight: CPU ")
            ),
            json!({"kind": "colocation_type_conflict", "culprit_ops": ["Left", "Right"]}),
        ),
        (
            "Cannot place the graph because a reference or resource edge connects colocation groups with incompatible \
             assigned devices: CPU0 vs GPU0. The edge src node is v , and the dst node is u/step\n"
                .to_owned(),
            json!({"kind": "resource_device_conflict", "node": "u/step", "devices": [CPU, GPU]}),
        ),
        (
            "Trying to access resource step/3 (defined @ a.py:1) located in device CPU0 from device GPU0\n Cf. docs\n".to_owned(),
            json!({"kind": "resource_on_other_device", "resource": "step/3", "requested": GPU, "devices": [CPU, GPU]}),
        ),
        (
            "Detected unsupported operations when trying to compile graph f[] on XLA_GPU_JIT: PrintV2 (No registered \
             'PrintV2' OpKernel for XLA_GPU_JIT devices compatible with node {{node log/p}}){{node log/p}}\n"
                .to_owned(),
            json!({"kind": "xla_unsupported_op", "node": "log/p", "requested": "XLA_GPU_JIT", "culprit_ops": ["PrintV2"]}),
        ),
        (
            "Detected unsupported operations when trying to compile graph f[] on XLA_TPU_JIT:Where, Unique, Where\n\t [[x]]\n".to_owned(),
            json!({"culprit_ops": ["Where", "Unique"]}),
        ),
        (
            "ValueError: Number of devices 12 must equal the product of mesh_shape (2, 8)\n".to_owned(),
            json!({"kind": "mesh_device_count", "have": 12, "shape": [2, 8]}),
        ),
        (
            "Number of slices 4 must equal the product of dcn_mesh_shape [2, 1]\n".to_owned(),
            json!({"kind": "mesh_slice_count", "have": 4}),
        ),
        (
            "Failed to find assignment for logical_axis_index 0 of size 2 with remaining assignable mesh [4, 0, 8]. E.g. (4, 16)\n".to_owned(),
            json!({"kind": "mesh_needs_split", "axis_size": 2, "shape": [4, 0, 8]}),
        ),
        (
            format!("AssertionError: jax_devices=[{}, {}] dims=(2, 2, 1) cores_per_chip=1\n", tpu(5, 1, 2), tpu(9, 2, 3)),
            json!({"kind": "mesh_not_cuboid", "have": 2, "missing": [[1, 3, 0], [2, 2, 0]]}),
        ),
        (lists("[10, 12, 11] on platform TPU"), json!({"kind": "device_order", "first_difference": 1})),
        (lists("[10, 12, 11] on platform CPU"), json!({"kind": "device_set", "ids": [[10, 11, 12], [10, 12, 11]]})),
        (
            "memory space is addressed by device TPU_7(process=1,(1,1,0,0)) vs sharding is on device TPU_4(process=1,(0,0,0,0))\n".to_owned(),
            json!({"kind": "buffer_on_other_device", "ids": [[7], [4]]}),
        ),
    ];
    cases.into()
}

const LOG: &str = "x: (_Arg): CPU0\nI0000 00:00:1.5 7 placer.cc:162] x: (_Arg): CPU0\n\
                   Relu: (Relu): GPU0\nI0000 00:00:1.5 7 placer.cc:162] Relu: (Relu): GPU0\n\
                   I0000 00:00:1.5 7 execute.cc:9] Executing op Relu in device GPU0\n\
                   I0000 00:00:1.5 7 execute.cc:9] Executing op Relu in device GPU0\n\
                   I placer.cc:8] a/b: (Const)CPU0\nold: CPU0\na/b: (Const): CPU0\n";

#[test]
fn each_kind_of_message_is_read() {
    for (text, expected) in cases() {
        let found = findings(&text);
        assert_eq!(found.len(), 1, "{text}");
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&found[0][key], value, "{key} of {text}");
        }
        assert!(found[0]["hints"][0].is_string());
    }
}

#[test]
fn placements_count_each_node_once_and_each_eager_run() {
    assert_eq!(read(expand(LOG).as_bytes()).unwrap()["placements"], json!({CPU: 2, GPU: 2}));
    assert_eq!(read(wrapped(&expand(LOG), 72).as_bytes()).unwrap()["placements"], json!({CPU: 2, GPU: 2}));
}

fn wrapped(text: &str, width: usize) -> String {
    let lines = text.lines().flat_map(|line| line.as_bytes().chunks(width).chain(line.is_empty().then_some(&[][..])));
    lines.map(|line| String::from_utf8_lossy(line) + "\n").collect()
}

#[test]
fn a_prefix_that_no_logger_is_known_for_changes_nothing() {
    for (text, _) in cases() {
        let prefixed: String = text.lines().map(|line| format!("Chief: {line}\n")).collect();
        assert_eq!(findings(&prefixed), findings(&text), "{prefixed}");
    }
}

#[test]
fn listings_and_other_errors_are_not_recognised() {
    for text in [
        "",
        "CPU0\nGPU0\n",
        "name: \"GPU0\"\nDevice: GPU0\n",
        "Created device GPU0 with 100 MB memory:  -> device: 0, name: T4\n",
        "Device mapping:\nGPU0 -> device: 0, name: T4\n",
        "Number of devices 8\njax_devices=[TpuDevice(id=0)]\n",
        "OOM when allocating tensor on GPU0 by allocator GPU_0_bfc\n",
    ] {
        assert_eq!(read(expand(text).as_bytes()), None, "{text}");
    }
}

#[test]
fn repeats_fold_and_different_problems_do_not() {
    let access = |name, from| format!("Trying to access resource {name} located in device CPU0 from device {from}\n");
    let found = findings(&[access("a", "GPU0"), access("b", "GPU0"), access("c", "/gpu:1")].concat());
    let seen: Vec<_> = found.iter().map(|it| json!([it["resource"], it["count"], it["line"]])).collect();
    assert_eq!(seen, [json!(["a", 2, 1]), json!(["c", 1, 3])]);
    assert_eq!(findings(&[warning("A: CPU "), warning("A: CPU \nB: CPU ")].concat()).len(), 2);
}

#[test]
fn a_repeat_that_is_cut_anywhere_adds_nothing() {
    for (text, _) in cases() {
        let text = expand(&text);
        let whole = findings(&text);
        for cut in (0..text.len()).step_by(3) {
            let found = findings(&format!("{text}\n{}", &text[..cut]));
            assert_eq!(
                found.iter().map(|it| &it["message"]).collect::<Vec<_>>(),
                [&whole[0]["message"]],
                "{}",
                &text[..cut]
            );
        }
    }
}

#[test]
fn a_row_or_list_that_is_cut_proves_nothing() {
    let text = format!("{NO_KERNEL}Colocation group had the following types and devices: \nA: CPU \nB: CPU");
    assert_eq!(findings(&text)[0]["culprit_ops"], json!(["A"]));
    let found = findings("Operation was explicitly assigned to /gpu:0 but available devices are [ CPU0, /job:loc");
    assert_eq!([&found[0]["available"], &found[0]["cause"]], [&Value::Null; 2]);
}

#[test]
fn prose_after_a_dump_is_no_row() {
    let text = format!(
        "{NO_KERNEL}Colocation group had the following types and devices: \nA: CPU \n\nEnvironment:\nOS: Linux\n"
    );
    assert_eq!(findings(&text)[0]["culprit_ops"], json!(["A"]));
}

#[test]
fn a_diagnosis_survives_json() {
    let text = String::from_iter(cases().into_iter().map(|(text, _)| text)) + LOG;
    let diagnosis = diagnose(expand(&text).as_bytes(), &|_| {}).unwrap();
    assert!(diagnosis.findings.iter().any(|finding| finding.target.is_some()) && !diagnosis.commonest_ops.is_empty());
    assert_eq!(serde_json::from_str::<Diagnosis>(&serde_json::to_string(&diagnosis).unwrap()).unwrap(), diagnosis);
}

#[test]
fn a_text_leads_to_the_devices_or_the_mesh_that_it_names() {
    let diagnosis = |text: &str| diagnose(expand(text).as_bytes(), &|_| {}).unwrap();
    let target = |text| diagnosis(text).findings[0].target().unwrap();
    let both = Some(expand("CPU0\nGPU0"));
    assert_eq!(target("was explicitly assigned to /gpu:3 but available devices are [ GPU0, CPU0 ]").listing, both);
    assert_eq!(target("Trying to access resource v located in device CPU0 from device GPU0\n").listing, both);
    assert_eq!(diagnosis(LOG).placed_devices().unwrap().listing, both);
    let split = "Failed to find assignment for logical_axis_index 0 of size 2 with remaining assignable mesh [4, 4, 8]";
    assert_eq!(target(split).label, "Try mesh 64,2 on v5p:4x4x8");
}

#[test]
fn there_may_be_any_number_of_phrases() {
    let phrases = Vec::from_iter((0..300).map(|index| format!("error {index}:")));
    let phrases = Vec::from_iter(phrases.iter().map(String::as_str));
    let found = Pieces::new("Error 299: a, e\nrror 64: b, error 300: c", &phrases).map(|piece| piece.index);
    assert_eq!(Vec::from_iter(found), [299, 64]);
}
