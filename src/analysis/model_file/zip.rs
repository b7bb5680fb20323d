//! Finds the graph in a zip archive by its directory, so that the weights beside it are never read.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use rawzip::{CompressionMethod, ReaderAt, ZipLocator};

use super::choice::{Choice, choose_graph, file_name, is_graph_file};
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
    /// Its index counts only the files that may be graphs.
    pub choice: Choice,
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
pub(crate) fn search(length: u64, pieces: &[(u64, &[u8])], version: Option<u64>) -> Result<Search> {
    let archive = Pieces { length, pieces, missed: Cell::new(None) };
    let found = graph_member(&archive, version);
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

fn graph_member(pieces: &Pieces, version: Option<u64>) -> Result<Member> {
    let damaged = || Diagnostic::error("damaged", "the zip archive is truncated or damaged").hint(COPY_AGAIN);
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let archive = ZipLocator::new().locate_in_reader(pieces, &mut buffer, pieces.length).map_err(|_| damaged())?;
    let mut entries = archive.entries(&mut buffer);
    let (mut graphs, mut refusal) = (Vec::new(), None);
    while let Some(entry) = entries.next_entry().map_err(|_| damaged())? {
        let path = String::from_utf8_lossy(entry.file_path().as_bytes());
        refusal = refusal.or_else(|| other_archive(file_name(&path)));
        if is_graph_file(&path) {
            let method = Some(entry.compression_method()).filter(|_| !entry.flags().is_encrypted());
            graphs.push((path.into_owned(), (entry.wayfinder(), method, entry.crc32())));
        }
    }
    let paths = Vec::from_iter(graphs.iter().map(|(path, _)| path.as_str()));
    let choice = choose_graph(&paths, version)?.ok_or_else(|| refusal.unwrap_or_else(no_graph))?;
    let (location, method, checksum) = graphs[choice.index].1;
    let (start, end) = archive.get_entry(location).map_err(|_| damaged())?.compressed_data_range();
    if start > end || end > pieces.length {
        return Err(damaged());
    }
    let size = location.uncompressed_size_hint();
    match method {
        Some(CompressionMethod::STORE) => {
            Ok(Member { before: Vec::new(), range: start..end, after: Vec::new(), choice })
        }
        Some(CompressionMethod::DEFLATE) if size > compressed::MAX_UNPACKED_BYTES => Err(compressed::too_large()),
        Some(CompressionMethod::DEFLATE) => Ok(Member {
            before: b"\x1f\x8b\x08\0\0\0\0\0\0\xff".to_vec(),
            range: start..end,
            after: [checksum, size as u32].map(u32::to_le_bytes).concat(),
            choice,
        }),
        _ => Err(Diagnostic::error(
            "not_a_model",
            "the zip archive is encrypted, or packed by another method than deflate",
        )
        .hint("unpack it, and give the folder")),
    }
}

/// Names an archive without a graph by one of its files.
fn other_archive(file_name: &str) -> Option<Diagnostic> {
    let (message, hint) = match file_name {
        "model.weights.h5" | "model.weights.npz" => ("it is a Keras archive, which holds no graph", EXPORT_FROM_KERAS),
        "data.pkl" => ("it is a PyTorch archive", ONLY_TENSORFLOW),
        _ => return None,
    };
    Some(Diagnostic::error("not_a_model", message).hint(hint))
}

fn no_graph() -> Diagnostic {
    Diagnostic::error("not_a_model", "the zip archive has no saved_model.pb")
        .hint("zip the folder that `tf.saved_model.save` or `model.export` wrote")
}
