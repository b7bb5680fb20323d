//! The WebSocket between the page and the native platform.
