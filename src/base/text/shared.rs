//! Prefixes that no rule knows, found by their standing on every line. Such a word may be content, so the caller decides.

use super::Paste;

/// The most words of such a prefix.
const MAX_WORDS: usize = 8;
/// A prompt above and below, or a heading, may lack the prefix.
const EXCEPTIONS: usize = 3;

/// The words that a prefix may end in.
#[derive(Clone, Copy)]
pub(crate) enum PrefixEnd {
    AnyWord,
    /// What follows a plain word, as in `Executing op Add in device /gpu:0`, may be the rest of a sentence.
    NoPlainWord,
}

impl Paste<'_> {
    /// Without the shared words that can only be a prefix, as `node7:` or `[web]` can.
    pub(crate) fn without_labels(mut self) -> Self {
        let is_label = |word: &&str| word.ends_with([':', ']']) && !word.contains(['(', '<', '\'', '"']);
        for _ in 0..MAX_WORDS {
            let Some(label) = shared_word(&self.text).filter(is_label) else { break };
            self = self.without_word(label);
        }
        self
    }

    /// The first answer of `read`, which is shown the text as it stands and then without more and more shared words.
    pub(crate) fn find_behind_prefix<T>(&self, end: PrefixEnd, mut read: impl FnMut(&Paste) -> Option<T>) -> Option<T> {
        read(self).or_else(|| {
            let mut rest = self.borrowed();
            for _ in 0..MAX_WORDS {
                let word = shared_word(&rest.text)?;
                let may_end = matches!(end, PrefixEnd::AnyWord) || !is_plain(word);
                rest = rest.without_word(word);
                if may_end && let Some(found) = read(&rest) {
                    return Some(found);
                }
            }
            None
        })
    }

    /// Without all its shared words, up to the last that is not plain.
    pub(super) fn without_shared_prefix(&self) -> Paste<'_> {
        let (mut result, mut pending) = (self.borrowed(), None);
        for _ in 0..MAX_WORDS {
            let paste = pending.as_ref().unwrap_or(&result);
            let Some(word) = shared_word(&paste.text) else { break };
            let rest = paste.without_word(word);
            if is_plain(word) { pending = Some(rest) } else { (result, pending) = (rest, None) }
        }
        result
    }

    /// Without that word, and without the known prefixes that it hid.
    fn without_word(&self, shared: &str) -> Paste<'static> {
        let mut result = String::with_capacity(self.text.len());
        for line in self.text.split('\n') {
            let (word, rest) = first_word(line);
            result.extend([if is_alike(word, shared) { rest.strip_prefix(' ').unwrap_or(rest) } else { line }, "\n"]);
        }
        result.pop();
        self.with_text(result).undecorated()
    }
}

/// The word that starts nearly every line, digits aside.
fn shared_word(text: &str) -> Option<&str> {
    let words = || text.lines().map(|line| first_word(line).0).filter(|word| !word.is_empty());
    let count = words().take(2 * EXCEPTIONS + 1).count();
    let shared = words().nth(count / 2).filter(|word| count > 1 && !is_content(word))?;
    let exceptions = words().filter(|word| !is_alike(word, shared)).take(EXCEPTIONS + 1).count();
    let has_more = || text.lines().any(|line| !first_word(line).1.trim_ascii().is_empty());
    (exceptions <= EXCEPTIONS && exceptions * 2 < count && has_more()).then_some(shared)
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_ascii_start();
    line.split_at(memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len()))
}

fn is_plain(word: &str) -> bool {
    word.ends_with(char::is_alphabetic)
}

/// A device or the word for one, or a cell of CSV.
fn is_content(word: &str) -> bool {
    word.len() > 160
        || word.ends_with(',')
        || ["PU", "/job:", "/cpu:", "/gpu:", "(id=", "evice"].iter().any(|mark| word.contains(mark))
}

/// Whether two words are the same, digits aside.
pub(crate) fn is_alike(a: &str, b: &str) -> bool {
    let shape = |word| str::bytes(word).filter(|b| !b.is_ascii_digit());
    shape(a).eq(shape(b))
}
