//! What is said and drawn of a GPU cluster.

mod batch;
mod document;
mod floor;
mod groups;
mod lights;
mod loads;
mod picture;
#[cfg(test)]
mod tests;

pub(crate) use floor::{Floor, Place};
pub(crate) use groups::Groups;
