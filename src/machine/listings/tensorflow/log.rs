//! The lines of a log that name devices.

use super::{described, with_limit};
use crate::base::wording::quoted;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::Device;

/// Takes text whose lines are joined.
pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    let openings = ["ed device", "ed TensorFlow device (", "ing TensorFlow device ("];
    for (before, rest) in scan::around(text, "Creat") {
        let line = openings.iter().find_map(|opening| scan::skip(rest, opening));
        if let Some(line) = line.filter(|line| line.starts_with('/')) {
            let (device, description) = created(line)?;
            roster.add(device)?;
            marks.used_through(&text[before.len()..], description);
            check_whole(text, description, marks);
        }
    }
    // The device mapping of `log_device_placement`.
    for (before, rest) in scan::around(text, " -> device: ") {
        let before = scan::tail(before, 200);
        if let Some(name) = before.rfind("/job:").map(|at| &before[at..]).filter(|name| !name.contains([' ', ')'])) {
            roster.add(described(roster::named(scan::device_name(name)?), description(rest)))?;
            marks.used_through(name, description(rest));
            check_whole(text, description(rest), marks);
        }
    }
    for (before, rest) in scan::around(text, "vailable devices") {
        let list = ["are [", "[", ": ["].iter().find_map(|opening| scan::skip(rest, opening));
        if let Some(list) = list.filter(|list| list.starts_with('/')) {
            marks.used_through(&text[before.len()..], add_available(&mut roster, list)?);
        }
    }
    roster.into_tasks()
}

/// `/device:GPU:0 with 14384 MB memory: -> device: 0, name: …`
fn created(line: &str) -> Result<(Device, &str)> {
    let (front, rest) = scan::head(line, 200).split_once("->").ok_or_else(|| {
        Fault::cut(line, format!("the line about {} has no description", quoted(scan::until(line, &[' ']))))
    })?;
    let (name, megabytes) = front.rsplit_once("with").unwrap_or((scan::until(front, &[')']), ""));
    let limit = scan::size(scan::digits(megabytes.trim_ascii_start()).0, 20)?;
    let device = with_limit(roster::named(scan::device_name(name.trim())?), limit);
    let description = description(&line[scan::head(line, 200).len() - rest.len()..]);
    if description.contains("name:") && !description.contains("id:") {
        return Err(Fault::cut(line, format!("the line about {} stops before its bus id", quoted(name.trim()))));
    }
    Ok((described(device, description), description))
}

/// The part of the joined lines that describes one device: up to its bus id, or the capability if that follows.
fn description<'a>(text: &'a str) -> &'a str {
    let text = scan::head(text, 200);
    let text = &text[..text.find("->").unwrap_or(text.len())];
    let Some(id) = scan::after(text, "id:") else { return text };
    let after_dot = |text: &'a str| text.split_once('.').and_then(|(_, rest)| rest.get(1..));
    let rest =
        after_dot(id).filter(|_| scan::bus_id(id).is_some()).unwrap_or(&id[id.find([',', ')']).unwrap_or(id.len())..]);
    let capability = scan::skip(rest, ", compute capability:").filter(|it| scan::capability(it).is_some());
    &text[..text.len() - capability.and_then(after_dot).unwrap_or(rest).len()]
}

/// Doubts a description at the end of the text that stops in its bus id or its capability.
fn check_whole(text: &str, description: &str, marks: &mut Marks) {
    let rest = scan::rest_from(text, &description[description.len()..]).trim_ascii();
    let in_id = rest.is_empty()
        && scan::after(description, "id:").is_none_or(|id| scan::bus_id(id).is_none() && !id.ends_with('>'));
    if in_id || rest.starts_with(',') && rest.len() <= ", compute capability: 10.".len() {
        marks.doubt(Fault::cut(rest, "its last line stops before the end of a device"));
    }
}

/// Returns the list with its closing bracket.
fn add_available<'a>(roster: &mut Roster, rest: &'a str) -> Result<&'a str> {
    let end = rest.find([']', '[']).filter(|&end| rest[end..].starts_with(']'));
    let list = &rest[..end.ok_or_else(|| Fault::cut(rest, "the list of available devices is never closed"))?];
    for name in list.split(',').map(str::trim).filter(|name| name.starts_with('/')) {
        roster.add(roster::named(scan::device_name(name)?))?;
    }
    Ok(&rest[..=list.len()])
}

/// `Found device 0 with properties:`, for a log that stops before TensorFlow creates its devices.
pub(in crate::machine::listings) fn read_found(text: &str, marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    for (_, rest) in scan::around(text, "Found device ") {
        let (number, rest) = scan::digits(rest);
        let Some(rest) = scan::skip(rest, "with properties:").map(|rest| scan::head(rest, 400)) else { continue };
        let properties = &rest[..rest.find("Found device").unwrap_or(rest.len())];
        let field = |label| {
            scan::after(properties, label).map(|rest| scan::until(rest, &['\n']).trim_start_matches([':', ' ']))
        };
        let model = field("name").map(|rest| {
            ["major:", "computeCapability", "ROCm"]
                .iter()
                .fold(rest, |rest, end| rest.split_once(end).map_or(rest, |it| it.0))
        });
        let parts = field("major").and_then(scan::leading_number).zip(field("minor").and_then(scan::leading_number));
        let by_parts = parts.map(|(major, minor)| crate::machine::device::ComputeCapability { major, minor });
        let gpu = Device {
            model: model.and_then(scan::known),
            bus_id: field("pciBusID").and_then(scan::bus_id),
            compute_capability: field("computeCapability").and_then(scan::capability).or(by_parts),
            ..roster::gpu(scan::ordinal(number)?)
        };
        let fields = ["name", "major", "pciBusID", "computeCapability"].into_iter().filter_map(field);
        marks.used_through(number, fields.max_by_key(|field| field.as_ptr()).unwrap_or(number));
        let is_whole = gpu.bus_id.is_some() && (gpu.compute_capability.is_some() || properties.contains("ROCm"));
        if !is_whole && scan::ends_text(text, properties) {
            marks.doubt(Fault::maybe_cut(number, format!("it ends inside the properties of device {number}")));
        }
        roster.add(gpu)?;
    }
    roster.into_tasks()
}
