//! What every layer uses. Knows nothing of devices.

pub(crate) mod csv;
pub(crate) mod diagnostic;
pub(crate) mod progress;
pub(crate) mod sort;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod wire;
pub(crate) mod wording;
