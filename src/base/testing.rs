//! What the unit tests share.

// With `test` imported from here, a module's tests run on both targets.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use std::prelude::v1::test;

use proptest::test_runner::{Config, RngSeed};
#[cfg(target_arch = "wasm32")]
pub(crate) use wasm_bindgen_test::wasm_bindgen_test as test;

/// Runs a property on the same cases every time, and writes no file.
pub(crate) fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
