//! What hwloc's and NCCL's XML do and do not show of links.

use crate::base::testing::test;
use crate::base::wording::joined;
use crate::machine::interconnect::Wiring;
use crate::machine::listings::marks::Marks;
use crate::machine::listings::tests::{note_kinds, open};
use crate::machine::listings::{hwloc, nccl};
use crate::machine::snapshot::Snapshot;

/// Each pair's class, and its rate in GB/s.
fn links(snapshot: &Snapshot) -> String {
    let wiring = Wiring::of(snapshot, 0).unwrap();
    let link = |(a, b)| {
        let rate = wiring.bandwidth(a, b).map(|rate| format!("@{:.0}", rate / 1e9));
        wiring.class(a, b).map_or("?".to_owned(), String::from) + &rate.unwrap_or_default()
    };
    joined(wiring.pairs().map(link), " ")
}

fn hwloc(cards: &str, matrices: &[(&str, &str)]) -> String {
    let matrix = |(name, values): &(&str, &str)| {
        format!(
            r#"<distances2 nbobjs="3" name="{name}"><indexes>0 1 2</indexes><u64values>{values}</u64values></distances2>"#
        )
    };
    let machine =
        format!(r#"<object type="Machine"><object type="Bridge" bridge_type="0-1">{cards}</object></object>"#);
    format!("<topology version=\"2.0\">\n{machine}\n{}</topology>\n", joined(matrices.iter().map(matrix), ""))
}

fn card(index: u32, library: &str, model: &str) -> String {
    let vendor = if library == "nvml" { "10de" } else { "1002" };
    format!(
        r#"<object type="PCIDev" pci_busid="0000:1{index}:00.0" pci_type="0380 [{vendor}:0001]">
        <object type="OSDev" gp_index="{index}" name="{library}{index}"><info name="GPUModel" value="{model}"/></object></object>"#
    )
}

fn three(library: &str, model: &str) -> String {
    joined((0..3).map(|index| card(index, library, model)), "")
}

fn nccl(cpus: &str) -> String {
    format!("<system version=\"1\">\n{cpus}\n</system>\n")
}

#[test]
fn hwloc_without_a_matrix_proves_no_absence_of_nvlinks_unless_the_model_has_none() {
    assert_eq!(note_kinds(&open(&hwloc(&three("nvml", "NVIDIA A100-SXM4-40GB"), &[]))), ["no_nvlinks"]);
    assert!(note_kinds(&open(&hwloc(&three("nvml", "NVIDIA A10"), &[]))).is_empty());
}

#[test]
fn hwloc_tells_xgmi_counts_and_hops_only_through_amd_smi() {
    let read =
        |rates, hops| open(&hwloc(&three("rsmi", "Instinct MI250X"), &[("XGMIBandwidth", rates), ("XGMIHops", hops)]));
    let alike = read("1000000 100000 100000 100000 1000000 100000 100000 100000 1000000", "0 1 1 1 0 1 1 1 0");
    assert_eq!(links(&alike), "XGMI1 XGMI1 XGMI1");
    assert_eq!((Wiring::of(&alike, 0).unwrap().is_indirect(0, 1), note_kinds(&alike)), (None, vec!["xgmi_count"]));
    let told = read("1000000 200000 0 200000 1000000 50000 0 50000 1000000", "0 1 2 1 0 1 2 1 0");
    assert_eq!((links(&told).as_str(), told.notes.len()), ("XGMI4@200 XGMI0 XGMI1@50", 0));
}

#[test]
fn rccl_gpus_that_a_chain_of_links_joins_are_indirect() {
    let gpu = |(bus, peer)| {
        format!(
            r#"<pci busid="0000:0{bus}:00.0"><gpu gcn="gfx90a"><xgmi target="0000:0{peer}:00.0" count="2"/></gpu></pci>"#
        )
    };
    let text = nccl(&format!(r#"<cpu numaid="0">{}</cpu>"#, [(1, 2), (2, 3), (3, 2), (4, 4)].map(gpu).concat()));
    assert_eq!(links(&open(&text)), "XGMI2 XGMI0 NODE XGMI2 NODE NODE");
}

#[test]
fn the_hosts_of_one_nccl_dump_share_a_domain_and_grace_has_c2c() {
    let cpu = |(host, node)| {
        format!(
            r#"<cpu host_hash="{host}" numaid="{node}"><pci busid="000{node}:01:00.0"><gpu sm="100">
            <nvlink target="fffffff:ffff:ff" count="18" tclass="0x068000"/><c2c bw="45000" count="5"/></gpu></pci></cpu>"#
        )
    };
    let text = nccl(&[("0xa", 0), ("0xb", 0), ("0xa", 1), ("0xb", 1)].map(cpu).concat());
    let snapshot = open(&text);
    assert_eq!((snapshot.hosts.len(), snapshot.nvlink_spans_hosts, links(&snapshot).as_str()), (2, true, "NV18@900"));
    assert_eq!(snapshot.hosts[1].devices[1].c2c_bytes_per_second, Some(225_000_000_000));
    assert!(!open(&text.replace("0x068000", "0x068001")).nvlink_spans_hosts);
    assert!(!open(&nccl(&cpu(("0xa", 0)))).nvlink_spans_hosts);
}

#[test]
fn an_amd_cards_own_bridges_are_no_switch() {
    let from_nccl = |vendor| {
        let card = |bus| {
            format!(
                r#"<pci vendor="{vendor}" link_speed="16.0 GT/s" link_width="8"><pci busid="0000:0{bus}:00.0"
                class="0x038000" vendor="0x1002" link_speed="16.0 GT/s" link_width="16"/></pci>"#
            )
        };
        links(&open(&nccl(&format!(r#"<cpu numaid="0"><pci vendor="0x1000">{}{}</pci></cpu>"#, card(1), card(2)))))
    };
    assert_eq!(["0x1002", "0x1022", "0x1000"].map(from_nccl), ["PIX@16", "?", "PXB@32"]);

    let bridge = |vendor: &str, below: &str| {
        format!(r#"<object type="Bridge" bridge_type="1-1" pci_type="0604 [{vendor}:0001]">{below}</object>"#)
    };
    let from_hwloc = |vendor| {
        let port = |index| bridge("1000", &bridge(vendor, &bridge(vendor, &card(index, "rsmi", "MI210"))));
        links(&open(&hwloc(&bridge("8086", &bridge("1000", &(port(0) + &port(1)))), &[])))
    };
    assert_eq!(["1002", "1022", "1000"].map(from_hwloc), ["PIX", "?", "PXB"]);
}

#[test]
fn an_xml_listing_is_marked_from_its_declaration_to_its_end() {
    let used = |reader: fn(&str, &mut Marks) -> _, xml: &str| {
        let xml = format!("<?xml version=\"1.0\"?>\n{xml}");
        let (text, mut marks) = (format!("before\n{xml}after\n"), Marks::default());
        let _: Option<Snapshot> = Result::unwrap(reader(&text, &mut marks));
        assert_eq!(marks.offsets_in(&text), [[7, 7 + xml.trim_end().len() - 1]]);
    };
    used(hwloc::read, &hwloc(&three("nvml", "Tesla T4"), &[]));
    used(nccl::read, &nccl(r#"<cpu><pci class="0x030200"/></cpu>"#));
}
