//! Says a report to a person: as a [`Document`], and as pictures. All is plain data; it knows no browser and no terminal.

pub(crate) mod action;
mod axes;
pub(crate) mod bundle;
pub(crate) mod cluster;
pub(crate) mod collective;
pub(crate) mod devices;
pub(crate) mod diagnose;
pub(crate) mod document;
pub(crate) mod gpu;
#[cfg(not(target_arch = "wasm32"))]
mod html;
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) mod intake;
pub(crate) mod link;
pub(crate) mod marked;
pub(crate) mod mesh;
#[cfg(not(target_arch = "wasm32"))]
#[warn(dead_code, unused_imports)]
mod name;
pub(crate) mod placement;
pub(crate) mod probe;
pub(crate) mod program;
pub(crate) mod scene;
pub(crate) mod source;
pub(crate) mod state;
pub(crate) mod table;
pub(crate) mod torus;
pub(crate) mod traffic;
