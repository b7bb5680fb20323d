//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Runs a property on the same cases every time, and writes no file.
pub(crate) fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
