//! The one way to anything live.
