//! Which device types can run a node. Mirrors `SupportedDeviceTypesForNode`.

use std::hash::{Hash, Hasher};

use itertools::Itertools;

use super::kinds::{Class, Kind};
use crate::analysis::graph::{Item, Kernel, KernelDevice, Sort};
use crate::base::sort::Sorted as _;
use crate::base::wording::{joined, list};
use crate::machine::device::DeviceName;

/// In TensorFlow's order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DeviceType {
    Gpu,
    Cpu,
    /// TPU, XLA and plug-in devices. The registry says nothing of them, so any op might run there.
    Uncovered,
}

/// The kernel's priority for each type; negative where there is no kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Support([i8; 3]);

/// As one word, which is much faster than as a list.
impl Hash for Support {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(u32::from_le_bytes([self.0[0] as u8, self.0[1] as u8, self.0[2] as u8, 0]));
    }
}

impl DeviceType {
    pub(super) const COVERED: [Self; 2] = [Self::Gpu, Self::Cpu];

    pub(super) fn of(name: &DeviceName) -> Self {
        Self::COVERED.into_iter().find(|covered| name.has_type(covered.word())).unwrap_or(Self::Uncovered)
    }

    pub(super) fn word(self) -> &'static str {
        ["GPU", "CPU", "other"][self as usize]
    }
}

impl Support {
    pub(super) const NONE: Self = Self([-1; 3]);

    pub(super) fn of(kind: &Kind, present: Self) -> Self {
        if matches!(kind.class, Class::DirectCall | Class::Unknown) {
            return present;
        }
        if unset_constraint(kind, present).is_some() {
            return Self::NONE;
        }
        let mut support = present;
        for device_type in DeviceType::COVERED.into_iter().filter(|&found| present.has(found)) {
            let best =
                |device| kernels(kind, device).filter(|kernel| fits(kind, kernel, None)).map(|k| k.priority).max();
            let priority = best(kernel_device(device_type)).or_else(|| best(KernelDevice::Default));
            support = support.with(device_type, priority.unwrap_or(-1));
        }
        support
    }

    pub(super) fn with(mut self, device_type: DeviceType, priority: i8) -> Self {
        self.0[device_type as usize] = priority;
        self
    }

    pub(super) fn priority(self, device_type: DeviceType) -> i8 {
        self.0[device_type as usize]
    }

    pub(super) fn has(self, device_type: DeviceType) -> bool {
        self.priority(device_type) >= 0
    }

    /// The types of both, or `None` if they share none. Mirrors `Member::MergeSupportedDevices`.
    pub(super) fn intersect(self, other: Self) -> Option<Self> {
        if self == other && self != Self::NONE {
            return Some(self);
        }
        let shared = |a: Self, b: Self| Self(std::array::from_fn(|i| if b.0[i] < 0 { -1 } else { a.0[i] }));
        let (ours, theirs) = (shared(self, other), shared(other, self));
        let prioritised = |support: Self| support.0.iter().any(|&priority| priority > 0);
        let prefers_cpu = |support: Self| support.priority(DeviceType::Cpu) > support.priority(DeviceType::Gpu);
        let both = match (prioritised(ours), prioritised(theirs)) {
            (false, true) => theirs,
            (true, true) if prefers_cpu(ours) != prefers_cpu(theirs) => Self(ours.0.map(|priority| priority.min(0))),
            _ => ours,
        };
        (both != Self::NONE).then_some(both)
    }
}

fn kernel_device(device_type: DeviceType) -> KernelDevice {
    if device_type == DeviceType::Cpu { KernelDevice::Cpu } else { KernelDevice::Gpu }
}

fn kernels(kind: &Kind, device: KernelDevice) -> impl Iterator<Item = &Kernel> {
    kind.op.kernels.iter().filter(move |kernel| kernel.device == device && kernel.label == kind.label)
}

/// The kernels that a device type would try.
fn kernels_for(kind: &Kind, device_type: DeviceType) -> impl Iterator<Item = &Kernel> {
    kernels(kind, kernel_device(device_type)).chain(kernels(kind, KernelDevice::Default))
}

/// Whether the node meets every constraint of the kernel, but for any on the attribute `ignored`.
fn fits(kind: &Kind, kernel: &Kernel, ignored: Option<usize>) -> bool {
    kernel.constraints.iter().all(|(attr, allowed)| Some(*attr) == ignored || holds(kind, *attr, allowed))
}

fn holds(kind: &Kind, attr: usize, allowed: &[Item]) -> bool {
    kind.settings[attr].as_ref().is_some_and(|items| items.iter().all(|item| allowed.contains(item)))
}

/// Whether the op has any kernel on a type that is present, whatever its constraints.
pub(super) fn has_any_kernel(kind: &Kind, present: Support) -> bool {
    DeviceType::COVERED.into_iter().any(|found| present.has(found) && kernels_for(kind, found).next().is_some())
}

/// An attribute that the node lacks, though a kernel that otherwise fits asks for it. TensorFlow's search ends there.
pub(super) fn unset_constraint(kind: &Kind, present: Support) -> Option<&str> {
    let types = DeviceType::COVERED.into_iter().filter(|&found| present.has(found));
    let first_unmet = |kernel: &Kernel| kernel.constraints.iter().find(|it| !holds(kind, it.0, &it.1)).map(|it| it.0);
    let tried = |found| {
        let has_own = kernels(kind, kernel_device(found)).any(|kernel| fits(kind, kernel, None));
        kernels_for(kind, found).filter(move |kernel| !has_own || kernel.device != KernelDevice::Default)
    };
    let mut unmet = types.flat_map(tried).filter_map(first_unmet);
    unmet.find(|&attr| kind.settings[attr].is_none()).map(|attr| &*kind.op.attrs[attr].name)
}

/// An attribute whose value the op itself does not allow, like `T=string`.
pub(super) fn disallowed_setting(kind: &Kind) -> Option<String> {
    let disallowed = |&attr: &usize| kind.op.attrs[attr].allowed.as_ref().is_some_and(|all| !holds(kind, attr, all));
    (0..kind.settings.len()).find(disallowed).map(|attr| setting(kind, attr))
}

fn setting(kind: &Kind, attr: usize) -> String {
    let definition = &kind.op.attrs[attr];
    let items = joined(kind.settings[attr].iter().flatten().map(|item| item.shown(definition.sort)), ",");
    if definition.sort == Sort::Types {
        format!("{}=[{items}]", definition.name)
    } else {
        format!("{}={items}", definition.name)
    }
}

/// Why a device type has no kernel for a node.
#[derive(Default)]
pub(super) struct Lack {
    /// The attributes that no kernel takes, like `T=int32`. `None` if the op has no kernel there at all.
    pub settings: Option<String>,
    /// The values of that attribute that have a kernel, if one attribute is to blame.
    pub alternatives: Option<String>,
}

impl Lack {
    pub(super) fn of(kind: &Kind, device_type: DeviceType) -> Self {
        let constraints = kernels_for(kind, device_type).flat_map(|kernel| &kernel.constraints);
        let constrained = constraints.map(|constraint| constraint.0).unique().collect_vec();
        for &attr in &constrained {
            let near = kernels_for(kind, device_type).filter(|kernel| fits(kind, kernel, Some(attr)));
            let allowed = near.flat_map(|kernel| &kernel.constraints).filter(|it| it.0 == attr).flat_map(|it| &it.1);
            let values = allowed.map(|item| item.shown(kind.op.attrs[attr].sort)).small_sorted().dedup().collect_vec();
            if !values.is_empty() {
                return Self { settings: Some(setting(kind, attr)), alternatives: Some(list(values, "and")) };
            }
        }
        let all = list(constrained.iter().map(|&attr| setting(kind, attr)), "and");
        let labelled = (!kind.label.is_empty()).then(|| format!("the label {}", kind.label));
        Self { settings: Some(all).filter(|all| !all.is_empty()).or(labelled), alternatives: None }
    }

    /// Like `MatMul has no GPU kernel for T=int32 (it has one for float32 and float64)`.
    pub(super) fn sentence(kind: &Kind, device_type: DeviceType) -> String {
        let Self { settings, alternatives } = Self::of(kind, device_type);
        let settings = settings.map(|settings| format!(" for {settings}")).unwrap_or_default();
        let alternatives = alternatives.map(|values| format!(" (it has one for {values})")).unwrap_or_default();
        format!("{} has no {} kernel{settings}{alternatives}", kind.op.name, device_type.word())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn priorities_survive_an_intersection_unless_they_disagree() {
        let both = |gpu, cpu| Support([gpu, cpu, -1]);
        assert_eq!(both(0, 0).intersect(both(1, 2)), Some(both(1, 2)));
        assert_eq!(both(2, 1).intersect(both(1, 2)), Some(both(0, 0)));
        assert_eq!(both(1, 2).intersect(both(-1, 0)), Some(both(-1, 2)));
        assert_eq!(both(0, -1).intersect(both(-1, 0)), None);
    }
}
