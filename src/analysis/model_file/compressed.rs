//! Unpacks gzip, within a limit.

use std::io::{BufRead, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;

use super::HEAD_BYTES;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::bytes;

pub(crate) const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// As much of the first few kilobytes as there is.
pub(super) fn head(gzip: impl BufRead) -> Vec<u8> {
    let mut head = Vec::new();
    // The input may be a head itself, so that running out of it is no error.
    let _ = MultiGzDecoder::new(gzip).take(HEAD_BYTES as u64).read_to_end(&mut head);
    head
}

pub(crate) fn unpack(gzip: impl BufRead, limit: u64) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    match MultiGzDecoder::new(gzip).take(limit + 1).read_to_end(&mut content) {
        Ok(_) if content.len() as u64 <= limit => Ok(content),
        Ok(_) => Err(too_large()),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(too_large()),
        Err(error) => {
            let state = if error.kind() == ErrorKind::UnexpectedEof { "truncated" } else { "damaged" };
            Err(Diagnostic::error("damaged", format!("the compressed data is {state}")).hint(super::COPY_AGAIN))
        }
    }
}

pub(super) fn too_large() -> Diagnostic {
    let message = format!("it unpacks to more than the limit of {}", bytes(MAX_UNPACKED_BYTES));
    Diagnostic::error("limit", message).hint("unpack it yourself, and give the file that holds the graph")
}
