//! The inventories of Kubernetes and Slurm. Each node is a host.

use super::formats::Format;

pub(super) static FORMATS: &[Format] = &[];
