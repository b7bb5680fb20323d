//! What `tpu-info` prints.

use super::formats::Format;

pub(super) static FORMATS: &[Format] = &[];
