//! `place` and `name`, driven as a user would.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod errors;
mod gate;
mod graphs;
mod limits;
mod questions;
mod reasons;
