//! Built-in machines.
