//! The one cost model: what a collective asks of the links, how long it takes, and what limits it.
//!
//! [`Traffic::of`] takes any groups of TPU devices, and [`GpuTraffic::of`] any groups of GPUs. Each gives a [`Time`] for
//! an operation and a size. [`Fabric::route`] does either, and also gives the bytes on each link. Knows nothing of where the
//! groups come from, be it a mesh or a program.

mod gpu;
mod operation;
mod routed;
mod torus;

pub(crate) use gpu::{GpuTraffic, Level};
pub(crate) use operation::{Algorithm, Limit, Operation, Time};
pub(crate) use routed::{Exchange, Fabric, Link, LinkKind};
pub(crate) use torus::{LinkCounter, LinkLoad, Traffic, Wiring, transfer_seconds};
