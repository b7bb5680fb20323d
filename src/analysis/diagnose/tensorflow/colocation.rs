//! Ops that must share a device and cannot, and resources that an op cannot reach.

use super::SENTENCE;
use super::dump::Dump;
use crate::analysis::advice;
use crate::analysis::diagnose::cursor::Cursor;
use crate::analysis::diagnose::message::{Facts, Message, with_first_hints};
use crate::analysis::diagnose::pieces::Pieces;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::list;
use crate::machine::device::DeviceName;

const CANNOT_MERGE: &str = "Cannot merge devices with incompatible";

pub(in crate::analysis::diagnose) const MESSAGES: &[Message] = &[
    Message {
        kind: "colocation_type_conflict",
        summary: "no device can run all the ops that must share one",
        phrases: &[("Cannot colocate nodes", |piece, pieces| cannot_colocate(piece.body, pieces))],
        explain: |facts| Some(explain_type_conflict(facts)),
    },
    Message {
        kind: "colocation_device_conflict",
        summary: "ops that must share a device are pinned apart",
        phrases: &[(CANNOT_MERGE, |piece, _| {
            Some(Facts { is_weak: true, ..cannot_merge(piece.body) }).filter(|facts| facts.devices.len() == 2)
        })],
        explain: explain_device_conflict,
    },
    Message {
        kind: "resource_device_conflict",
        summary: "ops that must share a device are pinned apart",
        phrases: &[("reference or resource edge connects colocation groups", |piece, _| {
            Some(resource_edge(piece.body))
        })],
        explain: explain_device_conflict,
    },
    Message {
        kind: "resource_on_other_device",
        summary: "an op cannot reach a resource on another device",
        phrases: &[("Trying to access resource", |piece, _| resource_access(piece.body))],
        explain: |facts| facts.devices.first_chunk().map(explain_resource_access),
    },
];

fn cannot_colocate<'a>(mut body: Cursor<'a>, pieces: &mut Pieces<'a>) -> Option<Facts> {
    let node = Some(body.node()?);
    let mut sentence = body.near(SENTENCE);
    let partner = std::iter::from_fn(|| sentence.after("and").inspect(|&rest| sentence = rest))
        .find(|rest| ["'", "{{", "node"].iter().any(|start| rest.starts_with(start)))
        .and_then(|mut rest| rest.node());
    let facts = if body.near(SENTENCE).split("because no device type supports").is_some() {
        let dump = Dump::following(pieces).unwrap_or_default();
        Facts { culprit_ops: dump.misfits(), is_partial: !dump.is_whole, ..Facts::of("colocation_type_conflict") }
    } else if let Some(merge) = pieces.next_if(&[CANNOT_MERGE]) {
        cannot_merge(merge.body)
    } else {
        Facts { is_weak: true, ..Facts::of("other") }
    };
    Some(Facts { node, partners: Vec::from_iter(partner), ..facts })
}

fn cannot_merge(body: Cursor) -> Facts {
    let devices = two_devices(body, "and");
    Facts { is_partial: devices.len() < 2, devices, ..Facts::of("colocation_device_conflict") }
}

/// The two of `…: A joint B`, or as many as the text has.
fn two_devices(body: Cursor, joint: &str) -> Vec<DeviceName> {
    let mut text = body.near(SENTENCE).after(":").unwrap_or_default();
    let first = text.inner_device();
    first.into_iter().chain(text.eat(joint).then(|| text.device()).flatten()).collect()
}

fn resource_edge(body: Cursor) -> Facts {
    let end = |phrase, is_last: bool| {
        let mut text = body.near(SENTENCE).after(phrase)?;
        text.eat("name=");
        text.node().or_else(|| Cursor(&format!("{} ", text.0.trim_ascii())).node().filter(|_| is_last))
    };
    let node = end("the dst node is", true).map(|node| node.trim_end_matches('.').to_owned());
    let devices = two_devices(body, "vs");
    Facts {
        is_partial: devices.len() < 2 || (node.is_none() && body.near(SENTENCE).split("The edge").is_some()),
        node,
        partners: Vec::from_iter(end("src node is", false)),
        devices,
        ..Facts::of("resource_device_conflict")
    }
}

fn partner(facts: &Facts) -> &str {
    facts.partners.first().map_or("another op", String::as_str)
}

fn explain_type_conflict(facts: &Facts) -> Diagnostic {
    let mut diagnostic = advice::type_conflict(facts.kind, partner(facts));
    if !facts.culprit_ops.is_empty() {
        diagnostic.message += &format!("; the group is held back by {}", list(&facts.culprit_ops, "and"));
    }
    diagnostic
}

fn explain_device_conflict(facts: &Facts) -> Option<Diagnostic> {
    Some(advice::device_conflict(facts.kind, partner(facts), facts.devices.first_chunk()?.each_ref()))
}

fn resource_access(body: Cursor) -> Option<Facts> {
    let (name, mut rest) = body.near(SENTENCE).split("located in device")?;
    let resource = name.before(&["(defined @"]).0.lines().map(str::trim_ascii).collect::<String>();
    let home = rest.inner_device();
    let requested = rest.resume("from device").then(|| rest.device()).flatten();
    let devices = home.into_iter().chain(requested.clone()).collect();
    let resource = Some(resource).filter(|name| !name.is_empty());
    Some(Facts {
        is_partial: requested.is_none(),
        resource,
        requested,
        devices,
        ..Facts::of("resource_on_other_device")
    })
}

fn explain_resource_access([home, user]: &[DeviceName; 2]) -> Diagnostic {
    let message = format!("it lives on {}, and an op that runs on {} cannot reach it", home.label(), user.label());
    let diagnostic = advice::error("resource_on_other_device", message);
    let int32 = "if it is an int32 variable, make it int64: TensorFlow keeps int32 variables on the CPU";
    if home.has_type("CPU") && user.has_type("GPU") { with_first_hints(diagnostic, &[int32]) } else { diagnostic }
}
