//! Cuts a text at the phrases that open a message or one of its parts. Each reader sees only its own pieces, so the
//! work is linear whatever the text holds.

use std::ops::Range;
use std::rc::Rc;

use super::cursor::{Cursor, phrase_length};

/// Phrases share this many bits of the filter, so there may be any number of them.
const BUCKETS: usize = u64::BITS as usize;

/// An opening phrase and the text up to the next one.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    /// The place of its phrase among all phrases.
    pub index: usize,
    /// The text since the phrase before.
    pub lead: &'a str,
    pub body: Cursor<'a>,
    /// Where the phrase starts in the text.
    pub offset: usize,
}

pub(super) struct Pieces<'a> {
    text: &'a str,
    phrases: &'a [&'a str],
    /// For each of the first three bytes of a phrase and each byte value, the buckets with a phrase that allows it there.
    allowed: Rc<[[u64; 256]; 3]>,
    lead_start: usize,
    /// The index of the next phrase, its start and its end.
    next: Option<(usize, usize, usize)>,
}

impl<'a> Pieces<'a> {
    /// A phrase has three letters or more. It matches in any letter case, and with blanks anywhere in it.
    pub(super) fn new(text: &'a str, phrases: &'a [&'a str]) -> Self {
        let mut allowed = [[0; 256]; 3];
        for (index, phrase) in phrases.iter().enumerate() {
            let letters: Vec<u8> = phrase.bytes().filter(|&byte| byte != b' ').take(3).collect();
            // A blank in second place moves the second letter to third place.
            let places = [&letters[..1], &[letters[1], b' ', b'\n'], &[letters[1], letters[2], b' ', b'\n']];
            for (allowed, bytes) in allowed.iter_mut().zip(places) {
                for byte in bytes.iter().flat_map(|byte| [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()]) {
                    allowed[usize::from(byte)] |= 1 << (index % BUCKETS);
                }
            }
        }
        let mut pieces = Self { text, phrases, allowed: Rc::new(allowed), lead_start: 0, next: None };
        pieces.next = pieces.opening_from(0);
        pieces
    }

    /// The next piece, if one of these phrases opens it.
    pub(super) fn next_if(&mut self, phrases: &[&str]) -> Option<Piece<'a>> {
        if phrases.contains(&self.phrases[self.next?.0]) { self.next() } else { None }
    }

    /// Where the body of the piece that was taken last lies in the text.
    pub(super) fn last_body(&self) -> Range<usize> {
        self.lead_start..self.next.map_or(self.text.len(), |(_, start, _)| start)
    }

    /// The pieces from `first` on, as they would be if the text stopped at `end`.
    pub(super) fn again(&self, first: Piece, end: usize) -> Self {
        let (text, lead_start) = (&self.text[..end], first.offset - first.lead.len());
        let pieces = Self { text, phrases: self.phrases, allowed: self.allowed.clone(), lead_start, next: None };
        Self { next: pieces.opening_from(first.offset), ..pieces }
    }

    fn opening_from(&self, from: usize) -> Option<(usize, usize, usize)> {
        let bytes = self.text.as_bytes();
        let [first, second, third] = &*self.allowed;
        for (start, three) in (from..).zip(bytes[from..].windows(3)) {
            let mut buckets =
                first[usize::from(three[0])] & second[usize::from(three[1])] & third[usize::from(three[2])];
            while buckets != 0 {
                let mut index = buckets.trailing_zeros() as usize;
                while let Some(phrase) = self.phrases.get(index) {
                    if let Some(length) = phrase_length(&bytes[start..], phrase) {
                        return Some((index, start, start + length));
                    }
                    index += BUCKETS;
                }
                buckets &= buckets - 1;
            }
        }
        None
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let (index, offset, body_start) = self.next?;
        self.next = self.opening_from(body_start);
        let end = self.next.map_or(self.text.len(), |(_, start, _)| start);
        let lead = &self.text[std::mem::replace(&mut self.lead_start, body_start)..offset];
        Some(Piece { index, lead, body: Cursor(&self.text[body_start..end]), offset })
    }
}
