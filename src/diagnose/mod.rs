//! Pasted errors and logs.
