//! TensorFlow graphs and registries.
