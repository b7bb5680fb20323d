//! View data: placement.
