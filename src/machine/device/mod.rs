//! The ways that frameworks name a device. Knows nothing of any machine.

mod name;
mod runtime;
mod short;

pub(crate) use name::{DeviceName, Merge};
pub(crate) use runtime::{ComputeCapability, RuntimeDevices};
pub(crate) use short::{DeviceKind, ShortDevice};
