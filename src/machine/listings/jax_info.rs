//! `jax.print_environment_info()`, which counts the devices and lists few of them or none.

use super::fault::{Fault, Result};
use super::marks::Marks;
use super::{roster, scan};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::quoted;
use crate::machine::device::DeviceName;
use crate::machine::snapshot::{Device, MAX_DEVICES, Snapshot};
use crate::machine::topology::Generation;

pub(super) struct Summary<'a> {
    pub total: usize,
    /// How many of them each process has.
    local: usize,
    /// JAX's `device_kind`.
    kind: Option<&'a str>,
    piece: &'a str,
}

impl<'a> Summary<'a> {
    /// Takes text whose lines are joined.
    pub(super) fn find(text: &'a str, marks: &mut Marks) -> Result<Option<Self>> {
        let Some(summary) = Self::of_new_form(text).or_else(|| Self::of_old_form(text)) else { return Ok(None) };
        Fault::check_limit(summary.piece, summary.total, MAX_DEVICES, "device")?;
        marks.used(summary.piece);
        Ok(Some(summary).filter(|it| (1..=it.total).contains(&it.local)))
    }

    /// `device info: TPU v5 lite-8, 8 local devices`
    fn of_new_form(text: &'a str) -> Option<Self> {
        let (piece, _) = scan::head(scan::after(text, "device info: ")?, 120).split_once(" local devices")?;
        let (rest, local) = piece.rsplit_once(", ")?;
        let (kind, total) = rest.rsplit_once('-')?;
        Some(Self { total: total.parse().ok()?, local: local.parse().ok()?, kind: Some(kind), piece })
    }

    /// `jax.devices (8 total, 8 local): […]`
    fn of_old_form(text: &'a str) -> Option<Self> {
        let (piece, _) = scan::head(scan::after(text, "jax.devices (")?, 40).split_once(" local)")?;
        let (total, local) = piece.split_once(" total, ")?;
        Some(Self { total: total.parse().ok()?, local: local.parse().ok()?, kind: None, piece })
    }

    pub(super) fn generation(&self) -> Option<Generation> {
        Generation::from_kind(self.kind?)
    }

    /// `listed` is the type of the devices that the text lists, if it lists any.
    pub(super) fn describe(&self, listed: Option<&'static str>) -> Result<Snapshot> {
        let device_type = match (listed, self.kind.unwrap_or_default()) {
            (Some(listed), _) => listed,
            (_, "cpu") => "CPU",
            (_, kind) if kind.starts_with("TPU") => "TPU",
            (_, kind) if scan::is_gpu_model(kind) || kind.starts_with("Metal") => "GPU",
            (_, "") => return Err(Fault::cut(self.piece, "no device follows their number")),
            (_, kind) => {
                return Err(Fault::malformed(
                    self.piece,
                    format!("{} is no kind of device that is known", quoted(kind)),
                ));
            }
        };
        // Under Slurm each GPU has a process of its own, and so the number of processes is not that of the hosts.
        let is_one_each = device_type == "GPU" && self.local == 1 && self.total > 1;
        let local = if is_one_each { self.total } else { self.local };
        let job = if local == self.total { "localhost" } else { "worker" };
        let device = |id: usize| Device {
            model: self.kind.filter(|_| device_type != "CPU").and_then(scan::known),
            ..roster::named(DeviceName::full(job, (id / local) as i32, device_type, (id % local) as i32))
        };
        let mut snapshot = Snapshot::of_devices((0..self.total).map(device).collect());
        if let Some(generation) = self.generation().filter(|_| device_type == "TPU") {
            snapshot.set_generation(generation)?;
        }
        snapshot.notes.extend(is_one_each.then(hosts_unknown));
        snapshot.notes.extend((device_type == "TPU").then(|| {
            Diagnostic::note("no_coordinates", "the text counts the TPU devices, and does not tell how they are wired")
                .hint("`print(jax.devices())` gives their coordinates")
        }));
        Ok(snapshot)
    }
}

pub(super) fn hosts_unknown() -> Diagnostic {
    Diagnostic::note("hosts_unknown", "the list does not tell which host has which GPU, so all are shown on one")
        .hint("`srun device-explorer snapshot` describes each host")
}
