//! What is said and drawn about a compiled program.

mod document;
mod tables;

pub(crate) use self::tables::{parameters_table, shares_table};
