//! The fronts. Each gathers input and shows output, and has no rule of its own.

#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod cli;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
#[cfg(target_arch = "wasm32")]
pub(crate) mod js;
pub(crate) mod library;
#[cfg(target_arch = "wasm32")]
pub(crate) mod ui;
