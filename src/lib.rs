//! Shows what accelerators you have, how they are wired, and where TensorFlow and JAX will put your work.
//!
//! Each function gives the JSON of the command of the same name. None needs the hardware, TensorFlow or JAX.
//!
//! ```
//! use device_explorer::{Machine, MachineOptions};
//!
//! let slice = Machine::built_in("v5p-128", &MachineOptions::default())?;
//! assert_eq!(slice.topology()?["bounds"], serde_json::json!([4, 4, 4]));
//! # Ok::<(), device_explorer::Diagnostic>(())
//! ```
#![warn(missing_docs)]
// Each target leaves some shared code unused. The native build checks the model, analysis and service layers for
// dead code, and the wasm build checks the page and what it draws.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, unused_imports))]

// Model.
mod advice;
mod csv;
mod device;
mod diagnostic;
mod graph;
mod model_file;
mod platform;
mod progress;
mod snapshot;
mod topology;
mod wording;

// Analysis.
mod cluster;
mod diagnose;
mod import;
mod interconnect;
mod mesh;
mod placement;
mod presets;

// Service.
#[cfg_attr(not(target_arch = "wasm32"), allow(unused_imports))]
mod api;
#[cfg(any(target_arch = "wasm32", test))]
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod link;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]
mod view;

// Hosts.
mod bridge;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
#[cfg(not(target_arch = "wasm32"))]
mod hardware;
#[cfg(target_arch = "wasm32")]
#[warn(dead_code, unused_imports)]
mod js;
mod library;
#[cfg(not(target_arch = "wasm32"))]
mod page;
#[cfg(target_arch = "wasm32")]
#[warn(dead_code, unused_imports)]
mod ui;

#[doc(hidden)]
#[cfg(not(target_arch = "wasm32"))]
pub use cli::main;
pub use diagnostic::Diagnostic;
pub use library::{Machine, MachineOptions, MeshOptions, Model, PlaceOptions, diagnose};
