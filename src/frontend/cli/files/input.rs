//! Reads the files of a command, and remembers which they were.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use itertools::Itertools;

use super::{is_same, label, mapped, reason};
use crate::api::Attachment;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::sort::natural_key;
use crate::base::wording::{bytes, counted};
use crate::frontend::cli::python;

/// Protobuf's own limit on a message. A regular file is mapped instead, so this binds only pipes and devices.
const MAX_STREAM_BYTES: u64 = 2 << 30;
const MAX_ENTRIES: u32 = 1_000_000;
const STANDARD_INPUT: &str = "/dev/stdin";

thread_local! {
    static INPUTS: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

/// A file, or standard input for `-`. A regular file is mapped, so pages that nobody reads (weights) are never loaded.
pub(crate) fn read(path: &Path) -> Result<Attachment> {
    let is_standard = claim(path)?;
    let content = if is_standard { drain(io::stdin().lock(), MAX_STREAM_BYTES) } else { open(path) };
    content.map_err(|error| unreadable(&error, is_standard).about(label(path)))
}

/// The same, for one pass over a text of any length.
pub(crate) fn stream(path: &Path) -> Result<Box<dyn Read>> {
    if claim(path)? {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(File::open(path).map_err(|error| unreadable(&error, false).about(label(path)))?))
}

/// The paths, with each folder replaced by the files in it and below it. Hidden ones and linked folders are left out.
pub(crate) fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new("-") || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let (first, mut folders, mut count) = (files.len(), vec![path.clone()], 0);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().map_err(|error| unreadable(&error, false).about(label(&folder)))?.flatten() {
                count += 1;
                if count > MAX_ENTRIES {
                    let problem = Diagnostic::error(
                        "limit",
                        format!("it holds more than the limit of {}", counted(MAX_ENTRIES, "file")),
                    );
                    return Err(problem.about(label(path)).hint("give the folder of one run"));
                } else if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                folders.extend(entry.file_type().is_ok_and(|it| it.is_dir()).then(|| entry.path()));
                files.extend(Some(entry.path()).filter(|path| path.is_file()));
            }
        }
        if files.len() == first {
            return Err(Diagnostic::error("unreadable", "the folder holds no file")
                .about(label(path))
                .hint("give the folder that the run wrote into"));
        }
        files[first..].sort_by_cached_key(|path| natural_key(&path.to_string_lossy()));
    }
    Ok(files.into_iter().unique().collect())
}

/// Notes that the file is an input, and tells whether it is standard input.
fn claim(path: &Path) -> Result<bool> {
    let is_standard = path == Path::new("-");
    let name = if is_standard { Path::new(STANDARD_INPUT) } else { path };
    if (is_standard || !path.is_file()) && is_input(name) {
        let problem = Diagnostic::error("usage", "it is named twice, but can be read only once");
        return Err(problem.about(label(path)).hint("save one of the two inputs to a file, and give its path"));
    }
    INPUTS.with_borrow_mut(|inputs| inputs.push(name.to_owned()));
    Ok(is_standard)
}

pub(super) fn is_input(path: &Path) -> bool {
    INPUTS.with_borrow(|inputs| inputs.iter().any(|input| input == path || is_same(input, path)))
}

fn open(path: &Path) -> io::Result<Attachment> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file()
        && metadata.len() > 1 << 20
        && let Ok(map) = mapped::map(&file, label(path))
    {
        return Ok(Rc::new(map));
    }
    drain(file, MAX_STREAM_BYTES)
}

fn drain(stream: impl Read, limit: u64) -> io::Result<Attachment> {
    // The buffer doubles whenever it is full, so it starts at a power of two and stops a byte short of the limit.
    let (mut content, mut stream) = (Vec::with_capacity(4096), stream.take(limit - 1));
    stream.read_to_end(&mut content)?;
    if stream.limit() == 0 && stream.into_inner().read(&mut [0])? > 0 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok(Rc::new(content))
}

fn unreadable(error: &io::Error, is_standard: bool) -> Diagnostic {
    let cause = match error.kind() {
        ErrorKind::FileTooLarge => format!("it goes past the limit of {} for a stream", bytes(MAX_STREAM_BYTES)),
        _ => reason(error),
    };
    Diagnostic::error("unreadable", format!("cannot read it: {cause}")).hint(match error.kind() {
        ErrorKind::FileTooLarge | ErrorKind::OutOfMemory => "save it to a file and give its path, or give a part of it",
        _ if is_standard => "give the path of a file instead",
        _ if python::is_asking() => "check the path",
        _ => "check the path, or give `-` to read standard input",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_is_refused_with_its_limit_and_a_new_step() {
        assert_eq!((*drain(io::repeat(0).take(8191), 8192).unwrap()).as_ref().len(), 8191);
        let problem = unreadable(&drain(io::repeat(0), 8192).err().unwrap(), true);
        assert!(problem.message.contains("2 GiB") && problem.hints[0].starts_with("save it to a file"), "{problem}");
    }
}
