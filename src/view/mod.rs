//! Rows, grids and pictures as plain data. Knows no browser and no terminal.

pub(crate) mod devices;
pub(crate) mod gpu;
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) mod link;
pub(crate) mod placement;
pub(crate) mod scene;
pub(crate) mod torus;
