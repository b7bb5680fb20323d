use super::*;

/// A host with these chips, each of them two PCI functions.
pub(super) fn with_chips(count: u32, device: &str, subsystem: &str) -> Bench {
    let bench = Bench::new();
    for (chip, function) in (0..count).flat_map(|chip| [(chip, 0), (chip, 1)]) {
        let route = format!("00 00:1{chip}.{function}");
        bench.plug(&route, ["0x1ae0", device, "0xff0000"], 0, &[("subsystem_device", subsystem)]);
    }
    bench.plug("00 00:04.0", ["0x1ae0", "0x0042", "0x020000"], 0, &[]);
    bench
}

pub(super) fn v5e(count: u32) -> Bench {
    with_chips(count, "0x0063", "0x00af")
}

/// The slice, its hosts, this one's place, its devices' ids, and the notes.
pub(super) fn outline(bench: &Bench) -> String {
    let snapshot = bench.snapshot();
    let slice = snapshot.tpu.as_ref().map(|tpu| format!("{} {} {:?}", tpu.name(), tpu.host_count(), tpu.local_process));
    let ids = Vec::from_iter(of_type(&snapshot, "TPU").iter().filter_map(|tpu| tpu.tpu_id));
    format!("{} {ids:?} {}", slice.unwrap_or_default(), notes(&snapshot)).trim().to_owned()
}

#[test]
fn chips_alone_tell_no_slice() {
    let v3 = with_chips(4, "0x0027", "0x004f");
    assert_eq!(outline(&v3), "[] no_slice");
    let snapshot = v3.snapshot();
    let cores = of_type(&snapshot, "TPU");
    assert_eq!((cores.len(), cores[7].model.as_deref(), cores[7].memory_bytes), (8, Some("TPU v3"), Some(16 << 30)));
    assert_eq!(of_type(&with_chips(1, "0x0027", "0x004e").snapshot(), "TPU")[0].model.as_deref(), Some("TPU v2"));
}

#[test]
fn the_environment_tells_the_slice_and_this_hosts_place() {
    let named = |name| v5e(4).set("TPU_ACCELERATOR_TYPE", name);
    assert_eq!(outline(&named("v5litepod-4")), "v5e:2x2 1 Some(0) [0, 1, 2, 3]");
    assert_eq!(outline(&named("v5litepod-16")), "v5e:4x4 4 None [] no_worker_id");
    assert_eq!(outline(&named("v5litepod-16").set("TPU_WORKER_ID", 1)), "v5e:4x4 4 Some(1) [2, 3, 6, 7] assumed_place");
    assert_eq!(outline(&named("v5litepod-16").set("TPU_WORKER_ID", 4)), "v5e:4x4 4 None [] no_worker_id");
    let two_slices = named("v5litepod-4").set("MEGASCALE_NUM_SLICES", 2).set("MEGASCALE_SLICE_ID", 1);
    assert_eq!(outline(&two_slices), "v5e:2x2 2 Some(1) [200000, 200001, 200002, 200003]");
}

#[test]
fn a_shape_wins_over_the_accelerator_type() {
    let v5p = with_chips(4, "0x0062", "0").set("TPU_ACCELERATOR_TYPE", "v5p-32").set("TPU_WORKER_ID", 0);
    assert!(outline(&v5p.set("TPU_TOPOLOGY", "2x4x2")).starts_with("v5p:2x4x2 4 Some(0)"));
    let bounds =
        v5e(8).set("TPU_HOST_BOUNDS", "2,1,1").set("TPU_CHIPS_PER_HOST_BOUNDS", "2,4,1").set("TPU_WORKER_ID", 1);
    assert_eq!(outline(&bounds), "v5e:4x4 2 Some(1) [2, 3, 6, 7, 10, 11, 14, 15] assumed_place");
}

#[test]
fn a_host_may_hold_a_whole_slice_of_eight_or_lack_a_chip() {
    assert_eq!(
        outline(&v5e(8).set("TPU_ACCELERATOR_TYPE", "v5litepod-8")),
        "v5e:2x4 1 Some(0) [0, 1, 2, 3, 4, 5, 6, 7]"
    );
    assert_eq!(outline(&v5e(3).set("TPU_ACCELERATOR_TYPE", "v5litepod-4")), "v5e:2x2 1 Some(0) [] tpu_count");
}

#[test]
fn a_bad_flag_is_an_error_and_a_bad_variable_a_warning() {
    for (name, cause) in [("v5p-8", "has v5e chips"), ("pod", "not a TPU slice"), ("v5e:0x2", "")] {
        let mut bench = v5e(4).set("TPU_ACCELERATOR_TYPE", name);
        let snapshot = bench.snapshot();
        assert!(snapshot.tpu.is_none() && snapshot.notes[0].message.contains(cause), "{name}");
        bench.options.slice = Some(name.into());
        assert!(local_snapshot(&bench.options).unwrap_err().message.contains(cause), "{name}");
        bench.options.slice = Some("v5e:2x2".into());
        assert_eq!(outline(&bench), "v5e:2x2 1 Some(0) [0, 1, 2, 3]");
    }
}
