//! Finds the graph in a zip archive by its directory, so that the weights beside it are never read.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use rawzip::{CompressionMethod, ReaderAt, ZipLocator};

use super::{COPY_AGAIN, EXPORT_FROM_KERAS, ONLY_TENSORFLOW, compressed};
use crate::base::diagnostic::{Diagnostic, Result};

pub(crate) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// A file in an archive: `before`, the archive's bytes in `range` and `after` together are that file, or a gzip of it.
#[derive(Debug, PartialEq)]
pub(crate) struct Member {
    pub before: Vec<u8>,
    pub range: Range<u64>,
    pub after: Vec<u8>,
}

/// The parts of an archive that have been read so far. A host that cannot hold it all adds what is asked for.
struct Pieces<'a> {
    length: u64,
    pieces: &'a [(u64, &'a [u8])],
    missed: Cell<Option<u64>>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Search {
    Found(Member),
    /// Add the bytes from this offset on, and search again.
    Needs(u64),
}

/// Looks for the graph in an archive of `length` bytes, of which `pieces` are at hand, each with its offset.
pub(crate) fn search(length: u64, pieces: &[(u64, &[u8])]) -> Result<Search> {
    let archive = Pieces { length, pieces, missed: Cell::new(None) };
    let found = graph_member(&archive);
    archive.missed.get().map_or(found.map(Search::Found), |offset| Ok(Search::Needs(offset)))
}

impl ReaderAt for Pieces<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if offset >= self.length {
            return Ok(0);
        }
        let rest = self.pieces.iter().find_map(|(start, bytes)| {
            bytes.get(usize::try_from(offset.checked_sub(*start)?).ok()?..).filter(|rest| !rest.is_empty())
        });
        let Some(mut rest) = rest else {
            self.missed.set(self.missed.get().or(Some(offset)));
            return Err(io::ErrorKind::WouldBlock.into());
        };
        io::Read::read(&mut rest, buffer)
    }
}

fn graph_member(pieces: &Pieces) -> Result<Member> {
    let damaged = || Diagnostic::error("damaged", "the zip archive is truncated or damaged").hint(COPY_AGAIN);
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let archive = ZipLocator::new().locate_in_reader(pieces, &mut buffer, pieces.length).map_err(|_| damaged())?;
    let mut entries = archive.entries(&mut buffer);
    let (mut best, mut refusal) = (None, None);
    while let Some(entry) = entries.next_entry().map_err(|_| damaged())? {
        let path = entry.file_path().as_bytes();
        refusal = refusal.or_else(|| other_archive(file_name(path)));
        let Some(rank) = rank(path) else { continue };
        if best.as_ref().is_none_or(|(best_rank, _)| rank < *best_rank) {
            let method = Some(entry.compression_method()).filter(|_| !entry.flags().is_encrypted());
            best = Some((rank, (entry.wayfinder(), method, entry.crc32())));
        }
    }
    let (_, (location, method, checksum)) = best.ok_or_else(|| refusal.unwrap_or_else(no_graph))?;
    let (start, end) = archive.get_entry(location).map_err(|_| damaged())?.compressed_data_range();
    if start > end || end > pieces.length {
        return Err(damaged());
    }
    let size = location.uncompressed_size_hint();
    match method {
        Some(CompressionMethod::STORE) => Ok(Member { before: Vec::new(), range: start..end, after: Vec::new() }),
        Some(CompressionMethod::DEFLATE) if size > compressed::MAX_UNPACKED_BYTES => Err(compressed::too_large()),
        Some(CompressionMethod::DEFLATE) => Ok(Member {
            before: b"\x1f\x8b\x08\0\0\0\0\0\0\xff".to_vec(),
            range: start..end,
            after: [checksum, size as u32].map(u32::to_le_bytes).concat(),
        }),
        _ => Err(Diagnostic::error(
            "not_a_model",
            "the zip archive is encrypted, or packed by another method than deflate",
        )
        .hint("unpack it, and give the folder")),
    }
}

/// Lower is better: a SavedModel before a loose graph, then the one nearest to the top. `None` for other files.
fn rank(path: &[u8]) -> Option<(usize, usize)> {
    const OTHER_PROTOBUFS: [&[u8]; 2] = [b"fingerprint.pb", b"keras_metadata.pb"];
    let name = file_name(path);
    // macOS adds a `._NAME` file of attributes for each file.
    if name.starts_with(b"._") || OTHER_PROTOBUFS.contains(&name) {
        return None;
    }
    let endings = ["saved_model.pb", "saved_model.pbtxt", ".meta", ".pb", ".pbtxt"];
    Some((
        endings.iter().position(|end| name.ends_with(end.as_bytes()))?,
        path.iter().filter(|c| is_separator(c)).count(),
    ))
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(is_separator).next().unwrap_or(path)
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

/// Names an archive without a graph by one of its files.
fn other_archive(file_name: &[u8]) -> Option<Diagnostic> {
    let (message, hint) = match file_name {
        b"model.weights.h5" | b"model.weights.npz" => {
            ("it is a Keras archive, which holds no graph", EXPORT_FROM_KERAS)
        }
        b"data.pkl" => ("it is a PyTorch archive", ONLY_TENSORFLOW),
        _ => return None,
    };
    Some(Diagnostic::error("not_a_model", message).hint(hint))
}

fn no_graph() -> Diagnostic {
    Diagnostic::error("not_a_model", "the zip archive has no saved_model.pb")
        .hint("zip the folder that `tf.saved_model.save` or `model.export` wrote")
}
