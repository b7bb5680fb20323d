//! Hardware as data: what a machine has and how it is wired, and the ways to come by such a description.

pub(crate) mod cluster;
pub(crate) mod device;
pub(crate) mod interconnect;
pub(crate) mod listings;
pub(crate) mod platform;
pub(crate) mod presets;
pub(crate) mod snapshot;
pub(crate) mod topology;
