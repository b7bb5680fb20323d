//! Finds the graph in a model file, whatever its container. Goes by content, never by name, and reads no weights.

mod binary;
mod compressed;
mod foreign;
mod text;
pub(crate) mod zip;

use std::io::Read;
use std::rc::Rc;

pub(crate) use self::compressed::is_gzip;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wire::{self, COPY_AGAIN, WireError};
use crate::base::wording;

/// How much of a file [`looks_like_model`] needs.
pub(crate) const HEAD_BYTES: usize = 4096;
/// Protobuf's own limits on a message.
pub(crate) const MAX_BYTES: u64 = (2 << 30) - 1;
const MAX_NESTING: usize = 100;
/// Enough for a gzipped zip of a gzipped graph. An archive can be made to hold itself.
const MAX_CONTAINERS: usize = 3;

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

/// Takes a SavedModel, a MetaGraphDef or a GraphDef; binary or text; plain, gzipped or zipped.
///
/// # Errors
/// Fails for anything else, naming the format if it is a known one, and for a file that is damaged or past a limit.
pub(crate) fn open(mut bytes: Rc<dyn AsRef<[u8]>>) -> Result<ModelFile> {
    for _ in 0..=MAX_CONTAINERS {
        let content = (*bytes).as_ref();
        bytes = Rc::new(if zip::is_zip(content) {
            unzip(content)?
        } else if is_gzip(content) {
            gunzip(&[], content, &[])?
        } else {
            return open_plain(bytes);
        });
    }
    Err(Diagnostic::error("limit", format!("archives nest deeper than the limit of {MAX_CONTAINERS}"))
        .hint("unpack it"))
}

/// Whether the first few kilobytes of a file are those of a model, or of something that [`open`] refuses by name.
pub(crate) fn looks_like_model(head: &[u8]) -> bool {
    if is_gzip(head) { is_known(&compressed::head(head)) } else { is_known(head) }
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

fn is_known(head: &[u8]) -> bool {
    zip::is_zip(head)
        || binary::kind(head).is_some()
        || text::starts_like_model(head)
        || foreign::refusal(head).is_some()
}

fn head(content: &[u8]) -> &[u8] {
    &content[..content.len().min(HEAD_BYTES)]
}

fn open_plain(bytes: Rc<dyn AsRef<[u8]>>) -> Result<ModelFile> {
    let content = (*bytes).as_ref();
    check_size(content.len() as u64)?;
    if let Some(kind) = binary::kind(content) {
        check_whole(content)?;
        return Ok(ModelFile { kind, bytes });
    }
    let (kind, binary) = text::to_binary(content).ok_or_else(|| refusal(content))??;
    Ok(ModelFile { kind, bytes: Rc::new(binary) })
}

fn refusal(content: &[u8]) -> Diagnostic {
    foreign::refusal(content).unwrap_or_else(|| foreign::unknown(content))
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

fn unzip(archive: &[u8]) -> Result<Vec<u8>> {
    let zip::Search::Found(member) = zip::search(archive.len() as u64, &[(0, archive)])? else {
        return Err(WireError::Truncated.into());
    };
    check_size(member.range.end - member.range.start)?;
    let data = &archive[member.range.start as usize..member.range.end as usize];
    if member.before.is_empty() { Ok(data.to_vec()) } else { gunzip(&member.before, data, &member.after) }
}

/// Unpacks three parts that together are a gzip file. What is no model is refused from its head, however long it is.
fn gunzip(before: &[u8], data: &[u8], after: &[u8]) -> Result<Vec<u8>> {
    let stream = || before.chain(data).chain(after);
    let head = compressed::head(stream());
    let is_model = zip::is_zip(&head) || is_gzip(&head) || binary::kind(&head).is_some();
    // A comment can be longer than the head.
    let may_be_text = text::starts_like_model(&head) || memchr::memchr(b'#', &head[..head.len().min(8)]).is_some();
    if head.len() == HEAD_BYTES && !is_model && !may_be_text {
        return Err(refusal(&head));
    }
    compressed::unpack(stream(), compressed::MAX_UNPACKED_BYTES)
}

#[cfg(test)]
mod tests;
