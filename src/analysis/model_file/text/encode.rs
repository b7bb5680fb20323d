//! Rewrites protobuf text as binary in one pass, with a stack of its own instead of recursion.

use super::lexer::{Lexer, Token, unescape};
use super::schema::{self, Message, Type};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wire::{self, MAX_NESTING, Value};
use crate::base::wording::quoted;

pub(super) fn encode(lexer: Lexer, root: &'static Message) -> Result<Vec<u8>> {
    let mut encoder = Encoder { lexer, out: Vec::new(), open: Vec::new(), string: Vec::new() };
    loop {
        let frame = encoder.open.last();
        match (encoder.lexer.token, frame) {
            (Token::Word(name), _) if frame.is_some() || root.field(name).is_some() => {
                encoder.field(frame.map_or(root, |frame| frame.message), name)?;
            }
            (Token::Symbol(symbol), Some(frame)) if symbol == frame.closer => encoder.close()?,
            (Token::End, None) => return Ok(encoder.out),
            (_, None) if super::ends_paste(encoder.lexer.rest()) => return Ok(encoder.out),
            (Token::Word(name), _) => return Err(encoder.unknown_field(root, name)),
            (_, None) => return Err(encoder.lexer.expected("a field's name")),
            (_, Some(frame)) => {
                return Err(encoder.lexer.expected(&format!("a field's name or `{}`", char::from(frame.closer))));
            }
        }
    }
}

struct Encoder<'a> {
    lexer: Lexer<'a>,
    out: Vec<u8>,
    open: Vec<Frame>,
    /// Scratch space for the string being read.
    string: Vec<u8>,
}

/// A message that has been opened and not yet closed.
struct Frame {
    message: &'static Message,
    number: u32,
    /// Where its content starts in the output, after one byte that was kept for its length.
    start: usize,
    closer: u8,
    /// Whether it is an item of `[{…}, {…}]`.
    listed: bool,
}

impl Encoder<'_> {
    fn field(&mut self, parent: &Message, name: &[u8]) -> Result<()> {
        let (number, kind) = parent.field(name).ok_or_else(|| self.unknown_field(parent, name))?;
        self.lexer.advance()?;
        self.lexer.eat(b":")?;
        if let Type::Skipped = kind {
            self.skip()?;
        } else if !self.lexer.eat(b"[")? {
            if let Type::Nested(message) = kind {
                return self.open(message, number, false);
            }
            self.scalar(number, kind)?;
        } else if !self.lexer.eat(b"]")? {
            if let Type::Nested(message) = kind {
                return self.open(message, number, true);
            }
            self.scalar(number, kind)?;
            while self.list_goes_on()? {
                self.scalar(number, kind)?;
            }
        }
        self.lexer.eat(b",;").map(drop)
    }

    fn unknown_field(&self, parent: &Message, name: &[u8]) -> Diagnostic {
        if self.lexer.rest() == name {
            return self.lexer.error("the text is truncated: it ends in a field's name");
        }
        let name = quoted(&String::from_utf8_lossy(name));
        let mut problem = self.lexer.error(&format!("a {} has no field {name}", parent.name));
        problem.hints.insert(0, "check its spelling, and that no brace is missing above it".to_owned());
        problem
    }

    fn list_goes_on(&mut self) -> Result<bool> {
        let comma = self.lexer.eat(b",")?;
        match self.lexer.eat(b"]")? {
            false if !comma => Err(self.lexer.expected("`,` or `]`")),
            closed => Ok(!closed),
        }
    }

    fn open(&mut self, message: &'static Message, number: u32, listed: bool) -> Result<()> {
        let closer = match self.lexer.token {
            Token::Symbol(b'{') => b'}',
            Token::Symbol(b'<') => b'>',
            _ => return Err(self.lexer.expected("`{`")),
        };
        if self.open.len() >= MAX_NESTING {
            return Err(self.lexer.error(&format!("messages nest deeper than protobuf's limit of {MAX_NESTING}")));
        }
        wire::put(&mut self.out, number, Value::Bytes(&[]));
        self.open.push(Frame { message, number, start: self.out.len(), closer, listed });
        self.lexer.advance()
    }

    fn close(&mut self) -> Result<()> {
        let Some(frame) = self.open.pop() else { return Ok(()) };
        let end = self.out.len();
        // The length is written after the content, then turned round to its front.
        wire::put_varint(&mut self.out, (end - frame.start) as u64);
        self.out[frame.start - 1] = self.out.remove(end);
        let extra = self.out.len() - end;
        self.out[frame.start..].rotate_right(extra);
        self.lexer.advance()?;
        if frame.listed && self.list_goes_on()? {
            return self.open(frame.message, frame.number, true);
        }
        self.lexer.eat(b",;").map(drop)
    }

    fn scalar(&mut self, number: u32, kind: Type) -> Result<()> {
        let word = match (kind, self.lexer.token) {
            (Type::Text, _) => return self.string(number),
            (_, Token::Word(word)) => str::from_utf8(word).unwrap_or_default(),
            _ => "",
        };
        let named = |value: Option<u64>| value.or_else(|| integer(word)).map(Value::Varint);
        let (value, wanted) = match kind {
            Type::Float => (float(word).map(|value| Value::Fixed32(value.to_bits())), "a number"),
            Type::Bool => (boolean(word).map(Value::Varint), "`true` or `false`"),
            Type::Dtype => (named(schema::data_type(word)), "a type such as `DT_FLOAT`"),
            Type::FullId => (named(schema::full_type(word)), "a full type such as `TFT_TENSOR`"),
            _ => (named(None), "an integer"),
        };
        wire::put(&mut self.out, number, value.ok_or_else(|| self.lexer.expected(wanted))?);
        self.lexer.advance()
    }

    /// Strings that follow each other are one.
    fn string(&mut self, number: u32) -> Result<()> {
        if !matches!(self.lexer.token, Token::Text(_)) {
            return Err(self.lexer.expected("a string in straight quotes"));
        }
        self.string.clear();
        while let Token::Text(text) = self.lexer.token {
            unescape(text, &mut self.string).ok_or_else(|| self.lexer.error("a string has an unknown escape"))?;
            self.lexer.advance()?;
        }
        wire::put(&mut self.out, number, Value::Bytes(&self.string));
        Ok(())
    }

    /// Passes one value of any type.
    fn skip(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            match self.lexer.token {
                Token::Symbol(b'{' | b'<' | b'[') => depth += 1,
                Token::Symbol(b'}' | b'>' | b']') if depth > 0 => depth -= 1,
                Token::End if depth > 0 => return Err(self.lexer.expected("`}`")),
                Token::Symbol(_) | Token::End if depth == 0 => return Err(self.lexer.expected("a value")),
                _ => {}
            }
            self.lexer.advance()?;
            if depth == 0 && !matches!(self.lexer.token, Token::Text(_)) {
                return Ok(());
            }
        }
    }
}

/// Decimal, hexadecimal or octal, as in C. A negative one is given in two's complement.
fn integer(word: &str) -> Option<u64> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    magnitude.ok().map(|value| if digits.len() < word.len() { value.wrapping_neg() } else { value })
}

fn float(word: &str) -> Option<f32> {
    word.parse().ok().or_else(|| word.strip_suffix(['f', 'F'])?.parse().ok())
}

fn boolean(word: &str) -> Option<u64> {
    match word {
        "true" | "True" | "t" | "1" => Some(1),
        "false" | "False" | "f" | "0" => Some(0),
        _ => None,
    }
}
