use super::*;
use crate::machine::platform::{BackEndState, Utilisation};
use crate::machine::snapshot::PcieLink;

const H100: [&str; 3] = ["0x10de", "0x2330", "0x030200"];

#[test]
fn link_classes_follow_the_pci_tree() {
    let bench = Bench::new();
    let speeds = [
        ("current_link_speed", "2.5 GT/s PCIe"),
        ("max_link_speed", "32.0 GT/s PCIe"),
        ("../max_link_speed", "16.0 GT/s PCIe"),
        ("current_link_width", "8"),
        ("max_link_width", "16"),
        ("local_cpulist", "0-3"),
    ];
    bench.plug("00 00:01.0 01:00.0 02:00.0 03:00.0", H100, 0, &speeds);
    bench.plug("00 00:01.0 01:00.0 02:00.0 03:00.1", ["0x10de", "0x22ba", "0x040300"], 0, &[]);
    bench.plug("00 00:01.0 01:00.0 02:01.0 04:00.0", H100, 0, &[("current_link_speed", "Unknown")]);
    bench.plug("00 00:01.0 01:00.0 02:02.0 05:00.0 06:00.0 07:00.0", H100, 0, &[]);
    bench.plug("00 00:02.0 08:00.0", H100, 0, &[]);
    bench.plug("40 40:01.0 41:00.0", H100, 0, &[]);
    bench.plug("80 80:01.0 81:00.0", H100, 1, &[]);
    let nic = [("infiniband/mlx5_0/uevent", ""), ("net/ib0/uevent", "")];
    bench.plug("00 00:01.0 01:00.0 02:03.0 09:00.0", ["0x15b3", "0x1021", "0x020700"], 0, &nic);
    bench.plug("80 80:03.0", ["0x1af4", "0x1000", "0x020000"], -1, &[("virtio1/net/ens3/uevent", "")]);
    bench.plug("80 80:02.0 82:00.0", ["0x10de", "0x22a3", "0x068000"], 1, &[]);
    bench.plug("80 80:04.0 83:00.0", ["0x1a03", "0x2000", "0x030000"], 1, &[]);

    let snapshot = bench.snapshot();
    let (host, gpus) = (&snapshot.hosts[0], of_type(&snapshot, "GPU"));
    assert!(links(&snapshot).starts_with("0-1:PIX 0-2:PXB 0-3:PHB 0-4:NODE 0-5:SYS 1-2:PXB"), "{}", links(&snapshot));
    assert_eq!((gpus.len(), host.nvswitch_count), (6, Some(1)));
    let link = PcieLink { generation: Some(1), width: Some(8), max_generation: Some(4), max_width: Some(16) };
    assert_eq!((gpus[0].pcie, gpus[0].cpus.as_deref(), gpus[1].pcie), (Some(link), Some("0-3"), None));
    assert_eq!((gpus[5].bus_id.as_deref(), gpus[5].numa_node), (Some("0000:81:00.0"), Some(1)));
    assert_eq!(joined(host.nics.iter().map(|nic| &nic.name), " "), "mlx5_0 ens3");
    assert_eq!(joined(host.nics[0].paths.iter().map(|path| path.1), " "), "PIX PIX PXB PHB NODE SYS");
    assert_eq!((host.numa_nodes[1].cpus.as_deref(), host.numa_nodes[1].memory_bytes), (Some("4-7"), Some(1 << 30)));
    assert!(snapshot.notes[0].message.contains("driver is not loaded"), "cards without a driver deserve a warning");
}

#[test]
fn amd_gpus_have_their_xgmi_links_and_live_figures() {
    let bench = Bench::new();
    let nodes = "sys/class/kfd/kfd/topology/nodes";
    bench.write(nodes, &[("0/properties", "simd_count 0\nlocation_id 0")]);
    for gpu in 1..=3 {
        let files = [
            ("mem_info_vram_total", "68702699520"),
            ("mem_info_vram_used", "1024"),
            ("product_name", "AMD Instinct MI250X"),
            ("gpu_busy_percent", "42"),
            ("hwmon/hwmon3/temp2_input", "51000"),
            ("hwmon/hwmon3/power1_input", "130000000"),
        ];
        bench.plug(&format!("00 00:0{gpu}.0 c{gpu}:00.0"), ["0x1002", "0x7408", "0x038000"], 0, &files);
        let properties = format!("simd_count 440\nlocation_id {}\ndomain 0", (0xc0 + gpu) << 8);
        bench.write(nodes, &[(&format!("{gpu}/properties"), &properties)]);
    }
    bench.plug("00 00:09.0", ["0x1002", "0x515e", "0x030000"], 0, &[]);
    for (from, to, kind, weight, most) in
        [(1, 0, 2, 20, 32), (1, 2, 11, 15, 200), (2, 1, 11, 15, 200), (1, 3, 11, 41, 0), (3, 2, 11, 15, 50)]
    {
        let link = format!("type {kind}\nnode_to {to}\nweight {weight}\nmin_bandwidth 50000\nmax_bandwidth {most}000");
        bench.write(nodes, &[(&format!("{from}/io_links/{to}/properties"), &link)]);
    }

    let platform = bench.platform();
    let snapshot = block_on(platform.snapshot()).unwrap();
    assert_eq!((links(&snapshot).as_str(), notes(&snapshot).as_str()), ("0-1:XGMI4 0-2:PHB 1-2:XGMI1", ""));
    let gpus = of_type(&snapshot, "GPU");
    assert_eq!((gpus.len(), gpus[2].model.as_deref()), (3, Some("AMD Instinct MI250X")));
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
fn without_sysfs_there_are_still_cpus_and_memory() {
    let platform = Bench::new().set("DEVICE_EXPLORER_SYSFS_ROOT", "/nonexistent").platform();
    assert_eq!(back_end(&platform, "sysfs").state, BackEndState::Missing);
    let snapshot = block_on(platform.snapshot()).unwrap();
    assert!(snapshot.hosts[0].devices[0].memory_bytes.is_some() && snapshot.notes.is_empty());
}

#[test]
fn a_file_that_never_answers_costs_only_sysfs() {
    let bench = Bench::new().set("STANDIN_FAULTS", "").set("DEVICE_EXPLORER_TIME_LIMIT", 3);
    let stuck = bench.path("sys/devices/system/node/node0/cpulist");
    fs::remove_file(&stuck).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(stuck).status().unwrap().success());
    let snapshot = bench.snapshot();
    assert_eq!((notes(&snapshot).as_str(), of_type(&snapshot, "GPU").len()), ("hung", 4));
}
