//! The short `TYPE:ordinal` device of X10 and torch_xla. Mirrors `swift_xla::Device`.

use std::cell::Cell;
use std::fmt;

use super::DeviceName;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;

/// In the order by which devices sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum DeviceKind {
    #[default]
    Cpu,
    Gpu,
    Tpu,
    RemoteTpu,
}

/// Sorts by kind, then ordinal. Nothing checks that the device exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ShortDevice {
    pub kind: DeviceKind,
    pub ordinal: i32,
}

thread_local! {
    static CURRENT: Cell<Option<ShortDevice>> = const { Cell::new(None) };
}

impl DeviceKind {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Tpu => "TPU",
            Self::RemoteTpu => "REMOTE_TPU",
        }
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        [Self::Cpu, Self::Gpu, Self::Tpu, Self::RemoteTpu].into_iter().find(|kind| kind.word() == word)
    }
}

impl ShortDevice {
    /// Reads `GPU:1`. The empty spec is `default`, and `:1` borrows its kind.
    pub(crate) fn parse(spec: &str, default: Self) -> Result<Self> {
        if spec.is_empty() {
            return Ok(default);
        }
        let malformed = |why: &str| {
            Diagnostic::error("malformed_device", format!("{} is not a device: {why}", quoted(spec)))
                .hint("write TYPE:ordinal, with CPU, GPU, TPU or REMOTE_TPU as the type")
        };
        let (kind, ordinal) = spec
            .split_once(':')
            .filter(|(_, ordinal)| !ordinal.contains(':'))
            .ok_or_else(|| malformed("it needs exactly one colon"))?;
        let ordinal = leading_integer(ordinal).ok_or_else(|| malformed("its ordinal is not a number"))?;
        let kind = if kind.is_empty() { Some(default.kind) } else { DeviceKind::from_word(kind) };
        Ok(Self { kind: kind.ok_or_else(|| malformed("its type is unknown"))?, ordinal })
    }

    /// The short form of a name whose type and id are set.
    pub(crate) fn of(name: &DeviceName) -> Option<Self> {
        Some(Self { kind: DeviceKind::from_word(name.device_type.as_deref()?)?, ordinal: name.id? })
    }

    /// The default among one worker's devices: the lowest TPU, else GPU, else CPU; but `GPU:0` wins even over a TPU.
    pub(crate) fn default_among(devices: &[Self]) -> Self {
        let lowest = |kind| devices.iter().copied().filter(|device| device.kind == kind).min();
        lowest(DeviceKind::Gpu)
            .filter(|gpu| gpu.ordinal == 0)
            .or_else(|| [DeviceKind::Tpu, DeviceKind::Gpu, DeviceKind::Cpu].into_iter().find_map(lowest))
            .unwrap_or_default()
    }

    /// This thread's current device: `default` until one is set. A new thread does not inherit it.
    pub(crate) fn current_or(default: Self) -> Self {
        CURRENT.get().unwrap_or(default)
    }

    /// Sets or clears this thread's current device, and returns the one that was set before.
    pub(crate) fn set_current(device: Option<Self>) -> Option<Self> {
        CURRENT.replace(device)
    }

    /// Runs `work` with `device` current. Elements of one page share a thread, so each lends its choice to it this way.
    pub(crate) fn with_current<T>(device: Option<Self>, work: impl FnOnce() -> T) -> T {
        let before = Self::set_current(device);
        let result = work();
        Self::set_current(before);
        result
    }
}

/// As `std::stoi`: blanks and a sign may come first, and anything may follow the digits.
fn leading_integer(text: &str) -> Option<i32> {
    let text = text.trim_ascii_start();
    let sign = usize::from(text.starts_with(['+', '-']));
    let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
    text[..sign + digits].parse().ok()
}

impl fmt::Display for ShortDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind.word(), self.ordinal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    fn device(spec: &str) -> ShortDevice {
        ShortDevice::parse(spec, ShortDevice { kind: DeviceKind::Tpu, ordinal: 2 }).unwrap()
    }

    #[test]
    fn specs_borrow_from_the_default_and_read_ordinals_loosely() {
        assert_eq!(
            ["", ":3", "GPU: 2x", "GPU:-1"].map(|s| device(s).to_string()),
            ["TPU:2", "TPU:3", "GPU:2", "GPU:-1"]
        );
        for spec in ["gpu:0", "GPU", "GPU:0:1", "GPU:x", "GPU:99999999999"] {
            assert!(ShortDevice::parse(spec, ShortDevice::default()).is_err(), "{spec}");
        }
    }

    #[test]
    fn devices_sort_by_kind_then_ordinal() {
        let distinct: std::collections::HashSet<_> =
            ["REMOTE_TPU:0", "GPU:10", "GPU:2", "GPU:2", "CPU:5"].map(device).into();
        let mut sorted = Vec::from_iter(distinct);
        sorted.sort();
        assert_eq!(sorted, ["CPU:5", "GPU:2", "GPU:10", "REMOTE_TPU:0"].map(device));
    }

    #[test]
    fn the_default_is_the_lowest_of_the_best_kind() {
        let default = |specs: &[&str]| ShortDevice::default_among(&Vec::from_iter(specs.iter().map(|s| device(s))));
        assert_eq!(default(&["CPU:0", "TPU:5", "TPU:4"]), device("TPU:4"));
        assert_eq!(default(&["TPU:0", "GPU:0"]), device("GPU:0"));
        assert_eq!(default(&[]), device("CPU:0"));
    }

    #[cfg(not(target_arch = "wasm32"))]
    #[test]
    fn the_current_device_belongs_to_one_thread_and_is_restored() {
        let cpu = ShortDevice::default();
        ShortDevice::with_current(Some(device("GPU:1")), || {
            assert_eq!(ShortDevice::current_or(cpu), device("GPU:1"));
            assert_eq!(std::thread::spawn(move || ShortDevice::current_or(cpu)).join().unwrap(), cpu);
        });
        assert_eq!(ShortDevice::current_or(cpu), cpu);
    }
}
