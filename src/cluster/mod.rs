//! Many hosts as one machine.
