//! The machine as a program started on it would see it: without the hidden GPUs, and with the rest numbered from 0.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::{Device, Host, Origin, Snapshot};
use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sort as _;
use crate::base::wording::{counted, list, number};
use crate::machine::device::{DeviceName, RuntimeDevices, ShortDevice};

// Kinds of note.
pub(crate) const HIDDEN_FROM_CUDA: &str = "hidden_from_cuda";
pub(crate) const CUDA_NOT_ASKED: &str = "cuda_not_asked";
pub(crate) const RENUMBERED: &str = "gpus_renumbered";

/// More than this are counted and not named.
const MOST_NAMED: usize = 8;

impl Snapshot {
    /// The devices as a TensorFlow program would be given them.
    pub(crate) fn runtime_devices(&self) -> RuntimeDevices {
        let mut devices = RuntimeDevices::default();
        for (name, device) in self.hosts.iter().flat_map(Host::program_devices) {
            devices.add(name.into_owned(), device.compute_capability);
        }
        devices
    }

    /// The local host's device that X10 would use if none were chosen.
    pub(crate) fn default_device(&self) -> Option<&Device> {
        let devices = self.hosts.first()?.program_devices();
        let (short, devices): (Vec<_>, Vec<_>) =
            devices.filter_map(|(name, device)| Some((ShortDevice::of(&name)?, device))).unzip();
        let default = ShortDevice::default_among(&short);
        Some(devices[short.iter().position(|&device| device == default)?])
    }

    /// What an answer about a program's devices must add: which GPUs are left out and why, and which is which.
    pub(crate) fn program_notes(&self) -> Vec<Diagnostic> {
        let mut notes = Vec::from_iter(self.notes.iter().filter(|note| note.kind == CUDA_NOT_ASKED).cloned());
        notes.extend(left_out(self.devices()).map(|message| Diagnostic::warning("hidden_gpus", message)));
        let mut renumbered = self.hosts.iter().filter_map(|host| {
            let gpus = host.changed_gpus()?;
            gpus.iter().zip(0..).any(|(gpu, place)| gpu.ordinal() != place).then_some(gpus)
        });
        if let Some(gpus) = renumbered.next() {
            let more = Some(renumbered.count()).filter(|&more| more > 0);
            let more = more.map(|more| format!(", and likewise on {}", counted(more, "more host"))).unwrap_or_default();
            let message = format!("a program numbers its GPUs from 0, in the order {}{more}", named(&gpus));
            notes.push(Diagnostic::note(RENUMBERED, message));
        }
        notes
    }

    /// The source's warnings and [`Self::program_notes`], for an answer about where a program's work goes.
    pub(crate) fn program_warnings(&self) -> Vec<Diagnostic> {
        let is_said_below = |note: &Diagnostic| [HIDDEN_FROM_CUDA, CUDA_NOT_ASKED].contains(&note.kind.as_str());
        let warnings = self.warnings().into_iter().filter(|note| !is_said_below(note));
        warnings.chain(self.program_notes()).chain(self.faults()).collect()
    }

    /// The hosts and devices that an answer counts on, though they have a problem.
    fn faults(&self) -> Option<Diagnostic> {
        let mut faults = self.hosts.iter().flat_map(|host| {
            let devices = host.devices.iter().filter(|device| device.hidden.is_none());
            let devices = devices.filter_map(|device| Some((device.name.label(), device.problem.as_ref()?)));
            host.problem.iter().map(|problem| (host.label(), problem)).chain(devices)
        });
        let (name, problem) = faults.next()?;
        let more = Some(faults.count()).filter(|&more| more > 0).map(|more| format!(", and {} more", number(more)));
        let message = format!("this counts on {name}, which has a problem ({problem}){}", more.unwrap_or_default());
        Some(Diagnostic::warning("faulty_devices", message).hint("the list of devices names every problem"))
    }

    /// The first release saved only a note of the GPUs that CUDA did not show.
    pub(super) fn with_noted_gpus_hidden(mut self) -> Self {
        if let [host] = &mut self.hosts[..]
            && self.notes.iter().any(|note| note.kind == HIDDEN_FROM_CUDA)
            && host.gpus().all(|gpu| gpu.hidden.is_none())
        {
            for gpu in host.devices.iter_mut().filter(|it| it.name.has_type("GPU") && it.cuda_ordinal.is_none()) {
                gpu.hidden = Some("CUDA does not show it".to_owned());
            }
        }
        self
    }
}

impl Host {
    /// The devices that a program gets, each with the name that it has there.
    pub(crate) fn program_devices(&self) -> impl Iterator<Item = (Cow<'_, DeviceName>, &Device)> {
        let changed = self.changed_gpus();
        let is_as_listed = changed.is_none();
        let kept = self.devices.iter().filter(move |device| is_as_listed || !device.name.has_type("GPU"));
        let gpus = changed.into_iter().flatten().zip(0..);
        kept.map(|device| (Cow::Borrowed(&device.name), device))
            .chain(gpus.map(|(gpu, id)| (Cow::Owned(DeviceName { id: Some(id), ..gpu.name.clone() }), gpu)))
    }

    /// The GPUs that a program gets, in its order, unless those are all of them under their own numbers.
    pub(crate) fn changed_gpus(&self) -> Option<Vec<&Device>> {
        let shown = || self.gpus().filter(|gpu| gpu.hidden.is_none());
        let is_ordered = shown().all(|gpu| gpu.runtime_ordinal().is_some());
        let place = |gpu: &Device| gpu.runtime_ordinal().filter(|_| is_ordered).unwrap_or(gpu.ordinal());
        self.gpus().any(|gpu| gpu.hidden.is_some() || place(gpu) != gpu.ordinal()).then(|| {
            let mut gpus = Vec::from_iter(shown());
            gpus.small_sort_by_key(|gpu| place(gpu));
            gpus
        })
    }

    /// Which of its GPUs a program does not get, and why.
    pub(crate) fn left_out(&self) -> Option<String> {
        left_out(self.devices.iter())
    }
}

impl Device {
    /// CUDA's or HIP's number for it on a machine that was measured. In a listing, that is some other program's.
    pub(crate) fn runtime_ordinal(&self) -> Option<u32> {
        self.cuda_ordinal.or(self.hip_ordinal).filter(|_| self.origin == Origin::Measured)
    }
}

fn left_out<'a>(devices: impl Iterator<Item = &'a Device>) -> Option<String> {
    let mut by_reason = IndexMap::<_, Vec<_>>::new();
    for (why, device) in devices.filter_map(|device| Some((device.hidden.as_ref()?, device))) {
        by_reason.entry(why).or_default().push(device);
    }
    let groups = by_reason.iter().take(MOST_NAMED).map(|(why, gpus)| format!("{} ({why})", named(gpus)));
    let rest = by_reason.values().skip(MOST_NAMED).map(Vec::len).sum::<usize>();
    let groups = groups.chain((rest > 0).then(|| counted(rest, "more GPU")));
    (!by_reason.is_empty()).then(|| format!("a program does not get {}", list(groups, "or")))
}

fn named(gpus: &[&Device]) -> String {
    let rest = gpus.len().checked_sub(MOST_NAMED).filter(|&rest| rest > 0).map(|rest| format!("{rest} more"));
    list(gpus.iter().take(MOST_NAMED).map(|gpu| gpu.name.label()).chain(rest), "and")
}
