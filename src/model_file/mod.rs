//! Finds the graph in a model file, whatever its container.

mod binary;
pub(crate) mod wire;

use std::rc::Rc;

use crate::diagnostic::{Diagnostic, Result};

/// A model as binary protobuf.
#[derive(Clone)]
pub(crate) struct ModelFile {
    pub kind: ModelKind,
    /// Its top-level fields are known to be whole. Nothing inside them has been checked.
    pub bytes: Rc<dyn AsRef<[u8]>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModelKind {
    GraphDef,
    MetaGraphDef,
    SavedModel,
}

pub(crate) fn open(bytes: Rc<dyn AsRef<[u8]>>) -> Result<ModelFile> {
    let content = (*bytes).as_ref();
    let kind = binary::kind(content).ok_or_else(|| Diagnostic::error("not_a_model", "this is no TensorFlow model"))?;
    wire::fields(content).try_for_each(|field| field.map(drop))?;
    Ok(ModelFile { kind, bytes })
}

/// Whether the first few kilobytes of a file are those of a model, or of something that [`open`] refuses by name.
pub(crate) fn looks_like_model(head: &[u8]) -> bool {
    binary::kind(head).is_some() || binary::is_onnx(head)
}
