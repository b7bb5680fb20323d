//! Listings in, one line out.

mod combining;
#[cfg(not(target_arch = "wasm32"))]
mod cuts;
mod faults;
mod hosts;
mod launchers;
mod lines;
#[cfg(not(target_arch = "wasm32"))]
mod messy;

use crate::base::testing::test;
use crate::base::wording::{bytes, joined};
use crate::machine::snapshot::{Device, Snapshot};

macro_rules! samples {
    ($($file:literal => $digest:expr,)*) => {
        /// Each sample's name, its text and its digest.
        const SAMPLES: &[(&str, &str, &str)] = &[$(($file, include_str!(concat!("samples/", $file)), $digest)),*];
    };
}

samples! {
    "smi-matrix.txt" => "CPU:0; GPU:0 node 0; GPU:1 node 0; GPU:2 node 1 | NV4 SYS SYS | mlx5_0 PIX PHB SYS | mlx5_1 SYS SYS NODE",
    "smi-list.txt" => "CPU:0; GPU:0 NVIDIA RTX A6000; GPU:1 NVIDIA RTX A6000; GPU:2 NVIDIA A100 80GB PCIe 3g.40gb 1g.10gb",
    "smi-nvlink.txt" => "CPU:0; GPU:0 NVIDIA RTX A6000; GPU:1 NVIDIA RTX A6000",
    "smi-jetson.txt" => "CPU:0; GPU:0 Orin (nvgpu)",
    "smi-query.csv" => "CPU:0; GPU:0 NVIDIA RTX A6000 48 GiB 8.6; GPU:1 NVIDIA RTX A6000 48 GiB 8.6; GPU:2 NVIDIA A100 80GB PCIe 80 GiB",
    "smi-table.txt" => "CPU:0; GPU:0 NVIDIA RTX A6000 48 GiB; GPU:1 NVIDIA RTX A6000 48 GiB; GPU:2 NVIDIA A100 80G... 80 GiB 39.2 GiB",
    "smi-report.xml" => "CPU:0; GPU:0 NVIDIA A30 & more 24 GiB x8 6 GiB",
    "smi-report.txt" => "CPU:0; GPU:0 Tesla T4 15 GiB x8",
    "hwloc-1.xml" => "CPU:0 16 GiB; GPU:0 GK210GL [Tesla K80] node 0; GPU:1 node 0 | PHB",
    "hwloc-2.xml" => "CPU:0 128 GiB; GPU:0 NVIDIA RTX A6000 47.5 GiB node 0; GPU:1 NVIDIA RTX A6000 node 0; GPU:2 node 1 | NV4 SYS SYS | mlx5_0 PIX PHB SYS",
    "hwloc-3.xml" => "CPU:0 1 GiB; GPU:0 NVIDIA B200 node 0; GPU:1 NVIDIA B200 1 GiB node 0 | NV18",
    "nccl.xml" => "CPU:0; GPU:0 8.6 node 0; GPU:1 8.6 node 0; GPU:2 node 1 | PIX SYS NV2 | mlx5_3 PIX PIX SYS",
    "rccl.xml" => "CPU:0; GPU:0 node 0; GPU:1 node 0 | XGMI1",
    "tf-protos.txt" => "CPU:0; GPU:0 NVIDIA RTX A6000 may use 45 GiB 8.6",
    "tf-physical.txt" => "CPU:0; GPU:1; GPU:0; GPU:2",
    "tf-session.txt" => "worker/0/CPU:0; worker/0/TPU:0 may use 16 GiB",
    "tf-log.txt" => "GPU:0 Tesla T4 may use 2 GiB 7.5; GPU:1 Tesla P4 may use 1 GiB 6.1; CPU:0; XLA_CPU:0",
    "tf-found.txt" => "CPU:0; GPU:0 Tesla K80 3.7; GPU:1 Tesla T4 7.5",
    "tf-config.txt" => "worker/1/CPU:0; chief/0/CPU:0; worker/0/CPU:0",
    "cluster-spec.txt" => "worker/4/CPU:0; worker/9/CPU:0; ps/0/CPU:0",
    "module.mlir" => "CPU:0; GPU:0 9.0; GPU:1 7.5; GPU:2",
    "jax-tpu.txt" => "worker/0/CPU:0; worker/0/TPU:0 id 0; worker/0/TPU:1 id 1; worker/1/CPU:0; worker/1/TPU:0 id 2; worker/1/TPU:1 id 3 | 2x2x1",
    "jax-slices.txt" => "worker/0/CPU:0; worker/0/TPU:0 id 100000; worker/1/CPU:0; worker/1/TPU:0 id 200000 | 1x1x1",
    "jax-pathways.txt" => "CPU:0; TPU:0 id 16; TPU:1 id 17 | 2x1x1",
    "jax-gpu.txt" => "CPU:0; GPU:0; GPU:1; GPU:2",
    "jax-info.txt" => "worker/0/CPU:0; worker/0/GPU:0 NVIDIA A100-SXM4-40GB; worker/0/GPU:1 NVIDIA A100-SXM4-40GB; worker/1/CPU:0; worker/1/GPU:0 NVIDIA A100-SXM4-40GB; worker/1/GPU:1 NVIDIA A100-SXM4-40GB",
    "jax-info-old.txt" => "CPU:0; GPU:0; GPU:1; GPU:2; GPU:3; GPU:4; GPU:5",
    "names.txt" => "worker/1/GPU:0; worker/1/CPU:0; ps/0/CPU:0",
    "x10.txt" => "CPU:0; TPU:0; TPU:1",
    "x10-swift.txt" => "CPU:0; TPU:3",
    "torch-xla.txt" => "CPU:0; TPU:0; TPU:1",
    "topology.pbtxt" => "CPU:0; TPU:0 id 0; TPU:1 id 1 | 2x1x1",
}

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

#[track_caller]
pub(super) fn open(text: &str) -> Snapshot {
    without_lines(super::read(&[("input", text.as_bytes())]).unwrap())
}

fn without_lines(snapshot: Snapshot) -> Snapshot {
    Snapshot { read: Vec::new(), ..snapshot }
}

/// Those above, and those of each family of formats.
fn all_samples() -> impl Iterator<Item = &'static (&'static str, &'static str, &'static str)> {
    [SAMPLES, super::amd::SAMPLES, super::linux::SAMPLES, super::schedulers::SAMPLES, super::tpu_info::SAMPLES]
        .into_iter()
        .flatten()
}

#[track_caller]
pub(super) fn refusal(text: &str) -> String {
    super::read(&[("input", text.as_bytes())]).unwrap_err().to_string()
}

pub(super) fn note_kinds(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.notes.iter().map(|note| note.kind.as_str()).collect()
}

/// The devices, then the first host's links and network cards, then the slice.
pub(super) fn digest(snapshot: &Snapshot) -> String {
    let device = |device: &Device| {
        let facts = [
            Some(device.name.label()),
            device.model.clone(),
            device.memory_bytes.map(bytes),
            device.usable_memory_bytes.map(|size| format!("may use {}", bytes(size))),
            device.compute_capability.map(String::from),
            device.numa_node.map(|node| format!("node {node}")),
            device.pcie.and_then(|link| link.width).map(|width| format!("x{width}")),
            device.tpu_id.map(|id| format!("id {id}")),
        ];
        joined(facts.iter().flatten().chain(&device.mig), " ")
    };
    let host = &snapshot.hosts[0];
    let mut parts =
        vec![joined(snapshot.devices().map(device), "; "), joined(host.links.iter().map(|it| it.class), " ")];
    parts.extend(host.nics.iter().map(|nic| format!("{} {}", nic.name, joined(nic.paths.iter().map(|it| it.1), " "))));
    parts.extend(snapshot.tpu.iter().map(|tpu| joined(tpu.bounds, "x")));
    joined(parts.iter().filter(|part| !part.is_empty()), " | ")
}

#[test]
fn each_format_gives_what_it_shows() {
    for (name, text, expected) in all_samples() {
        assert_eq!(digest(&open(text)), *expected, "{name}");
    }
}

#[test]
fn every_sample_survives_being_saved() {
    for (name, text, _) in all_samples() {
        let mut snapshot = open(text);
        snapshot.notes.iter_mut().for_each(|note| note.spell(ToString::to_string));
        assert_eq!(open(&snapshot.to_line()), snapshot, "{name}");
    }
}

#[test]
fn a_line_that_is_repeated_is_not_taken_for_a_prefix() {
    for name in ["tf-log.txt", "jax-gpu.txt"] {
        for line in sample(name).split_inclusive('\n').filter(|line| line.contains("evice")) {
            assert_eq!(open(&line.repeat(4)), open(line), "{line}");
        }
    }
}

#[test]
fn written_mlir_reads_back() {
    for name in ["module.mlir", "names.txt"] {
        let devices = open(sample(name)).runtime_devices();
        assert_eq!(open(&super::write_mlir(&devices)).runtime_devices(), devices);
    }
}

#[test]
fn a_matrix_survives_terminals_and_markdown() {
    let text = sample("smi-matrix.txt");
    let links = |text: &str| open(text).hosts[0].links.clone();
    let rows = text.split_once('\n').unwrap().1;
    for changed in [
        &text.replace("GPU0\tGPU1\t", "GPU0GPU1").replace("NV4\tSYS\tPIX", "NV4SYSPIX").replace("SYS", "SOC"),
        &text.replace("GPU2\tSYS\tSYS", "GPU2\tSYS\tS\nYS"),
        &text.replace('\n', " "),
        &text.replace('\t', " | "),
        &format!("{{\"log\": \"{}\"}}", text.replace('\n', "\\n").replace('\t', "\\t")),
        rows,
    ] {
        assert_eq!(links(changed), links(text), "{changed}");
    }
}

#[test]
fn a_matrix_tells_a_blank_cpu_column_from_one_cpu() {
    let gpu = |cells: &str| {
        let text = format!("\tGPU0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\nGPU0\t X \t{cells}\n");
        let gpu = open(&text).hosts[0].devices[1].clone();
        (gpu.cpus.unwrap_or_default(), gpu.numa_node)
    };
    assert_eq!(gpu("5\t1\t\tN/A"), ("5".to_owned(), Some(1)));
    assert_eq!(gpu("\t1\t\tN/A"), (String::new(), Some(1)));
    assert_eq!(gpu("0-71\t0,3-9\t\t2"), ("0-71".to_owned(), Some(0)));
    assert_eq!(gpu("0-63\t0-1\t\tN/A"), ("0-63".to_owned(), None));
}

#[test]
fn a_peer_to_peer_matrix_adds_to_the_links() {
    let p2p = " \tGPU0\tGPU1\tGPU2\n GPU0\tX\tOK\tCNS\n GPU1\tOK\tX\tU\n GPU2\tCNS\tU\tX\n";
    let snapshot = open(&[p2p, sample("smi-matrix.txt")].concat());
    assert_eq!(
        Vec::from_iter(snapshot.hosts[0].links.iter().map(|it| it.peer_to_peer)),
        [Some(true), Some(false), None]
    );
    let of_nvlink = open(&["$ nvidia-smi topo -p2p n\n", p2p, sample("smi-matrix.txt")].concat());
    assert!(of_nvlink.hosts[0].links.iter().all(|it| it.peer_to_peer.is_none()));
    assert_eq!(note_kinds(&open(&[p2p, sample("smi-list.txt")].concat())), ["no_classes"]);
}

#[test]
fn an_nvlink_that_is_inactive_where_other_gpus_have_theirs_is_a_problem() {
    let text = sample("smi-nvlink.txt");
    let problems = |text: &str| {
        let snapshot = open(text);
        (
            Vec::from_iter(snapshot.hosts[0].gpus().map(|gpu| gpu.problem.clone().unwrap_or_default())),
            snapshot.notes.len(),
        )
    };
    let dead = text.replacen("14.062 GB/s", "<inactive>", 1);
    assert_eq!(problems(text), (vec![String::new(); 2], 0));
    assert_eq!(problems(&dead), (vec!["its NVLink 0 is inactive".into(), String::new()], 1));
    assert_eq!(problems(&dead.replace('\n', " ")), problems(&dead));
    // A plain list above does not hide it.
    let list = String::from_iter(text.split_inclusive('\n').filter(|line| line.starts_with("GPU")));
    assert_eq!(problems(&(list.clone() + &dead)), problems(&dead));
    let none = "GPU 2: NVIDIA A100-SXM4-40GB (UUID: GPU-2)\nNVML: Unable to retrieve NVLink information as all links are inActive\n";
    assert_eq!(problems(&[text, none].concat()).0[2], "all its NVLinks are inactive");
    assert_eq!(problems(&[text, &none.replace("SXM4", "PCIE")].concat()), (vec![String::new(); 3], 1));
    assert_eq!(problems(&text.replace("Link 1: 14.062 GB/s", "Link 1: <inactive>")), (vec![String::new(); 2], 1));
}

#[test]
fn a_list_on_one_line_keeps_every_gpu() {
    assert_eq!(open(&sample("smi-list.txt").replace('\n', " ")), open(sample("smi-list.txt")));
    let report =
        "GPU models and configuration: GPU 0: Tesla T4 GPU 1: Tesla P4 Nvidia driver version: 1 cuDNN version: 2";
    assert_eq!(digest(&open(report)), "CPU:0; GPU:0 Tesla T4; GPU:1 Tesla P4");
}

#[test]
fn a_gpu_that_has_joined_a_fabric_keeps_both_its_ids() {
    let uuid = "0a1b2c3d-0000-4000-8000-00000000000f";
    for (status, uuid, joined) in [
        ("Success", uuid, true),
        ("Timeout", uuid, false),
        ("Success", &uuid.replace(char::is_alphanumeric, "0"), false),
    ] {
        let xml = format!(
            "<fabric><state>Completed</state><status>{status}</status><cliqueId>7</cliqueId><clusterUuid>{uuid}</clusterUuid></fabric></gpu>"
        );
        for text in [
            sample("smi-report.xml").replace("</gpu>", &xml),
            format!(
                "{}    Fabric\n  State : Completed\n  Status : {status}\n  CliqueId : 7\n  ClusterUUID : {uuid}\n",
                sample("smi-report.txt")
            ),
            format!("name, fabric.status, fabric.cliqueId, fabric.clusterUuid\nNVIDIA GB200, {status}, 7, {uuid}\n"),
        ] {
            let fabric = open(&text).hosts[0].devices[1].fabric.clone();
            assert_eq!(fabric.map(|it| it.clique_id), joined.then_some(7), "{text}");
        }
    }
}

#[test]
fn jaxs_summary_gives_every_device_that_it_counts() {
    let tpu = open("device info: TPU v5 lite-8, 4 local devices\"\nprocess_count: 2\n");
    assert_eq!((tpu.hosts.len(), tpu.hosts[1].devices[4].memory_bytes, &tpu.tpu), (2, Some(16 << 30), &None));
    let slurm = open("device info: NVIDIA L4-4, 1 local devices\"\nprocess_count: 4\n");
    assert_eq!((slurm.hosts.len(), slurm.devices().count(), note_kinds(&slurm)), (1, 5, vec!["hosts_unknown"]));
}

#[test]
fn a_name_in_source_code_is_no_device() {
    let code = "import tensorflow as tf\ngpus = ['/gpu:0', '/gpu:1']\ns = Strategy(\n    devices=['/gpu:2'],\n)\nwith tf.device('/gpu:3'):\n    x.to('cuda:4')\n";
    assert!(refusal(code).contains("in no format"));
    assert_eq!(digest(&open(&format!("{code}['TPU:0']\n"))), "CPU:0; TPU:0");
}

#[test]
fn csv_comes_in_many_forms() {
    let two = "CPU:0; GPU:0 Tesla T4 15 GiB; GPU:1 Tesla P4 8 GiB";
    for text in [
        "memory.total [MiB], name\n15360, Tesla T4\n8192, Tesla P4\nwell, that is all\n",
        "gpu_name;memory.total [MiB]\n\"Tesla T4\";15360\n;\n\"Tesla P4\";8192\n",
        "$ nvidia-smi --query-gpu=name,memory.total --format=csv,noheader,nounits\nTesla T4, 15360\nTesla P4, 8192\n",
        "0, Tesla T4, 12 MiB, 15360 MiB\n1, Tesla P4, 0 MiB, 8192 MiB\n",
        "uuid, name, memory.total [MiB]\nGPU-a, Tesla T4, 15360\nGPU-b, Tesla P4, 8192\nGPU-a, Tesla T4, 15360\n",
    ] {
        assert_eq!(digest(&open(text)), two, "{text}");
    }
    for text in
        ["name,memory.total [MiB]\n\"Tesla T4, PCIe\",15360\n", "name;memory.total [MiB]\nTesla T4, PCIe;15360\n"]
    {
        assert_eq!(digest(&open(text)), "CPU:0; GPU:0 Tesla T4, PCIe 15 GiB");
    }
    assert_eq!(note_kinds(&open("0, Tesla T4, 15360 MiB")), ["guessed_columns"]);
}

#[test]
fn lists_without_uuids_and_printed_tpu_names_are_read() {
    let one = "CPU:0; GPU:0 Tesla T4";
    assert_eq!(digest(&open("GPU models and configuration: GPU 0: Tesla T4\nNvidia driver version: 1\n")), one);
    assert_eq!(digest(&open("GPU 0: Tesla T4\n")), one);
    let strings =
        open("TPU_0(process=0,(0,0,0,0))\nTPU_1(process=0,(0,0,0,1))\ndevice info: TPU v3-8, 8 local devices");
    assert_eq!(strings.tpu.unwrap().name(), "v3:1x1");
}

#[test]
fn what_may_be_missing_is_said() {
    let table = sample("smi-table.txt");
    let first_gpu = table.split_inclusive('\n').take(8).collect::<String>();
    for (text, kind) in [
        (first_gpu.as_str(), "maybe_cut"),
        (&format!("{first_gpu}+------+------+\n|   1  NVIDIA G"), "maybe_cut"),
        (&sample("smi-report.xml").replace("gpus>1", "gpus>4"), "maybe_cut"),
        ("GPU 1: Tesla T4\n", "part_of_host"),
        ("[CudaDevice(id=0) ... CudaDevice(id=7)]", "maybe_cut"),
        (&format!("Unable to determine the device handle for GPU3: Unknown Error\n{table}"), "gpu_lost"),
        ("[TpuDevice(id=3, process_index=0, coords=(1,1,0), core_on_chip=0)]", "part_of_slice"),
        (sample("jax-tpu.txt"), "unknown_generation"),
        (sample("hwloc-1.xml"), "no_nvlinks"),
        (&sample("tf-log.txt").replacen("Tesla T4", "Tesla K80", 1), "several_runs"),
    ] {
        assert!(note_kinds(&open(text)).contains(&kind), "{kind}");
    }
}

#[test]
fn a_blank_at_the_end_of_every_line_changes_nothing() {
    for (name, text, _) in all_samples() {
        assert_eq!(open(&text.replace('\n', " \n")), open(text), "{name}");
    }
}
