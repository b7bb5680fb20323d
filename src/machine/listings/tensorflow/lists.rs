//! `list_local_devices()`, `Session.list_devices()` and `tf.config.list_physical_devices()` or its logical twin.

use super::{described, with_limit};
use crate::base::wording::quoted;
use crate::machine::listings::brackets::Brackets;
use crate::machine::listings::fault::{Fault, Reading};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;

/// Text protos of `DeviceAttributes`, joined by commas.
pub(in crate::machine::listings) fn read_protos(text: &str, marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    let mut is_list = false;
    let mut starts = scan::around(text, "name: \"").filter(|(_, rest)| rest.starts_with('/')).peekable();
    while let Some((before, rest)) = starts.next() {
        let record = scan::head(&rest[..rest.len() - starts.peek().map_or(0, |next| next.1.len())], 1 << 16);
        let is_last = starts.peek().is_none();
        let (name, fields) = record.split_once('"').unwrap_or((record, ""));
        let cut = || Fault::cut(record, format!("it ends inside the entry of {}", quoted(scan::until(name, &['\n']))));
        if !scan::head(fields, 200).contains("device_type") {
            if is_list && is_last && fields.len() < 200 && !fields.contains(']') {
                return Err(cut());
            }
            continue;
        }
        is_list |= before.ends_with('[');
        let description = scan::after(fields, "physical_device_desc:");
        let is_whole = match description {
            Some(rest) => string(rest).is_some(),
            None => !is_list || !is_last || fields.contains(']'),
        };
        if !is_whole {
            return Err(cut());
        }
        if is_last && is_list && !fields.contains(']') {
            return Err(Fault::cut(record, "the list is never closed"));
        }
        let own = fields.split_inclusive('\n').take_while(|line| line.contains([':', '{', '}']) || line.len() <= 2);
        let end = fields.find(']').filter(|_| is_last && is_list).map_or(own.map(str::len).sum(), |end| end + 1);
        marks.used_through(name, fields[..end].trim_ascii_end());
        let limit = scan::after(fields, "memory_limit:").map_or("", |rest| scan::digits(rest.trim_ascii_start()).0);
        let device = with_limit(roster::named(scan::device_name(name)?), scan::size(limit, 0)?);
        // A terminal may have wrapped it.
        roster.add(described(device, &description.and_then(string).unwrap_or_default().replace('\n', "")))?;
    }
    roster.into_tasks()
}

/// The content of the string that comes next, if it is closed.
fn string(text: &str) -> Option<&str> {
    let text = scan::skip(text, "\"")?;
    scan::around(text, "\"").map(|(content, _)| content).find(|content| !content.ends_with('\\'))
}

/// `_DeviceAttributes(name, type, bytes, incarnation)`, `PhysicalDevice(name=…)` and `LogicalDevice(name=…)`.
pub(in crate::machine::listings) fn read_reprs(text: &str, marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    for opening in ["_DeviceAttributes(", "alDevice("] {
        let mut brackets = Brackets::default();
        for (before, rest) in scan::around(text, opening) {
            let rest =
                rest.strip_prefix("name=").unwrap_or(rest).trim_start_matches('u').trim_start_matches(scan::QUOTES);
            if !rest.starts_with('/') && rest.len() > "name='".len() {
                continue;
            }
            let (arguments, after) = scan::arguments(rest)?;
            let mut arguments = arguments.split(',').map(|argument| argument.trim_matches(scan::QUOTES));
            let device = roster::named(scan::device_name(arguments.next().unwrap_or_default())?);
            roster.add(with_limit(device, scan::size(arguments.nth(1).unwrap_or_default(), 0)?))?;
            let start = before.trim_end_matches(char::is_alphabetic);
            marks.used(brackets.item(text, start, after));
            marks.form = [scan::tail(&before[start.len()..], 4), opening].concat();
        }
        brackets.check_closed()?;
    }
    roster.into_tasks()
}
