//! What touches drivers and sockets.

pub(crate) mod bridge;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod hardware;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod page;
