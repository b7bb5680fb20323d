//! Logs in which each line is a JSON record, as Docker and log shippers write them.

use std::borrow::Cow;
use std::iter::Peekable;

use super::Paste;
use super::prefix::without_known_prefixes;

/// The keys under which a record holds what the program printed.
const KEYS: [&str; 5] = ["\"log\":", "\"textPayload\":", "\"message\":", "\"msg\":", "\"MESSAGE\":"];
/// Docker carries a longer line in several records.
const DOCKER_CHUNK: usize = 16 << 10;
const NARROWEST_TERMINAL: usize = 40;

impl Paste<'_> {
    /// With only the message of each record, still escaped. A record that was wrapped has the number of its first line.
    pub(crate) fn without_json_records(self) -> Self {
        let text = self.text();
        if memchr::memmem::find(text.as_bytes(), b"\":").is_none() {
            return self;
        }
        let (mut result, mut numbers, mut goes_on) = (String::with_capacity(text.len()), Vec::new(), false);
        let mut lines = text.split('\n').enumerate().peekable();
        while let Some((index, line)) = lines.next() {
            if !goes_on {
                result.extend((index > 0).then_some('\n'));
                numbers.push(self.number(index));
            }
            if !line.contains("\":") {
                result.push_str(line);
                goes_on = false;
                continue;
            }
            let record = without_known_prefixes(line, false).trim_ascii_start();
            let prefix = &line[..line.len() - record.len()];
            let record = unwrapped(record, prefix.len(), &mut lines);
            let message = message(&record);
            let printed = message.and_then(|it| it.strip_suffix("\\r\\n").or_else(|| it.strip_suffix("\\n")));
            goes_on = printed.is_none()
                && message.is_some_and(|it| it.len() >= DOCKER_CHUNK)
                && record.starts_with("{\"log\":");
            result.extend(printed.or(message).map_or([prefix, &record], |message| ["", message]));
        }
        Self { text: result.into(), numbers }
    }
}

/// The line with those that go on with it. JSON has no line break in a string, so a terminal must have made them.
fn unwrapped<'a>(
    first: &'a str,
    prefix: usize,
    lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
) -> Cow<'a, str> {
    let (mut record, mut last, mut state) = (Cow::Borrowed(first), first, Nesting::default());
    let width = first.chars().count();
    while width >= NARROWEST_TERMINAL
        && let Some(next) = lines.peek().and_then(|(_, line)| line.get(prefix..))
        && !next.is_empty()
        && !next.starts_with("{\"")
        && last.chars().count() == width
        && next.chars().count() <= width
    {
        last.bytes().for_each(|byte| state.step(byte));
        if !(state.is_in_string || (state.depth > 0 && first.starts_with('{'))) {
            break;
        }
        // One full line alone shows no wrap, unless the next closes what it left open.
        if record.len() == first.len() && next.chars().count() < width && !next.ends_with(['}', '"', ',']) {
            break;
        }
        record.to_mut().push_str(next);
        last = next;
        lines.next();
    }
    record
}

#[derive(Default)]
struct Nesting {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    fn step(&mut self, byte: u8) {
        match byte {
            _ if std::mem::take(&mut self.is_escaped) => {}
            b'\\' => self.is_escaped = true,
            b'"' => self.is_in_string ^= true,
            b'{' if !self.is_in_string => self.depth += 1,
            b'}' if !self.is_in_string => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }
}

/// The message of a record, unless another field has words too, as one with a stack trace does.
fn message(record: &str) -> Option<&str> {
    let (before, value) = KEYS.iter().filter(|_| record.starts_with("{\"")).find_map(|key| record.split_once(key))?;
    let value = value.trim_ascii_start().strip_prefix('"')?;
    let is_end = |&at: &usize| value[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
    let (message, after) =
        value.split_at(memchr::memchr_iter(b'"', value.as_bytes()).find(is_end).unwrap_or(value.len()));
    let has_words =
        |text: &str| memchr::memchr_iter(b' ', text.as_bytes()).any(|at| text[..at].ends_with(char::is_alphabetic));
    (!has_words(before) && !has_words(after)).then_some(message)
}
