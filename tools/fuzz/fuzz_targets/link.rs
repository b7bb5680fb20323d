//! Reads the fragment of a link.
#![no_main]

libfuzzer_sys::fuzz_target!(|fragment: &str| device_explorer::open_link(fragment));
