//! Rows, grids and pictures as plain data. Knows no browser and no terminal.

pub(crate) mod devices;
pub(crate) mod gpu;
pub(crate) mod placement;
pub(crate) mod scene;
pub(crate) mod torus;
