//! Reads `NodeDef`s. Of their attributes it decodes only `_class`, and what a new kind needs.

use crate::analysis::graph::attr::Attr;
use crate::analysis::graph::{Span, proto};
use crate::analysis::placement::body::{Body, BodyNode, Label};
use crate::analysis::placement::graph::Run;
use crate::analysis::placement::kinds::{Class, Entry, KindId, resolve};
use crate::analysis::placement::problem::Problems;
use crate::analysis::placement::{Context, NodeId, Problem, limits, tick};
use crate::base::diagnostic::Result;
use crate::base::progress::Reporter;
use crate::base::wire::{self, Value};
use crate::base::wording::quoted;

pub(super) struct Reader<'a> {
    pub cx: &'a mut Context,
    pub file: &'a [u8],
    /// The function's name, and the values of its attributes. `None` is the main graph.
    pub function: Option<(&'a str, &'a [Entry<'a>])>,
    pub body: Body,
    /// Every node's inputs as written, and where each node's end.
    pub inputs: Vec<Span>,
    pub input_ends: Vec<u32>,
    /// TensorFlow looks for unknown ops before it looks for anything else.
    pub unknown: Problems,
    pub flaws: Problems,
    attrs: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        cx: &'a mut Context,
        file: &'a [u8],
        function: Option<(&'a str, &'a [Entry<'a>])>,
        size: usize,
    ) -> Self {
        Self {
            cx,
            file,
            function,
            body: Body { nodes: Vec::with_capacity(size), ..Body::default() },
            inputs: Vec::with_capacity(2 * size),
            input_ends: Vec::with_capacity(size),
            unknown: Problems::default(),
            flaws: Problems::default(),
            attrs: Vec::new(),
        }
    }

    pub(super) fn read_nodes(
        &mut self,
        nodes: impl Iterator<Item = &'a [u8]>,
        count: usize,
        report: Reporter,
    ) -> Result<()> {
        for (index, node) in nodes.enumerate() {
            if index > 0 || self.function.is_none() {
                tick(report, "Reading nodes", index, Some(count));
            }
            self.read_node(node)?;
            limits::EDGES.check((self.inputs.len() + self.body.labels.len()) as u64)?;
        }
        Ok(())
    }

    fn read_node(&mut self, definition: &'a [u8]) -> Result<()> {
        let scope = self.function.map_or(&[][..], |function| function.1);
        let [mut name, mut op, mut device, mut full_type, mut class]: [&[u8]; 5] = Default::default();
        self.attrs.clear();
        for field in wire::fields(definition) {
            let (number, Value::Bytes(content)) = field? else { continue };
            match number {
                1 => name = content,
                2 => op = content,
                3 => self.inputs.push(Span::of(content, self.file)),
                4 => device = content,
                5 => {
                    let (key, value) = proto::entry(content);
                    Attr(value).check_nesting()?;
                    if key == b"_class" { class = value } else { self.attrs.push((key, resolve(value, scope))) }
                }
                7 => full_type = content,
                _ => {}
            }
        }
        let kind = self.cx.kinds.written(op, &self.attrs, full_type, scope)?;
        let node = self.add(name, definition, kind);
        if !device.is_empty() && !self.cx.setup.clear_devices {
            self.body.nodes[node as usize].request = self.cx.specs.request(device);
        }
        if !class.is_empty() {
            let text = |label| Label::Text(Span::of(label, self.file));
            let labels = Attr(class).strings().map(|entry| entry.strip_prefix(b"loc:@").map_or(Label::Inert, text));
            self.body.labels.extend(labels);
            self.body.nodes[node as usize].labels.end = self.body.labels.len() as u32;
        }
        Ok(())
    }

    /// Adds a node whose inputs have just been pushed.
    pub(super) fn add(&mut self, name: &[u8], definition: &[u8], kind: KindId) -> NodeId {
        let (node, no_labels) = (self.body.nodes.len() as NodeId, self.body.labels.len() as u32);
        self.input_ends.push(self.inputs.len() as u32);
        self.body.nodes.push(BodyNode {
            name: Span::of(name, self.file),
            definition: Span::of(definition, self.file),
            kind,
            labels: Run { start: no_labels, end: no_labels },
            ..BodyNode::default()
        });
        let found = &self.cx.kinds[kind];
        if found.class == Class::Unknown {
            let op = &found.op.name;
            let describe = || Problem::error("unknown_op", format!("TensorFlow 2.21 has no op {}", quoted(op)));
            self.unknown.add(op, || Some(String::from_utf8_lossy(name).into_owned()), describe);
        } else if let Some(flaw) = &found.flaw {
            self.flaw(Some(node), flaw.clone());
        } else if !is_valid_name(name, self.function.is_some()) {
            self.flaw(Some(node), "that is not a valid node name");
        }
        node
    }

    #[cold]
    pub(super) fn flaw(&mut self, node: Option<NodeId>, message: impl Into<String>) {
        let place = self.function.map(|(name, _)| format!(" (in function {name})")).unwrap_or_default();
        let node = node.map(|node| self.body.nodes[node as usize].name.text(self.file).into_owned());
        self.flaws.push(&Problem { node, ..Problem::error("invalid_graph", message.into() + &place) });
    }
}

/// Mirrors `IsValidNodeName` of `graph_constructor.cc`.
fn is_valid_name(name: &[u8], in_function: bool) -> bool {
    const INNER: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/');
            byte += 1;
        }
        table
    };
    let is_part = |part: &[u8], internal: bool| {
        part.first().is_some_and(|&first| first.is_ascii_alphanumeric() || first == b'.' || (internal && first == b'_'))
            && part.iter().all(|&byte| INNER[usize::from(byte)])
    };
    is_part(name, in_function)
        || name.split(|&byte| byte == b'>').enumerate().all(|(index, part)| is_part(part, in_function && index == 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_function_may_have_internal_names() {
        assert!([&b"a/b-c.d_0"[..], b".a", b"0", b"a>b"].iter().all(|name| is_valid_name(name, false)));
        assert!([&b""[..], b"_send", b"a b", b"a>", b"a>_b", b"/a"].iter().all(|name| !is_valid_name(name, false)));
        assert!(is_valid_name(b"_send", true));
    }
}
