//! What the Linux tools for PCI and InfiniBand print.

use super::formats::Format;

pub(super) static FORMATS: &[Format] = &[];
