//! Prefixes that no rule knows, found by their standing on every line. Such a word may be content, so the caller decides.

use std::borrow::Cow;

/// The most words of such a prefix.
pub(crate) const MAX_PREFIX_WORDS: usize = 8;
/// A prompt above and below, or a heading, may lack the prefix.
const EXCEPTIONS: usize = 3;

/// The word that starts nearly every line, digits aside.
pub(crate) fn shared_word(text: &str) -> Option<&str> {
    let words = || text.lines().map(|line| first_word(line).0).filter(|word| !word.is_empty());
    let count = words().take(2 * EXCEPTIONS + 1).count();
    let shared = words().nth(count / 2).filter(|word| count > 1 && !is_content(word))?;
    let exceptions = words().filter(|word| !is_alike(word, shared)).take(EXCEPTIONS + 1).count();
    let has_more = || text.lines().any(|line| !first_word(line).1.trim_ascii().is_empty());
    (exceptions <= EXCEPTIONS && exceptions * 2 < count && has_more()).then_some(shared)
}

/// The text without that word, and without the known prefixes that it hid.
pub(crate) fn without_word(text: &str, shared: &str) -> Cow<'static, str> {
    let mut result = String::with_capacity(text.len());
    for line in text.lines() {
        let (word, rest) = first_word(line);
        result.extend([if is_alike(word, shared) { rest.strip_prefix(' ').unwrap_or(rest) } else { line }, "\n"]);
    }
    super::undecorated(Cow::Owned(result))
}

/// The text without all its shared words, up to the last that can end a prefix.
pub(crate) fn without_shared_prefix(text: &str) -> Cow<'_, str> {
    let (mut result, mut pending) = (Cow::Borrowed(text), None);
    for _ in 0..MAX_PREFIX_WORDS {
        let text = pending.as_ref().unwrap_or(&result);
        let Some(word) = shared_word(text) else { break };
        let rest = without_word(text, word);
        if can_end_prefix(word) { (result, pending) = (rest, None) } else { pending = Some(rest) }
    }
    result
}

/// What follows a plain word, as in `Executing op Add in device /gpu:0`, is the rest of a sentence.
pub(crate) fn can_end_prefix(word: &str) -> bool {
    !word.ends_with(char::is_alphabetic)
}

pub(crate) fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_ascii_start();
    line.split_at(memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len()))
}

/// Whether a shared word can only be a prefix, as `node7:` or `[web]` can.
pub(crate) fn is_label(word: &str) -> bool {
    word.ends_with([':', ']']) && !word.contains(['(', '<', '\'', '"'])
}

/// A device or the word for one, or a cell of CSV.
fn is_content(word: &str) -> bool {
    word.len() > 160
        || word.ends_with(',')
        || ["PU", "/job:", "/cpu:", "/gpu:", "(id=", "evice"].iter().any(|mark| word.contains(mark))
}

fn is_alike(a: &str, b: &str) -> bool {
    let shape = |word| str::bytes(word).filter(|b| !b.is_ascii_digit());
    shape(a).eq(shape(b))
}
