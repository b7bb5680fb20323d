use std::rc::Rc;

use super::*;
use crate::api::{self, Attachment, Session};
use crate::base::diagnostic::Result;
use crate::base::testing::test;
use crate::base::wire::{self, Value};
use crate::machine::presets;

const SECRET: &[u8] = b"a weight";

fn field(number: u32, parts: &[&[u8]]) -> Vec<u8> {
    let mut message = Vec::new();
    wire::put(&mut message, number, Value::Bytes(&parts.concat()));
    message
}

fn attr(name: &str, value: &[u8]) -> Vec<u8> {
    field(5, &[&field(1, &[name.as_bytes()]), &field(2, &[value])])
}

fn node(name: &str, op: &str, rest: &[&[u8]]) -> Vec<u8> {
    [field(1, &[name.as_bytes()]), field(2, &[op.as_bytes()]), rest.concat()].concat()
}

fn attached(model: &[u8]) -> Attachment {
    Rc::new(model.to_vec())
}

fn placed(model: &[u8]) -> Result<String> {
    let machine = &presets::open("cpu=1,gpu=2", None).unwrap();
    let input = PlaceInput { model: attached(model).into(), machine, compare: None };
    api::run(&PlaceOptions::default(), input, &mut Session::default()).map(|it| serde_json::to_string(&it).unwrap())
}

/// The model without weights, once it has been seen to be placed alike.
fn stripped(model: &[u8]) -> Vec<u8> {
    let stripped = without_weights(attached(model)).unwrap();
    assert_eq!(placed(&stripped), placed(model));
    assert_eq!(without_weights(attached(&stripped)).unwrap(), stripped);
    stripped
}

#[test]
fn weights_go_from_wherever_they_are() {
    let (float, shape) = (b"\x30\x01", field(2, &[&field(2, &[b"\x08\x02"])]));
    let tensor = field(8, &[b"\x08\x01", &shape, &field(4, &[SECRET]), &field(5, &[SECRET]), &field(8, &[SECRET])]);
    let unread = [
        attr("tensors", &field(1, &[&tensor])),
        attr("module", &field(2, &[SECRET])),
        attr("lists", &field(1, &[&field(2, &[SECRET]), &field(3, &[SECRET]), &field(4, &[SECRET])])),
        attr("f", &field(10, &[&field(2, &[&field(1, &[b"bound"]), &field(2, &[&tensor])])])),
        field(6, &[&field(1, &[SECRET])]),
    ];
    let constant = node(
        "w",
        "Const",
        &[&field(4, &[b"/CPU:0"]), &attr("dtype", float), &attr("value", &tensor), &unread.concat()],
    );
    let user = node("y", "Neg", &[&field(3, &[b"w"]), &attr("T", float)]);
    let function = field(1, &[&field(1, &[&field(1, &[b"f"])]), &field(3, &[&constant])]);
    let graph = [field(1, &[&constant]), field(1, &[&user]), field(2, &[&function]), field(5, &[SECRET])].concat();
    let meta_graph = [field(2, &[&graph]), field(4, &[SECRET]), field(7, &[SECRET])].concat();
    let saved_model = [b"\x08\x01".to_vec(), field(2, &[&meta_graph]), field(2, &[&meta_graph])].concat();
    for model in [graph, meta_graph, saved_model] {
        assert!(placed(&model).unwrap().contains(r#""bytes":8"#));
        assert_eq!(memchr::memmem::find(&stripped(&model), SECRET), None);
    }
}

#[test]
fn a_string_that_a_function_hands_on_stays() {
    let model = b"
        node { name: 'call' op: 'f' attr { key: 'label' value { s: 'no such kernel' } } }
        library { function {
            signature { name: 'f' attr { name: 'label' type: 'string' } }
            node_def { name: 'n' op: 'NoOp' attr { key: '_kernel' value { placeholder: 'label' } } }
        } }";
    assert!(memchr::memmem::find(&stripped(model), b"no such kernel").is_some());
}

#[test]
fn the_examples_are_placed_alike() {
    let saved_model = include_bytes!("../../../www/examples/saved_model.pb");
    assert!(stripped(saved_model).len() < saved_model.len());
    stripped(include_bytes!("../../../www/examples/towers.pb"));
}

#[test]
fn damage_and_deep_nesting_are_refused_alike() {
    let nest = |inner: Vec<u8>, _| field(10, &[&field(2, &[&field(1, &[b"k"]), &field(2, &[&inner])])]);
    let deep = attr("f", &(0..2000).fold(Vec::new(), nest));
    for fault in [&deep[..], b"\x2a\x7fcut", b"\x07"] {
        let graph = field(1, &[&node("a", "NoOp", &[fault])]);
        assert!(placed(&stripped(&graph)).is_err());
    }
}
