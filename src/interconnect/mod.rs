//! Paths between the GPUs of a host.
