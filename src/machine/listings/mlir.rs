//! The `tf.devices` attribute of an MLIR module, read and written. Names on ops are not devices.

use super::fault::{Fault, Reading, Result};
use super::marks::Marks;
use super::roster::{self, Roster};
use super::scan;
use crate::base::wording::{joined, quoted};
use crate::machine::device::{ComputeCapability, RuntimeDevices};
use crate::machine::snapshot::Device;

/// Takes text whose lines are joined. A dump of many passes repeats the module, so the first one counts.
pub(super) fn read(text: &str, marks: &mut Marks) -> Reading {
    let values =
        || scan::around(text, "tf.devices").filter_map(|(_, rest)| scan::skip(rest.trim_start_matches('"'), "="));
    let Some(value) = values().next() else { return Ok(None) };
    let end = match value.chars().next() {
        Some('[') => ']',
        Some('{') => '}',
        Some(_) => return Err(Fault::malformed(value, "the attribute is neither an array nor a dictionary")),
        None => return Err(unclosed(value)),
    };
    let mut roster = Roster::default();
    let mut rest = value[1..].trim_ascii_start();
    for index in 0.. {
        if rest.starts_with(end) {
            break;
        }
        let (entry, after) = next_entry(rest)?;
        let (name, metadata) = entry.strip_prefix('"').and_then(|entry| entry.split_once('"')).ok_or_else(|| {
            Fault::malformed(entry, format!("element {index}, {}, is not a string", quoted(scan::head(entry, 30))))
        })?;
        let device = Device { compute_capability: capability(metadata)?, ..roster::named(scan::device_name(name)?) };
        if end == '}' && roster.contains(&device.name) {
            return Err(Fault::contradiction(name, format!("the key {} comes twice", quoted(name))));
        }
        roster.add(device)?;
        rest = after.strip_prefix(',').unwrap_or(after).trim_ascii_start();
    }
    let attribute = &value[..=value.len() - rest.len()];
    values().filter(|copy| copy.starts_with(attribute)).for_each(|copy| marks.used(&copy[..attribute.len()]));
    roster.into_tasks()?.map(Some).ok_or_else(|| Fault::malformed(value, "the attribute lists no devices"))
}

fn unclosed(piece: &str) -> Fault {
    Fault::cut(piece, "the attribute is never closed")
}

/// Splits before the comma or the bracket that ends an entry.
fn next_entry(text: &str) -> Result<(&str, &str)> {
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b',' | b']' | b'}' | b'>' if depth == 0 => return Ok(text.split_at(at)),
            b'[' | b'{' | b'<' => depth += 1,
            b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
    }
    Err(unclosed(text))
}

/// Every spelling of the metadata holds `cc_major = 7` and `cc_minor = 0`.
fn capability(metadata: &str) -> Result<Option<ComputeCapability>> {
    let field = |name| scan::leading_number(scan::skip(scan::after(metadata, name)?, "=")?);
    match (field("cc_major"), field("cc_minor")) {
        (Some(major), Some(minor)) => Ok(Some(ComputeCapability { major, minor })),
        (None, None) => Ok(None),
        _ => Err(Fault::malformed(metadata, "GPU metadata needs both cc_major and cc_minor")),
    }
}

/// An empty module with these devices. Only a dictionary holds metadata, and only an array keeps the order.
pub(crate) fn write_mlir(devices: &RuntimeDevices) -> String {
    let entries = devices.names().iter().map(|name| match devices.gpu_metadata(name) {
        Some(ComputeCapability { major, minor }) => {
            format!("\"{name}\" = #tf_type.gpu_device_metadata<cc_major = {major}, cc_minor = {minor}>")
        }
        None => format!("\"{name}\""),
    });
    let has_metadata = devices.names().iter().any(|name| devices.gpu_metadata(name).is_some());
    let (open, close) = if has_metadata { ('{', '}') } else { ('[', ']') };
    format!("module attributes {{tf.devices = {open}\n  {}\n{close}}} {{\n}}\n", joined(entries, ",\n  "))
}
