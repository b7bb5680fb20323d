//! Copies of a model what placement reads, and nothing else, so that it can be shared without its weights.

use rustc_hash::FxHashSet;

use super::Model;
use super::proto::{part, parts};
use crate::analysis::model_file::{ModelKind, binary};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wire::{self, MAX_NESTING, Value, WireError};

/// The attributes whose strings are read. Any other may hold data, as a serialised module or a vocabulary does.
const TEXT_ATTRS: [&[u8]; 8] = [
    b"_class",
    b"_kernel",
    b"_tpu_replicate",
    b"_xla_compile_id",
    b"bad_indices_policy",
    b"data_format",
    b"disabled_checks",
    b"platforms",
];
/// A function may hand an attribute of its own on to one of those. None of them has a long value.
const LONGEST_HANDED_ON: usize = 256;
/// The reader refuses what nests half as deep, so what is cut off here changes no answer.
const MAX_DEPTH: usize = 2 * MAX_NESTING;

/// What a field holds: one of TensorFlow's messages, or something that is copied as it is.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Plain,
    SavedModel,
    MetaGraph,
    SignatureEntry,
    Signature,
    TensorInfoEntry,
    TensorInfo,
    Sparse,
    Composite,
    Graph,
    Versions,
    Node,
    FullType,
    AttrEntry,
    Attr,
    List,
    FunctionReference,
    Tensor,
    Shape,
    Dimension,
    Library,
    Function,
    TextEntry,
    ArgumentAttrsEntry,
    ArgumentAttrs,
    Op,
    Argument,
    HandleData,
    AttrDefinition,
}

impl Content {
    /// `None` for a field that is left out. `model_file/text/schema.rs` has the names of the numbers.
    fn field(self, number: u32, keeps_text: bool) -> Option<Self> {
        use Content::*;
        Some(match (self, number) {
            (SavedModel, 2) => MetaGraph,
            (MetaGraph, 2) => Graph,
            (MetaGraph, 5) => SignatureEntry,
            (SignatureEntry, 2) => Signature,
            (Signature, 2) => TensorInfoEntry,
            (TensorInfoEntry | Composite, 2) => TensorInfo,
            (TensorInfo, 4) => Sparse,
            (TensorInfo, 5) => Composite,
            (Graph, 1) | (Function, 3) => Node,
            (Graph, 2) => Library,
            (Graph, 4) => Versions,
            (Node | Function, 5) | (FunctionReference, 2) | (ArgumentAttrs, 1) => AttrEntry,
            (Node, 7) | (FullType, 2) => FullType,
            (AttrEntry, 2) | (AttrDefinition, 3) => Attr,
            (Attr, 1) => List,
            (Attr | List, 7) | (Tensor, 2) => Shape,
            (Attr, 8) => Tensor,
            (Attr, 10) | (List, 9) => FunctionReference,
            (Shape, 2) => Dimension,
            (Library, 1) => Function,
            (Function, 1) => Op,
            (Function, 4 | 6) => TextEntry,
            (Function, 7) => ArgumentAttrsEntry,
            (ArgumentAttrsEntry, 2) => ArgumentAttrs,
            (Op, 2 | 3) => Argument,
            (Op, 4) => AttrDefinition,
            (Argument, 7) => HandleData,
            (Attr | List, 2) if keeps_text => Plain,
            (
                SavedModel | SignatureEntry | TensorInfoEntry | TensorInfo | FullType | AttrEntry | FunctionReference,
                1,
            )
            | (Tensor | Dimension | ArgumentAttrsEntry | Op | HandleData, 1)
            | (TextEntry | AttrDefinition, 1 | 2)
            | (Sparse | Versions, 1..=3)
            | (Node, 1..=4)
            | (Attr, 3 | 5 | 6 | 9)
            | (List, 6)
            | (Shape, 3)
            | (Argument, 1 | 3..=6 | 16) => Plain,
            _ => return None,
        })
    }
}

impl Model {
    /// A binary file of the same kind that is placed alike. Of a tensor it has the type and the shape.
    ///
    /// # Errors
    /// Fails if so little is left that it would not be taken for a model.
    pub(crate) fn without_weights(&self) -> Result<Vec<u8>> {
        let signatures = (0..self.functions.len()).map(|function| part(self.definition(function as u32), 1));
        let declared = signatures.flat_map(|signature| parts(signature, 4)).map(|attr| part(attr, 1)).collect();
        let root = match self.file.kind {
            ModelKind::GraphDef => Content::Graph,
            ModelKind::MetaGraphDef => Content::MetaGraph,
            ModelKind::SavedModel => Content::SavedModel,
        };
        let mut copier = Copier { out: Vec::new(), declared };
        copier.copy(self.bytes(), root, false, 0);
        if binary::kind(&copier.out) == Some(self.file.kind) {
            return Ok(copier.out);
        }
        Err(Diagnostic::error("not_a_model", "the model has no op to keep").hint("share the file itself"))
    }
}

struct Copier<'a> {
    out: Vec<u8>,
    /// The attributes that the library's functions declare.
    declared: FxHashSet<&'a [u8]>,
}

impl Copier<'_> {
    fn copy(&mut self, message: &[u8], content: Content, mut keeps_text: bool, depth: usize) {
        if matches!(content, Content::AttrEntry | Content::AttrDefinition) {
            let name = part(message, 1);
            keeps_text =
                TEXT_ATTRS.contains(&name) || (message.len() <= LONGEST_HANDED_ON && self.declared.contains(name));
        }
        for field in wire::fields(message) {
            let (number, value) = match field {
                Ok(field) => field,
                // The damage stays, without its bytes, so that the reader finds the same fault.
                Err(error) => return self.out.push(if error == WireError::Truncated { 0x80 } else { 0 }),
            };
            match (content.field(number, keeps_text), value) {
                (Some(Content::Plain), _) => wire::put(&mut self.out, number, value),
                (Some(inner), Value::Bytes(bytes)) if depth < MAX_DEPTH => {
                    let start = self.out.len();
                    self.copy(bytes, inner, keeps_text, depth + 1);
                    self.wrap(number, start);
                    // Only the first MetaGraph is placed.
                    if inner == Content::MetaGraph {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    /// Makes a field of what has been written since `start`.
    fn wrap(&mut self, number: u32, start: usize) {
        let end = self.out.len();
        wire::put_varint(&mut self.out, u64::from(number) << 3 | 2);
        wire::put_varint(&mut self.out, (end - start) as u64);
        let header = self.out.len() - end;
        self.out[start..].rotate_right(header);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::graph::{Registry, Sort};
    use crate::base::testing::test;

    #[test]
    fn every_string_that_chooses_a_kernel_is_kept() {
        for op in Registry::built_in().unwrap().ops() {
            for attr in op.attrs.iter().filter(|attr| attr.sort == Sort::Text) {
                assert!(TEXT_ATTRS.contains(&attr.name.as_bytes()), "{} of {}", attr.name, op.name);
            }
        }
    }
}
