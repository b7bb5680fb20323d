//! The tokens of protobuf's text format.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A name or a number.
    Word(&'a [u8]),
    /// What is between the quotes, still escaped.
    Text(&'a [u8]),
    Symbol(u8),
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    /// The current token, and where it starts and ends.
    pub token: Token<'a>,
    pub start: usize,
    end: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8], start: usize) -> Result<Self> {
        let mut lexer = Self { text, token: Token::End, start, end: start };
        lexer.advance()?;
        Ok(lexer)
    }

    pub(super) fn advance(&mut self) -> Result<()> {
        let rest = skip_space(&self.text[self.end..]);
        // The end is reported on the line of the last token, not on the empty one after it.
        let Some(&first) = rest.first() else {
            self.token = Token::End;
            return Ok(());
        };
        self.start = self.text.len() - rest.len();
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'+');
        let (token, length) = if in_word(&first) {
            let length = rest.iter().position(|byte| !in_word(byte)).unwrap_or(rest.len());
            (Token::Word(&rest[..length]), length)
        } else if matches!(first, b'"' | b'\'') {
            let length = string_length(&rest[1..], first).ok_or_else(|| self.error("a string has no closing quote"))?;
            (Token::Text(&rest[1..=length]), length + 2)
        } else {
            (Token::Symbol(first), 1)
        };
        (self.token, self.end) = (token, self.start + length);
        Ok(())
    }

    /// Passes the current token if it is one of these symbols.
    pub(super) fn eat(&mut self, symbols: &[u8]) -> Result<bool> {
        let found = matches!(self.token, Token::Symbol(symbol) if symbols.contains(&symbol));
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.token {
            Token::End => return self.error(&format!("the text is truncated: it ends where {what} should follow")),
            Token::Symbol(0x80..) => {
                String::from_utf8_lossy(&self.rest()[..self.rest().len().min(4)]).chars().take(1).collect()
            }
            _ => String::from_utf8_lossy(&self.text[self.start..self.end]),
        };
        self.error(&format!("expected {what}, found {}", quoted(&found)))
    }

    pub(super) fn error(&self, fact: &str) -> Diagnostic {
        let line = 1 + memchr::memchr_iter(b'\n', &self.text[..self.start]).count();
        Diagnostic::error("bad_text", format!("line {line}: {fact}"))
            .hint("correct that line, or give the whole file as TensorFlow wrote it")
    }

    /// The text from the current token on.
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.start..]
    }
}

/// Skips blanks and comments, and the no-break and zero-width spaces that text copied from a web page has.
pub(super) fn skip_space(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t'..=b'\r', rest @ ..] | [0xc2, 0xa0, rest @ ..] => rest,
            [0xef, 0xbb, 0xbf, rest @ ..] | [0xe2, 0x80, 0x8b, rest @ ..] => rest,
            [b'#', ..] => &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..],
            _ => return text,
        };
    }
}

fn string_length(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        // Weights are mostly escapes, where a plain step is faster than a search.
        if *text.get(at)? != b'\\' {
            at += memchr::memchr3(quote, b'\\', b'\n', &text[at..])?;
        }
        match text[at] {
            b'\\' => at += 2,
            b'\n' => return None,
            _ => return Some(at),
        }
    }
}

/// Appends the bytes that a string stands for. `None` if it has an escape that does not exist.
pub(super) fn unescape(mut text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    while let Some(at) = memchr::memchr(b'\\', text) {
        out.extend_from_slice(&text[..at]);
        let letter = *text.get(at + 1)?;
        text = &text[at + 1 + usize::from(!letter.is_ascii_digit())..];
        match letter {
            b'0'..=b'7' => out.push(digits(&mut text, 8, 3)? as u8),
            b'x' | b'X' => out.push(digits(&mut text, 16, 2)? as u8),
            b'u' | b'U' => {
                let code = digits(&mut text, 16, if letter == b'u' { 4 } else { 8 })?;
                let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => out.push(b"\x07\x08\x0c\n\r\t\x0b\\?'\""[memchr::memchr(letter, b"abfnrtv\\?'\"")?]),
        }
    }
    out.extend_from_slice(text);
    Some(())
}

/// Takes from one to `most` digits off the front.
fn digits(text: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let values = text.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    let (count, value) = values.fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
    *text = &text[count..];
    (count > 0).then_some(value)
}
