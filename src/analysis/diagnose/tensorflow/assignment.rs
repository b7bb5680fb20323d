//! "Cannot assign a device" and each of its reasons, and the warning that a group was moved instead.

use super::SENTENCE;
use super::dump::{self, Dump};
use super::op_report::{OpReport, with_cast};
use crate::analysis::advice::{self, Absence};
use crate::analysis::diagnose::cursor::{Cursor, is_device_byte, is_op_byte, last_word};
use crate::analysis::diagnose::message::{Facts, Message, PASTE_THE_REST, with_first_hints};
use crate::analysis::diagnose::pieces::Pieces;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::machine::device::DeviceName;

const ASSIGNED: &str = "was explicitly assigned to";
const EXPLICIT: &str = "Could not satisfy explicit device specification";
const EAGER: &str = "Could not satisfy device specification";

pub(in crate::analysis::diagnose) const MESSAGES: &[Message] = &[
    Message {
        kind: "no_such_device",
        summary: "an op is pinned to a device that does not exist",
        phrases: &[
            (ASSIGNED, |piece, _| explicitly_assigned(piece.body, node_before(piece.lead))),
            (EAGER, |piece, _| eager(piece.body, node_before(piece.lead))),
            ("unknown device", |piece, _| unknown_device(piece.lead)),
        ],
        explain: |facts| Some(advice::no_such_device(facts.requested.as_ref()?, &facts.available)),
    },
    Message {
        kind: "no_kernel_on_device",
        summary: "an op is pinned to a device that has no kernel for it",
        phrases: &[(EXPLICIT, |piece, pieces| explicit_specification(piece.body, node_before(piece.lead), pieces))],
        explain: explain_no_kernel,
    },
    Message {
        kind: "group_unsatisfiable",
        summary: "no device can run all the ops that must share one",
        phrases: &[
            (dump::TITLE, |piece, pieces| lone_dump(Dump::at_heading(piece, pieces))),
            (dump::HEADING, |piece, pieces| lone_dump(Dump::at_heading(piece, pieces))),
            (dump::ROOT, |piece, _| lone_dump(Dump::at_root(piece))),
        ],
        explain: |facts| Some(explain_group(facts)),
    },
    Message {
        kind: "resource_moved",
        summary: "a group of ops was moved off the device that it asked for",
        phrases: &[("Failed to place the graph without changing the devices", |_, pieces| {
            Some(moved("resource_moved", Dump::following(pieces).unwrap_or_default()))
        })],
        explain: |facts| Some(explain_group(facts)),
    },
    Message {
        kind: "other",
        summary: "TensorFlow could not place an op",
        phrases: &[("Cannot assign a device", |piece, pieces| cannot_assign(piece.body, pieces))],
        explain: |_| None,
    },
];

fn cannot_assign<'a>(mut body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    if !(body.eat("for operation") || body.eat("to node")) {
        return None;
    }
    let node = body.node();
    if body.0.len() < SENTENCE {
        if let Some(reason) = pieces.next_if(&[ASSIGNED]) {
            return explicitly_assigned(reason.body, node);
        } else if let Some(reason) = pieces.next_if(&[EXPLICIT]) {
            return explicit_specification(reason.body, node, pieces);
        } else if let Some(reason) = pieces.next_if(&[EAGER]) {
            return eager(reason.body, node);
        }
    }
    if let Some(mut op) = body.near(SENTENCE).after("no OpKernel registered to support this operation: Operation was") {
        let culprit_ops = Vec::from_iter(Some(op.take(is_op_byte).to_owned()).filter(|_| !op.0.is_empty()));
        return Some(Facts { node, culprit_ops, ..Facts::of("no_kernel") });
    }
    Some(match Dump::following(pieces) {
        Some(dump) => Facts { node, ..moved("group_unsatisfiable", dump) },
        None => Facts { is_weak: true, node: Some(node?), ..Facts::of("other") },
    })
}

/// The node of `{{node N}} was explicitly assigned`, where the headline is not in the text.
fn node_before(lead: &str) -> Option<String> {
    let (_, node) = lead.trim_ascii_end().strip_suffix("}}")?.rsplit_once("{{node ")?;
    (!node.contains([' ', '\n'])).then(|| node.to_owned())
}

fn explicitly_assigned(mut body: Cursor, node: Option<String>) -> Option<Facts> {
    let facts = Facts { node, requested: body.inner_device(), ..Facts::of("no_such_device") };
    let is_message = facts.requested.is_some() || facts.node.is_some();
    is_message.then(|| with_available(facts, body.resume("but available devices are").then_some(body)))
}

fn with_available(mut facts: Facts, list: Option<Cursor>) -> Facts {
    facts.available = list.and_then(Cursor::devices).unwrap_or_default();
    facts.absence = facts.requested.as_ref().and_then(|requested| Absence::of(requested, &facts.available));
    // Only a line break shows the end of a list that has no brackets.
    let may_go_on = list.is_some_and(|list| !list.starts_with("[") && !list.0.trim_ascii_start().contains('\n'));
    facts.is_partial |= may_go_on || (facts.available.is_empty() && facts.kind == "no_such_device");
    facts
}

/// Eager mode uses the same words when the device is there and the op has no kernel for it.
fn eager(mut body: Cursor, node: Option<String>) -> Option<Facts> {
    let facts = Facts { node, requested: Some(body.device()?), ..Facts::of("no_such_device") };
    let list = body.after("All available devices");
    let mut facts = with_available(facts, list);
    if facts.available.iter().any(|device| facts.requested.as_ref().is_some_and(|it| it.is_compatible(device))) {
        facts.kind = "no_kernel_on_device";
        let tag = list.and_then(|list| list.after("]")?.near(16).split("[Op:").and(list.after("[Op:")));
        facts.culprit_ops = Vec::from_iter(tag.and_then(|mut tag| tag.name_until(b"]")));
        facts.is_partial = facts.culprit_ops.is_empty();
    }
    Some(Facts { may_be: facts.available.is_empty().then_some("no_kernel_on_device"), ..facts })
}

fn explicit_specification<'a>(mut body: Cursor<'a>, node: Option<String>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    let mut facts = Facts { node, requested: body.device(), ..Facts::of("no_such_device") };
    let is_unpinned = body.eat("''");
    if body.resume("because no devices matching") {
        return Some(with_available(facts, body.after("available devices:")));
    }
    let lacks_kernel = body.resume("because no supported kernel");
    if !(lacks_kernel || is_unpinned || body.resume("because the node")) {
        return facts.requested.is_some().then_some(Facts { kind: "other", is_weak: true, ..facts });
    }
    let dump = Dump::following(pieces);
    let report = OpReport::read(dump.as_ref().map_or(body, |dump| dump.rest), facts.node.as_deref());
    facts.node = facts.node.or(report.node.clone());
    if lacks_kernel {
        facts.kind = "no_kernel_on_device";
    } else {
        facts.kind = "group_unsatisfiable";
        body.eat("because the node");
        facts.node = facts.node.or_else(|| body.starts_with("{{").then(|| body.node())?);
        let group = body.after("required incompatible device").and_then(|mut rest| rest.device());
        facts.requested = group.or_else(|| dump.as_ref()?.device.clone());
        facts = with_available(facts, body.after("All available devices"));
    }
    facts.is_partial = !dump.as_ref().is_some_and(|dump| dump.is_whole);
    facts.is_group = dump.as_ref().is_some_and(Dump::is_group);
    facts.culprit_ops = match dump.filter(Dump::has_rows) {
        _ if matches!(facts.absence, Some(Absence::NoGpu | Absence::XlaGpuOnly)) => Vec::new(),
        Some(dump) => dump.culprits(facts.requested.as_ref()),
        None => Vec::from_iter(report.op.clone().filter(|_| lacks_kernel)),
    };
    // The kernels that follow a dump are the headline op's, which need not be at fault.
    if report.op.as_ref().is_some_and(|op| facts.culprit_ops.contains(op)) {
        let device_type = facts.requested.as_ref().and_then(|device| device.device_type.clone());
        report.blame_dtype(&mut facts, device_type.as_slice());
    }
    Some(facts)
}

fn lone_dump(dump: Dump) -> Option<Facts> {
    (dump.has_rows() || dump.device.is_some()).then(|| moved("group_unsatisfiable", dump))
}

/// A dump with no error above it: nothing but its rows says whether there is a GPU at all.
fn moved(kind: &'static str, dump: Dump) -> Facts {
    let wants_gpu = dump.device.as_ref().is_some_and(|device| device.has_type("GPU"));
    let absence = dump.missing_gpu().filter(|_| wants_gpu);
    let culprit_ops = if absence.is_some() { Vec::new() } else { dump.culprits(dump.device.as_ref()) };
    Facts { absence, culprit_ops, is_partial: !dump.is_whole, requested: dump.device, ..Facts::of(kind) }
}

/// Eager mode's `D unknown device.`
fn unknown_device(lead: &str) -> Option<Facts> {
    let (_, name) = last_word(lead.trim_ascii_end(), is_device_byte);
    let requested = name.parse::<DeviceName>().ok().filter(DeviceName::is_full)?;
    Some(Facts { requested: Some(requested), is_weak: true, ..Facts::of("no_such_device") })
}

fn explain_no_kernel(facts: &Facts) -> Option<Diagnostic> {
    let requested = facts.requested.clone().unwrap_or_default();
    Some(match facts.culprit_ops.as_slice() {
        [] if requested.is_empty() => return None,
        [] => advice::no_kernel_on_device("it, or an op that is tied to it,", &requested, None).hint(PASTE_THE_REST),
        [op] if facts.has_other_kernels && facts.dtype.is_none() => {
            let message = format!(
                "it is pinned to {requested}, where no kernel of {op} takes its data types and other attributes"
            );
            advice::error(facts.kind, message)
                .hint("or cast the input to a data type that is among the registered kernels")
        }
        [op] if facts.dtype.is_some() || !facts.is_group => {
            with_cast(advice::no_kernel_on_device(op, &requested, facts.dtype.as_deref()), facts)
        }
        ops => {
            let message =
                format!("it is pinned to {requested}, but in its colocation group {}", advice::lack(ops, &requested));
            advice::error(facts.kind, message)
        }
    })
}

fn explain_group(facts: &Facts) -> Diagnostic {
    let requested = facts.requested.clone().unwrap_or_default();
    let why = match facts.absence {
        Some(absence) => Some(absence.fact().to_owned()),
        None => (!facts.culprit_ops.is_empty()).then(|| advice::lack(&facts.culprit_ops, &requested)),
    };
    let diagnostic = if facts.kind == "resource_moved" {
        let because = why.as_ref().map(|why| format!(", because {why}")).unwrap_or_default();
        let message = format!("{} was moved to another device{because}", advice::group(&requested));
        advice::error(facts.kind, message).with_severity(Severity::Warning)
    } else {
        advice::group_unsatisfiable(&requested, why.as_deref())
    };
    match facts.absence {
        Some(absence @ (Absence::NoGpu | Absence::XlaGpuOnly)) => {
            advice::with_fixes(diagnostic.amended(|it| it.hints.clear()), absence.fixes())
        }
        Some(absence) => with_first_hints(diagnostic, absence.fixes()),
        None if why.is_none() && facts.is_partial => diagnostic.hint(PASTE_THE_REST),
        None => diagnostic,
    }
}
