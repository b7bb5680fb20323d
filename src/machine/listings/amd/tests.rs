use super::SAMPLES;
use crate::base::testing::test;
use crate::machine::listings::tests::{digest, note_kinds, open, refusal};

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

#[test]
fn each_sample_reads_the_same_once_or_twice_and_without_its_last_line_break() {
    for (name, text, expected) in SAMPLES {
        let snapshot = open(text);
        assert_eq!(digest(&snapshot), *expected, "{name}");
        assert!(!note_kinds(&snapshot).contains(&"cut_short"), "{name}");
        assert_eq!([open(&text.repeat(2)), open(text.trim_end())], [snapshot.clone(), snapshot], "{name}");
    }
}

#[test]
fn the_concise_table_is_read_in_the_layout_of_each_release() {
    for (header, row) in [
        (
            "GPU  Temp   AvgPwr  SCLK    MCLK    Fan  Perf  PwrCap  VRAM%  GPU%",
            "30.0c 9.0W 800Mhz 160Mhz 0% auto N/A 0% 0%",
        ),
        ("GPU  Temp (DieEdge)  AvgPwr  SCLK  MCLK  Fan", "N/A  N/A  None  None  0%"),
        (
            "Device  [Model : Revision]  Temp  Power  Partitions  SCLK\n  Name (20 chars)  (Edge)\n=====",
            "[0x0c34 : 0x02]  30.0°C  40.0W  N/A, N/A  800Mhz\n  0x740f",
        ),
        (
            "Device  Node  IDs  Temp  Power  Partitions  SCLK",
            "2  0x74a1,  123  40.0°C  140.0W  NPS1, SPX,\n0  130Mhz  900Mhz  0%  auto",
        ),
        ("GPU  NODE  DID  GUID  GFX VER  VBIOS  BUS", "2  0x740f  123  gfx90a  113-X  N/A"),
    ] {
        let snapshot = open(&format!("{header}\n1  {row}\n2  {row}\n=====\n"));
        assert_eq!((digest(&snapshot).as_str(), snapshot.notes.len()), ("CPU:0; GPU:1; GPU:2", 0), "{header}");
    }
}

#[test]
fn a_partition_is_a_gpu_with_its_own_share_of_the_memory() {
    assert_eq!(note_kinds(&open(&sample("rocm-smi.txt").replace("SPX", "TPX"))), ["partitioned"]);
    let text = sample("amd-smi.txt").replace("2f:00.0", "11:00.1").replace("N/A           300/196592", "N/A 300/98296");
    let snapshot = open(&text);
    assert_eq!(Vec::from_iter(snapshot.hosts[0].gpus().map(|gpu| gpu.memory_bytes)), [Some(98296 << 20); 2]);
    assert_eq!(note_kinds(&snapshot), ["partitioned"]);
}

#[test]
fn amd_smi_tells_the_driver_and_the_order_of_hip() {
    let host = &open(sample("amd-smi.txt")).hosts[0];
    assert_eq!(host.driver_version.as_deref(), Some("6.16.6"));
    assert_eq!(Vec::from_iter(host.gpus().map(|gpu| gpu.hip_ordinal)), [Some(1), Some(0)]);
    assert_eq!(open(&sample("amd-smi.txt").replace("6.16.6  ", "Linuxver")).hosts[0].driver_version, None);
}

#[test]
fn weights_and_bandwidths_tell_which_xgmi_paths_are_direct() {
    let links = |text: &str| Vec::from_iter(open(text).hosts[0].links.iter().map(|it| (it.indirect, it.peer_to_peer)));
    let text = sample("amd-smi-topology.txt");
    let expected = [(Some(false), Some(true)), (Some(true), Some(false)), (Some(false), Some(true))];
    let without_bandwidths = text.split_once("NUMA BW").unwrap().0;
    assert_eq!([links(text), links(without_bandwidths), links(&text.replace("WEIGHT", "OTHER"))], [expected; 3]);
    assert!(open(text).notes.is_empty());
    assert_eq!(note_kinds(&open(without_bandwidths)), ["xgmi_count"]);
    assert_eq!(note_kinds(&open(&without_bandwidths.replace("WEIGHT", "OTHER"))), ["xgmi_count", "no_link_weights"]);
}

#[test]
fn a_pcie_path_is_unknown_without_hops_or_numa_nodes() {
    let text = "== Link Type between two GPUs ==\n  GPU0 GPU1\nGPU0 0 PCIE\nGPU1 PCIE 0\n";
    assert_eq!(digest(&open(text)), "CPU:0; GPU:0; GPU:1");
    let nodes =
        "GPU[0] : (Topology) Numa Node: 0\nGPU[0] : (Topology) Numa Affinity: -1\nGPU 1 : (Topology) Numa Node: 1\n";
    assert_eq!(digest(&open(&[text, nodes].concat())), "CPU:0; GPU:0 node 0; GPU:1 node 1 | SYS");
}

#[test]
fn a_gpu_with_fewer_lines_than_the_one_before_is_cut_short() {
    assert_eq!(note_kinds(&open(sample("amd-smi-static.txt").split_once("NODE: 1").unwrap().0)), ["cut_short"]);
}

#[test]
fn runs_that_disagree_are_refused() {
    for (name, from, to, cause) in [
        ("rocm-smi.txt", "\n2 ", "\n3 ", "the GPUs are 0,1,2 at first, but 0,1,3 here"),
        ("rocm-smi.txt", "10001", "777", "GPU 1 has other ids"),
        ("rocm-smi-show.txt", "MI210", "MI100", "the model of GPU:0"),
        ("amd-smi.txt", "2f:00", "3f:00", "the bus id of GPU:1"),
        ("amd-smi-static.txt", "GPU: 1", "GPU: 2", "the GPUs are 0,1 at first, but 0,2 here"),
        ("rocm-smi-topology.txt", "XGMI", "PCIE", "does not fit an earlier one"),
    ] {
        let message = refusal(&[sample(name), &sample(name).replace(from, to)].concat());
        assert!(message.contains(cause), "{name}: {message}");
    }
    assert!(refusal(&sample("rocm-smi-topology.txt").replacen("XGMI", "PCIE", 1)).contains("the way back is `XGMI`"));
}
