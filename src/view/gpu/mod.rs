//! View data: gpu.
