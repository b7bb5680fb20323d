//! Finds the graph in a model file, whatever its container. Goes by content, never by name, and reads no weights.

pub(super) mod binary;
mod choice;
pub(crate) mod compressed;
mod text;
pub(crate) mod zip;

use std::borrow::Cow;
use std::io::Read;
use std::rc::Rc;

pub(crate) use self::binary::is_onnx;
pub(crate) use self::choice::{Choice, choose_graph, version_number};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::is_gzip;
use crate::base::wire::{self, COPY_AGAIN, WireError};
use crate::base::wording;

/// How much of a file [`looks_like_model`] needs.
pub(crate) const HEAD_BYTES: usize = 4096;
/// Protobuf's own limit on a message.
pub(crate) const MAX_BYTES: u64 = (2 << 30) - 1;
/// Enough for a gzipped zip of a gzipped graph. An archive can be made to hold itself.
const MAX_CONTAINERS: usize = 3;

pub(crate) const EXPORT_FROM_KERAS: &str = "load it in Keras, run `model.export(\"saved\")`, and give that folder";
pub(crate) const ONLY_TENSORFLOW: &str =
    "only TensorFlow graphs can be placed: a SavedModel, a GraphDef or a MetaGraphDef";

/// A model as binary protobuf.
#[derive(Clone)]
pub(crate) struct ModelFile {
    pub kind: ModelKind,
    /// Its top-level fields are known to be whole. Nothing inside them has been checked.
    pub bytes: Rc<dyn AsRef<[u8]>>,
    /// Which file of a zip archive it is.
    pub choice: Option<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModelKind {
    GraphDef,
    MetaGraphDef,
    SavedModel,
}

/// Takes a SavedModel, a MetaGraphDef or a GraphDef; binary or text; plain, gzipped or zipped. `version` is a version
/// folder of a zip archive.
///
/// # Errors
/// Fails for anything else, with kind `not_a_model`, for a file that is damaged or past a limit, and for a
/// version that it lacks.
pub(crate) fn open(mut bytes: Rc<dyn AsRef<[u8]>>, mut version: Option<u64>) -> Result<ModelFile> {
    let mut choice = None;
    for _ in 0..=MAX_CONTAINERS {
        let content = (*bytes).as_ref();
        bytes = Rc::new(if zip::is_zip(content) {
            let (member, data) = member(content, version.take())?;
            choice.get_or_insert(member.choice);
            if member.before.is_empty() { data.to_vec() } else { gunzip(&member.before, data, &member.after)? }
        } else if is_gzip(content) {
            gunzip(&[], content, &[])?
        } else {
            let file = ModelFile { choice, ..open_plain(bytes)? };
            return version.map_or(Ok(file), |version| Err(choice::no_version(version, &[])));
        });
    }
    Err(Diagnostic::error("limit", format!("archives nest deeper than the limit of {MAX_CONTAINERS}"))
        .hint("unpack it"))
}

/// Whether the first few kilobytes of a file are those of a model, plain or gzipped.
pub(crate) fn looks_like_model(content: &[u8]) -> bool {
    let content = unpacked(content);
    binary::kind(head(&content)).is_some() || text::starts_like_model(head(&content))
}

/// A plain file as it is, or the head of the file that [`open`] would find in an archive.
pub(crate) fn unpacked(content: &[u8]) -> Cow<'_, [u8]> {
    if is_gzip(content) {
        return compressed::head(content).into();
    }
    match zip::is_zip(content).then(|| member(content, None)) {
        Some(Ok((member, data))) if member.before.is_empty() => data.into(),
        Some(Ok((member, data))) => compressed::head(&mut member.before.chain(data)).into(),
        _ => content.into(),
    }
}

/// Refuses a file that protobuf could not hold, before a host reads it.
pub(crate) fn check_size(length: u64) -> Result<()> {
    if length <= MAX_BYTES {
        return Ok(());
    }
    let message =
        format!("the file has {}, past protobuf's limit of {}", wording::bytes(length), wording::bytes(MAX_BYTES));
    Err(Diagnostic::error("limit", message).hint("export a SavedModel, which keeps its weights out of the graph"))
}

fn head(content: &[u8]) -> &[u8] {
    &content[..content.len().min(HEAD_BYTES)]
}

fn open_plain(bytes: Rc<dyn AsRef<[u8]>>) -> Result<ModelFile> {
    let content = (*bytes).as_ref();
    check_size(content.len() as u64)?;
    if let Some(kind) = binary::kind(content) {
        check_whole(content)?;
        return Ok(ModelFile { kind, bytes, choice: None });
    }
    let (kind, binary) = text::to_binary(content).ok_or_else(not_a_model)??;
    Ok(ModelFile { kind, bytes: Rc::new(binary), choice: None })
}

fn not_a_model() -> Diagnostic {
    Diagnostic::error("not_a_model", "this is not a TensorFlow graph")
        .hint("give a SavedModel (folder, zip or saved_model.pb), a GraphDef or a MetaGraphDef, binary or text")
}

fn check_whole(content: &[u8]) -> Result<()> {
    match wire::fields(content).find_map(Result::err) {
        Some(WireError::Truncated) => {
            let size = wording::counted(content.len(), "byte");
            let message = format!("the file is truncated: it ends in the middle of a field, after {size}");
            Err(Diagnostic::error("damaged", message).hint(COPY_AGAIN))
        }
        error => error.map_or(Ok(()), |error| Err(error.into())),
    }
}

/// The graph in a zip archive, and its bytes there.
fn member(archive: &[u8], version: Option<u64>) -> Result<(zip::Member, &[u8])> {
    let zip::Search::Found(member) = zip::search(archive.len() as u64, &[(0, archive)], version)? else {
        return Err(WireError::Truncated.into());
    };
    check_size(member.range.end - member.range.start)?;
    let data = &archive[member.range.start as usize..member.range.end as usize];
    Ok((member, data))
}

/// Unpacks three parts that together are a gzip file. What is no model is refused from its head, however long it is.
fn gunzip(before: &[u8], data: &[u8], after: &[u8]) -> Result<Vec<u8>> {
    let stream = || before.chain(data).chain(after);
    let head = compressed::head(stream());
    let is_model = zip::is_zip(&head) || is_gzip(&head) || binary::kind(&head).is_some();
    // A comment can be longer than the head.
    let may_be_text = text::starts_like_model(&head) || memchr::memchr(b'#', &head[..head.len().min(8)]).is_some();
    if head.len() == HEAD_BYTES && !is_model && !may_be_text {
        return Err(not_a_model());
    }
    compressed::unpack(stream(), compressed::MAX_UNPACKED_BYTES)
}

#[cfg(test)]
mod tests;
