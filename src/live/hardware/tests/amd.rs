use super::*;
use crate::machine::platform::Utilisation;

const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
const MI300X: [&str; 3] = ["0x1002", "0x74a1", "0x120000"];
const MEMORY: (&str, &str) = ("mem_info_vram_total", "68702699520");
const GFX942: &str = "simd_count 1216\nsimd_per_cu 4\ngfx_target_version 90402";

impl Bench {
    /// A compute node at this bus and function.
    fn node(&self, id: u32, [bus, function]: [u32; 2], more: &str) {
        let (location, minor) = (bus << 8 | function, 127 + id);
        let properties = format!("{more}\nlocation_id {location}\ndrm_render_minor {minor}\nunique_id {}", 0xa0 + id);
        self.write(NODES, &[(&format!("{id}/properties"), &properties)]);
    }

    fn io_link(&self, [from, to, kind, weight, most]: [u32; 5]) {
        let link = format!("type {kind}\nnode_to {to}\nweight {weight}\nmin_bandwidth 50000\nmax_bandwidth {most}000");
        self.write(NODES, &[(&format!("{from}/io_links/{to}/properties"), &link)]);
    }

    /// The graphics of a desktop's CPU.
    fn integrated(self) -> Self {
        self.plug("00 00:08.0 0e:00.0", ["0x1002", "0x164e", "0x030000"], 0, &[("mem_info_vram_total", "536870912")]);
        self
    }
}

/// Cards at the buses c1, c2 and so on, and for each a node of this id, or none for 0.
fn with_nodes(ids: &[u32]) -> Bench {
    let bench = Bench::new();
    bench.write(NODES, &[("0/properties", "simd_count 0\nlocation_id 0")]);
    for (&id, card) in ids.iter().zip(1..) {
        let files = [
            MEMORY,
            ("mem_info_vram_used", "1024"),
            ("product_name", "AMD Instinct MI300X"),
            ("gpu_busy_percent", "42"),
            ("hwmon/hwmon3/temp2_input", "51000"),
            ("hwmon/hwmon3/power1_input", "130000000"),
        ];
        bench.plug(&format!("00 00:0{card}.0 c{card}:00.0"), MI300X, 0, &files);
        if id > 0 {
            bench.node(id, [0xc0 + card, 0], GFX942);
        }
    }
    bench
}

fn buses(snapshot: &Snapshot) -> String {
    joined(of_type(snapshot, "GPU").iter().map(|gpu| &gpu.bus_id.as_ref().unwrap()[5..7]), " ")
}

#[test]
fn they_have_their_xgmi_links_and_live_figures() {
    let bench = with_nodes(&[1, 2, 3]);
    bench.plug("00 00:09.0", ["0x1002", "0x515e", "0x030000"], 0, &[]);
    [[1, 0, 2, 20, 32], [1, 2, 11, 15, 200], [2, 1, 11, 15, 200], [3, 2, 11, 15, 50]]
        .into_iter()
        .for_each(|link| bench.io_link(link));

    let platform = bench.platform();
    let snapshot = block_on(platform.snapshot()).unwrap();
    assert_eq!((links(&snapshot).as_str(), notes(&snapshot).as_str()), ("0-1:XGMI4 0-2:PHB 1-2:XGMI1", ""));
    let gpus = of_type(&snapshot, "GPU");
    assert_eq!((gpus.len(), gpus[2].model.as_deref()), (3, Some("AMD Instinct MI300X")));
    let expected = Utilisation {
        device: DeviceName::local("GPU", 2),
        busy_percent: Some(42.0),
        memory_used_bytes: Some(1024),
        temperature_celsius: Some(51.0),
        power_watts: Some(130.0),
        problem: None,
    };
    assert_eq!(block_on(platform.utilisation()).unwrap()[3], expected);
    assert!(probe(&platform, "GPU", 0).unwrap_err().hints[0].contains("--pjrt-plugin"));
}

#[test]
fn xgmi_through_another_gpu_is_below_a_direct_link_and_above_pcie() {
    let bench = with_nodes(&[1, 2, 3, 4]);
    [[2, 3, 11, 30, 200], [2, 4, 11, 15, 50], [3, 4, 11, 15, 50]].into_iter().for_each(|link| bench.io_link(link));
    let snapshot = bench.snapshot();
    assert!(links(&snapshot).ends_with("0-3:PHB 1-2:XGMI1 1-3:XGMI1 2-3:XGMI1"));
    assert_eq!([2, 3].map(|peer| snapshot.hosts[0].link(1, peer).unwrap().indirect), [Some(true), Some(false)]);
    let (pair, three) = (best(&snapshot, 2).unwrap(), best(&snapshot, 3).unwrap());
    assert_eq!((&pair.gpus[..], &three.gpus[..]), (&[1, 3][..], &[1, 2, 3][..]));
    assert!(three.sentence().contains("indirect") && !pair.sentence().contains("indirect"));
}

#[test]
fn they_are_numbered_by_node_and_not_by_bus() {
    let bench = with_nodes(&[9, 10, 2]);
    bench.io_link([9, 10, 11, 15, 50]);
    let snapshot = bench.snapshot();
    assert_eq!(buses(&snapshot), "c3 c1 c2");
    assert_eq!(best(&snapshot, 2).unwrap().environment(), "ROCR_VISIBLE_DEVICES=1,2");
    let narrowed = bench.set("HIP_VISIBLE_DEVICES", "2,1").snapshot();
    assert_eq!(best(&narrowed, 2).unwrap().environment(), "ROCR_VISIBLE_DEVICES=1,2 HIP_VISIBLE_DEVICES=0,1");
}

#[test]
fn rocrs_list_applies_first_and_then_hips() {
    for (variables, expected) in [
        (&[("ROCR_VISIBLE_DEVICES", "0")][..], &[0][..]),
        (&[("ROCR_VISIBLE_DEVICES", "")], &[]),
        (&[("ROCR_VISIBLE_DEVICES", "2, gpu-00000000000000A1,2,1")], &[2, 0]),
        (&[("ROCR_VISIBLE_DEVICES", "1,GPU-0000,2")], &[1]),
        (&[("ROCR_VISIBLE_DEVICES", "2,1"), ("CUDA_VISIBLE_DEVICES", "1,2,0")], &[1]),
        (&[("HIP_VISIBLE_DEVICES", "2,2,0"), ("CUDA_VISIBLE_DEVICES", "1")], &[2, 0]),
        (&[("HIP_VISIBLE_DEVICES", ""), ("CUDA_VISIBLE_DEVICES", "1")], &[1]),
    ] {
        let snapshot = variables.iter().fold(with_nodes(&[1, 2, 3]), |bench, it| bench.set(it.0, it.1)).snapshot();
        assert_eq!(program_gpus(&snapshot), expected, "{variables:?}");
    }
}

#[test]
fn a_container_has_only_the_gpus_whose_node_and_device_file_it_may_use() {
    let bench = with_nodes(&[1, 0, 3, 0]);
    bench.write(NODES, &[("2/name", ""), ("4/name", "")]);
    let snapshot = bench.snapshot();
    assert_eq!((buses(&snapshot).as_str(), notes(&snapshot).as_str()), ("c1 c3", "gpus_not_shown"));
    assert!(
        snapshot.notes[0].message.ends_with("2 more AMD GPUs than the driver shows, at 0000:c2:00.0 and 0000:c4:00.0")
    );

    bench.write("dev", &[("dri/renderD130", "")]);
    assert!(why_hidden(&bench.snapshot(), 0).starts_with("ROCm cannot open /dev/kfd"));
    bench.write("dev", &[("kfd", "")]);
    let snapshot = bench.snapshot();
    assert_eq!((buses(&snapshot), program_gpus(&snapshot)), ("c3".into(), vec![0]));
}

#[test]
fn each_partition_is_a_gpu() {
    let bench = with_nodes(&[0]);
    for id in 1..=8 {
        bench.node(id, [0xc1, id - 1], "simd_count 152");
        bench.write(NODES, &[(&format!("{id}/mem_banks/0/properties"), "heap_type 1\nsize_in_bytes 1000")]);
    }
    bench.io_link([1, 2, 11, 13, 50]);
    let platform = bench.platform();
    let snapshot = block_on(platform.snapshot()).unwrap();
    assert_eq!((program_gpus(&snapshot).len(), of_type(&snapshot, "GPU")[7].memory_bytes), (8, Some(1000)));
    assert_eq!((links(&snapshot).as_str(), notes(&snapshot).as_str()), ("0-1:XGMI1", "partitions"));
    assert_eq!(block_on(platform.utilisation()).unwrap()[1].memory_used_bytes, None);
}

#[test]
fn integrated_graphics_are_listed_but_get_no_work() {
    let alone = Bench::new().integrated();
    assert_eq!(why_hidden(&alone.snapshot(), 0), "ROCm's driver does not list it");
    alone.node(1, [0x0e, 0], "simd_count 4\nsimd_per_cu 2\ngfx_target_version 100306");
    assert_eq!(why_hidden(&alone.snapshot(), 0), "TensorFlow does not support its architecture, gfx1036");
    assert_eq!(alone.snapshot().default_device().unwrap().name.label(), "CPU:0");
    assert_eq!(program_gpus(&alone.set("HSA_OVERRIDE_GFX_VERSION", "10.3.0").snapshot()), [0]);

    let beside_larger = with_nodes(&[2]).integrated();
    beside_larger.node(1, [0x0e, 0], "simd_count 24\nsimd_per_cu 2\ngfx_target_version 110003");
    assert!(why_hidden(&beside_larger.snapshot(), 0).contains("6 multiprocessors"));
    assert_eq!(best(&beside_larger.snapshot(), 1).unwrap().environment(), "ROCR_VISIBLE_DEVICES=1");
}

#[test]
fn beside_cudas_gpus_they_are_not_counted() {
    let bench = nvidia::with_faults("").integrated();
    bench.node(1, [0x0e, 0], GFX942);
    let snapshot = bench.snapshot();
    assert!(program_gpus(&snapshot) == [0, 1, 2, 3] && why_hidden(&snapshot, 4).contains("CUDA or ROCm"));
    assert_eq!(best(&snapshot, 2).unwrap().visible_devices, "0,1", "its lower address must not shift CUDA's numbers");
}

#[test]
fn a_cards_own_switch_is_not_the_machines() {
    let with_bridges = |vendor, device| {
        let bench = Bench::new();
        for card in 1..=2 {
            let files = [
                MEMORY,
                ("current_link_width", "16"),
                ("../vendor", vendor),
                ("../device", device),
                ("../../vendor", vendor),
                ("../../current_link_width", "8"),
            ];
            bench.plug(
                &format!("00 00:01.0 01:00.0 02:0{card}.0 {card}3:00.0 {card}4:00.0 {card}5:00.0"),
                MI300X,
                0,
                &files,
            );
        }
        let snapshot = bench.snapshot();
        let width = of_type(&snapshot, "GPU")[0].pcie.and_then(|link| link.width);
        format!("{} {} {width:?} {}", links(&snapshot), snapshot.hosts[0].pci.len() - 1, notes(&snapshot))
    };
    assert_eq!(with_bridges("0x1002", "0x14a1"), "0-1:PIX 1 Some(8) ");
    assert_eq!(with_bridges("0x1000", "0xc030"), "0-1:PXB 3 Some(16) ");
    assert_eq!(with_bridges("0x1022", "0x1501"), "0-1:PXB 3 None own_bridges");
}
