//! Small programs, written out by hand for one rule each. `tests/programs` has those that JAX compiled.

mod checks;
mod findings;
mod laying;
mod loops;
mod reading;

use super::*;
use crate::api::machine::{self, MachineOptions, Source};
use crate::api::run;

/// `callees` stand before the entry, whose last instruction is made its root.
fn module(devices: u32, callees: &str, entry: &str) -> String {
    let (body, root) = entry.trim().rsplit_once('\n').unwrap_or(("", entry));
    format!(
        "HloModule step, is_scheduled=true, num_partitions={devices}\n\n{callees}\nENTRY main {{\n{body}\nROOT {}\n}}\n",
        root.trim()
    )
}

/// A collective of `x` that `line` of train.py causes.
fn line(line: u32, shape: &str, kind: &str, members: &str) -> String {
    let members = match kind {
        "collective-permute" => format!("source_target_pairs={members}"),
        "all-to-all" | "collective-broadcast" => format!("replica_groups={members}"),
        _ => format!("replica_groups={members}, use_global_device_ids=true"),
    };
    format!(
        "c{line} = {shape} {kind}(x), channel_id=1, {members}, metadata={{source_file=\"/a/train.py\" source_line={line}}}\n"
    )
}

/// A program whose one parameter `x` has a million elements.
fn sending(devices: u32, lines: &[String]) -> String {
    module(devices, "", &format!("x = f32[1000000] parameter(0)\n{}", lines.concat()))
}

fn read(text: &str) -> Result<Program> {
    open(&[("", text.as_bytes())])
}

fn refusal(text: &str) -> String {
    read(text).err().expect("it was read").to_string()
}

fn shaped(shape: &str) -> ProgramOptions {
    ProgramOptions { shape: Some(shape.to_owned()), ..ProgramOptions::default() }
}

/// A name, and perhaps ` x2` for its slices or hosts.
fn machine(name: &str) -> Snapshot {
    let (name, count) = name.split_once(" x").map_or((name, None), |(name, count)| (name, count.parse().ok()));
    let (slices, hosts) = if name.contains(':') { (count, None) } else { (None, count) };
    let options = MachineOptions { slices, hosts, ..MachineOptions::default() };
    machine::open(Source::Name(name), &options, &Session::default()).unwrap()
}

fn ask(text: &str, options: &ProgramOptions, on: Option<&str>) -> Result<ProgramReport> {
    let machine = on.map(machine);
    run(options, Programs { program: &read(text)?, against: None, machine: machine.as_ref() }, &mut Session::default())
}

fn report(text: &str) -> ProgramReport {
    ask(text, &ProgramOptions::default(), None).unwrap()
}

fn kinds(diagnostics: &[crate::base::diagnostic::Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|it| &*it.kind).collect()
}
