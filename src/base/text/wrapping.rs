//! Lines that a terminal or a launcher broke in the middle of a word.

use std::borrow::Cow;

use super::Paste;

const TERMINAL_WIDTHS: std::ops::Range<usize> = 60..260;

/// All the lines of a paste as one.
pub(crate) struct Joined<'a> {
    pub text: String,
    lines: Paste<'a>,
    trim: fn(&str) -> &str,
}

/// A paste without the line breaks that a terminal put in.
pub(crate) struct Unwrapped<'a> {
    pub text: Cow<'a, str>,
    /// The offsets in `text` at which a line break was taken out.
    joints: Vec<usize>,
}

impl Paste<'_> {
    /// For a format in which neither line breaks nor indentation count. Drops any prefix that would end up in a word.
    pub(crate) fn joined(&self) -> Joined<'_> {
        let lines = self.without_shared_prefix();
        let mut text = String::with_capacity(lines.text.len());
        // A blank at the end of a line is part of the text, unless every line was given one.
        let is_padded = lines
            .text
            .split_inclusive('\n')
            .all(|line| line.ends_with(" \n") || line.len() <= 1 || !line.ends_with('\n'));
        let trim = if is_padded { str::trim_ascii } else { str::trim_ascii_start };
        text.extend(lines.text.split('\n').map(trim));
        Joined { text, lines, trim }
    }

    /// For a format of one line, in which every blank counts.
    pub(crate) fn unbroken(&self) -> String {
        self.text.replace('\n', "")
    }

    /// Undoes a terminal's wrapping, which shows as many lines of one length and none longer.
    pub(crate) fn unwrapped(&self) -> Unwrapped<'_> {
        let text = self.text();
        let width = text.lines().map(str::len).max().filter(|width| TERMINAL_WIDTHS.contains(width));
        // Lines that differ only in their digits are equally long too, but each ends in a whole device name.
        let is_broken = |line: &str| {
            let before_id = line
                .strip_suffix(|c: char| c.is_ascii_digit())
                .map(|it| it.trim_end_matches(|c: char| c.is_ascii_digit()));
            Some(line.len()) == width && !before_id.is_some_and(|it| it.ends_with("PU:") || it.ends_with("pu:"))
        };
        // Blank lines do not count, so that a text reads the same once its unused lines are blanked.
        let lines = || text.lines().filter(|line| !line.is_empty());
        if width.is_none() || lines().filter(|line| is_broken(line)).count() * 8 < lines().count().max(9) {
            return Unwrapped { text: text.into(), joints: Vec::new() };
        }
        let (mut result, mut joints) = (String::with_capacity(text.len()), Vec::new());
        for line in text.split_inclusive('\n') {
            let broken = line.strip_suffix('\n').filter(|it| is_broken(it));
            result.push_str(broken.unwrap_or(line));
            joints.extend(broken.map(|_| result.len()));
        }
        Unwrapped { text: result.into(), joints }
    }
}

impl Unwrapped<'_> {
    /// Where an offset in its text lies in the paste.
    pub(crate) fn offset(&self, offset: usize) -> usize {
        offset + self.joints.partition_point(|&joint| joint <= offset)
    }
}

impl Joined<'_> {
    /// The line of the input that each offset in the joined text lies on. The offsets must ascend.
    pub(crate) fn line_numbers(&self, offsets: impl IntoIterator<Item = usize>) -> Vec<u32> {
        self.lines.numbers_when_joined(|line| (self.trim)(line).len(), offsets)
    }
}
