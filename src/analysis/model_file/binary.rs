//! Tells which message a binary protobuf holds, from the first few fields of each level. Works on a file's head too.

use super::ModelKind;
use crate::base::wire::{self, Value, WireError};

/// The fields looked at in each message. Encoders write fields in the order of their numbers, so few are needed.
const FIELDS_SAMPLED: usize = 32;

pub(crate) fn kind(message: &[u8]) -> Option<ModelKind> {
    if is_graph(message) {
        Some(ModelKind::GraphDef)
    } else if has_version(message) {
        let only_meta_graphs = sample(message).take(3).all(|(number, _)| number <= 2);
        (only_meta_graphs && any(message, 2, is_meta_graph)).then_some(ModelKind::SavedModel)
    } else if is_meta_graph(message) {
        Some(ModelKind::MetaGraphDef)
    } else {
        any(message, 2, is_meta_graph).then_some(ModelKind::SavedModel)
    }
}

/// A `ModelProto` starts with its IR version, names its producer, and has its graph in field 7 and its opsets in 8.
pub(crate) fn is_onnx(message: &[u8]) -> bool {
    let onnx_node = |node: &[u8]| any(node, 2, is_name) || any(node, 1, is_name);
    has_version(message) && any(message, 7, |graph| any(graph, 1, onnx_node))
}

fn has_version(message: &[u8]) -> bool {
    matches!(sample(message).next(), Some((1, Value::Varint(_))))
}

fn is_graph(message: &[u8]) -> bool {
    let is_versions = |versions: &[u8]| matches!(sample(versions).next(), Some((1 | 2, Value::Varint(_))));
    let is_bare = || {
        wire::fields(message).take(FIELDS_SAMPLED).all(|field| matches!(field, Ok((3..=5, _) | (2, Value::Bytes([])))))
    };
    any(message, 1, is_node)
        || any(message, 2, |library| any(library, 1, is_function))
        || (any(message, 4, is_versions) && is_bare())
}

/// A node's field 2 is its op. That of a `MetaInfoDef` is a list, which starts with a control character.
fn is_node(message: &[u8]) -> bool {
    matches!(sample(message).next(), Some((1 | 2, Value::Bytes(_))))
        && any(message, 2, |op| is_name(op) && !op.contains(&b' '))
}

fn is_function(message: &[u8]) -> bool {
    sample(message).all(|(number, _)| number != 2) && any(message, 1, |signature| any(signature, 1, is_name))
}

/// The list of ops or the object graph can come first and outgrow a file's head, so each counts as much as the graph.
fn is_meta_graph(message: &[u8]) -> bool {
    let is_op_list = |ops: &[u8]| any(ops, 1, |op| any(op, 1, is_name));
    let is_object = |object: &[u8]| any(object, 1, |child| any(child, 2, is_name));
    any(message, 2, is_graph)
        || any(message, 1, |info| any(info, 2, is_op_list))
        || any(message, 7, |objects| any(objects, 1, is_object))
}

fn is_name(bytes: &[u8]) -> bool {
    !bytes.is_empty() && bytes.iter().take(256).all(|byte| *byte >= b' ')
}

fn any(message: &[u8], wanted: u32, test: impl Fn(&[u8]) -> bool) -> bool {
    sample(message).any(|(number, value)| number == wanted && value.bytes().is_some_and(&test))
}

/// The first fields. One that is cut gives the bytes that it has.
fn sample(message: &[u8]) -> impl Iterator<Item = (u32, Value<'_>)> {
    let mut fields = wire::fields(message);
    let next = move || {
        let mut rest = fields.rest();
        match fields.next()? {
            Ok(field) => Some(field),
            Err(WireError::Malformed) => None,
            Err(WireError::Truncated) => {
                let tag = wire::varint(&mut rest).ok().filter(|tag| tag & 7 == 2)?;
                wire::varint(&mut rest).ok()?;
                Some(((tag >> 3) as u32, Value::Bytes(rest)))
            }
        }
    };
    std::iter::from_fn(next).take(FIELDS_SAMPLED)
}
