//! Small made-up hosts.

use itertools::Itertools;
use proptest::prelude::*;

use super::Ordinal::{Hidden, Is, Unknown};
use super::numbering::DeviceOrder;
use super::*;
use crate::base::testing::{cases, test};
use crate::machine::snapshot::{Device, Host, Link, LinkClass, Nic, Origin, PciKind, PciNode, PcieLink, Snapshot};

fn host(gpus: usize) -> Host {
    let gpu = |ordinal| Device::local("GPU", ordinal as u32, Origin::Imported);
    Host { devices: (0..gpus).map(gpu).collect(), ..Host::default() }
}

fn machine(host: Host) -> Snapshot {
    Snapshot { hosts: vec![host], ..Snapshot::default() }
}

/// The upper triangle of a matrix, row by row, and each NIC's row. `?` is unknown.
pub(crate) fn from_matrix(gpus: u32, classes: &str, nics: &[&str]) -> Snapshot {
    let mut host = host(gpus as usize);
    for ((a, b), class) in (0..gpus).tuple_combinations().zip(classes.split_whitespace()) {
        host.links.extend(class.parse().map(|class| Link::new(a, b, class, Origin::Imported)));
    }
    for (index, row) in nics.iter().enumerate() {
        let paths = (0..).zip(row.split(' ').map(|class| class.parse().unwrap())).collect();
        host.nics.push(Nic { name: format!("ib{index}"), paths, ..Nic::default() });
    }
    machine(host)
}

/// GPUs 0 and 1 on a switch, 2 above it, 3 on the same host bridge, 4 on another, 5 on another NUMA node, 6 nowhere.
fn tree() -> Host {
    let node = |kind, parent, numa_node| PciNode { kind, parent, numa_node, bus_id: None };
    let mut host = host(7);
    host.pci = vec![
        node(PciKind::HostBridge, None, Some(0)),
        node(PciKind::Switch, Some(0), None),
        node(PciKind::Switch, Some(1), None),
        node(PciKind::HostBridge, None, Some(0)),
        node(PciKind::HostBridge, None, Some(1)),
    ];
    host.devices.iter_mut().zip([2, 2, 1, 0, 3, 4]).for_each(|(gpu, parent)| gpu.pci_parent = Some(parent));
    host.nics.push(Nic { name: "ib0".into(), pci_parent: Some(3), ..Nic::default() });
    host
}

fn row(host: &Host) -> String {
    crate::base::wording::joined((1..7).map(|b| host.link(0, b).map_or("?".into(), |link| link.class.to_string())), " ")
}

fn fact(description: &Description, label: &str) -> String {
    description.facts.iter().find(|fact| fact.0 == label).unwrap().1.clone()
}

#[test]
fn classes_follow_the_tree_and_what_it_lacks_stays_unknown() {
    let mut host = tree();
    assert_eq!(derive(&mut host, &[], Origin::Imported), None);
    assert_eq!(row(&host), "PIX PXB PHB NODE SYS ?");
    let snapshot = machine(host);
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    assert_eq!(fact(&wiring.describe_gpu(4), "nearest NIC"), "ib0 (PHB)");
    assert_eq!(fact(&wiring.describe_pair(0, 2), "path"), "GPU 0 → PCIe switch → PCIe switch → GPU 2");
    let across = "GPU 4 → host bridge → NUMA node 0 → NUMA node 1 → host bridge → GPU 5";
    assert_eq!(fact(&wiring.describe_pair(4, 5), "path"), across);
}

#[test]
fn direct_links_come_before_switches_and_switches_before_pcie() {
    let mut host = tree();
    host.devices.iter_mut().zip([6, 6, 4, 0]).for_each(|(gpu, links)| gpu.nvlinks_to_switches = Some(links));
    derive(&mut host, &[(1, 0, LinkClass::NvLink(2))], Origin::Measured);
    assert_eq!(row(&host), "NV2 NV4 PHB NODE SYS ?");
    assert_eq!([1, 2].map(|b| host.link(0, b).unwrap().switched), [Some(false), Some(true)]);
}

#[test]
fn a_tree_without_host_bridges_says_that_node_may_be_phb() {
    let mut host = host(2);
    host.devices.iter_mut().for_each(|gpu| gpu.numa_node = Some(0));
    assert_eq!(derive(&mut host, &[], Origin::Imported).unwrap().kind, "no_host_bridges");
    assert_eq!(host.links[0].class, LinkClass::Node);
}

#[test]
fn bandwidth_needs_a_model_or_a_slot() {
    let mut host = from_matrix(3, "NV12 PIX PIX", &[]).hosts.remove(0);
    let link_bandwidth = |host: &Host, a, b| Wiring::of(&machine(host.clone()), 0).unwrap().bandwidth(a, b);
    assert_eq!([link_bandwidth(&host, 0, 1), link_bandwidth(&host, 0, 2)], [None, None]);
    for (gpu, width) in host.devices.iter_mut().zip([16, 16, 8]) {
        gpu.model = Some("NVIDIA A100-SXM4-80GB".into());
        gpu.pcie =
            Some(PcieLink { generation: Some(1), max_generation: Some(4), width: Some(width), max_width: Some(16) });
    }
    assert_eq!(link_bandwidth(&host, 1, 0), Some(300e9));
    assert_eq!(link_bandwidth(&host, 0, 2).map(crate::base::wording::rate).unwrap(), "15.8 GB/s");
}

#[test]
fn switches_are_claimed_only_where_the_counts_prove_them() {
    let switched = |gpus, classes| Wiring::of(&from_matrix(gpus, classes, &[]), 0).unwrap().is_switched(0, 1);
    assert_eq!(switched(3, "NV12 NV12 NV12"), Some(true));
    assert_eq!(switched(3, "NV2 NV1 SYS"), Some(false));
    assert_eq!(switched(2, "NV12"), None);
}

#[test]
fn indirect_xgmi_is_between_direct_links_and_pcie_and_has_no_rate() {
    let mut snapshot = from_matrix(3, "XGMI1 XGMI1 PIX", &[]);
    snapshot.hosts[0].devices.iter_mut().for_each(|gpu| gpu.model = Some("AMD Instinct MI250X".into()));
    snapshot.hosts[0].links[0].indirect = Some(true);
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    assert_eq!(wiring.classes(false), [LinkClass::Xgmi(1), INDIRECT, LinkClass::Pix]);
    assert_eq!([wiring.bandwidth(0, 1), wiring.bandwidth(0, 2)], [None, Some(50e9)]);
    assert_eq!(wiring.path(0, 1).unwrap(), ["GPU 0", "other GPUs", "GPU 1"]);
    assert_eq!(wiring.best(2).unwrap().gpus, [0, 2]);

    snapshot.notes.push(crate::base::diagnostic::Diagnostic::note(XGMI_COUNT, ""));
    let pair = Wiring::of(&snapshot, 0).unwrap().describe_pair(0, 2);
    assert_eq!(fact(&pair, "nominal bandwidth"), "not known; one link carries 50 GB/s each way");
    assert!(fact(&pair, "path").ends_with("direct or through other GPUs"));
}

#[test]
fn what_is_refused_or_broken_is_said_and_a_nic_that_is_down_is_not_the_nearest() {
    let mut snapshot = from_matrix(2, "PHB", &["PIX PHB", "NODE NODE"]);
    let host = &mut snapshot.hosts[0];
    host.links[0].peer_to_peer = Some(false);
    host.nics[0].problem = Some("port 1 is down".into());
    (host.devices[0].hidden, host.devices[1].problem) = (Some("not in this container".into()), Some("lost".into()));
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    assert_eq!(
        wiring.headline(),
        "2 GPUs: the two are linked by PHB; 1 pair has no peer-to-peer access; 1 GPU has a problem."
    );
    assert_eq!(wiring.troubles(), ["GPU 0: not in this container", "GPU 1: lost", "ib0: port 1 is down"]);
    let gpu = wiring.describe_gpu(0);
    assert_eq!([fact(&gpu, "nearest NIC"), fact(&gpu, "NIC left out")], ["ib1 (NODE)", "ib0 (PIX): port 1 is down"]);
}

#[test]
fn c2c_takes_the_place_of_the_slot_and_equal_fabrics_are_one_domain() {
    let host = |clique_id| {
        let mut host = from_matrix(2, "SYS", &[]).hosts.remove(0);
        for gpu in &mut host.devices {
            gpu.fabric = Some(crate::machine::snapshot::Fabric { cluster_uuid: "ab".into(), clique_id });
            gpu.pcie = Some(PcieLink { generation: Some(4), width: Some(1), ..PcieLink::default() });
            gpu.c2c_bytes_per_second = Some(450_000_000_000);
        }
        host
    };
    let snapshot = Snapshot { hosts: [1, 2, 1].map(host).into(), ..Snapshot::default() };
    assert_eq!([0, 1].map(|host| Wiring::of(&snapshot, host).unwrap().hosts_in_domain()), [2, 1]);
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    let gpu = wiring.describe_gpu(0);
    assert_eq!(fact(&gpu, "link to the CPU"), "NVLink-C2C, nominally 450 GB/s each way");
    assert!(wiring.bandwidth(0, 1).is_none() && gpu.facts.iter().all(|fact| fact.0 != "PCIe"));
}

#[test]
fn a_matrix_shows_only_the_parts_that_cards_share() {
    let snapshot = from_matrix(4, "NV4 NODE SYS NODE SYS ?", &["PIX PIX NODE SYS", "SYS SYS SYS SYS"]);
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    let parts = Parts::of(&wiring);
    let above = |kind| {
        crate::base::wording::joined(parts.upwards(kind).iter().map(|&at| parts.all[at].kind.label(&wiring)), ", ")
    };
    assert_eq!(above(PartKind::Gpu(1)), "GPU 1, PCIe switch, NUMA node");
    assert_eq!(above(PartKind::Gpu(2)), "GPU 2, NUMA node");
    assert_eq!(above(PartKind::Gpu(3)), "GPU 3, NUMA unknown");
    assert_eq!(above(PartKind::Nic(1)), "ib1, NUMA unknown");
    assert_eq!(parts.route(PartKind::Gpu(0), PartKind::Nic(0)).len(), 3);
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn the_best_set_equals_the_one_that_trying_all_finds(
        classes in prop::collection::vec(prop::sample::select(&["NV2", "NV1", "PIX", "NODE", "SYS", "?"]), 28),
        size in 1..=8usize,
    ) {
        let snapshot = from_matrix(8, &classes.join(" "), &[]);
        let wiring = Wiring::of(&snapshot, 0).unwrap();
        let ranks = |set: u32| {
            let inside = wiring.pairs().filter(|(a, b)| set >> a & set >> b & 1 == 1);
            inside.map(|(a, b)| wiring.class(a, b).map(LinkClass::rank)).sorted().collect_vec()
        };
        let best = wiring.best(size).unwrap();
        let expected = (0..256u32).filter(|set| set.count_ones() as usize == size).map(ranks).max().unwrap();
        prop_assert_eq!(ranks(best.gpus.iter().map(|gpu| 1 << gpu).sum()), expected);
        prop_assert!(best.is_proven && best.gpus.len() == size);
    }
}

#[test]
fn the_best_set_stays_on_a_numa_node_and_skips_a_lost_gpu() {
    let mut snapshot = from_matrix(4, &"NV18 ".repeat(6), &[]);
    snapshot.hosts[0].devices.iter_mut().zip([0, 0, 1, 1]).for_each(|(gpu, node)| gpu.numa_node = Some(node));
    snapshot.hosts[0].devices[1].problem = Some("fell off the bus".into());
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    assert_eq!(wiring.best(2).unwrap().environment(), "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=2,3");
    assert_eq!(wiring.best(4).unwrap_err().message, "cannot pick 4 of 3 usable GPUs");
    assert!(Wiring::of(&from_matrix(3, "", &[]), 0).unwrap().best(2).is_err());
}

#[test]
fn cuda_sorts_and_then_keeps_what_is_listed() {
    let mut host = host(3);
    for (gpu, (bus, model)) in
        host.devices.iter_mut().zip([("0000:b1:00.0", "A"), ("0000:17:00.0", "A"), ("0000:65:00.0", "B")])
    {
        (gpu.bus_id, gpu.model) = (Some(bus.into()), Some(model.into()));
        gpu.uuid = Some(format!("GPU-{}aa", &bus[5..7]));
    }
    let snapshot = machine(host);
    let wiring = Wiring::of(&snapshot, 0).unwrap();
    let check = |visible, order, ordinals: [Ordinal; 3], warnings| {
        let numbering = Numbering::of(&wiring, visible, order);
        assert_eq!((numbering.ordinals, numbering.warnings.len()), (ordinals.to_vec(), warnings), "{visible:?}");
    };
    check(None, DeviceOrder::PciBusId, [Is(2), Is(0), Is(1)], 0);
    check(Some("2, 0"), DeviceOrder::PciBusId, [Is(0), Is(1), Hidden], 0);
    check(Some("1,-1,0"), DeviceOrder::PciBusId, [Hidden, Hidden, Is(0)], 1);
    check(Some("1,1"), DeviceOrder::PciBusId, [Hidden; 3], 1);
    check(Some(""), DeviceOrder::PciBusId, [Hidden; 3], 0);
    check(Some("GPU-"), DeviceOrder::PciBusId, [Hidden; 3], 1);
    check(None, DeviceOrder::FastestFirst, [Unknown; 3], 1);
    check(Some("0"), DeviceOrder::FastestFirst, [Unknown; 3], 1);
    check(Some("GPU-65,GPU-b1"), DeviceOrder::FastestFirst, [Is(1), Hidden, Is(0)], 0);
}
