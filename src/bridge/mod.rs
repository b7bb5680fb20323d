//! Carries the native platform to a page: a loopback server, and a client that is itself a platform.

#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod server;
