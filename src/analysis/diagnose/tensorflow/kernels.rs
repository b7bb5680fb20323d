//! Ops that have no kernel on any device that is present, or none in XLA, and tensors that no accelerator can hold.

use super::SENTENCE;
use super::op_report::{OpReport, with_cast};
use crate::analysis::advice::{self, Absence};
use crate::analysis::diagnose::cursor::{Cursor, is_op_byte};
use crate::analysis::diagnose::message::{Facts, Message, add_op, with_first_hints};
use crate::analysis::diagnose::pieces::Pieces;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::list;
use crate::machine::device::DeviceName;

const NO_REGISTERED: &str = "No registered '";

pub(in crate::analysis::diagnose) const MESSAGES: &[Message] = &[
    Message {
        kind: "no_kernel",
        summary: "no device that is present has a kernel for an op",
        phrases: &[
            ("No OpKernel was registered to support Op", |piece, _| no_op_kernel(piece.body)),
            ("Could not find device for node", |piece, _| no_device_for_node(piece.body)),
            ("Could not find valid device for node", |piece, _| no_device_for_node(piece.body)),
        ],
        explain: |facts| Some(explain_no_kernel(facts.culprit_ops.first()?, facts)),
    },
    Message {
        kind: "xla_unsupported_op",
        summary: "XLA cannot compile an op",
        phrases: &[
            ("Detected unsupported operations when trying to compile", |piece, pieces| {
                Some(unsupported_operations(piece.body, pieces))
            }),
            (NO_REGISTERED, |piece, _| no_registered_kernel(piece.body)),
        ],
        explain: |facts| Some(explain_unsupported(facts)),
    },
    Message {
        kind: "host_only_tensor",
        summary: "a tensor that only the host can hold was sent to an accelerator",
        phrases: &[
            ("copy Tensor with type", |piece, _| host_only(piece.body)),
            ("non-DMA-copy attempted of tensor type:", |piece, _| host_only(piece.body)),
        ],
        explain: |facts| {
            let device = facts.requested.as_ref().map_or("an accelerator".to_owned(), DeviceName::label);
            let message = format!(
                "a {} tensor was to be copied to {device}, but that type exists only in the host's memory",
                facts.dtype.as_ref()?
            );
            Some(advice::error(facts.kind, message))
        },
    },
];

fn no_op_kernel(mut body: Cursor) -> Option<Facts> {
    let op = body.eat("'").then(|| body.name_until(b"'"))??;
    let node = body.eat("' used by").then(|| body.node()).flatten();
    let report = OpReport::read(body, node.as_deref());
    let listed = body.near(SENTENCE).after("Registered devices: [").and_then(|list| Some(list.split("]")?.0));
    let mut facts = Facts { node: node.or(report.node.clone()), ..Facts::of("no_kernel") };
    for name in listed.iter().flat_map(|list| list.0.split(',')) {
        add_op(&mut facts.available_types, &name.split_ascii_whitespace().collect::<String>());
    }
    let present = facts.available_types.clone();
    report.blame_dtype(&mut facts, &present);
    let has = |wanted| present.iter().any(|name| name == wanted);
    let is_gpu_op = op.starts_with("Cudnn") || op.starts_with("Nccl");
    let needs_gpu = if report.lists_kernels() { report.has_kernel_on("GPU") } else { is_gpu_op };
    if needs_gpu && facts.dtype.is_none() && !present.is_empty() && !has("GPU") {
        facts.absence = Some(if has("XLA_GPU") { Absence::XlaGpuOnly } else { Absence::NoGpu });
    }
    facts.is_partial |= !report.lists_kernels();
    facts.culprit_ops = vec![op];
    Some(facts)
}

/// Eager mode's "Could not find device for node: N = Op[…] All kernels registered for op Op: …".
fn no_device_for_node(mut body: Cursor) -> Option<Facts> {
    let mut report = OpReport::read(body, None);
    let _ = body.eat(":") || body.eat(".");
    report.read_node_line(body, None);
    let op = report.op.clone().or_else(|| body.near(SENTENCE).after("registered for op")?.name_until(b":"))?;
    let mut facts = Facts { node: report.node.clone(), culprit_ops: vec![op], is_weak: true, ..Facts::of("no_kernel") };
    let runnable: Vec<_> = report.device_types().into_iter().filter(|name| !name.starts_with("XLA_")).collect();
    report.blame_dtype(&mut facts, &runnable);
    Some(facts)
}

fn explain_no_kernel(op: &str, facts: &Facts) -> Diagnostic {
    let mut diagnostic = advice::no_kernel(op, &facts.available_types);
    if let Some(dtype) = &facts.dtype {
        diagnostic.message += &format!(" when its data type is {dtype}");
    } else if let Some(absence) = facts.absence {
        diagnostic.message = format!("{op} runs only on a GPU, but {}", absence.fact());
        diagnostic.hints.remove(0);
        diagnostic = with_first_hints(diagnostic, &absence.fixes()[..1]);
    }
    with_cast(diagnostic, facts)
}

/// "No registered 'Op' OpKernel for T devices compatible with node N".
fn no_registered_kernel(mut body: Cursor) -> Option<Facts> {
    let culprit_ops = vec![body.name_until(b"'")?];
    let (device, mut rest) = body.eat("' OpKernel for").then(|| body.near(SENTENCE).split("devices"))??;
    let device: String = device.0.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(32).collect();
    let node = rest.eat("compatible with node").then(|| rest.node()).flatten();
    let mut facts = Facts { node, culprit_ops, ..Facts::of("xla_unsupported_op") };
    let attributes = rest.near(SENTENCE).after("OpKernel was found, but attributes didn't match");
    if device.starts_with("XLA_") {
        // XLA's kernels are not listed, but none of them takes strings.
        let has_string = attributes.is_some_and(|it| it.before(&["{{", "Error"]).split("=DT_STRING").is_some());
        return Some(Facts { xla_device: Some(device), dtype: has_string.then(|| "DT_STRING".to_owned()), ..facts });
    }
    facts.has_other_kernels = attributes.is_some();
    OpReport::read(body, None).blame_dtype(&mut facts, std::slice::from_ref(&device));
    let requested = Some(DeviceName { device_type: Some(device), ..DeviceName::default() });
    Some(Facts { kind: "no_kernel_on_device", requested, is_weak: true, ..facts })
}

/// "string to device D", or only the type where the tensor is inside a list.
fn host_only(mut body: Cursor) -> Option<Facts> {
    let dtype = ["STRING", "RESOURCE"].into_iter().find(|name| body.eat(name)).map(|name| format!("DT_{name}"))?;
    let device = body.eat("to device").then(|| body.inner_device());
    let is_partial = device == Some(None);
    Some(Facts { dtype: Some(dtype), requested: device.flatten(), is_partial, ..Facts::of("host_only_tensor") })
}

/// "… on XLA_GPU_JIT: Op (No registered …)", or in 1.x "… on XLA_TPU_JIT:Op, Op".
fn unsupported_operations<'a>(body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Facts {
    let mut facts = Facts { is_partial: true, ..Facts::of("xla_unsupported_op") };
    let Some(mut list) = body.after("on XLA_") else { return facts };
    facts.xla_device = list.name_until(b":").map(|device| format!("XLA_{device}"));
    if list.near(SENTENCE).0.trim_ascii_end().ends_with('(')
        && let Some(detail) = pieces.next_if(&[NO_REGISTERED]).and_then(|it| no_registered_kernel(it.body))
    {
        return detail;
    }
    while list.eat(":") || list.eat(",") {
        let mut op = list.take(is_op_byte).to_owned();
        let mut next = list;
        let rest = next.take(is_op_byte);
        if list.0.starts_with('\n') && next.0.starts_with([',', '\n']) {
            (op, list) = (op + rest, next);
        }
        if !op.is_empty() && !list.0.is_empty() {
            add_op(&mut facts.culprit_ops, &op);
        }
    }
    let detail = list.near(SENTENCE).before(&["[["]);
    facts.node = detail.split("{{node").filter(|_| list.starts_with("(")).and_then(|(_, mut it)| it.name_until(b"}"));
    facts.is_partial = list.0.is_empty() || facts.culprit_ops.is_empty() || !list.0.contains('\n');
    facts
}

fn explain_unsupported(facts: &Facts) -> Diagnostic {
    let ops = if facts.culprit_ops.is_empty() { "one of the ops".to_owned() } else { list(&facts.culprit_ops, "or") };
    let device = facts.xla_device.as_ref().map(|device| format!(" on {device}")).unwrap_or_default();
    let mut diagnostic = advice::error(facts.kind, format!("XLA has no kernel for {ops}{device}"));
    if facts.xla_device.as_ref().is_some_and(|device| device.contains("TPU")) {
        // Everything on a TPU is compiled.
        diagnostic.hints.drain(..2);
        diagnostic.hints.push("or keep it on the host with `tf.compat.v1.tpu.outside_compilation`".to_owned());
    }
    if let Some(dtype) = &facts.dtype {
        diagnostic.message += &format!(" that takes {dtype}");
        diagnostic.hints.push("turn strings into numbers before the compiled function is called".to_owned());
    }
    diagnostic
}
