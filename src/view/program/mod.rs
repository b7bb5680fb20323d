//! What is said and drawn about a compiled program.

mod document;
pub(crate) mod fitting;
pub(crate) mod phrases;
pub(crate) mod picture;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod picture_tests;
mod positions;
pub(crate) mod selection;
mod tables;

pub(crate) use self::tables::{parameters_table, shares_table};
