//! This machine.

/// Serves a parent's requests if this process was started to hold a vendor library.
pub(crate) fn run_if_child() -> Option<std::process::ExitCode> {
    None
}
