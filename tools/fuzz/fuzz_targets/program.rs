//! Reads compiled programs, and lays those that are for eight devices on a slice and on a host.
#![no_main]

use device_explorer::{Machine, MachineOptions, Program, ProgramOptions};

thread_local! {
    static MACHINES: [Machine; 2] =
        ["v5e:2x4", "dgx-h100"].map(|name| Machine::built_in(name, &MachineOptions::default()).unwrap());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(program) = Program::read(&[("", bytes)]) else { return };
    let mut options = ProgramOptions::default();
    options.shape = Some("a=2,b=-1".to_owned());
    MACHINES.with(|machines| {
        machines.iter().for_each(|machine| _ = program.report(Some(machine), Some(&program), &options));
    });
});
