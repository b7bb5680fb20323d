//! Opens the user's browser without showing the token to other users, who can read any program's arguments.

use std::io::Write;
use std::{env, io, thread};

use tempfile::NamedTempFile;

pub(super) fn over_ssh() -> bool {
    is_set("SSH_CONNECTION") || is_set("SSH_TTY")
}

/// Without a display, a launcher would start a text browser in this terminal, or a window that nobody sees.
pub(super) fn has_screen() -> bool {
    is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || (cfg!(any(target_os = "macos", windows)) && !over_ssh())
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Hands the browser a file that only this user can read and that redirects to `address`. Dropping it removes it.
pub(super) fn open(address: &str) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("device-explorer-").suffix(".html").tempfile()?;
    write!(
        file,
        "<!doctype html><title>device-explorer</title><meta http-equiv=\"refresh\" content=\"0;url={address}\">\
         <a href=\"{address}\">Open device-explorer</a>"
    )?;
    let path = file.path().to_owned();
    // Some launchers wait for the browser to close. If one fails, the address is on the terminal.
    thread::spawn(move || open::that(path));
    Ok(file)
}
