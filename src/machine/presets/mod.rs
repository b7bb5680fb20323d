//! Built-in machines: counts, GPU servers and TPU slices. Everything in them is marked simulated.

mod counts;
mod servers;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::quoted;
use crate::machine::snapshot::{Origin, Snapshot};
use crate::machine::topology::TpuTopology;

/// A built-in name that is worth offering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub group: &'static str,
    pub name: &'static str,
    pub description: &'static str,
}

const COUNTS: [(&str, &str); 4] = [
    ("cpu=1", "1 CPU"),
    ("cpu=1,gpu=1", "1 CPU + 1 GPU"),
    ("cpu=1,gpu=2", "1 CPU + 2 GPUs"),
    ("cpu=1,gpu=8", "1 CPU + 8 GPUs"),
];

const SLICES: [(&str, &str); 13] = [
    ("v2-8", "4 chips, 2x2"),
    ("v3-32", "16 chips, 4x4"),
    ("v4-32", "16 chips, 2x2x4"),
    ("v4-128", "64 chips, 4x4x4 torus"),
    ("v5e:2x4", "8 chips"),
    ("v5e:4x4", "16 chips"),
    ("v5e:16x16", "a pod of 256 chips, torus"),
    ("v5p-128", "64 chips, 4x4x4 torus"),
    ("v5p:4x4x8_twisted", "128 chips, twisted torus"),
    ("v5p:16x20x28", "a pod of 8,960 chips, torus"),
    ("v6e:4x4", "16 chips"),
    ("v6e:16x16", "a pod of 256 chips, torus"),
    ("tpu7x:4x4x4", "64 chips of two devices, torus"),
];

/// Every GPU server, and examples of counts and TPU slices, group by group.
pub(crate) fn catalogue() -> Vec<Entry> {
    let entry = |group, (name, description)| Entry { group, name, description };
    let mut entries = Vec::from(COUNTS.map(|counts| entry("Counts", counts)));
    entries.extend(servers::SERVERS.iter().map(|server| entry("GPU machines", (server.name, server.description))));
    entries.extend(SLICES.map(|slice| entry("TPU slices", slice)));
    entries
}

/// The machine of a built-in name, in any letter case.
pub(crate) fn open(name: &str, slices: Option<u32>) -> Result<Snapshot> {
    let title = name.trim().to_ascii_lowercase();
    let snapshot = if let Some(server) = servers::SERVERS.iter().find(|server| same_name(server.name, &title)) {
        server.build()
    } else if counts::looks_like(&title) {
        counts::build(&title)?
    } else if let Some(named) = TpuTopology::from_name_with_doubt(&title, slices.unwrap_or(1)) {
        let (topology, doubt) = named?;
        Snapshot { notes: Vec::from_iter(doubt), ..Snapshot::of_tpu(topology, Origin::Simulated) }
    } else {
        return Err(unknown(name));
    };
    Ok(Snapshot { title, origin: Origin::Simulated, ..snapshot })
}

fn same_name(a: &str, b: &str) -> bool {
    let letters = |name| str::bytes(name).filter(|b| !b"-_ ".contains(b));
    letters(a).eq(letters(b))
}

fn unknown(name: &str) -> Diagnostic {
    let mut problem = Diagnostic::error("unknown_source", format!("there is no built-in machine {}", quoted(name)));
    let names = catalogue().into_iter().map(|entry| entry.name).chain(["local"]);
    if let Some(near) = nearest(&name.to_ascii_lowercase(), names) {
        problem = problem.hint(format!("did you mean `{near}`?"));
    }
    problem.hint("built-in names are like `cpu=1,gpu=2`, `dgx-h100`, `v5p-128` and `v5e:4x4`")
}

/// The candidate that `text` is most likely a misspelling or a part of.
pub(crate) fn nearest<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = text.len().min(11) / 4 + 1;
    let cost = |candidate: &str| match text.len() {
        3.. if candidate.contains(text) => 1,
        length if length.abs_diff(candidate.len()) > allowed => usize::MAX,
        _ => strsim::generic_levenshtein(&Vec::from(text), &Vec::from(candidate)),
    };
    let (cost, best) = candidates.into_iter().map(|candidate| (cost(candidate), candidate)).min_by_key(|it| it.0)?;
    (cost <= allowed && cost < text.len()).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    fn labels(name: &str) -> Vec<String> {
        open(name, None).unwrap().devices().map(|device| device.name.label()).collect()
    }

    #[test]
    fn everything_in_the_catalogue_opens_as_simulated() {
        for entry in catalogue() {
            let snapshot = open(entry.name, None).unwrap();
            assert!(snapshot.devices().all(|device| device.origin == Origin::Simulated && device.name.is_full()));
            assert_eq!(snapshot.hosts[0].devices[0].device_type(), "CPU", "{}", entry.name);
        }
    }

    #[test]
    fn counts_come_in_any_case_and_order_and_imply_a_cpu() {
        assert_eq!(labels("GPU=2"), ["CPU:0", "GPU:0", "GPU:1"]);
        assert_eq!(labels("gpu = 1, CPU=2"), ["CPU:0", "CPU:1", "GPU:0"]);
        for (name, cause) in [
            ("gpu=1025", "at most"),
            ("gpu=99999999999999999999", "at most"),
            ("cpu=0", "at least one"),
            ("gpu=1,gpu=2", "twice"),
            ("gpu=two", "not a count"),
            ("tpu=8", "cannot be counted"),
        ] {
            assert!(open(name, None).unwrap_err().message.contains(cause), "{name}");
        }
    }

    #[test]
    fn a_tpu_slice_has_one_task_for_each_process() {
        assert_eq!(labels("v5e:2x2"), ["CPU:0", "TPU:0", "TPU:1", "TPU:2", "TPU:3"]);
        let slice = open("v5e:4x4", None).unwrap();
        let ids = Vec::from_iter(slice.hosts[1].devices.iter().filter_map(|device| device.tpu_id));
        assert_eq!((slice.hosts.len(), ids), (4, vec![2, 3, 6, 7]));
        assert_eq!(slice.hosts[1].devices[1].name.label(), "worker/1/TPU:0");
    }

    #[test]
    fn servers_have_the_paths_that_nvidia_smi_prints_on_them() {
        let row = |name, gpu| {
            let host = &open(name, None).unwrap().hosts[0];
            let peers = (0..8).filter_map(|peer| host.link(gpu, peer)).map(|link| link.class);
            crate::base::wording::joined(peers.chain(host.nics.iter().map(|nic| nic.paths[gpu as usize].1)), " ")
        };
        assert_eq!(row("DGX1", 0), "NV1 NV1 NV2 NV2 SYS SYS SYS PIX PHB SYS SYS");
        assert_eq!(row("dgx-a100", 2), format!("{}SYS SYS PXB PXB SYS SYS SYS SYS", "NV12 ".repeat(7)));
        assert_eq!(row("dgx-h100", 1), format!("{}NODE PXB NODE NODE SYS SYS SYS SYS", "NV18 ".repeat(7)));
        assert_eq!(row("pcie-t4x8", 0), "PHB NODE NODE SYS SYS SYS SYS");
        assert!(row("mi300x", 0).starts_with(&"XGMI1 ".repeat(7)));
        assert_eq!(open("gb200-nvl72", None).unwrap().hosts.iter().flat_map(|host| host.gpus()).count(), 72);
    }

    #[test]
    fn a_near_miss_gets_a_suggestion() {
        for (name, near) in [("dgx-h10", "dgx-h100"), ("h200", "dgx-h200"), ("locl", "local")] {
            assert_eq!(open(name, None).unwrap_err().hints[0], format!("did you mean `{near}`?"));
        }
        assert_eq!(open("absent.txt", None).unwrap_err().hints.len(), 1);
    }
}
