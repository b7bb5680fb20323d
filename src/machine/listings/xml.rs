//! XML as a flat tree. Reads no DTD, and expands no entity but the five that XML predefines.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::errors::Error;
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;

use super::fault::{Fault, Result};
use super::scan;
use crate::base::wording::quoted;

const MAX_DEPTH: usize = 64;
const MAX_ELEMENTS: usize = 2_000_000;

pub(super) struct Document<'a> {
    /// In document order, so the descendants of each follow it.
    nodes: Vec<Node<'a>>,
    /// From its declaration to the end of its root element.
    pub text: &'a str,
}

struct Node<'a> {
    /// The name and the attributes.
    tag: &'a str,
    content: &'a str,
    parent: usize,
    /// One past its last descendant.
    end: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    nodes: &'a [Node<'a>],
    pub index: usize,
}

impl<'a> Document<'a> {
    /// Reads the element that starts at `start`, and ignores the text around it.
    pub(super) fn parse(text: &'a str, start: usize) -> Result<Self> {
        if let Some(at) = scan::find(&text[..start], "<!ENTITY") {
            return Err(Fault::malformed(&text[at..], "its DOCTYPE declares an entity, and none is ever expanded"));
        }
        let (whole, text) = (text, &text[start..]);
        let mut reader = Reader::from_str(text);
        reader.config_mut().allow_dangling_amp = true;
        let mut nodes: Vec<Node> = Vec::new();
        // Each open element, and where its content starts.
        let mut open: Vec<(usize, usize)> = Vec::new();
        while nodes.is_empty() || !open.is_empty() {
            let from = reader.buffer_position() as usize;
            let event = reader.read_event();
            let (here, to) = (text.get(from..).unwrap_or_default(), reader.buffer_position() as usize);
            match &event {
                Ok(Event::Start(tag) | Event::Empty(tag)) => {
                    let (tag, parent) = (here.get(1..=tag.len()).unwrap_or_default(), open.last().map_or(0, |it| it.0));
                    nodes.push(Node { tag, content: "", parent, end: nodes.len() + 1 });
                    open.extend(matches!(event, Ok(Event::Start(_))).then_some((nodes.len() - 1, to)));
                    check_size(open.len(), nodes.len(), here)?;
                }
                Ok(Event::End(_)) => {
                    let Some((index, content)) = open.pop() else { continue };
                    (nodes[index].content, nodes[index].end) = (text.get(content..from).unwrap_or(""), nodes.len());
                }
                Ok(Event::Eof) | Err(Error::Syntax(_)) => {
                    let name = open.last().map_or("its first tag".to_owned(), |it| quoted(name_of(nodes[it.0].tag)));
                    return Err(Fault::cut(here, format!("it ends inside {name}")));
                }
                Err(_) => {
                    let line = quoted(scan::until(scan::head(here, 60), &['\n']));
                    return Err(Fault::malformed(here, format!("{line} does not fit: a line before it is missing")));
                }
                Ok(_) => {}
            }
        }
        let end = start + reader.buffer_position() as usize;
        Ok(Self { nodes, text: whole.get(prolog_start(&whole[..start])..end).unwrap_or(text) })
    }

    pub(super) fn root(&self) -> Element<'_> {
        Element { nodes: &self.nodes, index: 0 }
    }
}

/// Where the declaration, the DOCTYPE and the comments at the end of this text start.
fn prolog_start(before: &str) -> usize {
    let is_prolog = |line: &&str| {
        ["<?", "<!"].iter().any(|it| line.trim_ascii_start().starts_with(it)) || line.trim_ascii().is_empty()
    };
    before.len() - before.split_inclusive('\n').rev().take_while(is_prolog).map(str::len).sum::<usize>()
}

fn check_size(depth: usize, elements: usize, here: &str) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Fault::too_large(here, format!("its elements nest deeper than the limit of {MAX_DEPTH}")));
    }
    Fault::check_limit(here, elements, MAX_ELEMENTS, "element")
}

fn name_of(tag: &str) -> &str {
    &tag[..tag.bytes().position(|b| b.is_ascii_whitespace()).unwrap_or(tag.len())]
}

/// The text with `&amp;` and its like replaced, unless it is a gap.
pub(super) fn value(raw: &str) -> Option<String> {
    scan::known(&quick_xml::escape::unescape(raw).unwrap_or(Cow::Borrowed(raw)))
}

impl<'a> Element<'a> {
    /// The name and attributes as they stand in the text.
    pub(super) fn tag(self) -> &'a str {
        self.nodes[self.index].tag
    }

    pub(super) fn name(self) -> &'a str {
        name_of(self.tag())
    }

    pub(super) fn text(self) -> &'a str {
        self.nodes[self.index].content.trim()
    }

    /// The attribute's raw value, which is empty if there is none.
    pub(super) fn attribute(self, name: &str) -> &'a str {
        let mut attributes = Attributes::new(self.tag(), self.name().len());
        attributes.with_checks(false);
        match attributes.map_while(|it| it.ok()).find(|it| it.key.0 == name).map(|it| it.value) {
            Some(Cow::Borrowed(value)) => value,
            _ => "",
        }
    }

    /// Nearest first.
    pub(super) fn ancestors(self) -> impl Iterator<Item = Self> {
        let parent = |it: &Self| (it.index > 0).then(|| Self { index: it.nodes[it.index].parent, ..*it });
        std::iter::successors(parent(&self), parent)
    }

    pub(super) fn children(self, name: &'a str) -> impl Iterator<Item = Self> {
        let inside = move |index| (index < self.nodes[self.index].end).then_some(Self { index, ..self });
        let all = std::iter::successors(inside(self.index + 1), move |child| inside(self.nodes[child.index].end));
        all.filter(move |child| child.name() == name)
    }

    pub(super) fn descendants(self, name: &'a str) -> impl Iterator<Item = Self> {
        let all = (self.index + 1..self.nodes[self.index].end).map(move |index| Self { index, ..self });
        all.filter(move |element| element.name() == name)
    }

    /// The text at the end of a path such as `pci/pci_bus_id`, which is empty if there is none.
    pub(super) fn text_at(self, path: &'a str) -> &'a str {
        path.split('/').try_fold(self, |element, name| element.children(name).next()).map_or("", Self::text)
    }
}
