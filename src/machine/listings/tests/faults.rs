//! Text that is cut, contradictory or foreign gets a message that names the cause.

use super::{refusal, sample};
use crate::base::testing::test;

#[test]
fn a_message_says_what_was_recognised_where_it_broke_and_what_to_run() {
    assert_eq!(
        refusal(&sample("smi-matrix.txt").replacen("NV4", "NV2", 1)),
        "input: nvidia-smi matrix, line 3: GPU0 to GPU1 is NV2, but GPU1 to GPU0 is NV4\n\
         hint: `nvidia-smi topo -m` gives a listing that can be read; paste all of it"
    );
}

#[test]
fn a_cut_listing_is_refused_at_its_last_line() {
    for (name, last) in [
        ("smi-matrix.txt", "GPU1\tNV4\t X"),
        ("smi-matrix.txt", "\t0\t\tN/A"),
        ("smi-matrix.txt", "GPU NUMA ID"),
        ("smi-list.txt", "GPU-bbbb"),
        ("smi-list.txt", "GPU 1: NVIDIA R"),
        ("smi-query.csv", "1, NVIDIA RTX A6000, 491"),
        ("smi-table.txt", "1D:00.0 Off |"),
        ("smi-report.xml", "</gpu>"),
        ("hwloc-2.xml", "name=\"nvml1"),
        ("nccl.xml", "</cpu>"),
        ("tf-physical.txt", "GPU:0', device_type='GPU'), "),
        ("tf-session.txt", "TPU, 171"),
        ("tf-log.txt", "name: Tesla P"),
        ("tf-config.txt", "\"b.example"),
        ("cluster-spec.txt", "'ps': ["),
        ("jax-tpu.txt", "coords=(1,0"),
        ("jax-slices.txt", "slice_id=0),"),
        ("x10-swift.txt", "ordinal: 3"),
        ("torch-xla.txt", "'TPU:0', "),
    ] {
        let text = sample(name).split_inclusive(last).next().unwrap();
        let (message, line) = (refusal(text), text.lines().count());
        assert!(message.contains(&format!("line {line}: it is cut short")), "{name}: {message}");
    }
    for (name, last) in [("tf-protos.txt", "name: NVIDIA"), ("tf-protos.txt", "48318"), ("module.mlir", "cc_major")] {
        assert!(refusal(sample(name).split_inclusive(last).next().unwrap()).contains("cut short"), "{name}");
    }
}

#[test]
fn a_damaged_listing_is_refused_by_cause() {
    for (name, from, to, cause) in [
        ("smi-matrix.txt", "GPU1\tNV4\t X \tSYS\tPHB\tSYS", "GPU1\tNV4\t X ", "has 2 of 3 cells"),
        ("smi-matrix.txt", "GPU1\tNV4", "GPU1\tNV4\tPIX", "X in the wrong column"),
        ("smi-matrix.txt", "NODE\t8-15", "NODE\tPIX\t8-15", "more cells"),
        ("smi-matrix.txt", " X \tNV4", " X \tFAST", "`FAST` in the row of GPU0 is not a link class"),
        ("smi-matrix.txt", "\nGPU2", "\nGPU1", "GPU1 comes twice"),
        ("smi-list.txt", "GPU 1", "GPU 0", "1 in the nvidia-smi list at line 1, but 2"),
        ("smi-list.txt", "GPU 1", "GPU 4294967297", "too large"),
        ("smi-query.csv", "49140 MiB", "lots", "does not fit the header"),
        ("smi-query.csv", "81920", "99999999999999", "too large"),
        ("smi-query.csv", "\n2,", "\n1,", "the model of GPU:1"),
        (
            "smi-report.xml",
            "SYSTEM \"nvsmi_device_v12.dtd\"",
            "[<!ENTITY e SYSTEM \"secret.txt\">]",
            "declares an entity",
        ),
        ("hwloc-2.xml", "nbobjs=\"2\"", "nbobjs=\"4000000000\"", "nbobjs"),
        ("nccl.xml", "</gpu>", "", "does not fit"),
        ("nccl.xml", "count=\"2\"", "count=\"4000000000\"", "impossible"),
        ("tf-config.txt", "\"chief\"", "\"worker\"", "listed twice"),
        ("tf-config.txt", "\"chief\"", "\"chief-1\"", "not a device name"),
        ("tf-config.txt", "[\"a.", "[[\"a.", "expected an address"),
        ("module.mlir", "GPU:2", "GPU:1", "comes twice"),
        ("module.mlir", "cc_minor = 0, ", "", "needs both"),
        ("module.mlir", "\"/device:CPU:0\"", "7", "element 0"),
        ("jax-tpu.txt", "id=3", "id=1", "listed twice"),
        ("jax-tpu.txt", "(1,1,0)", "(1,0,0)", "another device"),
        ("jax-tpu.txt", "(1,1,0)", "(2000000000,2000000000,9)", "limit"),
        ("names.txt", "1/device:CPU:0", "1/gpu:0", "line 4: /job:worker/replica:0/task:1/device:GPU:0 is listed twice"),
        ("names.txt", "task:0", "task:x", "line 3"),
        ("names.txt", "CPU:0", "CPU:4294967296", "too large"),
        ("names.txt", "CPU:0", "CPU:99999999999999999999999", "too large"),
        ("names.txt", "/job:ps", "job:ps", "does not start with `/`"),
        ("names.txt", "/device:CPU:0", "", "not one device"),
        ("x10.txt", "TPU:0", "TPU0", "`TPU0` is not a device name"),
        ("torch-xla.txt", "TPU:0', 'TPU:1", "xla:0', 'xla:1", "do not tell a device's type"),
    ] {
        let message = refusal(&sample(name).replacen(from, to, 1));
        assert!(message.contains(cause), "{name}: {message}");
    }
}

#[test]
fn limits_are_named() {
    let gpus = "<pci class=\"0x030200\"/>".repeat(129);
    assert!(refusal(&format!("<system version=\"1\"><cpu>{gpus}</cpu></system>")).contains("the limit is 128"));
    assert!(refusal(&format!("<topology>{}", "<object>".repeat(100))).contains("deeper than the limit"));
}

#[test]
fn text_that_lists_no_devices_is_refused() {
    for (text, cause) in [
        ("[]", "the list is empty"),
        ("Dear diary,\nno GPUs today.", "it starts with `Dear diary,`"),
        ("{\"cluster\": {\"name\": \"prod\"}}", "in no format"),
        ("pid, used_gpu_memory [MiB]\n12, 300 MiB", "in no format"),
        ("\tGPU0\tGPU1\nGPU0\tX\tOK\nGPU1\tOK\tX\n", "topo -p2p"),
        ("\0\0\0\x01\x02", "binary"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}
