//! A function's body: an `_Arg` for each input, its nodes, then a `_Retval` for each output. Mirrors
//! `InstantiateFunction`.

use rustc_hash::FxHashMap;

use super::read::Reader;
use crate::analysis::graph::proto::{entries, integer, part, parts};
use crate::analysis::graph::{ArgDef, DType, Span};
use crate::analysis::placement::body::{Body, ListItem};
use crate::analysis::placement::kinds::{CalleeId, KindId};
use crate::analysis::placement::{Context, NodeId, limits};
use crate::base::diagnostic::Result;
use crate::base::progress::Reporter;
use crate::base::wire;
use crate::base::wording::quoted;

pub(super) fn read(cx: &mut Context, callee: CalleeId, report: Reporter) -> Result<Body> {
    let model = cx.model.clone();
    let Some(function) = cx.kinds.callee(callee).function else { return Ok(Body::default()) };
    let (file, definition) = (model.bytes(), model.definition(function));
    wire::fields(definition).try_for_each(|field| field.map(drop))?;
    let scope = cx.kinds.bindings(callee, file);
    let call = cx.kinds.branch_call(callee);
    let call = &cx.kinds[call];
    let (input_types, output_types, flaw) = (call.inputs.clone(), call.outputs.clone(), call.flaw.clone());
    let signature = part(definition, 1);
    let lists = |field, arguments: &[ArgDef]| {
        let lengths = arguments.iter().map(|argument| call.length_of(argument) as u32);
        Vec::from_iter(parts(signature, field).map(|argument| part(argument, 1)).zip(lengths))
    };
    let (inputs, outputs) = (lists(2, &call.op.inputs), lists(3, &call.op.outputs));
    let count = parts(definition, 3).count();
    limits::NODES.check((input_types.len() + count + output_types.len()) as u64)?;

    let name = &model.functions[function as usize].name;
    let mut reader = Reader::new(cx, file, Some((name, &scope)), count);
    let empty = inputs.iter().chain(&outputs).find(|(_, length)| *length == 0);
    let empty = empty.map(|(name, _)| format!("the list {} is empty", quoted(&String::from_utf8_lossy(name))));
    if let Some(flaw) = flaw.or(empty) {
        reader.flaw(None, flaw);
        return Ok(Body::invalid(reader.flaws));
    }
    let ints_on_device = model.function_attr(function, "experimental_ints_on_device").is_some_and(|on| on.is_true());
    let op = |dtype, [on_host, on_device]: [&'static str; 2]| {
        if ints_on_device && dtype == DType::INT32 { on_device } else { on_host }
    };

    let mut attrs = vec![&[][..]; inputs.len()];
    for entry in parts(definition, 7) {
        attrs.get_mut(integer(entry, 1) as usize).into_iter().for_each(|attrs| *attrs = part(entry, 2));
    }
    for ((argument, index), dtype) in tensors(&inputs).zip(input_types) {
        let kind = reader.cx.kinds.made(op(dtype, ["_Arg", "_DeviceArg"]), &[dtype], 0);
        add(&mut reader, inputs[argument], index, attrs[argument], kind);
    }
    reader.body.argument_count = reader.body.nodes.len();
    reader.read_nodes(parts(definition, 3), count, report)?;

    let returned: FxHashMap<_, _> = entries(definition, 4).collect();
    for ((result, index), dtype) in tensors(&outputs).zip(output_types) {
        let name = outputs[result].0;
        match returned.get(name) {
            Some(value) => reader.inputs.push(Span::of(value, file)),
            None => reader.flaw(None, format!("the output {} has no value", quoted(&String::from_utf8_lossy(name)))),
        }
        let kind = reader.cx.kinds.made(op(dtype, ["_Retval", "_DeviceRetval"]), &[dtype], 0);
        let node = add(&mut reader, outputs[result], index, &[], kind);
        reader.body.nodes[node as usize].is_result = true;
    }
    let control_results: Vec<_> = entries(definition, 6).map(|(_, node)| node).collect();
    Ok(reader.finish(&control_results, report))
}

/// The name of an input or an output of a function, and how many tensors it stands for.
type List<'a> = (&'a [u8], u32);

/// For each tensor, the index of its list and its index in there.
fn tensors(lists: &[List]) -> impl Iterator<Item = (usize, u32)> {
    lists.iter().enumerate().flat_map(|(list, &(_, length))| (0..length).map(move |index| (list, index)))
}

fn add(reader: &mut Reader, (name, length): List, index: u32, attrs: &[u8], kind: KindId) -> NodeId {
    let node = reader.add(name, attrs, kind);
    reader.body.list_items.extend((length > 1).then_some(ListItem { node, index, length }));
    node
}
