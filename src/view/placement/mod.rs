//! What is said and drawn about a placement.

#[cfg(target_arch = "wasm32")]
mod browsed;
#[cfg(any(target_arch = "wasm32", test))]
mod calls;
#[cfg(not(target_arch = "wasm32"))]
#[warn(dead_code, unused_imports)]
mod document;
mod layers;
#[cfg(any(target_arch = "wasm32", test))]
mod nest;
#[cfg(any(target_arch = "wasm32", test))]
mod picture;
mod sentence;
pub(crate) mod tables;

#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use calls::{calls_sentence, what_if_title, with_short_names};
pub(crate) use sentence::placement_sentence;
#[cfg(target_arch = "wasm32")]
pub(crate) use {
    browsed::{columns_of, node_facts, side_title, why_empty},
    picture::{Picked, label_of, overlay, paint_of, picked, scene},
};
