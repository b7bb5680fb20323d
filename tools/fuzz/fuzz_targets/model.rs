//! Reads a model and places it.
#![no_main]

use std::sync::LazyLock;

use device_explorer::{Machine, MachineOptions, Model, PlaceOptions};

static MACHINE: LazyLock<Machine> = LazyLock::new(|| Machine::built_in("gpu=2", &MachineOptions::default()).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Model::new(bytes).place(&MACHINE, &PlaceOptions::default());
});
