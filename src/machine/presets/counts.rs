//! `cpu=1,gpu=2`: one host of which only the number of devices is known.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{number, quoted};
use crate::machine::snapshot::{Device, Origin, Snapshot};

const MAX_COUNT: u32 = 1024;

pub(super) fn looks_like(name: &str) -> bool {
    name.split_once('=').is_some_and(|(kind, _)| kind.trim().bytes().all(|b| b.is_ascii_alphabetic()))
}

pub(super) fn build(name: &str) -> Result<Snapshot> {
    let (mut cpus, mut gpus) = (None, None);
    for part in name.split([',', '+']).map(str::trim).filter(|part| !part.is_empty()) {
        let refused = |why: &str| {
            Diagnostic::error("bad_counts", format!("{} {why}", quoted(part))).hint("write counts like `cpu=1,gpu=2`")
        };
        let (kind, count) = part.split_once('=').map_or((part, ""), |(kind, count)| (kind.trim(), count.trim()));
        if count.is_empty() || !count.bytes().all(|b| b.is_ascii_digit()) {
            return Err(refused("is not a count"));
        }
        let count = count.parse().ok().filter(|&count| count <= MAX_COUNT);
        let count = count.ok_or_else(|| refused(&format!("is too many: a host has at most {}", number(MAX_COUNT))))?;
        let slot = match kind {
            "cpu" | "cpus" if count == 0 => return Err(refused("leaves no CPU, and a host has at least one")),
            "cpu" | "cpus" => &mut cpus,
            "gpu" | "gpus" => &mut gpus,
            _ => {
                let problem = refused("cannot be counted: only `cpu` and `gpu` can");
                return Err(problem.hint("name a TPU slice by its generation, like `v5e:2x4` or `v5p-128`"));
            }
        };
        if slot.replace(count).is_some() {
            return Err(refused("counts its type twice"));
        }
    }
    let devices = |kind, count| (0..count).map(move |ordinal| Device::local(kind, ordinal, Origin::Simulated));
    Ok(Snapshot::of_devices(devices("CPU", cpus.unwrap_or(1)).chain(devices("GPU", gpus.unwrap_or(0))).collect()))
}
