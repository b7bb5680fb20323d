//! Hosts that differ from the others of their job.

use itertools::Itertools;

use crate::base::wording::{bytes, counted, list, number};
use crate::machine::snapshot::{Device, Host, Link, LinkClass, Snapshot};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outlier {
    /// An index into the snapshot's hosts.
    pub host: usize,
    /// Such as `7 GPUs, where 15 of 16 hosts have 8 GPUs`.
    pub differences: Vec<String>,
}

/// A fact in words that follow "has", and the place on the host that it is about.
type Fact = Option<(String, String)>;

/// Each is a host's worst case and not a total, so that a missing GPU is one difference and not ten.
const FACTS: [fn(&Host) -> Fact; 11] = [
    |host| plain(counted(host.gpus().count(), "GPU")),
    |host| plain(counted(host.devices.iter().filter(|device| device.name.has_type("TPU")).count(), "TPU device")),
    models,
    |host| least(host, |gpu| gpu.memory_bytes, |size| format!("{} of GPU memory", bytes(size))),
    slowest_link,
    |host| least(host, |gpu| Some(gpu.pcie?.width.or(gpu.pcie?.max_width)?.into()), |lanes| format!("PCIe x{lanes}")),
    // An idle GPU drops to a lower generation, so only the most that it can do tells.
    |host| least(host, |gpu| Some(gpu.pcie?.max_generation?.into()), |generation| format!("PCIe {generation}.0")),
    |host| plain(format!("driver {}", host.driver_version.as_ref()?)),
    |host| plain(counted(Some(host.nics.len()).filter(|&count| count > 0)?, "network card")),
    // Hosts of one make differ by a few megabytes.
    |host| plain(format!("about {} of memory", bytes(installed_size(host.devices[0].memory_bytes?)))),
    direct_nvlinks,
];

/// In the order of the hosts. A fact that a host's source does not tell is no difference.
pub(crate) fn outliers(snapshot: &Snapshot) -> Vec<Outlier> {
    if snapshot.hosts.len() < 2 {
        return Vec::new();
    }
    let mut differences = Vec::from_iter(snapshot.hosts.iter().map(problems));
    let jobs =
        snapshot.hosts.iter().zip(0..).filter_map(|(host, index)| Some((&host.devices.first()?.name.job, index)));
    for members in jobs.into_group_map().values() {
        for (kind, fact) in FACTS.iter().enumerate() {
            // The total of NVLinks is worth a word only where nothing else explains it.
            let is_due = |host: &&usize| kind + 1 < FACTS.len() || differences[**host].is_empty();
            let facts = members.iter().filter(is_due).filter_map(|&host| Some((host, fact(&snapshot.hosts[host])?)));
            compare(&Vec::from_iter(facts), &mut differences);
        }
    }
    let outliers = differences.into_iter().enumerate().filter(|(_, differences)| !differences.is_empty());
    outliers.map(|(host, differences)| Outlier { host, differences }).collect()
}

/// The commonest value is the usual one. In a tie it is the earliest.
fn compare(facts: &[(usize, (String, String))], differences: &mut [Vec<String>]) {
    let counts = facts.iter().map(|(_, (value, _))| value.as_str()).counts();
    let Some(usual) = facts.iter().rev().map(|(_, (value, _))| value.as_str()).max_by_key(|value| counts[value]) else {
        return;
    };
    let have = if counts[usual] == 1 { "has" } else { "have" };
    let others = format!("{} of {} hosts {have} {usual}", number(counts[usual]), number(facts.len()));
    for (host, (value, place)) in facts.iter().filter(|(_, (value, _))| value != usual) {
        differences[*host].push(format!("{value}{place}, where {others}"));
    }
}

fn plain(value: String) -> Fact {
    Some((value, String::new()))
}

fn problems(host: &Host) -> Vec<String> {
    let problem = |device: &Device| {
        Some(format!("a problem with {}:{}: {}", device.device_type(), device.ordinal(), device.problem.as_ref()?))
    };
    host.devices.iter().filter_map(problem).collect()
}

fn models(host: &Host) -> Fact {
    let models = host.gpus().filter_map(|gpu| gpu.model.as_deref()).sorted().dedup().collect_vec();
    (!models.is_empty()).then(|| list(models, "and")).and_then(plain)
}

fn least(host: &Host, measure: fn(&Device) -> Option<u64>, words: fn(u64) -> String) -> Fact {
    let least = host.gpus().filter_map(measure).min()?;
    let gpus = Vec::from_iter(host.gpus().filter(|gpu| measure(gpu) == Some(least)).map(Device::ordinal));
    let place = match gpus.len() {
        count if count == host.gpus().count() => String::new(),
        1 => format!(" on GPU {}", gpus[0]),
        _ => format!(" on GPUs {}", list(gpus, "and")),
    };
    Some((words(least), place))
}

fn slowest_link(host: &Host) -> Fact {
    let first = host.links.iter().min_by_key(|link| link.class.rank())?;
    let slow = Vec::from_iter(host.links.iter().filter(|link| link.class == first.class));
    let is_on_all = |gpu: &u32| slow.iter().all(|link| link.a == *gpu || link.b == *gpu);
    let place = match [first.a, first.b].into_iter().find(is_on_all) {
        _ if slow.len() == 1 => format!(" (GPU {} to GPU {})", first.a, first.b),
        Some(gpu) => format!(" (to GPU {gpu})"),
        None => String::new(),
    };
    Some((format!("{} as the slowest link", first.class), place))
}

fn direct_nvlinks(host: &Host) -> Fact {
    let links = |link: &Link| match link.class {
        LinkClass::NvLink(links) | LinkClass::Xgmi(links) => u64::from(links),
        _ => 0,
    };
    let total: u64 = host.links.iter().map(links).sum();
    (!host.links.is_empty()).then(|| format!("{} over all pairs of GPUs", counted(total, "link"))).and_then(plain)
}

/// Rounds up to four significant bits, which gives back the sum of the modules from what the kernel leaves of it.
fn installed_size(size: u64) -> u64 {
    let step = 1 << size.max(16).ilog2() >> 3;
    size.div_ceil(step).saturating_mul(step)
}
