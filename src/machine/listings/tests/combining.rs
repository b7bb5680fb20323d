//! Several listings about one machine.

use super::{digest, note_kinds, open, sample};
use crate::base::diagnostic::Result;
use crate::base::testing::test;
use crate::machine::snapshot::Snapshot;

fn both(first: &str, second: &str) -> Result<Snapshot> {
    crate::machine::listings::read(&[("a.txt", first.as_bytes()), ("b.txt", second.as_bytes())])
}

#[test]
fn each_listing_adds_its_facts_in_any_order_and_in_one_paste() {
    let mut texts = ["smi-table.txt", "smi-list.txt", "smi-matrix.txt", "smi-query.csv", "hwloc-2.xml"].map(sample);
    let expected = "CPU:0 128 GiB; GPU:0 NVIDIA RTX A6000 48 GiB 8.6 node 0; GPU:1 NVIDIA RTX A6000 48 GiB 8.6 node 0; \
        GPU:2 NVIDIA A100 80GB PCIe 80 GiB node 1 3g.40gb 1g.10gb | NV4 SYS SYS | mlx5_0 PIX PHB SYS | mlx5_1 SYS SYS NODE";
    for _ in 0..texts.len() {
        texts.rotate_left(1);
        let files = crate::machine::listings::read(&texts.map(|text| ("file", text.as_bytes()))).unwrap();
        assert_eq!((digest(&files).as_str(), note_kinds(&files)), (expected, vec![]));
        assert_eq!(digest(&open(&texts.concat())), expected);
    }
}

#[test]
fn a_programs_gpu_is_found_by_its_bus_id_and_its_limit_is_no_contradiction() {
    let snapshot = both(sample("tf-protos.txt"), sample("smi-query.csv")).unwrap();
    let [_, first, second, _] = &snapshot.hosts[0].devices[..] else { panic!() };
    assert_eq!((first.usable_memory_bytes, first.cuda_ordinal), (None, None));
    assert_eq!((second.memory_bytes, second.usable_memory_bytes), (Some(49_140 << 20), Some(45 << 30)));
    assert_eq!((second.cuda_ordinal, note_kinds(&snapshot)), (Some(0), vec!["other_gpu_count"]));
}

#[test]
fn a_programs_gpu_that_cannot_be_matched_lends_no_facts() {
    let snapshot = both(sample("smi-list.txt"), sample("tf-protos.txt")).unwrap();
    assert!(snapshot.devices().all(|device| device.usable_memory_bytes.is_none()));
}

#[test]
fn a_machine_becomes_the_local_task_of_a_cluster() {
    let snapshot = both(sample("tf-config.txt"), sample("smi-report.txt")).unwrap();
    assert_eq!(digest(&snapshot), "worker/1/CPU:0; worker/1/GPU:0 Tesla T4 15 GiB x8; chief/0/CPU:0; worker/0/CPU:0");
}

#[test]
fn a_contradiction_names_both_sides() {
    let [csv, matrix, table] = ["smi-query.csv", "smi-matrix.txt", "smi-table.txt"].map(sample);
    assert_eq!(
        both(sample("smi-report.txt"), matrix).unwrap_err().message,
        "the number of GPUs is 1 in the nvidia-smi report in a.txt, but 3 in the nvidia-smi matrix in b.txt"
    );
    for (first, second, cause) in [
        (table, csv.replace("81920", "40960"), "the memory of GPU:2 is 80 GiB"),
        (table, csv.replace("A100", "A10"), "the model of GPU:2"),
        (table, csv.replace("550.54.15", "535.1"), "the driver"),
        (csv, sample("tf-protos.txt").replace("0000:1d", "0000:2d"), "the GPU at 0000:2d:00.0"),
        (csv, sample("tf-protos.txt").replace("8.6", "7.5"), "the compute capability of GPU:1"),
        (sample("smi-list.txt"), sample("tf-log.txt").to_owned(), "the GPU model `Tesla T4`"),
        (&open(matrix).to_line(), matrix.replace("NV4", "NV2"), "the link from GPU 0 to GPU 1 is NV4"),
        (matrix, "[cuda(id=0), cuda(id=1), cuda(id=2), cuda(id=3)]".to_owned(), "the number of GPUs"),
    ] {
        let problem = both(first, &second).unwrap_err();
        assert!(problem.kind == "contradiction" && problem.message.contains(cause), "{problem}");
    }
}

#[test]
fn an_observed_link_wins_over_a_derived_one_with_a_warning() {
    let snapshot = both(sample("hwloc-2.xml"), &sample("smi-matrix.txt").replace("NV4", "NV2")).unwrap();
    assert_eq!(
        (snapshot.hosts[0].links[0].class.to_string(), note_kinds(&snapshot)),
        ("NV2".into(), vec!["contradiction"])
    );
}

#[test]
fn a_cut_listing_beside_a_whole_one_is_a_warning() {
    let snapshot = open(&[sample("smi-list.txt"), &sample("smi-matrix.txt")[..120]].concat());
    assert_eq!((snapshot.devices().count(), note_kinds(&snapshot)), (4, vec!["cut_short"]));
}

#[test]
fn a_listing_that_repeats_is_one_host_and_one_that_differs_is_never_merged_in_silence() {
    for (name, from, to, cause) in [
        ("smi-table.txt", "n: 550.54.15", "n: 535.1", "`550.54.15` in the nvidia-smi table at line 2, but `535.1`"),
        ("smi-table.txt", "|   2  NVIDIA", "|  ", "the number of GPUs is 3"),
        ("smi-list.txt", "GPU 1:", "", "the number of GPUs is 3"),
        ("smi-list.txt", "GPU-aaaa", "GPU-eeee", "the UUID of GPU:0"),
        ("smi-query.csv", "550.54.15", "535.1", "the driver is `550.54.15` at first"),
        ("smi-query.csv", "\n2,", "\nend\n2,", "it lists 3 GPUs, and then 2"),
        ("smi-report.txt", "Tesla T4", "Tesla P4", "the model of GPU:0"),
        ("smi-report.xml", "A30", "A10", "the model of GPU:0"),
        ("smi-matrix.txt", "PIX", "PXB", "differs from the first"),
        ("module.mlir", "GPU:2", "GPU:3", "looks like part of a listing"),
        ("tf-config.txt", "b.example", "z.example", "looks like part of a listing"),
    ] {
        let text = sample(name);
        assert_eq!(open(&text.repeat(3)).hosts, open(text).hosts, "{name}");
        let said = match crate::machine::listings::read(&[("", [text, &text.replace(from, to)].concat().as_bytes())]) {
            Ok(snapshot) => String::from_iter(snapshot.notes.iter().map(|note| &*note.message)),
            Err(problem) => problem.message,
        };
        assert!(said.contains(cause), "{name}: {said}");
    }
}

#[test]
fn lspci_adds_to_the_drivers_gpus_by_address_and_never_contradicts_them() {
    let card = |bus: &str, revision: &str| {
        format!("{bus}:00.0 3D controller: NVIDIA Corporation GA102GL [RTX A6000] (rev {revision})\n")
    };
    let nic = "86:00.0 Infiniband controller: Mellanox Technologies MT28908 Family [ConnectX-6]\n";
    let lspci = [&card("01", "a1"), &card("1a", "a1"), &card("1d", "ff"), &card("b1", "a1"), nic].concat();
    let snapshot = open(&[sample("smi-table.txt"), sample("smi-matrix.txt"), &lspci].concat());
    let gpus = Vec::from_iter(snapshot.hosts[0].gpus().map(|gpu| gpu.problem.is_some()));
    assert_eq!((gpus, note_kinds(&snapshot)), (vec![false, true, false], vec!["off_the_bus", "other_gpu_count"]));
    assert_eq!(digest(&snapshot), digest(&open(&[sample("smi-table.txt"), sample("smi-matrix.txt")].concat())));
}

#[test]
fn the_state_of_a_network_card_goes_to_the_card_of_its_name() {
    let snapshot = both("CA 'mlx5_1'\nPort 1:\nState: Down\n", sample("smi-matrix.txt")).unwrap();
    let nics = Vec::from_iter(snapshot.hosts[0].nics.iter().map(|nic| (nic.paths.len(), nic.problem.is_some())));
    assert_eq!((nics, note_kinds(&snapshot)), (vec![(3, false), (3, true)], vec!["port_down"]));
    assert_eq!(
        digest(&open("CA 'mlx5_1'\nPort 1:\nState: Active\nGPU 0: Tesla T4\n")),
        "CPU:0; GPU:0 Tesla T4 | mlx5_1 "
    );
}
