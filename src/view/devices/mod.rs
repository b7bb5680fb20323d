//! View data: devices.
