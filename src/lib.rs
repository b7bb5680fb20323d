//! Shows what accelerators you have, how they are wired, and where TensorFlow and JAX will put your work.
//!
//! Each function gives the JSON of the command of the same name. None needs the hardware, TensorFlow or JAX.
//!
//! ```
//! use device_explorer::{Machine, MachineOptions};
//!
//! let slice = Machine::built_in("v5p-128", &MachineOptions::default())?;
//! assert_eq!(slice.topology()?["bounds"].to_string(), "[4,4,4]");
//! # Ok::<(), device_explorer::Diagnostic>(())
//! ```
#![warn(missing_docs)]

mod analysis;
mod api;
mod base;
mod frontend;
mod live;
mod machine;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports, reason = "the page's build checks it"))]
mod view;

pub use api::cluster::ClusterOptions;
pub use api::collective::CollectiveOptions;
pub use api::machine::MachineOptions;
pub use api::mesh::MeshOptions;
pub use api::place::PlaceOptions;
pub use api::program::ProgramOptions;
pub use base::diagnostic::Diagnostic;
#[doc(hidden)]
#[cfg(not(target_arch = "wasm32"))]
pub use frontend::cli::main;
#[doc(hidden)]
#[cfg(fuzzing)]
pub use frontend::fuzzing::open_link;
pub use frontend::library::{Machine, Model, Program, diagnose};
