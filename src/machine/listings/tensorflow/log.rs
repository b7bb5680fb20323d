//! The lines of a log that name devices.

use super::{described, with_limit};
use crate::base::wording::quoted;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::Device;

/// Takes text whose lines are joined.
pub(in crate::machine::listings) fn read(text: &str, _marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    let openings = ["ed device", "ed TensorFlow device (", "ing TensorFlow device ("];
    for (_, rest) in scan::around(text, "Creat") {
        let line = openings.iter().find_map(|opening| scan::skip(rest, opening));
        if let Some(line) = line.filter(|line| line.starts_with('/')) {
            roster.add(created(line)?)?;
        }
    }
    // The device mapping of `log_device_placement`.
    for (before, rest) in scan::around(text, " -> device: ") {
        let before = scan::tail(before, 200);
        if let Some(name) = before.rfind("/job:").map(|at| &before[at..]).filter(|name| !name.contains([' ', ')'])) {
            roster.add(described(roster::named(scan::device_name(name)?), description(rest)))?;
        }
    }
    for (_, rest) in scan::around(text, "vailable devices") {
        let list = ["are [", "[", ": ["].iter().find_map(|opening| scan::skip(rest, opening));
        if let Some(list) = list.filter(|list| list.starts_with('/')) {
            add_available(&mut roster, list)?;
        }
    }
    roster.into_tasks()
}

/// `/device:GPU:0 with 14384 MB memory: -> device: 0, name: …`
fn created(line: &str) -> Result<Device> {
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
    Ok(described(device, description))
}

/// The part of the joined lines that describes one device: up to its bus id, or the capability if that follows.
fn description(text: &str) -> &str {
    let text = scan::head(text, 200);
    let text = &text[..text.find("->").unwrap_or(text.len())];
    let end = scan::find(text, "id:").map(|at| at + "id: 00000000:00:00.0, compute capability: 10.0".len());
    scan::head(text, end.unwrap_or(text.len()))
}

fn add_available(roster: &mut Roster, list: &str) -> Result<()> {
    let end = list.find([']', '[']).filter(|&end| list[end..].starts_with(']'));
    let list = &list[..end.ok_or_else(|| Fault::cut(list, "the list of available devices is never closed"))?];
    for name in list.split(',').map(str::trim).filter(|name| name.starts_with('/')) {
        roster.add(roster::named(scan::device_name(name)?))?;
    }
    Ok(())
}

/// `Found device 0 with properties:`, for a log that stops before TensorFlow creates its devices.
pub(in crate::machine::listings) fn read_found(text: &str, _marks: &mut Marks) -> Reading {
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
        roster.add(Device {
            model: model.and_then(scan::known),
            bus_id: field("pciBusID").and_then(scan::bus_id),
            compute_capability: field("computeCapability").and_then(scan::capability).or(by_parts),
            ..roster::gpu(scan::ordinal(number)?)
        })?;
    }
    roster.into_tasks()
}
