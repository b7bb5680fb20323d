//! Collectives on a TPU's torus.

mod links;
#[cfg(test)]
mod tests;
mod time;
mod traffic;

pub(crate) use links::{LinkCounter, LinkLoad};
pub(crate) use time::{sends_time, transfer_seconds};
pub(crate) use traffic::{Traffic, Wiring};
