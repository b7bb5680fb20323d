//! Undoes what terminals, launchers, log shippers and chat do to text, and keeps each line's sender and number.
//!
//! Every step is linear, and borrows text that needs no change. Knows no format: a reader picks the steps it needs.

mod blocks;
mod characters;
mod escapes;
mod host_list;
mod lines_read;
#[cfg(all(test, not(target_arch = "wasm32")))]
pub(crate) mod mess;
mod parts;
mod prefix;
mod records;
mod senders;
mod shared;
#[cfg(test)]
mod tests;
mod wrapping;

use std::borrow::Cow;

pub(crate) use blocks::{Blocks, is_gzip};
pub(crate) use characters::{decode, is_binary, marked_utf16};
pub(crate) use host_list::{LONGEST_HOST_NAME, expand_hosts, fold_hosts};
pub(crate) use lines_read::LinesRead;
pub(crate) use parts::{FILE_SEPARATOR, parted};
pub(crate) use prefix::{Labels, ends_in_log_prefix};
pub(crate) use senders::{Attribution, Part, Sender};
pub(crate) use shared::{PrefixEnd, is_alike};
pub(crate) use wrapping::Joined;

/// Text on its way to being clean.
#[derive(Clone, Default)]
pub(crate) struct Paste<'a> {
    text: Cow<'a, str>,
    /// The number that each line has in the input. While it is empty, they count on from `lines_before`.
    numbers: Vec<u32>,
    lines_before: u32,
    /// The first and last line of each JSON record that took several lines of the input, in order.
    records: Vec<[u32; 2]>,
}

impl<'a> Paste<'a> {
    /// See [`decode`].
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { text: decode(bytes), ..Self::default() }
    }

    /// For text that is clean already.
    pub(crate) fn of_text(text: String) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The same paste, for a step whose input is still needed afterwards.
    pub(crate) fn borrowed(&self) -> Paste<'_> {
        self.with_text(self.text())
    }

    /// Without Markdown fences, prompt signs (the command stays), quote marks and the prefixes that are known.
    pub(crate) fn undecorated(self) -> Self {
        let (text, has_ranks) = (&self.text, prefix::has_ranks(&self.text));
        if text.split('\n').all(|line| bare(line, has_ranks).len() == line.len()) {
            return self;
        }
        let mut result = String::with_capacity(text.len());
        for line in text.split('\n') {
            result.push_str(bare(line, has_ranks));
            result.push('\n');
        }
        result.pop();
        Self { text: result.into(), ..self }
    }

    /// The same lines, of which those that are not to be kept are blank.
    pub(crate) fn keeping(&self, mut keep: impl FnMut(&str) -> bool) -> Paste<'static> {
        self.with_text(String::from_iter(self.text.split_inclusive('\n').map(|it| if keep(it) { it } else { "\n" })))
    }

    /// Each line with its end, and the first and the last line of the input that it came from.
    pub(crate) fn lines(&self) -> impl Iterator<Item = (&str, [u32; 2])> + Clone {
        let numbers = (0..).map(|index| self.number(index)).map(|first| [first, self.last_line(first)]);
        self.text.split_inclusive('\n').zip(numbers)
    }

    /// Adds a line as [`Self::lines`] gives it.
    pub(crate) fn push(&mut self, line: &str, [first, last]: [u32; 2]) {
        if self.text.is_empty() || self.text.ends_with('\n') {
            self.numbers.push(first);
        }
        self.text.to_mut().push_str(line);
        self.records.extend((last > first).then_some([first, last]));
    }

    /// Keeps this many lines, and gives the others.
    pub(crate) fn split_off(&mut self, count: usize) -> Paste<'static> {
        let mut rest = Paste::default();
        self.lines().skip(count).for_each(|(line, numbers)| rest.push(line, numbers));
        let length = self.text.len() - rest.text.len();
        self.text.to_mut().truncate(length);
        self.numbers.truncate(count);
        rest
    }

    /// Gives the index of the line that an offset in the text lies on. It is quick if each is near the one before.
    pub(crate) fn line_finder(&self) -> impl FnMut(usize) -> usize {
        let (mut index, mut counted, text) = (0, 0, self.text.as_bytes().trim_ascii_end());
        move |offset| {
            let offset = offset.min(text.len());
            let between = line_breaks(&text[counted.min(offset)..counted.max(offset)]);
            (index, counted) = (if offset < counted { index - between } else { index + between }, offset);
            index
        }
    }

    /// The line of the input that each offset in the text lies on.
    pub(crate) fn line_numbers(&self, offsets: impl IntoIterator<Item = usize>) -> Vec<u32> {
        Vec::from_iter(offsets.into_iter().map(self.line_finder()).map(|index| self.number(index)))
    }

    /// The line of the input that the line with this index came from.
    pub(crate) fn number(&self, index: usize) -> u32 {
        self.numbers.get(index).or(self.numbers.last()).copied().unwrap_or(self.lines_before + index as u32 + 1)
    }

    /// The same lines with other text.
    fn with_text<'b>(&self, text: impl Into<Cow<'b, str>>) -> Paste<'b> {
        Paste {
            text: text.into(),
            numbers: self.numbers.clone(),
            records: self.records.clone(),
            lines_before: self.lines_before,
        }
    }
}

fn line_breaks(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

fn bare(line: &str, has_rank: bool) -> &str {
    let line = prefix::without_known_prefixes(line, has_rank);
    let start = line.trim_ascii_start();
    let line = if start.starts_with("```") || start.starts_with("~~~") {
        let rest = start.trim_start_matches(['`', '~']);
        let is_language = rest.trim_ascii().bytes().all(|b| b.is_ascii_alphanumeric() || b"+-_".contains(&b));
        if is_language { "" } else { rest }
    } else {
        line
    };
    line.trim_ascii_end().strip_suffix("```").unwrap_or(line)
}
