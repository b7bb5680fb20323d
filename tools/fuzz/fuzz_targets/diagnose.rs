//! Reads errors and logs.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = device_explorer::diagnose(bytes);
});
