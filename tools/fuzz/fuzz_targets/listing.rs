//! Reads listings, and asks every question of the machine that comes out.
#![no_main]

use device_explorer::{Machine, MachineOptions, MeshOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A form feed separates listings that are to be combined.
    let listings = Vec::from_iter(bytes.splitn(3, |&byte| byte == 0x0c));
    let Ok(machine) = Machine::read(&listings, &MachineOptions::default()) else { return };
    let devices = machine.devices();
    assert!(devices["devices"].as_array().is_some_and(|devices| !devices.is_empty()));
    let _ = (machine.links(0), machine.topology(), machine.mesh(&MeshOptions::default()), machine.assign("1,1,1,1", 1));
});
