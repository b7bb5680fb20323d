//! Plain lists of device names: TensorFlow's, and the `TPU:3` of X10 and torch_xla.

use super::brackets::Brackets;
use super::fault::{Fault, Reading, Result};
use super::marks::Marks;
use super::roster::{self, Roster};
use super::scan;
use crate::base::wording::quoted;
use crate::machine::device::{DeviceKind, DeviceName};
use crate::machine::snapshot::MAX_DEVICES;

const SEPARATORS: [char; 8] = [' ', '\t', ',', ';', '\'', '"', '`', '\\'];
const SHORT: [&str; 6] = ["CPU", "GPU", "TPU", "REMOTE_TPU", "CUDA", "XLA"];

/// Names alone on their lines, in the order given. Other lines may stand above and below, but not between them.
pub(super) fn read_lines(text: &str, marks: &mut Marks) -> Reading {
    // Counting is many times cheaper than reading.
    let count = scan::around(text, "/device:").count();
    if count > MAX_DEVICES && text.lines().filter(|line| is_name(line.trim_ascii_start())).nth(MAX_DEVICES).is_some() {
        Fault::check_limit("", count, MAX_DEVICES, "device")?;
    }
    let mut roster = Roster::default();
    let mut stray: Option<&str> = None;
    for line in text.lines().map(|line| scan::until(line, &['#']).trim_start_matches(['-', '*', ' '])) {
        let mut names = words(line).peekable();
        let Some(&first) = names.peek() else { continue };
        let is_misspelt = first.len() == line.len() && (first.contains("/device:") || first.contains("/task:"));
        if !is_misspelt && !names.clone().all(is_name) {
            // A line that starts with a name and goes on with something else is as wrong at the end as in the middle.
            if roster.len() > 0 && is_name(first) {
                return Err(not_a_name(line));
            }
            stray = stray.or((roster.len() > 0).then_some(line));
            continue;
        }
        stray.map_or(Ok(()), |line| Err(not_a_name(line)))?;
        for word in names {
            let name = name(word)?;
            if roster.contains(&name) {
                return Err(Fault::contradiction(word, format!("{name} is listed twice")).hint("list each device once"));
            }
            roster.add(roster::named(name))?;
        }
        marks.used(line);
    }
    let starts_name =
        |line: &str| line.starts_with('/') || SHORT.iter().any(|it| it.starts_with(line.trim_end_matches(':')));
    if let Some(line) = stray.filter(|line| scan::ends_text(text, line) && starts_name(line)) {
        marks.doubt(Fault::cut(line, format!("it ends in {}", quoted(line))));
    }
    roster.into_tasks()
}

fn not_a_name(line: &str) -> Fault {
    Fault::malformed(line, format!("{} is not a device name", quoted(line))).hint("start a comment with `#`")
}

/// Lists as Python prints them, and Swift's `Device(kind: .TPU, ordinal: 3, …)`. Takes text whose lines are joined.
pub(super) fn read_printed(text: &str, marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    let mut untyped = None;
    for (at, _) in text.match_indices(['[', '(']) {
        let rest = &text[at + 1..];
        if !is_name(rest.trim_start_matches('u').trim_start_matches(SEPARATORS)) {
            continue;
        }
        let (list, after) = rest.split_at(rest.find([']', ')', '[', '(']).unwrap_or(rest.len()));
        if after.is_empty() {
            return Err(Fault::cut(list, "the list is never closed"));
        } else if list.contains("xla:") {
            untyped = Some(list);
        } else if words(list).all(is_name) {
            words(list).try_for_each(|word| roster.add(roster::named(name(word)?)))?;
            marks.used(&text[at..=at + list.len() + 1]);
        }
    }
    let mut brackets = Brackets::default();
    for (before, rest) in scan::around(text, "Device(kind:") {
        let (arguments, after) = scan::arguments(rest)?;
        let kind = scan::until(arguments, &[',']).rsplit('.').next().unwrap_or_default();
        let ordinal = scan::until(scan::after(arguments, "ordinal:").unwrap_or_default(), &[',']);
        roster.add(roster::named(short_name(kind, ordinal)?))?;
        marks.used(brackets.item(text, before, after));
    }
    brackets.check_closed()?;
    match untyped.and_then(|list| words(list).next()) {
        Some(word) if roster.len() == 0 => name(word).map(|_| None),
        _ => roster.into_tasks(),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    // The `u` is Python 2's mark on a string.
    text.split(SEPARATORS).filter(|word| !word.is_empty() && *word != "u")
}

fn is_name(word: &str) -> bool {
    let Some((start, _)) = scan::head(word, 20).split_once(':') else { return false };
    let long = ["/job", "/replica", "/task", "/device", "/physical_device", "/cpu", "/gpu"];
    let is_among = |starts: &[&str]| starts.iter().any(|it| it.eq_ignore_ascii_case(start));
    is_among(&long) || is_among(&SHORT) && word[start.len() + 1..].starts_with(|c: char| c.is_ascii_digit())
}

fn name(word: &str) -> Result<DeviceName> {
    match word.split_once(':') {
        Some((kind, ordinal)) if !word.contains('/') => short_name(kind, ordinal),
        _ => scan::device_name(word),
    }
}

fn short_name(kind: &str, ordinal: &str) -> Result<DeviceName> {
    let kind = match kind.to_ascii_uppercase().as_str() {
        "CUDA" => DeviceKind::Gpu,
        "XLA" => {
            let problem = Fault::malformed(kind, "`xla:0` and its like are indices that do not tell a device's type");
            return Err(problem.hint("`torch_xla.real_devices()` gives the types"));
        }
        word => DeviceKind::from_word(word)
            .ok_or_else(|| Fault::malformed(kind, format!("{} is not a type of device", quoted(kind))))?,
    };
    Ok(DeviceName::local(kind.word(), scan::ordinal(ordinal)? as i32))
}
