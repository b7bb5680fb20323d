//! The devices to place on, in TensorFlow's order of preference.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::DeviceId;
use super::specs::{Request, Spec, Specs};
use super::support::{DeviceType, Support};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::sort::Sort as _;
use crate::base::wording::{list, quoted};
use crate::machine::device::{DeviceName, ShortDevice};

pub(super) struct Machine {
    pub devices: Vec<DeviceName>,
    types: Vec<DeviceType>,
    /// Each device's full name, as a request and parsed.
    names: Vec<(Request, Spec)>,
    /// By type, then local before remote, then by name as text.
    preference: Vec<DeviceId>,
    /// For each choice of the five parts of a name: the devices in that order, by the hash of those parts.
    indices: [OnceCell<FxHashMap<u64, Vec<DeviceId>>>; 32],
    /// What an op would support if it had a kernel for every type that is present.
    pub present: Support,
    /// It exists only when a function is placed.
    pub default: Option<DeviceId>,
    /// Whether the local task came without the CPU that TensorFlow always has.
    pub added_cpu: bool,
    choices: FxHashMap<(Spec, Support), Option<DeviceId>>,
}

impl Machine {
    /// The task of the first device is the local one.
    pub(super) fn new(given: &[DeviceName], specs: &mut Specs) -> Result<Self> {
        let first = given
            .first()
            .ok_or_else(|| Diagnostic::error("no_devices", "the machine has no devices").hint("try `cpu=1,gpu=2`"))?;
        let cpu = cpu_beside(first);
        let added_cpu = !given.contains(&cpu);
        let mut seen = FxHashSet::default();
        let listed = added_cpu.then_some(&cpu).into_iter().chain(given);
        let devices: Vec<_> = listed.filter(|&device| seen.insert(specs.intern(device.clone()))).cloned().collect();
        let types: Vec<_> = devices.iter().map(DeviceType::of).collect();
        let name = |device: &DeviceName| (specs.request(device.to_string().as_bytes()), specs.intern(device.clone()));
        let names: Vec<_> = devices.iter().map(name).collect();
        let mut preference: Vec<_> = (0..devices.len() as DeviceId).collect();
        preference.small_sort_by_key(|&id| {
            let id = id as usize;
            (types[id] as u8, !devices[id].same_task(first), specs.text(names[id].0))
        });
        let present = types.iter().fold(Support::NONE, |support, &found| support.with(found, 0));
        let (indices, choices) = Default::default();
        Ok(Self { devices, types, names, preference, indices, present, default: None, added_cpu, choices })
    }

    /// Makes the best device that matches `wanted` the default, a local one if there is any.
    pub(super) fn choose_default(&mut self, wanted: &str) -> Result<DeviceId> {
        let name = self.parse(wanted)?;
        self.default = self.matching(&name).min_by_key(|&id| !self.name(id).same_task(self.local()));
        self.default.ok_or_else(|| {
            let some = list(self.devices.iter().take(9).map(DeviceName::label), "or");
            Diagnostic::error("usage", format!("no device matches the default device {}", quoted(wanted)))
                .hint(format!("choose one of this machine's, such as {some}"))
        })
    }

    /// Reads a device that a person names: as TensorFlow does, as `GPU:1`, or by the label that we print.
    pub(super) fn parse(&self, text: &str) -> Result<DeviceName> {
        if text.is_empty() || text.starts_with('/') {
            return text.parse();
        }
        if text.contains('/')
            && let Some(device) = self.devices.iter().find(|device| device.label().eq_ignore_ascii_case(text))
        {
            return Ok(device.clone());
        }
        let present: Vec<_> = self.devices.iter().filter_map(ShortDevice::of).collect();
        let numbered = text.contains(':');
        let spec = text.to_ascii_uppercase() + if numbered { "" } else { ":0" };
        let short = ShortDevice::parse(&spec, ShortDevice::default_among(&present)).map_err(|_| {
            Diagnostic::error("usage", format!("{} is not a device", quoted(text)))
                .hint("write it like GPU, GPU:1 or /job:worker/task:1/device:GPU:0")
        })?;
        let device_type = Some(short.kind.word().to_owned());
        Ok(DeviceName { device_type, id: numbered.then_some(short.ordinal), ..DeviceName::default() })
    }

    pub(super) fn name(&self, device: DeviceId) -> &DeviceName {
        &self.devices[device as usize]
    }

    pub(super) fn local(&self) -> &DeviceName {
        &self.devices[0]
    }

    pub(super) fn type_of(&self, device: DeviceId) -> DeviceType {
        self.types[device as usize]
    }

    pub(super) fn request(&self, device: DeviceId) -> Request {
        self.names[device as usize].0
    }

    pub(super) fn spec(&self, device: Option<DeviceId>) -> Spec {
        device.map_or(Spec::ANY, |device| self.names[device as usize].1)
    }

    /// The devices that a name selects, in order of preference.
    pub(super) fn matching<'a>(&'a self, name: &'a DeviceName) -> impl Iterator<Item = DeviceId> + 'a {
        let DeviceName { job, replica, task, device_type, id } = name;
        let set = [job.is_some(), replica.is_some(), task.is_some(), device_type.is_some(), id.is_some()];
        let key = |device: &DeviceName| {
            let task = (job.as_ref().and(device.job.as_ref()), replica.and(device.replica), task.and(device.task));
            FxBuildHasher.hash_one((task, device_type.as_ref().and(device.device_type.as_ref()), id.and(device.id)))
        };
        let index = self.indices[set.into_iter().fold(0, |bits, set| bits << 1 | usize::from(set))].get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            self.preference.iter().for_each(|&id| index.entry(key(self.name(id))).or_default().push(id));
            index
        });
        index.get(&key(name)).into_iter().flatten().copied().filter(|&id| name.selects(self.name(id)))
    }

    /// CPU:0 of a device's task, or the local one if that task lists none.
    pub(super) fn host_of(&self, device: DeviceId) -> DeviceId {
        let find = |beside| self.matching(&cpu_beside(beside)).next();
        find(self.name(device)).or_else(|| find(self.local())).unwrap_or(0)
    }

    pub(super) fn allows(&self, specs: &mut Specs, spec: Spec, support: Support, device: DeviceId) -> bool {
        support.has(self.type_of(device)) && specs.compatible(spec, self.spec(Some(device)))
    }

    /// The first candidate. Mirrors `ColocationGraph::FilterSupportedDevices`.
    pub(super) fn first(&mut self, specs: &Specs, spec: Spec, support: Support) -> Option<DeviceId> {
        if let Some(&known) = self.choices.get(&(spec, support)) {
            return known;
        }
        // A graph may ask for any number of devices that do not exist, so those are not remembered.
        self.matching(specs.name(spec)).next()?;
        let first = self.best(specs.name(spec), support);
        self.choices.insert((spec, support), first);
        first
    }

    pub(super) fn best(&self, name: &DeviceName, support: Support) -> Option<DeviceId> {
        let runs = |&id: &DeviceId| support.has(self.type_of(id));
        let by_priority = || self.matching(name).filter(runs).min_by_key(|&id| -support.priority(self.type_of(id)));
        self.default.filter(runs).filter(|&id| name.selects(self.name(id))).or_else(by_priority)
    }
}

fn cpu_beside(device: &DeviceName) -> DeviceName {
    DeviceName { device_type: Some("CPU".to_owned()), id: Some(0), ..device.task_name() }
}
