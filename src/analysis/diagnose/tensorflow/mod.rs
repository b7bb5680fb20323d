//! TensorFlow's errors and placement logs, as versions 0.6 to 2.21 word them.

pub(super) mod assignment;
pub(super) mod colocation;
mod dump;
pub(super) mod kernels;
mod op_report;
pub(super) mod placements;

/// How far one sentence of a message may reach. Python puts stack frames in the middle of some.
const SENTENCE: usize = 8 << 10;
