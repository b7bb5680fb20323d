//! Files named on the command line.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use crate::api::Attachment;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::bytes;

/// Protobuf's own limit on a message. A regular file is mapped instead, so this binds only pipes and devices.
const MAX_STREAM_BYTES: u64 = 2 << 30;

/// A file, or standard input for `-`. A regular file is mapped, so pages that nobody reads (weights) are never loaded.
pub(super) fn read(path: &Path) -> Result<Attachment> {
    open(path).map_err(|error| {
        let problem = Diagnostic::error("unreadable", format!("cannot read it: {}", reason(&error))).about(label(path));
        problem.hint("check the path, or give `-` to read standard input")
    })
}

pub(super) fn write(path: &Path, content: &[u8]) -> Result<()> {
    fs::write(path, content).map_err(|error| unwritable(path, &error))
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error("unwritable", format!("cannot write it: {}", reason(error)))
        .about(path.display().to_string())
        .hint("choose a path in a folder that exists and that you may write to")
}

/// What to call the file in a message.
pub(super) fn label(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

fn open(path: &Path) -> io::Result<Attachment> {
    if path == Path::new("-") {
        return drain(io::stdin().lock());
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() > 1 << 20 {
        // SAFETY: the map is only read. A file that is cut while it is mapped ends the process, as in other tools.
        if let Ok(map) = unsafe { memmap2::Mmap::map(&file) } {
            return Ok(Rc::new(map));
        }
    }
    drain(file)
}

fn drain(stream: impl Read) -> io::Result<Attachment> {
    let mut content = Vec::new();
    if stream.take(MAX_STREAM_BYTES).read_to_end(&mut content)? as u64 == MAX_STREAM_BYTES {
        return Err(io::Error::other(format!("it goes past the limit of {}", bytes(MAX_STREAM_BYTES))));
    }
    Ok(Rc::new(content))
}

/// The system's words without its error number.
fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_lowercase()
}
