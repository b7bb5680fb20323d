//! The one cost model: what a collective sends over each link, and how long it takes.
//!
//! [`Traffic::of`] takes any groups of devices, and [`Traffic::time`] an operation and a size. Knows nothing of where
//! the groups come from, be it a mesh or a program.

mod links;
#[cfg(test)]
mod tests;
mod time;
mod traffic;

pub(crate) use links::{LinkCounter, LinkLoad};
pub(crate) use time::{Operation, transfer_seconds};
pub(crate) use traffic::{Traffic, Wiring};
