//! TensorFlow's placement, resource and XLA errors, as versions 0.6 to 2.21 word them.

use super::cursor::{Cursor, is_device_byte, is_op_byte};
use super::dump::Dump;
use super::finding::{Facts, Kind, add_op};
use super::kernels::OpReport;
use super::pieces::{Opening, Piece, Pieces};
use crate::analysis::advice::Absence;
use crate::machine::device::DeviceName;

/// How far one sentence of a message may reach. Python puts stack frames in the middle of some.
const SENTENCE: usize = 8 << 10;

/// Reads the message that `piece` opens, taking its further parts from `pieces`.
pub(super) fn read<'a>(piece: Piece<'a>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    let body = piece.body;
    match piece.opening {
        Opening::CannotAssign => cannot_assign(body, pieces),
        Opening::ExplicitlyAssigned | Opening::ExplicitSpecification | Opening::EagerSpecification => {
            reason(piece, node_before(piece.lead), pieces)
        }
        Opening::UnknownDevice => unknown_device(piece.lead),
        Opening::NoOpKernel => no_op_kernel(body),
        Opening::NoDeviceForNode => no_device_for_node(body),
        Opening::NoRegisteredKernel => no_registered_kernel(body),
        Opening::ResourcesMoved => Some(moved(Kind::ResourceMoved, Dump::following(pieces).unwrap_or_default())),
        Opening::DumpHeading | Opening::DumpRoot => {
            let dump = Dump::starting_at(piece, pieces);
            (dump.has_rows() || dump.device.is_some()).then(|| moved(Kind::GroupUnsatisfiable, dump))
        }
        Opening::CannotColocate => cannot_colocate(body, pieces),
        Opening::CannotMerge => Some(Facts { is_weak: true, ..cannot_merge(body) }).filter(|it| it.devices.len() == 2),
        Opening::ResourceEdge => Some(resource_edge(body)),
        Opening::ResourceAccess => resource_access(body),
        Opening::UnsupportedOperations => Some(unsupported_operations(body, pieces)),
        _ => None,
    }
}

fn cannot_assign<'a>(mut body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    if !(body.eat("for operation") || body.eat("to node")) {
        return None;
    }
    let node = body.node();
    let reasons = [Opening::ExplicitlyAssigned, Opening::ExplicitSpecification, Opening::EagerSpecification];
    if body.0.len() < SENTENCE && pieces.peek().is_some_and(|next| reasons.contains(&next)) {
        return reason(pieces.next()?, node, pieces);
    }
    if let Some(mut op) = body.near(SENTENCE).after("no OpKernel registered to support this operation: Operation was") {
        let culprit_ops = Vec::from_iter(Some(op.take(is_op_byte).to_owned()).filter(|_| !op.0.is_empty()));
        return Some(Facts { node, culprit_ops, ..Facts::of(Kind::NoKernel) });
    }
    Some(match Dump::following(pieces) {
        Some(dump) => Facts { node, ..moved(Kind::GroupUnsatisfiable, dump) },
        None => Facts { is_weak: true, node: Some(node?), ..Facts::of(Kind::Other) },
    })
}

/// The node of `{{node N}} was explicitly assigned`, where the headline is not in the text.
fn node_before(lead: &str) -> Option<String> {
    let (_, node) = lead.trim_ascii_end().strip_suffix("}}")?.rsplit_once("{{node ")?;
    (!node.contains([' ', '\n'])).then(|| node.to_owned())
}

/// The part of "Cannot assign a device" that says why.
fn reason<'a>(piece: Piece<'a>, node: Option<String>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    let mut body = piece.body;
    let requested = body.device();
    let facts = Facts { node, requested, ..Facts::of(Kind::NoSuchDevice) };
    match piece.opening {
        Opening::ExplicitlyAssigned => {
            let is_message = facts.requested.is_some() || facts.node.is_some();
            is_message.then(|| with_available(facts, body.resume("but available devices are").then_some(body)))
        }
        Opening::EagerSpecification => facts.requested.is_some().then(|| eager(facts, body)),
        _ => explicit_specification(facts, body, pieces),
    }
}

fn with_available(mut facts: Facts, list: Option<Cursor>) -> Facts {
    facts.available = list.and_then(Cursor::devices).unwrap_or_default();
    facts.absence = facts.requested.as_ref().and_then(|requested| Absence::of(requested, &facts.available));
    facts.is_partial |= facts.available.is_empty() && facts.kind == Kind::NoSuchDevice;
    facts
}

/// Eager mode uses the same words when the device is there and the op has no kernel for it.
fn eager(facts: Facts, body: Cursor) -> Facts {
    let list = body.after("All available devices");
    let mut facts = with_available(facts, list);
    if facts.available.iter().any(|device| facts.requested.as_ref().is_some_and(|it| it.is_compatible(device))) {
        facts.kind = Kind::NoKernelOnDevice;
        let tag = list.and_then(|list| list.after("]")?.near(16).split("[Op:").and(list.after("[Op:")));
        facts.culprit_ops = Vec::from_iter(tag.and_then(|mut tag| tag.name_until(b"]")));
        facts.is_partial = facts.culprit_ops.is_empty();
    }
    facts
}

fn explicit_specification<'a>(mut facts: Facts, mut body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    let is_unpinned = body.eat("''");
    if body.resume("because no devices matching") {
        return Some(with_available(facts, body.after("available devices:")));
    }
    let lacks_kernel = body.resume("because no supported kernel");
    if !(lacks_kernel || is_unpinned || body.resume("because the node")) {
        return facts.requested.is_some().then_some(Facts { kind: Kind::Other, is_weak: true, ..facts });
    }
    let dump = Dump::following(pieces);
    let report = OpReport::read(dump.as_ref().map_or(body, |dump| dump.rest), facts.node.as_deref());
    facts.node = facts.node.or(report.node.clone());
    if lacks_kernel {
        facts.kind = Kind::NoKernelOnDevice;
    } else {
        facts.kind = Kind::GroupUnsatisfiable;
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
        blame_dtype(&mut facts, &report, device_type.as_slice());
    }
    Some(facts)
}

fn blame_dtype(facts: &mut Facts, report: &OpReport, device_types: &[String]) {
    if let Some((dtype, accepted)) = report.refused_dtype(device_types) {
        (facts.dtype, facts.accepted_dtypes) = (Some(dtype), accepted);
    }
}

/// A dump with no error above it: nothing but its rows says whether there is a GPU at all.
fn moved(kind: Kind, dump: Dump) -> Facts {
    let wants_gpu = dump.device.as_ref().is_some_and(|device| device.has_type("GPU"));
    let absence = dump.missing_gpu().filter(|_| wants_gpu);
    let culprit_ops = if absence.is_some() { Vec::new() } else { dump.culprits(dump.device.as_ref()) };
    Facts { absence, culprit_ops, is_partial: !dump.is_whole, requested: dump.device, ..Facts::of(kind) }
}

/// Eager mode's `D unknown device.`
fn unknown_device(lead: &str) -> Option<Facts> {
    let lead = lead.trim_ascii_end();
    let name = &lead[lead.len() - lead.bytes().rev().take_while(|&byte| is_device_byte(byte)).count()..];
    let requested = name.parse::<DeviceName>().ok().filter(DeviceName::is_full)?;
    Some(Facts { requested: Some(requested), is_weak: true, ..Facts::of(Kind::NoSuchDevice) })
}

fn no_op_kernel(mut body: Cursor) -> Option<Facts> {
    let op = body.eat("'").then(|| body.name_until(b"'"))??;
    let node = body.eat("' used by").then(|| body.node()).flatten();
    let report = OpReport::read(body, node.as_deref());
    let listed = body.near(SENTENCE).after("Registered devices: [").and_then(|list| Some(list.split("]")?.0));
    let mut facts = Facts { node: node.or(report.node.clone()), ..Facts::of(Kind::NoKernel) };
    for name in listed.iter().flat_map(|list| list.0.split(',')) {
        add_op(&mut facts.available_types, &name.split_ascii_whitespace().collect::<String>());
    }
    let present = facts.available_types.clone();
    blame_dtype(&mut facts, &report, &present);
    let has = |wanted| present.iter().any(|name| name == wanted);
    let is_gpu_op = op.starts_with("Cudnn") || op.starts_with("Nccl");
    let needs_gpu = if report.lists_kernels() { report.has_kernel_on("GPU") } else { is_gpu_op };
    if needs_gpu && facts.dtype.is_none() && !present.is_empty() && !has("GPU") {
        facts.absence = Some(if has("XLA_GPU") { Absence::XlaGpuOnly } else { Absence::NoGpu });
    }
    facts.is_partial = !report.lists_kernels();
    facts.culprit_ops = vec![op];
    Some(facts)
}

/// Eager mode's "Could not find device for node: N = Op[…] All kernels registered for op Op: …".
fn no_device_for_node(mut body: Cursor) -> Option<Facts> {
    let mut report = OpReport::read(body, None);
    let _ = body.eat(":") || body.eat(".");
    report.read_node_line(body, None);
    let op = report.op.clone().or_else(|| body.near(SENTENCE).after("registered for op")?.name_until(b":"))?;
    let mut facts =
        Facts { node: report.node.clone(), culprit_ops: vec![op], is_weak: true, ..Facts::of(Kind::NoKernel) };
    let runnable: Vec<_> = report.device_types().into_iter().filter(|name| !name.starts_with("XLA_")).collect();
    blame_dtype(&mut facts, &report, &runnable);
    Some(facts)
}

/// "No registered 'Op' OpKernel for T devices compatible with node N".
fn no_registered_kernel(mut body: Cursor) -> Option<Facts> {
    let culprit_ops = vec![body.name_until(b"'")?];
    let (device, mut rest) = body.eat("' OpKernel for").then(|| body.near(SENTENCE).split("devices"))??;
    let device: String = device.0.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(32).collect();
    let node = rest.eat("compatible with node").then(|| rest.node()).flatten();
    let facts = Facts { node, culprit_ops, ..Facts::of(Kind::XlaUnsupportedOp) };
    Some(if device.starts_with("XLA_") {
        Facts { xla_device: Some(device), ..facts }
    } else {
        let requested = Some(DeviceName { device_type: Some(device), ..DeviceName::default() });
        Facts { kind: Kind::NoKernelOnDevice, requested, is_weak: true, ..facts }
    })
}

fn cannot_colocate<'a>(mut body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    let node = Some(body.node()?);
    let mut sentence = body.near(SENTENCE);
    let partner = std::iter::from_fn(|| sentence.after("and").inspect(|&rest| sentence = rest))
        .find(|rest| ["'", "{{", "node"].iter().any(|start| rest.starts_with(start)))
        .and_then(|mut rest| rest.node());
    let facts = if body.near(SENTENCE).split("because no device type supports").is_some() {
        let dump = Dump::following(pieces).unwrap_or_default();
        Facts { culprit_ops: dump.misfits(), is_partial: !dump.is_whole, ..Facts::of(Kind::ColocationTypeConflict) }
    } else if let Some(merge) = pieces.next_if(Opening::CannotMerge) {
        cannot_merge(merge.body)
    } else {
        Facts { is_weak: true, ..Facts::of(Kind::Other) }
    };
    Some(Facts { node, partners: Vec::from_iter(partner), ..facts })
}

fn cannot_merge(body: Cursor) -> Facts {
    Facts { devices: two_devices(body, "and"), ..Facts::of(Kind::ColocationDeviceConflict) }
}

/// The two of `…: A joint B`, or as many as the text has.
fn two_devices(body: Cursor, joint: &str) -> Vec<DeviceName> {
    let mut text = body.near(SENTENCE).after(":").unwrap_or_default();
    let first = text.device();
    first.into_iter().chain(text.eat(joint).then(|| text.device()).flatten()).collect()
}

fn resource_edge(body: Cursor) -> Facts {
    let end = |phrase| {
        let mut text = body.near(SENTENCE).after(phrase)?;
        text.eat("name=");
        text.node().or_else(|| Cursor(&format!("{} ", text.0.trim_ascii())).node())
    };
    Facts {
        node: end("the dst node is").map(|node| node.trim_end_matches('.').to_owned()),
        partners: Vec::from_iter(end("src node is")),
        devices: two_devices(body, "vs"),
        ..Facts::of(Kind::ResourceDeviceConflict)
    }
}

fn resource_access(body: Cursor) -> Option<Facts> {
    let (name, mut rest) = body.near(SENTENCE).split("located in device")?;
    let resource = name.before(&["(defined @"]).0.lines().map(str::trim_ascii).collect::<String>();
    let home = rest.device();
    let requested = rest.resume("from device").then(|| rest.device()).flatten();
    let devices = home.into_iter().chain(requested.clone()).collect();
    let resource = Some(resource).filter(|name| !name.is_empty());
    Some(Facts { resource, requested, devices, ..Facts::of(Kind::ResourceOnOtherDevice) })
}

/// "… on XLA_GPU_JIT: Op (No registered …)", or in 1.x "… on XLA_TPU_JIT:Op, Op".
fn unsupported_operations<'a>(body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Facts {
    let mut facts = Facts { is_partial: true, ..Facts::of(Kind::XlaUnsupportedOp) };
    let Some(mut list) = body.after("on XLA_") else { return facts };
    facts.xla_device = list.name_until(b":").map(|device| format!("XLA_{device}"));
    if list.near(SENTENCE).0.trim_ascii_end().ends_with('(')
        && let Some(detail) = pieces.next_if(Opening::NoRegisteredKernel).and_then(|it| no_registered_kernel(it.body))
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
