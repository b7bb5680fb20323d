//! Models in protobuf's text format, as files and as people paste them. They are rewritten as binary, without weights.

mod encode;
mod lexer;
mod schema;

use std::borrow::Cow;

use super::{HEAD_BYTES, ModelKind};
use crate::base::diagnostic::Result;
use crate::base::text::{decode, is_binary, marked_utf16};
use lexer::{Lexer, Token, skip_space};
use schema::{Message, Type};

static ROOTS: [(ModelKind, &Message); 3] = [
    (ModelKind::GraphDef, &schema::GRAPH),
    (ModelKind::MetaGraphDef, &schema::META_GRAPH),
    (ModelKind::SavedModel, &schema::SAVED_MODEL),
];

const FENCES: [&[u8]; 2] = [b"```", b"~~~"];
const PROMPTS: [&[u8]; 6] = [b"$", b"% ", b">>>", b"In [", b"Out[", b"PS "];

/// `None` if the text does not start like a model.
pub(super) fn to_binary(content: &[u8]) -> Option<Result<(ModelKind, Vec<u8>)>> {
    let text = utf8(content);
    let (start, kind, root) = beginning(&text)?;
    Some(Lexer::new(&text, start).and_then(|lexer| encode::encode(lexer, root)).map(|binary| (kind, binary)))
}

pub(super) fn starts_like_model(head: &[u8]) -> bool {
    beginning(&utf8(head)).is_some()
}

/// Without a terminal's colours, which may stand even inside a string. TensorFlow itself writes no raw escape byte.
fn utf8(content: &[u8]) -> Cow<'_, [u8]> {
    if !is_binary(content) && memchr::memchr(0x1b, content).is_some() {
        return decode(content).into_owned().into_bytes().into();
    }
    marked_utf16(content).map_or(content.into(), |text| text.into_bytes().into())
}

/// Where the model starts: past comments, prompts with their commands, and prose that a code fence follows.
fn beginning(text: &[u8]) -> Option<(usize, ModelKind, &'static Message)> {
    let head = &text[..text.len().min(HEAD_BYTES)];
    let fence = FENCES.iter().find_map(|fence| memchr::memmem::find(head, fence));
    [Some(0), fence].into_iter().flatten().find_map(|from| {
        let mut rest = skip_space(&text[from..]);
        while ends_paste(rest) {
            rest = skip_space(&rest[memchr::memchr2(b'\n', b'\r', rest)?..]);
        }
        let (kind, root) = ROOTS.iter().find(|(_, root)| opens(root, rest) == Some(true))?;
        Some((text.len() - rest.len(), *kind, *root))
    })
}

/// Whether the text starts with a field of `root` that is a message, as `version: 3` alone says little.
fn opens(root: &Message, text: &[u8]) -> Option<bool> {
    let mut lexer = Lexer::new(text, 0).ok()?;
    loop {
        let Token::Word(name) = lexer.token else { return None };
        let (_, kind) = root.field(name)?;
        lexer.advance().ok()?;
        lexer.eat(b":").ok()?;
        if !matches!(kind, Type::Int) {
            return Some(matches!(lexer.token, Token::Symbol(b'{' | b'<' | b'[')));
        }
        lexer.advance().ok()?;
        lexer.eat(b",;").ok()?;
    }
}

/// Whether a code fence or a prompt stands here.
fn ends_paste(text: &[u8]) -> bool {
    let first_word = text.iter().take(256).take_while(|byte| !byte.is_ascii_whitespace());
    FENCES.iter().chain(&PROMPTS).any(|mark| text.starts_with(mark)) || first_word.last() == Some(&b'$')
}

#[cfg(test)]
mod tests;
