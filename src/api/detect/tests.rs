use std::io::Write;
use std::rc::Rc;

use super::*;
use crate::base::testing::test;

const MODEL: &[u8] = b"node { name: 'a' op: 'NoOp' }";
const LISTING: &[u8] = b"GPU 0: Tesla T4 (UUID: GPU-0)\n";
const LOG: &[u8] = b"Executing op Add in device /job:localhost/replica:0/task:0/device:GPU:0";
const ONNX: &[u8] = b"\x08\x08\x12\x07pytorch\x3a\x0e\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu";

fn refusal(wanted: Kind, bytes: &[u8]) -> String {
    let problem = match wanted {
        Kind::Model => model_file::open(Rc::new(bytes.to_vec()), None).err(),
        Kind::Machine => listings::read(&[("input", bytes)]).err(),
        Kind::Log => diagnose(bytes, &|_| {}).err(),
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
    let samples = [(Kind::Model, MODEL), (Kind::Machine, LISTING), (Kind::Log, LOG)];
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
        for wanted in [Kind::Model, Kind::Machine, Kind::Log] {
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
