//! A function's body: an `_Arg` for each input, its nodes, then a `_Retval` for each output. Mirrors
//! `InstantiateFunction`.

use rustc_hash::FxHashMap;

use super::read::Reader;
use crate::analysis::graph::proto::{entries, integer, part, parts};
use crate::analysis::graph::{DType, Span};
use crate::analysis::placement::body::Body;
use crate::analysis::placement::kinds::CalleeId;
use crate::analysis::placement::{Context, limits};
use crate::base::diagnostic::{Diagnostic, Result};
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
    let names = |field| parts(signature, field).map(|argument| part(argument, 1)).collect::<Vec<_>>();
    let (inputs, outputs) = (names(2), names(3));
    let count = parts(definition, 3).count();
    limits::NODES.check((inputs.len() + count + outputs.len()) as u64)?;

    let name = &model.functions[function as usize].name;
    let mut reader = Reader::new(cx, file, Some((name, &scope)), count);
    if let Some(flaw) = flaw {
        reader.flaw(None, flaw);
        return Ok(Body::invalid(reader.flaws));
    }
    if (inputs.len(), outputs.len()) != (input_types.len(), output_types.len()) {
        let message =
            format!("function {} has a list of tensors as one argument, which is not supported", quoted(name));
        return Err(
            Diagnostic::error("unsupported", message).hint("`tf.function` writes no such function; export with it")
        );
    }
    let ints_on_device = model.function_attr(function, "experimental_ints_on_device").is_some_and(|on| on.is_true());
    let op = |dtype, [on_host, on_device]: [&'static str; 2]| {
        if ints_on_device && dtype == DType::INT32 { on_device } else { on_host }
    };

    let mut attrs = vec![&[][..]; inputs.len()];
    for entry in parts(definition, 7) {
        attrs.get_mut(integer(entry, 1) as usize).into_iter().for_each(|attrs| *attrs = part(entry, 2));
    }
    for ((name, dtype), attrs) in inputs.iter().zip(input_types).zip(attrs) {
        let kind = reader.cx.kinds.made(op(dtype, ["_Arg", "_DeviceArg"]), &[dtype], 0);
        reader.add(name, attrs, kind);
    }
    reader.body.argument_count = inputs.len();
    reader.read_nodes(parts(definition, 3), count, report)?;

    let returned: FxHashMap<_, _> = entries(definition, 4).collect();
    for (name, dtype) in outputs.into_iter().zip(output_types) {
        match returned.get(name) {
            Some(value) => reader.inputs.push(Span::of(value, file)),
            None => reader.flaw(None, format!("the output {} has no value", quoted(&String::from_utf8_lossy(name)))),
        }
        let kind = reader.cx.kinds.made(op(dtype, ["_Retval", "_DeviceRetval"]), &[dtype], 0);
        let node = reader.add(name, &[], kind);
        reader.body.nodes[node as usize].is_result = true;
    }
    let control_results: Vec<_> = entries(definition, 6).map(|(_, node)| node).collect();
    Ok(reader.finish(&control_results, report))
}
