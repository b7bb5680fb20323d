//! The list of back ends, and how each is loaded.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{back_end::Library, cuda::Cuda, host::HostMemory, nvml::Nvml, pjrt::Pjrt, sysfs::Sysfs};
use crate::base::diagnostic::Result;
use crate::machine::topology::TpuTopology;

/// A back end, with what a child process needs to load it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Setup {
    Host,
    Sysfs { root: PathBuf },
    Nvml,
    Cuda,
    Pjrt { plugin: PathBuf, slice: Option<TpuTopology> },
}

impl Setup {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Sysfs { .. } => "sysfs",
            Self::Nvml => "NVML",
            Self::Cuda => "CUDA",
            Self::Pjrt { .. } => "PJRT",
        }
    }

    /// Only ever called in a child process.
    pub(super) fn load(&self) -> Result<Box<dyn Library>> {
        Ok(match self {
            Self::Host => Box::new(HostMemory),
            Self::Sysfs { root } => Box::new(Sysfs::open(root)?),
            Self::Nvml => Box::new(Nvml::load()?),
            Self::Cuda => Box::new(Cuda::load()?),
            Self::Pjrt { plugin, slice } => Box::new(Pjrt::load(plugin, slice.clone())?),
        })
    }
}
