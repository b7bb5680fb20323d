//! One problem that a text shows, and the folding of its repeats.

use serde::{Deserialize, Serialize};

use crate::analysis::advice::Absence;
use crate::base::diagnostic::Diagnostic;
use crate::machine::device::DeviceName;

/// Past this many different problems, the rest are only counted.
pub(super) const MAX_FINDINGS: usize = 200;
const MAX_OTHER_SUBJECTS: usize = 20;
const MAX_OPS: usize = 200;

/// A finding as it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// Its subject is the node or resource that the text blames.
    pub diagnostic: Diagnostic,
    /// The problem in a few words.
    pub gist: String,
    pub culprit_ops: Vec<String>,
    /// How often the text has it, and the other nodes or resources that it names then.
    pub count: u64,
    pub other_subjects: Vec<String>,
    /// The line where it first is, from 1.
    pub line: u64,
    /// Labelled facts for a person.
    pub details: Vec<(String, String)>,
    pub target: Option<Target>,
    /// The same facts as the JSON object of `diagnose --json`.
    pub json: String,
}

/// Hardware or a mesh that a text names, in the form that the other views take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    pub label: String,
    /// A listing of devices.
    pub listing: Option<String>,
    /// A built-in name.
    pub source: Option<String>,
    pub mesh: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    NoSuchDevice,
    NoKernel,
    NoKernelOnDevice,
    GroupUnsatisfiable,
    ColocationTypeConflict,
    ColocationDeviceConflict,
    ResourceDeviceConflict,
    ResourceMoved,
    ResourceOnOtherDevice,
    XlaUnsupportedOp,
    MeshDeviceCount,
    MeshSliceCount,
    MeshNeedsSplit,
    MeshNotCuboid,
    DeviceOrder,
    DeviceSet,
    BufferOnOtherDevice,
    /// A headline whose reason is missing.
    #[default]
    Other,
}

/// What a text shows of one problem. `None` and an empty list mean that it does not show that.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Facts {
    pub kind: Kind,
    pub node: Option<String>,
    /// The node that it is tied to, or for JAX what holds each of two device lists.
    pub partners: Vec<String>,
    pub resource: Option<String>,
    pub requested: Option<DeviceName>,
    /// Such as `XLA_GPU_JIT`.
    pub xla_device: Option<String>,
    pub available: Vec<DeviceName>,
    pub available_types: Vec<String>,
    pub culprit_ops: Vec<String>,
    pub absence: Option<Absence>,
    pub dtype: Option<String>,
    pub accepted_dtypes: Vec<String>,
    /// Two that differ.
    pub devices: Vec<DeviceName>,
    pub have: Option<u64>,
    pub axis_size: Option<u64>,
    pub shape: Vec<i64>,
    pub missing: Option<Vec<[i64; 3]>>,
    /// The text of a JAX device list.
    pub listing: Option<String>,
    pub ids: Vec<Vec<i64>>,
    pub platforms: Vec<String>,
    /// The node is tied to ops of other types, so a culprit need not be its own op.
    pub is_group: bool,
    /// The part that names the culprits is missing or cut, so there may be more of them.
    pub is_partial: bool,
    /// Its words also occur as part of other errors, so it is reported only if nothing else is.
    pub is_weak: bool,
}

pub(super) struct Folded {
    pub facts: Facts,
    pub offset: usize,
    pub count: u64,
    pub other_subjects: Vec<String>,
}

/// Problems in the order of the text.
#[derive(Default)]
pub(super) struct Findings {
    pub folded: Vec<Folded>,
    pub left_out: u64,
}

/// Adds a name to a list of distinct ones.
pub(super) fn add_op(ops: &mut Vec<String>, op: &str) {
    if ops.len() < MAX_OPS && !ops.iter().any(|known| known == op) {
        ops.push(op.to_owned());
    }
}

impl Findings {
    pub(super) fn add(&mut self, facts: Facts, offset: usize) {
        let has_strong = self.folded.first().is_some_and(|first| !first.facts.is_weak);
        if facts.is_weak && has_strong {
            return;
        } else if !facts.is_weak && !has_strong {
            *self = Self::default();
        }
        if let Some(same) = self.folded.iter_mut().find(|earlier| facts.adds_nothing_to(&earlier.facts)) {
            same.count_repeat(facts.subject());
        } else if let Some(same) = self.folded.iter_mut().find(|earlier| earlier.facts.adds_nothing_to(&facts)) {
            let cut = std::mem::replace(&mut same.facts, facts);
            let subject = same.facts.subject().cloned();
            same.facts.node = cut.node.or(same.facts.node.take());
            same.facts.resource = cut.resource.or(same.facts.resource.take());
            same.count_repeat(subject.as_ref());
        } else if self.folded.len() < MAX_FINDINGS {
            self.folded.push(Folded { facts, offset, count: 1, other_subjects: Vec::new() });
        } else {
            self.left_out += 1;
        }
    }
}

impl Folded {
    fn count_repeat(&mut self, subject: Option<&String>) {
        self.count += 1;
        if let Some(subject) = subject.filter(|&subject| Some(subject) != self.facts.subject())
            && self.other_subjects.len() < MAX_OTHER_SUBJECTS
        {
            add_op(&mut self.other_subjects, subject);
        }
    }
}

impl Facts {
    pub(super) fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub(super) fn subject(&self) -> Option<&String> {
        self.node.as_ref().or(self.resource.as_ref())
    }

    /// Whether this is `other` again, but for the node or resource, or a copy of it that shows less.
    fn adds_nothing_to(&self, other: &Self) -> bool {
        fn within<T: PartialEq>(mine: &[T], theirs: &[T]) -> bool {
            mine.is_empty() || mine == theirs
        }
        let culprits_agree = || {
            let is_subset = || self.culprit_ops.iter().all(|op| other.culprit_ops.contains(op));
            if self.is_partial {
                // Rows that are cut off may be the ones that show that no GPU is registered.
                (other.absence.is_some() && other.culprit_ops.is_empty()) || is_subset()
            } else {
                self.culprit_ops.len() == other.culprit_ops.len() && self.absence == other.absence && is_subset()
            }
        };
        // These are told apart only by their last words.
        let is_cut_before_its_kind = match (self.kind, other.kind) {
            (Kind::NoSuchDevice, Kind::NoKernelOnDevice) => self.is_partial && !other.available.is_empty(),
            (Kind::DeviceOrder, Kind::DeviceSet) => self.platforms.len() < 2,
            _ => false,
        };
        (self.kind == other.kind || is_cut_before_its_kind)
            && within(self.requested.as_slice(), other.requested.as_slice())
            && within(self.xla_device.as_slice(), other.xla_device.as_slice())
            && within(self.absence.as_slice(), other.absence.as_slice())
            && within(self.dtype.as_slice(), other.dtype.as_slice())
            && within(self.have.as_slice(), other.have.as_slice())
            && within(self.axis_size.as_slice(), other.axis_size.as_slice())
            && within(self.missing.as_slice(), other.missing.as_slice())
            && within(&self.available, &other.available)
            && within(&self.available_types, &other.available_types)
            && within(&self.shape, &other.shape)
            && other.devices.starts_with(&self.devices)
            && other.ids.starts_with(&self.ids)
            && other.platforms.starts_with(&self.platforms)
            && culprits_agree()
    }
}

impl Kind {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::NoSuchDevice => "no_such_device",
            Self::NoKernel => "no_kernel",
            Self::NoKernelOnDevice => "no_kernel_on_device",
            Self::GroupUnsatisfiable => "group_unsatisfiable",
            Self::ColocationTypeConflict => "colocation_type_conflict",
            Self::ColocationDeviceConflict => "colocation_device_conflict",
            Self::ResourceDeviceConflict => "resource_device_conflict",
            Self::ResourceMoved => "resource_moved",
            Self::ResourceOnOtherDevice => "resource_on_other_device",
            Self::XlaUnsupportedOp => "xla_unsupported_op",
            Self::MeshDeviceCount => "mesh_device_count",
            Self::MeshSliceCount => "mesh_slice_count",
            Self::MeshNeedsSplit => "mesh_needs_split",
            Self::MeshNotCuboid => "mesh_not_cuboid",
            Self::DeviceOrder => "device_order",
            Self::DeviceSet => "device_set",
            Self::BufferOnOtherDevice => "buffer_on_other_device",
            Self::Other => "other",
        }
    }
}
