//! Maps a file into memory, and notices if it is cut or rewritten meanwhile, as log rotation and a new export do.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::RwLock;
use std::time::SystemTime;

use memmap2::Mmap;

use crate::base::diagnostic::{Diagnostic, Result};

struct Watched {
    file: File,
    modified: Option<SystemTime>,
    addresses: Range<usize>,
    /// Taken once the file has been checked.
    refusal: Option<Diagnostic>,
    /// The refusal as it is printed, because a signal handler may not allocate.
    #[cfg(unix)]
    last_words: String,
}

static WATCHED: RwLock<Vec<Watched>> = RwLock::new(Vec::new());

pub(super) fn map(file: &File, label: String) -> io::Result<Mmap> {
    let (file, modified) = (file.try_clone()?, file.metadata()?.modified().ok());
    // SAFETY: the map is only read. A read past a cut ends in `on_bus_error`, and `check_unchanged` comes before output.
    let map = unsafe { Mmap::map(&file) }?;
    let refusal = Diagnostic::error("changed", "the file changed while it was read")
        .about(label)
        .hint("try again once it is written, or give a copy of it");
    WATCHED.write().map_err(|_| io::ErrorKind::Other)?.push(Watched {
        file,
        modified,
        addresses: map.as_ptr().addr()..map.as_ptr().addr() + map.len(),
        #[cfg(unix)]
        last_words: last_words(&refusal),
        refusal: Some(refusal),
    });
    #[cfg(unix)]
    catch_bus_errors();
    Ok(map)
}

/// Refuses a file that was mapped since the last call and is shorter, or as long but rewritten. A log may grow.
pub(crate) fn check_unchanged() -> Result<()> {
    let Ok(mut files) = WATCHED.write() else { return Ok(()) };
    for watched in files.iter_mut() {
        let Some(refusal) = watched.refusal.take() else { continue };
        let (Ok(now), length) = (watched.file.metadata(), watched.addresses.len() as u64) else { continue };
        if now.len() < length || (now.len() == length && now.modified().ok() != watched.modified) {
            return Err(refusal);
        }
    }
    Ok(())
}

#[cfg(unix)]
fn last_words(refusal: &Diagnostic) -> String {
    use std::io::IsTerminal;

    use crate::base::wording::printable;

    let over_progress = if io::stderr().is_terminal() { "\r\x1b[2K" } else { "" };
    let subject = printable(refusal.subject.as_deref().unwrap_or_default());
    format!("{over_progress}error: {subject}: {}\n hint: {}\n", refusal.message, refusal.hints.concat())
}

#[cfg(unix)]
fn catch_bus_errors() {
    // SAFETY: zeroes are a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

/// A fault anywhere else happens again on return, and then has its usual effect.
#[cfg(unix)]
extern "C" fn on_bus_error(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `info`. `try_read` never waits, and the other calls are async-signal-safe.
    unsafe {
        let address = (*info).si_addr().addr();
        if let Ok(files) = WATCHED.try_read()
            && let Some(Watched { last_words, .. }) = files.iter().rfind(|file| file.addresses.contains(&address))
        {
            libc::write(libc::STDERR_FILENO, last_words.as_ptr().cast(), last_words.len());
            libc::_exit(2);
        }
        libc::signal(signal, libc::SIG_DFL);
    }
}
