//! What `rocm-smi`, `amd-smi` and `rocminfo` print.

use super::formats::Format;

pub(super) static FORMATS: &[Format] = &[];
