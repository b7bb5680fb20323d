use super::*;
use crate::base::testing::test;

fn slice(name: &str) -> TpuTopology {
    TpuTopology::from_name(name, 1).unwrap().unwrap()
}

fn refusal(name: &str, slices: u32) -> String {
    TpuTopology::from_name(name, slices).unwrap().unwrap_err().to_string()
}

#[test]
fn names_are_read_in_any_spelling() {
    for name in ["v5p-128", "V5P:4X4X4", " v5:4×4×4 ", "v5p-4x4x4", "tpu-v5p-128", "v5p:4x4x4_untwisted"] {
        assert_eq!(slice(name).name(), "v5p:4x4x4", "{name}");
    }
    assert_eq!(slice("v5litepod-16").alias(), Some("v5e-16"));
    assert_eq!(slice("v4-256_twisted").name(), "v4:4x4x8_twisted");
    for other in ["dgx-h100", "cpu=1,gpu=2", "tpu=8", "v5p-devices.txt", "local", ""] {
        assert!(TpuTopology::from_name(other, 1).is_none(), "{other}");
    }
    for generation in Generation::ALL {
        assert_eq!(Generation::from_kind(generation.kind()), Some(generation));
    }
}

#[test]
fn impossible_slices_name_the_cause() {
    assert!(refusal("v9:2x2", 1).contains("`v9` is not a TPU generation"));
    assert!(refusal("v5e:4x5", 1).contains("must be even"));
    assert!(refusal("v5p-100", 1).contains("try `v5p-64` or `v5p-128`"));
    assert!(refusal("v5p:4x4x4_twisted", 1).contains("no twisted torus"));
    assert!(refusal("v5p:99999999998x99999999998x4", 1).contains("limit of 100,000"));
    assert!(refusal("v5p-128", u32::MAX).contains("limit of 500,000"));
    assert!(refusal("v5e-1", 100_000).contains("ids run out"));
    assert!(refusal("v5p-128", 0).contains("at least one slice"));
}

#[test]
fn hosts_are_trays_of_four_chips() {
    let topology = slice("v5e:4x4");
    let listed: Vec<u32> = topology.list_order().iter().map(|device| device.id).collect();
    assert_eq!(listed[..8], [0, 1, 4, 5, 2, 3, 6, 7]);
    assert_eq!((topology.host_count(), topology.chips_per_host()), (4, 4));
    assert_eq!(topology.host_location(2).unwrap().coords, [0, 1, 0]);
    assert_eq!(topology.id_for_host(0, [1, 1, 0]), Some(3));
    assert_eq!(topology.core_at(0, [1, 2, 0], 0), topology.core_for_id(9));
    assert!(topology.has_chip([3, 3, 0]) && !topology.has_chip([4, 0, 0]));
}

#[test]
fn a_listing_with_gaps_has_unknown_wrap() {
    let whole = slice("v5p:4x4x4");
    assert_eq!(TpuTopology::from_devices(whole.list_order(), whole.generation).unwrap(), whole);
    let part = TpuTopology::from_devices(whole.cores_of_host(15), whole.generation).unwrap();
    assert_eq!((part.bounds, part.wrap, part.is_complete()), ([4, 4, 4], None, false));
    let clash = vec![whole.devices[0], TpuDevice { id: 9, ..whole.devices[0] }];
    assert!(TpuTopology::from_devices(clash, None).unwrap_err().message.contains("already"));
}

#[test]
fn routes_go_along_x_first_and_ties_go_forward() {
    let torus = slice("v5p:4x4x4").torus();
    assert_eq!(torus.route([2, 0, 0], [0, 3, 0]), [[2, 0, 0], [3, 0, 0], [0, 0, 0], [0, 3, 0]]);
    assert_eq!(slice("v5e:4x4").torus().distance([0, 0, 0], [3, 3, 0]), 6);
}

#[test]
fn a_proto_keeps_its_order_in_either_encoding() {
    let binary = b"\x0a\x04\x02\x01\x01\x01\x10\x01\x18\x02\x22\x08\x01\0\0\0\0\0\0\0";
    let text =
        b"mesh_shape: [2, 1, 1, 1]\nnum_tasks: 1\nnum_tpu_devices_per_task: 2\ndevice_coordinates: [1,0,0,0,0,0,0,0]";
    assert!(proto::looks_like(binary) && proto::looks_like(text) && !proto::looks_like(b"\x0a\x04name"));
    let topology = proto::parse(binary).unwrap();
    assert_eq!(topology, proto::parse(text).unwrap());
    assert_eq!(topology.list_order()[0].coords, [1, 0, 0]);
    assert!(proto::parse(&binary[..15]).unwrap_err().message.contains("truncated"));
    assert!(proto::parse(&binary[..10]).unwrap_err().message.contains("but 0 coordinates"));
    assert!(proto::parse(b"mesh_shape: [2, 1, 0, 1]").unwrap_err().message.contains("four positive"));
}

/// Such as "v6e:2x4 on 1", with the number of hosts, and a `?` if the name is in doubt.
fn outline(name: &str, slices: u32) -> String {
    let (topology, doubt) = TpuTopology::from_name_with_doubt(name, slices).unwrap().unwrap();
    format!("{} on {}{}", topology.name_with_slices(), topology.host_count(), doubt.map_or("", |_| "?"))
}

#[test]
fn the_types_of_eight_chips_are_one_host() {
    assert_eq!([outline("v6e-8", 1), outline("v5litepod-8", 1)], ["v6e:2x4 on 1", "v5e:2x4 on 1"]);
    assert_eq!([outline("v6e:2x4", 1), outline("v5e-8", 3)], ["v6e:2x4 on 2", "3 slices of v5e:2x4 on 3"]);
    assert_eq!([slice("v6e-8").alias(), slice("v6e:2x4").alias()], [Some("v6e-8"), None]);
}

#[test]
fn a_type_times_a_number_is_that_many_slices_unless_it_is_a_shape_on_sale() {
    for (name, expected) in [
        ("v6e-256x2", "2 slices of v6e:16x16 on 128"),
        ("v5litepod-16 × 4", "4 slices of v5e:4x4 on 16"),
        ("v5p-128x2", "2 slices of v5p:4x4x4 on 32"),
        ("v6e-8x2", "2 slices of v6e:2x4 on 2"),
        ("v6e-16x16", "v6e:16x16 on 64"),
        ("v5e-8x4", "v5e:8x4 on 8?"),
        ("v5e-6x4", "v5e:6x4 on 6"),
        ("v6e:16x2", "v6e:16x2 on 8"),
    ] {
        assert_eq!(outline(name, 1), expected, "{name}");
    }
    assert!(refusal("v6e-256x99999999999", 1).contains("limit of 500,000"));
}

#[test]
fn gkes_machine_types_and_labels_are_slices() {
    for (name, expected) in [
        ("ct3-hightpu-4t", "v3:2x2 on 1"),
        ("ct4p-hightpu-4t", "v4:2x2x1 on 1"),
        ("ct5l-hightpu-1t", "v5e:1x1 on 1"),
        ("ct5lp-hightpu-8t", "v5e:2x4 on 1"),
        ("CT5P-highTPU-4t", "v5p:2x2x1 on 1"),
        ("ct6e-standard-4t:2x4", "v6e:2x4 on 2"),
        ("ct6e-standard-8t:2x4", "v6e:2x4 on 1"),
        ("tpu7x-standard-1t", "tpu7x:1x1x1 on 1"),
        ("tpu-v3-slice:4x4", "v3:4x4 on 4"),
        ("tpu-v4-podslice:2x2x4", "v4:2x2x4 on 4"),
        ("tpu-v5-lite-device:2x4", "v5e:2x4 on 1"),
        ("tpu-v5-lite-podslice: 4x4", "v5e:4x4 on 4"),
        ("tpu-v5p-slice:4x4x4", "v5p:4x4x4 on 16"),
        ("tpu-v6e-slice:2x4", "v6e:2x4 on 2?"),
    ] {
        assert_eq!(outline(name, 1), expected, "{name}");
    }
    for (name, cause) in [
        ("ct6e-standard-2t", "`ct6e-standard-4t`"),
        ("ct6e-standard-8t:4x4", "do not make a slice"),
        ("ct6e-standard-4t:1x1", "do not make a slice"),
        ("tpu-v5p-slice", "`tpu-v5p-slice:2x2x1`"),
        ("tpu-v3-device:4x4", "a slice by itself"),
        ("tpu-v4-lite-device:2x2", "TPU v4 lite is not known"),
    ] {
        assert!(refusal(name, 1).contains(cause), "{}", refusal(name, 1));
    }
}
