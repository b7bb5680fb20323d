//! Machine descriptions as people paste them.
