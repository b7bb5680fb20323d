//! Carries the native platform to a page: a loopback server, and a client that is itself a platform.

#[cfg(any(test, target_arch = "wasm32"))]
pub(crate) mod client;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod loopback_tests;
mod protocol;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod server;
