//! Writes a file beside its place and then renames it, so that a failed write leaves the earlier file whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{check_unchanged, input, is_same, reason};
use crate::base::diagnostic::{Diagnostic, Result};

/// Names of files that the caller has open, and would lose hold of in a rename.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    write_together(&[(path.to_owned(), content)])
}

/// Replaces no file until all are written.
pub(crate) fn write_together(files: &[(PathBuf, &[u8])]) -> Result<()> {
    check_unchanged()?;
    let mut drafts = Vec::new();
    for (path, content) in files {
        if path.is_file() && input::is_input(path) {
            let problem = Diagnostic::error("usage", "it is an input of this command, and would be overwritten");
            return Err(problem.about(path.display().to_string()).hint("choose another path to write to"));
        }
        drafts.push(draft(path, content).map_err(|error| unwritable(path, &error))?);
    }
    for ((path, content), draft) in files.iter().zip(drafts) {
        // A file that is mounted into a container can be written, but not replaced.
        if draft.is_none_or(|(draft, place)| draft.persist(place).is_err()) {
            write_in_place(path, content).map_err(|error| unwritable(path, &error))?;
        }
    }
    Ok(())
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let hint = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => "choose a place with more room",
        _ => "choose a path in a folder that exists and that you may write to",
    };
    Diagnostic::error("unwritable", format!("cannot write it: {}", reason(error)))
        .about(path.display().to_string())
        .hint(hint)
}

/// The content in a temporary file, and the file that it is to replace. `None` for what must be written in place.
fn draft(path: &Path, content: &[u8]) -> io::Result<Option<(TempPath, PathBuf)>> {
    let exists = path.symlink_metadata().is_ok();
    if exists && (!path.is_file() || DESCRIPTORS.iter().any(|name| path.starts_with(name))) {
        return Ok(None);
    }
    // A rename would pass over a read-only file, and replace a link rather than its file.
    let earlier = exists.then(|| File::options().write(true).open(path)?.metadata()).transpose()?;
    let place = if exists { fs::canonicalize(path) } else { std::path::absolute(path) }?;
    let folder = place.parent().unwrap_or(&place);
    let draft = tempfile::Builder::new().prefix(".device-explorer-").make_in(folder, |name| File::create_new(name));
    let (mut file, name) = match draft {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(None),
        draft => draft?.into_parts(),
    };
    if let Some(earlier) = earlier {
        // Some file systems have no permissions to set.
        let _ = file.set_permissions(earlier.permissions());
    }
    file.write_all(content)?;
    // A network file system reports a full disk only here.
    file.sync_data()?;
    Ok(Some((name, place)))
}

fn write_in_place(path: &Path, content: &[u8]) -> io::Result<()> {
    if is_same(path, Path::new("/dev/stdout")) {
        // Opened anew, a redirected file would be written from its start, and the answer would go over it.
        io::stdout().write_all(content).and_then(|()| io::stdout().flush())
    } else {
        fs::write(path, content)
    }
}
