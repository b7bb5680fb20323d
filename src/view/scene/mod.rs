//! View data: scene.
