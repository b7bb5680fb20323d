use std::io::Write;
use std::rc::Rc;

use super::*;
use crate::api::diagnose::{DiagnoseOptions, Logs};
use crate::api::{Session, run};
use crate::base::testing::test;

const MODEL: &[u8] = b"node { name: 'a' op: 'NoOp' }";
const LISTING: &[u8] = b"GPU 0: Tesla T4 (UUID: GPU-0)\n";
const LOG: &[u8] = b"Executing op Add in device /job:localhost/replica:0/task:0/device:GPU:0";
const PROGRAM: &[u8] = b"HloModule m, is_scheduled=true\nENTRY e {\n  ROOT x = f32[] parameter(0)\n}\n";
const ONNX: &[u8] = b"\x08\x08\x12\x07pytorch\x3a\x0e\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu";

fn refusal(wanted: Kind, bytes: &[u8]) -> String {
    let problem = match wanted {
        Kind::Model => model_file::open(Rc::new(bytes.to_vec()), None).err(),
        Kind::Machine => listings::read(&[("input", bytes)]).err(),
        Kind::Log => run(&DiagnoseOptions {}, Logs::of(&[("", bytes)], None), &mut Session::default()).err(),
        Kind::Program => program::open(&[("", bytes)]).err(),
    };
    let problem = explain_refusal(problem.unwrap(), wanted, bytes);
    assert_eq!(problem.kind, wanted.words().0);
    problem.to_string()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_kind_is_detected_and_named_by_the_other_questions() {
    let samples = [(Kind::Model, MODEL), (Kind::Machine, LISTING), (Kind::Log, LOG), (Kind::Program, PROGRAM)];
    for (kind, bytes) in samples {
        assert_eq!(detect(bytes), Ok(kind));
        for (wanted, _) in samples.into_iter().filter(|(wanted, _)| *wanted != kind) {
            let expected = format!("it reads as {}, not as {}", kind.words().1, wanted.words().1);
            assert!(refusal(wanted, bytes).contains(&expected), "{}", refusal(wanted, bytes));
        }
    }
    assert_eq!(detect(b"GPU 0: Tesla T4 (UUID: GPU-0)\nGPU 1: Tesla"), Ok(Kind::Machine));
}

#[test]
fn other_formats_of_models_are_named_from_their_heads() {
    let cases: [(&[u8], &str); 5] = [
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"\x1c\0\0\0TFL3", "TFLite"),
        (b"\0\0\x06\x08\x01\x1a\x02\x08\x01", "checkpoint"),
        (ONNX, "ONNX"),
        (&gzip(&[&[0; 257], b"ustar".as_slice(), &[0; 9000]].concat()), "tar archive"),
    ];
    for (bytes, name) in cases {
        assert!(is_model(bytes) && refusal(Kind::Model, bytes).contains(name), "{name}");
    }
    assert!(refusal(Kind::Machine, ONNX).contains("it is an ONNX model, not a listing of devices"));
    assert!(is_model(b"PK\x03\x04") && is_model(&gzip(MODEL)) && !is_model(&gzip(LOG)));
}

#[test]
fn what_no_question_takes_is_named_by_all() {
    let cases: [(&[u8], &str); 5] = [
        (b"", "it is empty"),
        (b" \r\n", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"<!DOCTYPE html>", "web page"),
    ];
    for (bytes, name) in cases {
        assert!(detect(bytes).unwrap_err().message.contains(name), "{name}");
        for wanted in [Kind::Model, Kind::Machine, Kind::Log, Kind::Program] {
            assert!(refusal(wanted, bytes).contains(name), "{}", refusal(wanted, bytes));
        }
    }
}

#[test]
fn what_resembles_a_listing_is_named_only_where_one_is_wanted() {
    let cases: [(&[u8], &str); 3] = [
        (b"Failed to initialize NVML: Unknown Error", "could not reach the driver"),
        (b"<graphs version=\"1\"></graphs>", "graph file"),
        (&gzip(LISTING), "gzip archive"),
    ];
    for (bytes, name) in cases {
        assert!(refusal(Kind::Machine, bytes).contains(name) && !refusal(Kind::Model, bytes).contains(name), "{name}");
    }
}

#[test]
fn a_name_is_told_from_a_listing() {
    for name in ["cpu=1, gpu=2", "cpu=1,gpu=2", "v5e:4×4", "tpu7x:4x4x4", "DGX H100", "dgx-h10", "dgx h10", "nothing"]
    {
        assert!(is_built_in_name(name), "{name}");
    }
    for listing in ["CPU:0", "TPU:0,TPU:1", "/device:GPU:0", "GPU 0: Tesla T4", "No devices were found", "[]", ""] {
        assert!(!is_built_in_name(listing), "{listing}");
    }
}

const NAME: &str = "/job:localhost/replica:0/task:0/device:GPU:0";
const CHIP: &str = "TpuDevice(id=0, process_index=0, coords=(0,0,0), core_on_chip=0)";

fn filled(text: &str) -> Vec<u8> {
    text.replace("NAME", NAME).replace("CHIP", CHIP).into_bytes()
}

#[test]
fn a_script_is_refused_whatever_devices_it_names() {
    let scripts = [
        "import tensorflow as tf\nwith tf.device('NAME'):\n    x = tf.constant(1)\n",
        "import tensorflow as tf\nDEVICES = [\n    'NAME',\n]\n",
        "from tensorflow import distribute\ndevices=['NAME']\n",
        "import os\nself.devices: list = ['NAME']\nos.environ['A'] = str(('NAME',))\n",
        "strategy = tf.distribute.MirroredStrategy(\n    devices=[\"NAME\"])\n",
        "#!/usr/bin/env python3\n\"\"\"Runs on\nNAME\n\nRaises:\n  ValueError: if not.\n\"\"\"\n",
        "import jax\nprint(jax.devices())\n# [CHIP]\n",
        "import tensorflow as tf\n# Executing op Add in device NAME\n",
        "Why is this slow?\n```python\ndef main(argv):\n    for d in ['NAME']:  # all\n        run(d)\n```\n",
        "import json, os\nos.environ['TF_CONFIG'] = json.dumps({\n  'cluster': {'worker': ['a:1', 'b:1']},\n  'task': {'type': 'worker', 'index': 0}})\n",
        "import torch\r\nmodel.to('cuda:0')\r\n",
    ];
    for script in scripts.map(filled) {
        for refusal in [detect(&script).err(), open_listings(&[("a.py", &script)]).err()] {
            let said = refusal.map(|it| it.to_string()).unwrap_or_default();
            assert!(
                said.contains("this is a Python script") && said.contains("jax.devices()"),
                "{}",
                text::decode(&script)
            );
        }
    }
    for wanted in [Kind::Model, Kind::Log] {
        assert!(refusal(wanted, &filled(scripts[0])).contains("this is a Python script"));
    }
}

#[test]
fn code_with_its_output_is_that_output() {
    let cases = [
        (">>> import jax\n>>> jax.devices()\n[CHIP]\n", Kind::Machine),
        ("import jax\nprint('devices =', jax.devices())\ndevices = [CHIP]\n", Kind::Machine),
        ("import tensorflow as tf\nprint(names(\nNAME\n", Kind::Machine),
        ("import tensorflow as tf\ntf.add(1, 2)\nExecuting op Add in device NAME\n", Kind::Log),
    ];
    assert_eq!(detect(&filled("module attributes {\n  tf.devices = {\"NAME\" = {}}\n} {\n}\n")), Ok(Kind::Machine));
    for (text, kind) in cases {
        assert_eq!(detect(&filled(text)), Ok(kind), "{text}");
    }
    let none = b">>> import tensorflow as tf\n>>> tf.config.list_physical_devices('GPU')\n[]\n";
    assert!(detect(none).unwrap_err().message.contains("the list is empty"));
}

#[test]
fn an_unknown_error_is_named_and_is_no_machine() {
    let traceback = |frame: &str, last: &str| {
        format!(
            "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    y = tf.f(x)\n  File \"/lib/{frame}/core.py\", line 9, in f\n    raise e\n{last}\n"
        )
    };
    let started = "2025-01-02 03:04:05.678: I tensorflow/core/common_runtime/gpu/gpu_device.cc:2021] Created device NAME \
                   with 13764 MB memory:  -> device: 0, name: Tesla T4, pci bus id: 0000:00:04.0, compute capability: 7.5\n";
    let cases = [
        (traceback("jax", "TypeError: sub got incompatible shapes"), "traceback that ends in `TypeError`, from JAX"),
        (traceback("torch", "RuntimeError: mat1 is on cuda:0"), "`RuntimeError`, from PyTorch"),
        (traceback("other", "KeyError: 'a'"), "`KeyError`, but"),
        (traceback("jax", "ValueError: no good:\n\n[CHIP]"), "`ValueError`, from JAX"),
        (traceback("jax", ""), "without its last line, from JAX"),
        (started.to_owned() + &traceback("tensorflow/python", "ResourceExhaustedError: OOM"), "from TensorFlow"),
        ("jaxlib.xla_extension.XlaRuntimeError: INTERNAL: halted on CHIP".into(), "type `XlaRuntimeError`, from JAX"),
        (
            "[rank1]: torch.AcceleratorError: CUDA error: misaligned address".into(),
            "type `AcceleratorError`, from PyTorch",
        ),
        ("InternalError: no stream on ['NAME'] [Op:MatMul]".into(), "type `InternalError`, from TensorFlow"),
        ("{\"log\":\"ValueError: bad CHIP\\n\",\"stream\":\"stderr\"}".into(), "type `ValueError`"),
        ("RESOURCE_EXHAUSTED: cannot allocate on CHIP".into(), "an error in line 1"),
        ("step 1\nE0102 03:04:05.678901 71 client.cc:12] lost CHIP".into(), "an error in line 2"),
    ];
    for (text, what) in cases {
        let said = detect(&filled(&text)).expect_err(&text).to_string();
        assert!(said.contains(what) && said.contains("meshes") && !said.contains("nvidia-smi"), "{said}");
        assert!(refusal(Kind::Log, &filled(&text)).contains(what), "{text}");
    }
    let listing = text::decode(LISTING);
    let noisy = "2025-01-02 03:04:05.678: E cuda_dnn.cc:8310] Unable to register cuDNN factory\n";
    for text in [format!("KeyError: 1\n{listing}"), "[CHIP]\nKeyError: 1\n".into(), [noisy, started].concat()] {
        assert_eq!(detect(&filled(&text)), Ok(Kind::Machine), "{text}");
    }
}

#[test]
fn prose_is_told_the_three_things_that_can_be_given() {
    for prose in ["Why is my model slow?", "import the model, please\nwith two GPUs:\nfrom here on", "\u{1}\u{2}\u{3}"]
    {
        let problem = detect(prose.as_bytes()).unwrap_err();
        assert!(
            problem.message.starts_with("it is not a listing of devices, a") && problem.hints.len() == 1,
            "{problem}"
        );
    }
}

#[test]
fn a_drivers_failure_in_place_of_a_listing_is_named() {
    let said = refusal(Kind::Machine, b"Failed to initialize NVML: Driver/library version mismatch\n");
    assert!(said.contains("could not reach the driver"), "{said}");
}
