//! TensorFlow device names, whole or partial. Mirrors `DeviceNameUtils` of TensorFlow 2.21.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;

/// `/job:J/replica:N/task:N/device:TYPE:N`, in which any part may be unset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(inline)]
pub(crate) struct DeviceName {
    pub job: Option<String>,
    pub replica: Option<i32>,
    pub task: Option<i32>,
    pub device_type: Option<String>,
    pub id: Option<i32>,
}

/// Whether a merge forgives a clash of type or id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Merge {
    Strict,
    Soft,
}

/// The part that two names set differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameClash {
    Job,
    Replica,
    Task,
    Type,
    Id,
}

impl DeviceName {
    /// A device of task `task` of `job`, replica 0.
    pub(crate) fn full(job: &str, task: i32, device_type: &str, id: i32) -> Self {
        Self {
            job: Some(job.to_owned()),
            replica: Some(0),
            task: Some(task),
            device_type: Some(device_type.to_owned()),
            id: Some(id),
        }
    }

    /// A device of a program that runs on one host.
    pub(crate) fn local(device_type: &str, id: i32) -> Self {
        Self::full("localhost", 0, device_type, id)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.job.is_some()
            && self.replica.is_some()
            && self.task.is_some()
            && self.device_type.is_some()
            && self.id.is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn has_type(&self, device_type: &str) -> bool {
        self.device_type.as_deref() == Some(device_type)
    }

    /// The job, replica and task alone.
    pub(crate) fn task_name(&self) -> Self {
        Self { job: self.job.clone(), replica: self.replica, task: self.task, device_type: None, id: None }
    }

    pub(crate) fn same_task(&self, other: &Self) -> bool {
        (&self.job, self.replica, self.task) == (&other.job, other.replica, other.task)
    }

    /// No part is set differently in the two.
    pub(crate) fn is_compatible(&self, other: &Self) -> bool {
        self.clash(other).is_none()
    }

    /// Every part set here is set alike in `device`.
    pub(crate) fn selects(&self, device: &Self) -> bool {
        fn covers<T: PartialEq>(wanted: &Option<T>, found: &Option<T>) -> bool {
            wanted.is_none() || wanted == found
        }
        covers(&self.job, &device.job)
            && covers(&self.replica, &device.replica)
            && covers(&self.task, &device.task)
            && covers(&self.device_type, &device.device_type)
            && covers(&self.id, &device.id)
    }

    /// This name with every part that `top` sets replaced by `top`'s.
    pub(crate) fn overlaid_with(&self, top: &Self) -> Self {
        Self {
            job: top.job.as_ref().or(self.job.as_ref()).cloned(),
            replica: top.replica.or(self.replica),
            task: top.task.or(self.task),
            device_type: top.device_type.as_ref().or(self.device_type.as_ref()).cloned(),
            id: top.id.or(self.id),
        }
    }

    /// The union of the two. A soft merge unsets a type or id that clashes; job, replica and task must always agree.
    pub(crate) fn merge(&self, other: &Self, merge: Merge) -> Result<Self, NameClash> {
        let union = self.overlaid_with(other);
        match (self.clash(other), merge) {
            (None, _) => Ok(union),
            (Some(NameClash::Type), Merge::Soft) => Ok(union.task_name()),
            (Some(NameClash::Id), Merge::Soft) => Ok(Self { id: None, ..union }),
            (Some(clash), _) => Err(clash),
        }
    }

    fn clash(&self, other: &Self) -> Option<NameClash> {
        fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
            a.is_some() && b.is_some() && a != b
        }
        [
            (differ(&self.job, &other.job), NameClash::Job),
            (differ(&self.replica, &other.replica), NameClash::Replica),
            (differ(&self.task, &other.task), NameClash::Task),
            (differ(&self.device_type, &other.device_type), NameClash::Type),
            (differ(&self.id, &other.id), NameClash::Id),
        ]
        .into_iter()
        .find_map(|(differs, clash)| differs.then_some(clash))
    }

    /// A short label for a person: `GPU:1` on the only host, else `worker/1/GPU:1`.
    pub(crate) fn label(&self) -> String {
        let (Some(job), Some(replica), Some(task), Some(device_type), Some(id)) =
            (&self.job, self.replica, self.task, &self.device_type, self.id)
        else {
            return self.to_string();
        };
        match (job.as_str(), replica, task) {
            ("localhost", 0, 0) => format!("{device_type}:{id}"),
            (_, 0, _) => format!("{job}/{task}/{device_type}:{id}"),
            _ => format!("{job}/{replica}/{task}/{device_type}:{id}"),
        }
    }

    fn read_part(&mut self, part: &str) -> Result<(), &'static str> {
        let (key, value) = part.split_once(':').ok_or("is not of the form key:value")?;
        match key {
            "job" => self.job = identifier(value)?,
            "replica" => self.replica = index(value)?,
            "task" => self.task = index(value)?,
            "device" => {
                let (device_type, id) = value.split_once(':').unwrap_or((value, "*"));
                (self.device_type, self.id) = (identifier(device_type)?, index(id)?);
            }
            "cpu" | "CPU" | "gpu" | "GPU" => {
                (self.device_type, self.id) = (Some(key.to_ascii_uppercase()), index(value)?)
            }
            _ => return Err("starts with none of job, replica, task, device, cpu and gpu"),
        }
        Ok(())
    }
}

fn identifier(text: &str) -> Result<Option<String>, &'static str> {
    let valid = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    match text {
        "*" => Ok(None),
        _ if valid => Ok(Some(text.to_owned())),
        _ => Err("needs a name that starts with a letter and goes on with letters, digits and `_`"),
    }
}

fn index(text: &str) -> Result<Option<i32>, &'static str> {
    match text.parse::<u64>() {
        // TensorFlow reads 64 bits and keeps the low 32.
        Ok(number) if !text.starts_with('+') => Ok(Some(number as i32)),
        _ if text == "*" => Ok(None),
        _ => Err("needs a whole number or `*`"),
    }
}

impl FromStr for DeviceName {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let mut name = Self::default();
        if text.is_empty() || text == "/" {
            return Ok(name);
        }
        let malformed = |why: &str| {
            Diagnostic::error("malformed_device", format!("{} is not a device name: {why}", quoted(text)))
                .hint("write it like /job:worker/replica:0/task:1/device:GPU:0; any part may be left out")
        };
        for part in text.strip_prefix('/').ok_or_else(|| malformed("it does not start with `/`"))?.split('/') {
            name.read_part(part).map_err(|why| match part {
                "" => malformed("it has a `/` with nothing after it"),
                _ => malformed(&format!("the part {} {why}", quoted(part))),
            })?;
        }
        Ok(name)
    }
}

/// The canonical form. As in TensorFlow, an id without a type is not printed.
impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(job) = &self.job {
            write!(f, "/job:{job}")?;
        }
        if let Some(replica) = self.replica {
            write!(f, "/replica:{replica}")?;
        }
        if let Some(task) = self.task {
            write!(f, "/task:{task}")?;
        }
        match (&self.device_type, self.id) {
            (Some(device_type), Some(id)) => write!(f, "/device:{device_type}:{id}"),
            (Some(device_type), None) => write!(f, "/device:{device_type}:*"),
            (None, _) => Ok(()),
        }
    }
}

serde_as_text!(DeviceName, |error: Diagnostic| error.message);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    fn name(text: &str) -> DeviceName {
        text.parse().unwrap()
    }

    #[test]
    fn old_and_reordered_forms_print_canonically() {
        assert_eq!(name("/gpu:1/job:worker").to_string(), "/job:worker/device:GPU:1");
        assert_eq!(name("/device:GPU:1/device:CPU").to_string(), "/device:CPU:*");
        assert_eq!(name("/device:*:3").id, Some(3));
        assert_eq!(name("/task:4294967295").task, Some(-1));
    }

    #[test]
    fn a_malformed_name_says_which_part_is_wrong() {
        for text in ["gpu:0", "/tpu:0", "/gpu:0/", "/job:1a", "/task:+1", "/device:GPU:0:1"] {
            assert!(text.parse::<DeviceName>().is_err(), "{text}");
        }
        assert!("/job:a/task:x".parse::<DeviceName>().unwrap_err().message.contains("`task:x` needs a whole number"));
    }

    #[test]
    fn only_a_soft_merge_forgives_type_and_id() {
        let merged = |a, b, merge| name(a).merge(&name(b), merge).map(String::from);
        assert_eq!(merged("/job:a", "/gpu:0", Merge::Strict).unwrap(), "/job:a/device:GPU:0");
        assert_eq!(merged("/gpu:0", "/gpu:1", Merge::Strict), Err(NameClash::Id));
        assert_eq!(merged("/gpu:0", "/gpu:1", Merge::Soft).unwrap(), "/device:GPU:*");
        assert_eq!(merged("/task:1/gpu:0", "/cpu:0", Merge::Soft).unwrap(), "/task:1");
        assert_eq!(merged("/job:a", "/job:b", Merge::Soft), Err(NameClash::Job));
    }

    #[test]
    fn selecting_is_stricter_than_being_compatible() {
        assert!(name("/job:a/gpu:0").is_compatible(&name("/gpu:0")));
        assert!(!name("/job:a/gpu:0").selects(&name("/gpu:0")));
        assert!(name("/gpu:0").selects(&DeviceName::local("GPU", 0)));
    }
}
