//! What TensorFlow and JAX would do on a machine, and why. Each analysis is a function of its inputs.

pub(crate) mod advice;
pub(crate) mod collectives;
pub(crate) mod diagnose;
pub(crate) mod graph;
pub(crate) mod health;
pub(crate) mod mesh;
pub(crate) mod model_file;
pub(crate) mod placement;
pub(crate) mod program;
