//! Meshes of devices: JAX's layout, what a layout costs, a better one, and TensorFlow's replica assignment.
//! A layout is a flat list of devices in the mesh's row-major order; a "position" is an index into it.

pub(crate) mod assign;
mod axis;
mod cost;
mod grid;
pub(crate) mod jax;
pub(crate) mod nearest;
pub(crate) mod nesting;
pub(crate) mod optimize;
pub(crate) mod plain;
pub(crate) mod python;
pub(crate) mod pytorch;
pub(crate) mod shape;
pub(crate) mod sharding;
pub(crate) mod spec;

pub(crate) use axis::{AxisKind, AxisReport, Reach, link_loads, report_axes};
pub(crate) use cost::Estimate;
pub(crate) use grid::{block_order, factorisations, groups, mesh_index, odometer, shown_axes, stride};
pub(crate) use shape::MeshAxis;
