use super::*;
use crate::base::testing::test;
use crate::base::wire::{self, Value};

const PLAIN: &str = "node {\n  name: \"x\"\n  op: \"NoOp\"\n}\n";
const PLAIN_BINARY: &[u8] = b"\x0a\x09\x0a\x01x\x12\x04NoOp";

fn binary(text: impl AsRef<[u8]>) -> Vec<u8> {
    to_binary(text.as_ref()).expect("not taken for a model").unwrap().1
}

fn error(text: &str) -> String {
    to_binary(text.as_bytes()).unwrap().unwrap_err().message
}

/// The encoded `AttrValue`, which is the tail of a graph that holds nothing else.
fn attribute(value: &str) -> Vec<u8> {
    binary(format!("node {{ attr {{ value {{ {value} }} }} }}")).split_off(6)
}

#[test]
fn messy_text_reads_like_clean_text() {
    let variants = [
        PLAIN.to_owned(),
        format!("\u{feff}# a }} comment\r\n{}", PLAIN.replace('\n', " # \"\r\n")),
        PLAIN.replace(' ', "\u{a0}").replace('\n', "\r"),
        format!("Here is my graph:\n```protobuf\n{PLAIN}```\nWhy is it slow?"),
        format!(">>> print(graph_def)\n{PLAIN}>>> "),
        format!("me@box:~/models$ cat graph.pbtxt\n{PLAIN}me@box:~/models$ "),
        "node: < name: 'x'; op: \"No\" 'O\\160', >".to_owned(),
        "node: [{name: \"\\x78\", op: \"NoO\\u0070\"}]".to_owned(),
    ];
    for text in variants {
        assert_eq!(binary(&text), PLAIN_BINARY, "{text}");
    }
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(binary(format!("\u{feff}{PLAIN}").encode_utf16().flat_map(unit).collect::<Vec<_>>()), PLAIN_BINARY);
    }
}

#[test]
fn values_take_every_spelling() {
    assert_eq!(attribute("list { i: [1, 0x10, 010] i: 0 }"), b"\x0a\x08\x18\x01\x18\x10\x18\x08\x18\x00");
    assert_eq!(attribute("i: -1"), b"\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
    assert_eq!(attribute("list { type: [DT_HALF, DT_FLOAT_REF, 3] }"), b"\x0a\x06\x30\x13\x30\x65\x30\x03");
    assert_eq!([attribute("f: 1e+0f"), attribute("f: -inf")], [b"\x25\0\0\x80\x3f", b"\x25\0\0\x80\xff"]);
    assert_eq!([attribute("b: True"), attribute("list { s: [] }")], [b"\x28\x01", b"\x0a\x00"]);
    assert_eq!(attribute("list { shape: [{}, {}] b: f }"), b"\x0a\x06\x3a\x00\x3a\x00\x28\x00");
}

#[test]
fn weights_are_left_out() {
    let tensor = r#"tensor { tensor_content: "\000\"}" "a" float_val: [1, 2] variant_val { a { } } dtype: DT_FLOAT }"#;
    assert_eq!(attribute(tensor), b"\x42\x02\x08\x01");
}

#[test]
fn a_long_message_gets_a_long_length() {
    let name = "n".repeat(20_000);
    let graph = binary(format!("node {{ name: '{name}' }} version: 7"));
    let fields: Vec<_> = wire::fields(&graph).flatten().collect();
    assert_eq!(fields[1], (3, Value::Varint(7)));
    assert_eq!(wire::fields(fields[0].1.bytes().unwrap()).next(), Some(Ok((1, Value::Bytes(name.as_bytes())))));
}

#[test]
fn errors_name_their_line() {
    assert_eq!(error("node {\n  devcie: '/gpu:0'\n}"), "line 2: a NodeDef has no field `devcie`");
    assert_eq!(error("node {\n  name: 'x\n}"), "line 2: a string has no closing quote");
    assert_eq!(error("node {\n name: “x” }"), "line 2: expected a string in straight quotes, found `“`");
    assert_eq!(error("node { }\n}"), "line 2: expected a field's name, found `}`");
    assert_eq!(error("node { }\nnod { }"), "line 2: a GraphDef has no field `nod`");
    assert_eq!(
        error("node {\n\n  op: 'A'\n\n"),
        "line 3: the text is truncated: it ends where a field's name or `}` should follow"
    );
    assert!(error("node { attr { value { type: DT_REAL } } }").ends_with("found `DT_REAL`"));
    assert!(error(&format!("node {{ {}", "attr { value { func { ".repeat(50))).contains("limit of 100"));
}

#[test]
fn the_first_field_tells_the_kind() {
    let kind = |text: &str| to_binary(text.as_bytes()).map(|model| model.unwrap().0);
    assert_eq!(kind("version: 3 library {}"), Some(ModelKind::GraphDef));
    assert_eq!(kind("graph_def {}"), Some(ModelKind::MetaGraphDef));
    assert_eq!(kind("saved_model_schema_version: 1\nmeta_graphs {}"), Some(ModelKind::SavedModel));
    for other in ["version: 3\nservices:", "node 0 cpus: 0 1", "mesh_shape: 4", "```\nnode failed\n```"] {
        assert_eq!(kind(other), None, "{other}");
    }
}
