//! The devices that a program may use, with what is known of its GPUs. Mirrors MLIR's `tf::RuntimeDevices`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DeviceName;
use crate::base::wording::quoted;

/// Names in the order given, repeats kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RuntimeDevices {
    names: Vec<DeviceName>,
    capabilities: BTreeMap<DeviceName, ComputeCapability>,
}

/// An NVIDIA GPU's compute capability, written like `9.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(inline)]
pub(crate) struct ComputeCapability {
    pub major: u32,
    pub minor: u32,
}

impl RuntimeDevices {
    /// Appends a device. The first capability recorded for a name stays.
    pub(crate) fn add(&mut self, name: DeviceName, capability: Option<ComputeCapability>) {
        if let Some(capability) = capability {
            self.capabilities.entry(name.clone()).or_insert(capability);
        }
        self.names.push(name);
    }

    pub(crate) fn names(&self) -> &[DeviceName] {
        &self.names
    }

    pub(crate) fn gpu_metadata(&self, name: &DeviceName) -> Option<ComputeCapability> {
        self.capabilities.get(name).copied()
    }
}

impl FromStr for ComputeCapability {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('.')
            .and_then(|(major, minor)| Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? }))
            .ok_or_else(|| format!("{} is not a compute capability such as 9.0", quoted(text)))
    }
}

impl fmt::Display for ComputeCapability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

serde_as_text!(ComputeCapability);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn repeats_stay_and_the_first_capability_wins() {
        let (cpu, gpu) = (DeviceName::local("CPU", 0), DeviceName::local("GPU", 0));
        let mut devices = RuntimeDevices::default();
        devices.add(gpu.clone(), "7.0".parse().ok());
        devices.add(cpu.clone(), None);
        devices.add(gpu.clone(), "9.0".parse().ok());
        assert_eq!(devices.names(), [gpu.clone(), cpu.clone(), gpu.clone()]);
        assert_eq!(devices.gpu_metadata(&gpu), Some(ComputeCapability { major: 7, minor: 0 }));
        assert_eq!(devices.gpu_metadata(&cpu), None);
    }
}
