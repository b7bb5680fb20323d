use super::SAMPLES;
use crate::base::testing::test;
use crate::base::wording::joined;
use crate::machine::listings::tests::{digest, note_kinds, open, refusal};
use crate::machine::snapshot::Snapshot;

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

/// The first host's number of cards and its last card, then its problem and the kinds of the notes.
fn summary(snapshot: &Snapshot) -> String {
    let (host, devices) = (&snapshot.hosts[0], digest(snapshot));
    let last = devices.rsplit("; ").next().unwrap().split_once(' ').map(|it| it.1).filter(|_| host.devices.len() > 1);
    let cards = joined([(host.devices.len() - 1).to_string().as_str()].into_iter().chain(last), " ");
    let notes = note_kinds(snapshot).into_iter().filter(|&kind| kind != Snapshot::INVENTORY);
    joined([cards.as_str()].into_iter().chain(host.problem.as_deref()).chain(notes), " | ")
}

/// Labels without a domain are NVIDIA's. Each resource is `name=capacity` or `name=capacity/allocatable`.
fn node(labels: &str, resources: &str) -> String {
    let full = |key: &str| if key.contains(".com/") { key.to_owned() } else { format!("nvidia.com/{key}") };
    let section = |side: usize| {
        let line = |resource: &str| {
            let (name, counts) = resource.split_once('=').unwrap();
            format!("  {}: {}\n", full(name), counts.split('/').cycle().nth(side).unwrap())
        };
        String::from_iter(resources.split_whitespace().map(line)) + "  pods: 110\n"
    };
    let labels = joined(labels.replace("gke-", "cloud.google.com/gke-").split_whitespace().map(full), "\n");
    let text = format!(
        "Name: n\nRoles: <none>\nLabels: {labels}\nCapacity:\n{}Allocatable:\n{}Events:",
        section(0),
        section(1)
    );
    summary(&open(&text))
}

#[test]
fn each_sample_reads_the_same_twice_and_without_indentation_or_its_last_line_break() {
    for (name, text, expected) in SAMPLES {
        let snapshot = open(text);
        assert_eq!(
            (digest(&snapshot).as_str(), note_kinds(&snapshot)),
            (*expected, vec![Snapshot::INVENTORY]),
            "{name}"
        );
        for changed in [&text.repeat(2), text.trim_end(), &joined(text.lines().map(str::trim), "\n")] {
            assert_eq!(open(changed), snapshot, "{changed}");
        }
    }
}

#[test]
fn kubernetes_tells_names_drivers_and_problems_in_each_of_its_forms() {
    for name in ["kubectl-describe.txt", "kubectl.json", "kubectl.yaml"] {
        let hosts = open(&sample(name).replacen("True", "Unknown", 1)).hosts;
        let facts = hosts.iter().map(|it| [&it.name, &it.driver_version, &it.problem].map(Option::as_deref));
        let l4 = [Some("l4-a"), Some("550.54.15"), Some("cordoned and offering 1 of its 2 GPUs")];
        assert_eq!(Vec::from_iter(facts), [[Some("head"), None, Some("not ready")], l4], "{name}");
    }
}

#[test]
fn kubernetes_counts_cards_and_says_where_it_cannot() {
    for (labels, resources, expected) in [
        ("", "gpu=4", "4 | cards_unconfirmed"),
        ("gpu.count=2 gpu.replicas=5", "gpu=0 gpu.shared=10", "2"),
        ("", "gpu=0 gpu.shared=10", "1 | cards_estimated"),
        ("", "gpu=0", "0 | no_cards"),
        ("", "gpu=1k", "1 | cards_estimated"),
        ("gpu.count=1 gpu.replicas=1", "gpu=10", "1 | cards_estimated"),
        ("gpu.count=2 gpu.product=T4", "gpu=3", "3 | cards_estimated"),
        ("gpu.count=8 gpu.product=T4", "gpu=7", "8 T4 | offering 7 of its 8 GPUs"),
        ("gpu.count=2", "", "2 | offering 0 of its 2 GPUs"),
        ("gke-accelerator=nvidia-l4 gke-max-shared-clients-per-gpu=4", "gpu=8", "2 nvidia-l4"),
        ("gke-accelerator=nvidia-l4", "", "0 | offering no GPU, though it is labelled `nvidia-l4`"),
        ("gke-tpu-accelerator=tpu-v5-lite-podslice", "google.com/tpu=4", "4 TPU v5 lite 16 GiB"),
        ("gke-tpu-accelerator=tpu7x", "google.com/tpu=4/3", "8 TPU7x 96 GiB | offering 3 of its 4 TPU chips"),
        ("amd.com/gpu.product-name=AMD_MI210 amd.com/gpu.vram=64G", "amd.com/gpu=2", "2 AMD MI210 64 GiB"),
        ("", "amd.com/cpx_nps4=16 amd.com/gpu=0", "16 | partitioned"),
        ("", "gpu.intel.com/i915=1", "0 | unknown_resource"),
    ] {
        assert_eq!(node(labels, resources), expected, "{labels} {resources}");
    }
}

#[test]
fn mig_instances_are_not_cards() {
    for (labels, resources, expected) in [
        (
            "gpu.count=4 gpu.memory=19968 gpu.product=A100-MIG-3g.20gb",
            "gpu=4",
            "2 A100 3g.20gb 3g.20gb | cards_estimated",
        ),
        ("gpu.count=0 gpu.product=A100-MIG-INVALID", "gpu=0", "0 | offering no MIG instance of `A100-MIG-INVALID`"),
        ("gpu.count=2 gpu.product=H100", "gpu=1 mig-1g.10gb=7/6", "2 H100 | offering 6 of its 7 MIG instances | mig"),
        ("", "gpu=1 mig-2g.20gb=2 mig-3g.40gb=1 mig-7g.80gb=0", "2 2g.20gb 2g.20gb 3g.40gb | cards_estimated"),
    ] {
        assert_eq!(node(labels, resources), expected, "{labels} {resources}");
    }
    for (labels, shares, cards) in [
        ("gke-accelerator=nvidia-a100-80gb gke-gpu-partition-size=1g.10gb gke-max-shared-clients-per-gpu=2", 56, "4 "),
        ("gke-accelerator=nvidia-tesla-a100 gke-gpu-partition-size=1g.10gb", 28, "7 "),
        ("gpu.count=8 gpu.product=NVIDIA-A30-MIG-2g.12gb", 8, "4 "),
    ] {
        assert!(node(labels, &format!("gpu={shares}")).starts_with(cards), "{labels}");
    }
}

#[test]
fn a_part_of_one_node_is_read_and_parts_of_several_are_refused() {
    let part = "Capacity:\n  cpu: 8\n  nvidia.com/gpu: 1\n  ...\n";
    assert_eq!(summary(&open(&format!("nvidia.com/gpu.product=T4\n{part}"))), "1 T4 | cut_short");
    assert_eq!(open(&format!("Name: a\n{part}Name: b\n{part}")).hosts[1].name.as_deref(), Some("b"));
    assert!(refusal(&part.repeat(2)).contains("without its name"));
    assert!(refusal("  nvidia.com/gpu.count=8\n").contains("not its capacity"));
    assert!(refusal("Allocatable:\n  nvidia.com/gpu: 2\n").contains("not its capacity"));
    assert!(refusal("Name: disk\nCapacity:\n  storage: 10Gi\n").contains("in no format"));
}

#[test]
fn slurm_counts_cards_and_tells_why_a_node_takes_no_jobs() {
    for (gres, state, expected) in [
        ("gpu:v100:2,gpu:t4:1,mps:300", "MIXED", "3 t4"),
        ("gpu:a100:no_consume:2", "IDLE+CLOUD+POWERED_DOWN", "2 a100"),
        ("(null)", "MIXED+DRAIN", "0 | draining (Xid [79])"),
        ("npu:8,gpumem:80G", "IDLE", "0 | unknown_resource"),
        ("gpu:4", "IDLE*", "4 | not responding (Xid [79])"),
        ("gpu:a100:1(S:0),gpu:a100_3g.20gb:2(S:1)", "IDLE", "2 a100 3g.20gb 3g.20gb | cards_estimated"),
        ("gpu:1g.10gb:4,gpu:2g.20gb:2,gpu:3g.40gb:2", "IDLE", "2 | cards_estimated"),
    ] {
        let text = format!(
            "NodeName=n Arch=x86_64 Gres={gres} State={state} CurrentWatts=0 Reason=Xid [79] [me@2025] Comment=x"
        );
        assert_eq!(summary(&open(&text)), expected, "{gres}");
    }
    let problem = open(sample("scontrol.txt")).hosts.pop().unwrap().problem;
    assert_eq!(problem.as_deref(), Some("down, drained, not responding (bad fan)"));
    assert!(refusal(&sample("scontrol.txt").replace('\n', " ")).contains("several nodes are on one line"));
    assert!(refusal("NodeName=g[1-4] CPUs=8 Gres=gpu:4 State=UNKNOWN\n").contains("in no format"));
}

#[test]
fn sinfo_expands_host_lists_and_notices_narrow_columns() {
    let hosts = open("NODES GRES NODELIST STATE REASON\n5 gpu:1 r[1-2]n[08,10],x drng bad fan\n").hosts;
    assert_eq!(joined(hosts.iter().map(|host| host.label()), " "), "r1n08 r1n10 r2n08 r2n10 x");
    assert_eq!(hosts[4].problem.as_deref(), Some("draining (bad fan)"));
    assert_eq!(summary(&open("NODELIST|GRES\ng1|gpu:a40:4(S:0-\n")), "4 a40 | maybe_cut");
    assert_eq!(open("NODES GRES NODELIST\n0 (null)\n2 gpu:1 g[1-2]\n").hosts.len(), 2);
    assert!(refusal("JOBID NODELIST GRES\n7 g1 gpu:2\n").contains("in no format"));
    for (row, cause) in [
        ("1 g1 gpu:GTX106", "has no count"),
        ("3 g1,g2 gpu:1", "does not name all"),
        ("2 g[1-2 gpu:1", "not a whole list"),
        ("1 g[1-99999]n[1-99999] gpu:1", "limit"),
        ("1 g1 gpu:4000000000", "limit"),
    ] {
        assert!(refusal(&format!("NODES NODELIST GRES\n{row}\n")).contains(cause), "{row}");
    }
}

#[test]
fn a_node_that_is_listed_again_with_other_facts_is_named() {
    let notes = open("NODELIST GRES\ng1 gpu:4\ng1 gpu:3\n").notes;
    assert_eq!(notes[0].message, "`g1`: listed again with other facts; the first are shown");
}
