//! The table of contents of a model: its main graph, library and signatures. Nodes are left for the importer.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::OpDef;
use super::attr::Attr;
use super::proto::{entries, integer, integers, lookup, part, parts};
use crate::analysis::model_file::{Choice, ModelFile, ModelKind};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::sort::Sort as _;
use crate::base::wire::{self, Value};
use crate::base::wording::bytes;

/// Protobuf's own limit, which also lets a [`Span`] be small.
const MAX_MODEL_BYTES: u64 = 2 << 30;
/// The graph version of TensorFlow 2.21.
const GRAPH_VERSION: i64 = 2474;

pub(crate) type FunctionId = u32;

/// A stretch of the model's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    length: u32,
}

pub(crate) struct Model {
    pub(super) file: ModelFile,
    /// Protobuf lets a message come in pieces; nearly always there is one.
    graphs: Vec<Span>,
    pub node_count: usize,
    pub functions: Vec<Function>,
    function_ids: FxHashMap<Vec<u8>, FunctionId>,
    /// Sorted by key.
    pub signatures: Vec<Signature>,
    versions: Span,
}

pub(crate) struct Function {
    pub name: String,
    /// Its `FunctionDef`.
    pub definition: Span,
}

pub(crate) struct Signature {
    pub key: String,
    /// What its one partitioned call calls. Any other signature stands for the main graph.
    pub function: Option<String>,
    /// That call's `NodeDef`.
    pub call: Option<Span>,
}

impl Span {
    /// `part` must be empty or lie within `file`.
    #[inline]
    pub(crate) fn of(part: &[u8], file: &[u8]) -> Self {
        let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - file.as_ptr().addr() };
        Self { start: start as u32, length: part.len() as u32 }
    }

    #[inline]
    pub(crate) fn read(self, file: &[u8]) -> &[u8] {
        &file[self.start as usize..][..self.length as usize]
    }

    pub(crate) fn text(self, file: &[u8]) -> Cow<'_, str> {
        String::from_utf8_lossy(self.read(file))
    }
}

impl Model {
    /// A SavedModel means its first MetaGraph.
    pub(crate) fn open(file: ModelFile) -> Result<Self> {
        let owner = file.bytes.clone();
        let content = (*owner).as_ref();
        if content.len() as u64 > MAX_MODEL_BYTES {
            let message = format!("the graph is past protobuf's limit of {}", bytes(MAX_MODEL_BYTES));
            return Err(Diagnostic::error("limit", message).hint("export a SavedModel, which keeps the weights apart"));
        }
        let meta_graph = match file.kind {
            ModelKind::GraphDef => None,
            ModelKind::MetaGraphDef => Some(content),
            ModelKind::SavedModel => Some(parts(content, 2).next().ok_or_else(|| {
                Diagnostic::error("not_a_model", "the SavedModel holds no graph").hint("export the model again")
            })?),
        };
        let mut model = Self {
            file,
            graphs: Vec::new(),
            node_count: 0,
            functions: Vec::new(),
            function_ids: FxHashMap::default(),
            signatures: Vec::new(),
            versions: Span::default(),
        };
        match meta_graph {
            None => model.add_graph(content, content)?,
            Some(meta_graph) => {
                wire::fields(meta_graph).try_for_each(|field| field.map(drop))?;
                parts(meta_graph, 2).try_for_each(|graph| model.add_graph(graph, content))?;
                model.signatures = model.read_signatures(meta_graph);
            }
        }
        Ok(model)
    }

    fn add_graph(&mut self, graph: &[u8], file: &[u8]) -> Result<()> {
        self.graphs.push(Span::of(graph, file));
        for field in wire::fields(graph) {
            match field? {
                (1, Value::Bytes(_)) => self.node_count += 1,
                (2, Value::Bytes(library)) => self.add_library(library, file)?,
                (4, Value::Bytes(versions)) => self.versions = Span::of(versions, file),
                _ => {}
            }
        }
        Ok(())
    }

    fn add_library(&mut self, library: &[u8], file: &[u8]) -> Result<()> {
        for field in wire::fields(library) {
            let (1, Value::Bytes(definition)) = field? else { continue };
            let name = part(parts(definition, 1).next().unwrap_or_default(), 1);
            if !self.function_ids.contains_key(name) {
                self.function_ids.insert(name.to_vec(), self.functions.len() as FunctionId);
                let name = String::from_utf8_lossy(name).into_owned();
                self.functions.push(Function { name, definition: Span::of(definition, file) });
            }
        }
        Ok(())
    }

    fn read_signatures(&self, meta_graph: &[u8]) -> Vec<Signature> {
        let mut found: Vec<_> = entries(meta_graph, 5).collect();
        found.small_sort();
        let mut calls = FxHashMap::default();
        if !found.is_empty() && !self.functions.is_empty() {
            calls.extend(self.partitioned_calls().map(|call| (part(call.0, 1), call)));
        }
        let signature = |(key, definition)| {
            let call = only_producer(definition).and_then(|node| calls.get(node));
            Signature {
                key: String::from_utf8_lossy(key).into_owned(),
                function: call.map(|(_, function)| String::from_utf8_lossy(function).into_owned()),
                call: call.map(|(node, _)| Span::of(node, self.bytes())),
            }
        };
        found.into_iter().map(signature).collect()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        (*self.file.bytes).as_ref()
    }

    /// Which file of a zip archive it is.
    pub(crate) fn choice(&self) -> Option<&Choice> {
        self.file.choice.as_ref()
    }

    pub(crate) fn format(&self) -> &'static str {
        match self.file.kind {
            ModelKind::GraphDef => "GraphDef",
            ModelKind::MetaGraphDef => "MetaGraphDef",
            ModelKind::SavedModel => "SavedModel",
        }
    }

    /// The encoded `NodeDef`s of the main graph.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &[u8]> {
        self.graphs.iter().flat_map(|graph| parts(graph.read(self.bytes()), 1))
    }

    /// The main graph's partitioned calls, each with the name of its function.
    pub(crate) fn partitioned_calls(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let calls =
            self.nodes().filter(|node| matches!(part(node, 2), b"PartitionedCall" | b"StatefulPartitionedCall"));
        calls.filter_map(|node| Some((node, part(Attr(lookup(node, 5, b"f")?).functions().next()?, 1))))
    }

    pub(crate) fn function_id(&self, name: &[u8]) -> Option<FunctionId> {
        self.function_ids.get(name).copied()
    }

    /// A function's encoded `FunctionDef`.
    pub(crate) fn definition(&self, function: FunctionId) -> &[u8] {
        self.functions[function as usize].definition.read(self.bytes())
    }

    pub(crate) fn function_op(&self, function: FunctionId) -> OpDef {
        OpDef::of_signature(part(self.definition(function), 1))
    }

    pub(crate) fn function_attr(&self, function: FunctionId, name: &str) -> Option<Attr<'_>> {
        lookup(self.definition(function), 5, name.as_bytes()).map(Attr)
    }

    /// The graph version of the TensorFlow that wrote it.
    pub(crate) fn producer(&self) -> i64 {
        integer(self.versions.read(self.bytes()), 1)
    }

    /// Why TensorFlow 2.21 would not load the main graph, going by its versions.
    pub(crate) fn version_problem(&self) -> Option<String> {
        let versions = self.versions.read(self.bytes());
        let needed = integer(versions, 2);
        if self.producer() < 0 {
            Some("the graph's producer version is negative".to_owned())
        } else if needed > GRAPH_VERSION {
            Some(format!("the graph needs graph version {needed}, and TensorFlow 2.21 has {GRAPH_VERSION}"))
        } else {
            let refused = integers(versions, 3).any(|version| version == GRAPH_VERSION);
            refused.then(|| "the graph lists TensorFlow 2.21 as unable to run it".to_owned())
        }
    }
}

impl Function {
    pub(crate) fn node_count(&self, model: &Model) -> usize {
        parts(self.definition.read(model.bytes()), 3).count()
    }
}

/// The node that makes all the outputs of a `SignatureDef`, if one does.
fn only_producer(signature: &[u8]) -> Option<&[u8]> {
    let mut tensors: Vec<&[u8]> = entries(signature, 2).map(|(_, tensor)| tensor).collect();
    let mut producer = None;
    while let Some(tensor) = tensors.pop() {
        let sparse = part(tensor, 4);
        for name in [part(tensor, 1), part(sparse, 1), part(sparse, 2), part(sparse, 3)] {
            let node = &name[..memchr::memchr(b':', name).unwrap_or(name.len())];
            if !name.is_empty() && *producer.get_or_insert(node) != node {
                return None;
            }
        }
        tensors.extend(parts(part(tensor, 5), 2));
    }
    producer
}
