//! A folded problem as people, programs and the other views get it.

use serde_json::{Value, json};

use super::explain::{explain, first_difference, fitting_shapes, gist};
use super::finding::{Facts, Finding, Folded, Kind, Target};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, joined};
use crate::machine::device::DeviceName;

const MAX_LISTED: usize = 32;

pub(super) fn present(folded: Folded, line: u64) -> Finding {
    let facts = &folded.facts;
    let diagnostic = explain(facts);
    let mut json = to_json(facts, &diagnostic);
    (json["count"], json["line"]) = (folded.count.into(), line.into());
    Finding {
        gist: gist(facts).to_owned(),
        details: details(facts),
        target: target(facts),
        json: json.to_string(),
        diagnostic,
        count: folded.count,
        line,
        culprit_ops: folded.facts.culprit_ops,
        other_subjects: folded.other_subjects,
    }
}

fn requested(facts: &Facts) -> Option<String> {
    facts.requested.as_ref().map(DeviceName::to_string).or(facts.xla_device.clone())
}

fn names(devices: &[DeviceName]) -> Vec<String> {
    devices.iter().map(DeviceName::to_string).collect()
}

fn to_json(facts: &Facts, diagnostic: &Diagnostic) -> Value {
    let available = [names(&facts.available), facts.available_types.clone()].concat();
    let cause = facts.dtype.as_ref().map(|_| "dtype").or(facts.absence.map(|absence| absence.word()));
    let mut json = json!({
        "kind": diagnostic.kind,
        "node": facts.node,
        "requested": requested(facts),
        "available": Some(available).filter(|available| !available.is_empty()),
        "culprit_ops": facts.culprit_ops,
        "message": diagnostic.message,
        "hints": diagnostic.hints,
        "severity": diagnostic.severity.word(),
        "cause": cause,
    });
    for (key, value) in [
        ("dtype", json!(facts.dtype)),
        ("resource", json!(facts.resource)),
        ("devices", json!(Some(names(&facts.devices)).filter(|names| names.len() == 2))),
        ("have", json!(facts.have)),
        ("axis_size", json!(facts.axis_size)),
        ("shape", json!(Some(&facts.shape).filter(|shape| !shape.is_empty()))),
        ("missing", json!(facts.missing)),
        ("ids", json!(Some(&facts.ids).filter(|ids| ids.len() == 2))),
        ("first_difference", json!(first_difference(facts))),
    ] {
        if !value.is_null() {
            json[key] = value;
        }
    }
    json
}

fn details(facts: &Facts) -> Vec<(String, String)> {
    let shortened = |items: Vec<String>| match items.len().checked_sub(MAX_LISTED) {
        Some(more @ 1..) => format!("{} and {more} more", items[..MAX_LISTED].join(", ")),
        _ => items.join(", "),
    };
    let ids = |index: usize| shortened(facts.ids.get(index).into_iter().flatten().map(i64::to_string).collect());
    let places = facts.missing.iter().flatten().map(|place| format!("({})", joined(place, ",")));
    [
        ("culprit", shortened(facts.culprit_ops.clone())),
        ("available", shortened(facts.available.iter().map(DeviceName::label).collect())),
        ("empty places", shortened(places.collect())),
        ("first ids", if facts.kind == Kind::BufferOnOtherDevice { String::new() } else { ids(0) }),
        ("second ids", if facts.kind == Kind::BufferOnOtherDevice { String::new() } else { ids(1) }),
    ]
    .into_iter()
    .filter(|(_, value)| !value.is_empty())
    .map(|(label, value)| (label.to_owned(), value))
    .collect()
}

/// Opens the devices that have full names.
pub(super) fn devices_target(devices: &[DeviceName]) -> Option<Target> {
    let mut devices: Vec<_> = devices.iter().filter(|device| device.is_full()).cloned().collect();
    devices.sort();
    devices.dedup();
    let label =
        format!("Open the {}", if devices.len() == 1 { "device".into() } else { counted(devices.len(), "device") });
    (!devices.is_empty()).then(|| Target { label, listing: Some(joined(&devices, "\n")), ..Target::default() })
}

fn target(facts: &Facts) -> Option<Target> {
    let shape: Vec<u64> = facts.shape.iter().filter_map(|&size| u64::try_from(size).ok()).collect();
    match facts.kind {
        Kind::MeshNotCuboid => Some(Target {
            label: "Open these chips".into(),
            listing: Some(facts.listing.clone()?),
            ..Target::default()
        }),
        Kind::MeshDeviceCount if !shape.is_empty() && shape.len() == facts.shape.len() => {
            let mesh = joined(&shape, ",");
            Some(Target {
                label: format!("Lay mesh {mesh} on the open machine"),
                mesh: Some(mesh),
                ..Target::default()
            })
        }
        // The text names no generation, so the label says which one stands in.
        Kind::MeshNeedsSplit if shape.len() == 3 && !shape.contains(&0) => {
            let chips = shape.iter().try_fold(1u64, |chips, &side| chips.checked_mul(side))?;
            let size = facts.axis_size?;
            let mesh = joined(fitting_shapes(chips, &[1, size]).first().filter(|mesh| mesh[1] == size)?, ",");
            let source = match shape[..] {
                [x, y, 1] if x * y > 4 => format!("v5e:{x}x{y}"),
                _ => format!("v5p:{}", joined(&shape, "x")),
            };
            Some(Target {
                label: format!("Try mesh {mesh} on {source}"),
                source: Some(source),
                mesh: Some(mesh),
                listing: None,
            })
        }
        _ => devices_target(if facts.available.is_empty() { &facts.devices } else { &facts.available }),
    }
}
