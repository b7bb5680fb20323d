//! View data: torus.
