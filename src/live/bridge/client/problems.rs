//! What the client says when the bridge does not work.

use super::Status;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, quoted};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Reads the HTTP status that came instead of a connection.
pub(super) fn not_connected(http_status: Option<u16>, was_connected: bool) -> Status {
    match http_status {
        Some(401) => Status::Refused(wrong_token(was_connected)),
        Some(403) => Status::Refused(
            Diagnostic::error("forbidden", "the server does not accept this site or this host name")
                .hint("open it as 127.0.0.1, or start it with `--allow-origin` and this site's address"),
        ),
        Some(404) => Status::Refused(not_a_bridge()),
        Some(503) => Status::Stale(
            Diagnostic::warning("full", "the server has as many clients as it takes").hint("close another of its tabs"),
        ),
        _ if was_connected => Status::Stale(unreachable()),
        // A browser hides a 403 from a site that is not allowed.
        _ => Status::Stale(unreachable().hint("for a page of another site, start it with `--allow-origin`")),
    }
}

fn wrong_token(was_connected: bool) -> Diagnostic {
    let message = if was_connected {
        "the server was restarted, and has a new token"
    } else {
        "the server does not accept this token, which may be from an earlier run"
    };
    Diagnostic::error("token", message)
        .hint("open the address that it printed when it started, or paste that into this page")
        .hint("to keep pages working across restarts, set DEVICE_EXPLORER_TOKEN before starting it")
}

pub(super) fn unreachable() -> Diagnostic {
    Diagnostic::warning("disconnected", "the server cannot be reached")
        .hint("check that `device-explorer` is running, and any `ssh -L` that leads to it")
}

pub(super) fn silent() -> Diagnostic {
    unreachable().amended(|it| it.message = "the server has stopped answering".to_owned())
}

pub(super) fn not_a_bridge() -> Diagnostic {
    Diagnostic::error("protocol", "what answers at this address is not a device-explorer server")
        .hint("open the address that `device-explorer serve` prints")
}

pub(super) fn other_version(server: &str) -> Diagnostic {
    let message = format!("this page is version {VERSION}, and cannot talk to a server of version {}", quoted(server));
    Diagnostic::error("protocol", message).hint("open the address that the server printed, to get its own page")
}

pub(super) fn timed_out(seconds: u32) -> Diagnostic {
    Diagnostic::error("timeout", format!("the server gave no answer in {}", counted(seconds, "second")))
        .hint("a driver may have hung; reset the platform, or restart the server")
}
