//! Meshes on a slice.
