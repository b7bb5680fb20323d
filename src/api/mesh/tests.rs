#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use super::*;
use crate::api::Session;
use crate::machine::presets;

fn query(machine: &str, shape: &str) -> LayMesh {
    let (name, slices) = machine.split_once(" x").map_or((machine, None), |(name, slices)| (name, slices.parse().ok()));
    LayMesh {
        machine: machine_of(&presets::open(name, slices).unwrap()),
        shape: shape.to_owned(),
        ..LayMesh::default()
    }
}

fn ask(query: LayMesh) -> MeshAnswer {
    Session::default().ask(query).unwrap()
}

fn last_axis(query: LayMesh) -> AxisReport {
    ask(query).layout().unwrap().axes.last().unwrap().clone()
}

fn estimate(query: LayMesh, size: &str) -> Estimate {
    last_axis(LayMesh { size: size.to_owned(), ..query }).estimate.unwrap()
}

#[track_caller]
fn assert_micros(seconds: Option<f64>, expected: f64) {
    assert!((seconds.unwrap() * 1e6 - expected).abs() < 0.051, "{seconds:?} is not {expected} µs");
}

#[test]
fn estimates_give_the_scaling_books_worked_values() {
    assert_micros(estimate(query("v5e:4x4", "4,4"), "32MiB").all_gather, 559.2);
    assert_micros(estimate(query("v5e:16x16", "16,16"), "33,554,432 B").all_gather, 372.8);
    assert_micros(estimate(query("v5e:4x4", "4,4"), "128k").reduce_scatter, 3.0);
    assert_micros(estimate(query("v4:4x4x4", "16,4"), "2097152").all_gather, 23.3);
    assert_micros(estimate(query("v4:4x4x4", "4,16"), "8 MiB").all_gather, 46.6);
    assert_micros(estimate(query("v4:4x4x4", "16,4"), "512KiB").all_reduce, 11.65);
    assert_micros(estimate(query("v4:4x4x4", "16,4"), "256").all_gather, 2.0);
    assert_micros(estimate(query("v4:4x4x4", "16,4"), "36MB").all_to_all, 100.0);
    assert_micros(estimate(query("v4:4x4x4", "4,16"), "36MB").all_to_all, 25.0);

    let corners = FindRoute { machine: query("v5e:4x4", "").machine, between: "0,15".into(), size: "16MiB".into() };
    let route = Session::default().ask(corners).unwrap();
    assert_eq!(route.chips.len() - 1, 6);
    assert_micros(route.estimated_seconds, 186.4);

    // 2,000 hosts a slice move 5e13 bytes a second, which breaks even with 3.8e18 FLOP/s at a batch of 76,000.
    let across = estimate(LayMesh { dcn_shape: "1,2".into(), ..query("v5p:20x20x20 x2", "-1,1") }, "5e13");
    assert_eq!(3.8e18 / (5e13 / across.all_gather.unwrap()), 76_000.0);
}

#[test]
fn a_shared_link_divides_the_bandwidth_and_the_rest_is_unknown() {
    let shared = ask(LayMesh { size: "36MB".into(), ..query("tpu7x:4x4x4", "4,4,4,2") }).jax.unwrap();
    let [.., ring, cores] = &Vec::from_iter(shared.axes.into_iter().flat_map(|axis| axis.estimate))[..] else {
        panic!()
    };
    assert_micros(ring.all_gather, 400.0);
    assert!(ring.basis.contains("divided by 2"), "{}", ring.basis);
    assert_eq!(cores.cells(), ["unknown"; 4]);
    assert_eq!(estimate(query("v5e:4x4", "4,4"), "1MB").all_to_all, None);
    assert_eq!(estimate(query("v2:4x4", "4,8"), "1MB").basis, "no link rate is published for v2");
}

#[test]
fn each_axis_is_told_for_what_it_is() {
    let told = |query| {
        let axis = last_axis(LayMesh { split_physical_axes: true, ..query });
        format!("{}: {} [{}]", axis.description, axis.max_hops.unwrap(), axis.max_link_load.unwrap())
    };
    assert_eq!(told(query("v5p:4x4x4", "4,16")), "closed rings along x and y: 2 [1]");
    assert_eq!(told(query("v5e:2x2", "4")), "closed ring through x and y: 1 [1]");
    assert_eq!(told(query("v5e:8x8", "8,8")), "line along x: 7 [1]");
    assert_eq!(told(query("v6e:16x16", "32,8")), "split axis over x: 7 [1]");
    assert_eq!(told(LayMesh { dcn_shape: "1,2".into(), ..query("v5e:4x4 x2", "16,1") }), "crosses 2 slices: 0 [0]");
    assert_eq!(last_axis(query("v5e:4x4", "16,1")).kind, AxisKind::Single);
    assert!(ask(query("v5p:4x4x8_twisted", "8,16")).notes[0].message.contains("assume a plain torus"));
}

#[test]
fn every_suggested_shape_fits() {
    for (machine, shape, dcn_shape, first) in [
        ("v5e:4x4", "4,8", "", "2,8"),
        ("v5p:4x4x4", "data=8,model=8", "", "data=4,model=16"),
        ("v5e:4x4 x2", "8,4", "", "4,4"),
        ("v5e:4x4 x2", "4,4", "3,1", "4,4"),
        ("v5p:16x20x28", "3,-1", "", "16,560"),
        ("dgx-h100", "3,3", "", "2,4"),
    ] {
        let split_physical_axes = shape == "4,8";
        let asked = LayMesh { dcn_shape: dcn_shape.into(), split_physical_axes, ..query(machine, shape) };
        let refusal = ask(asked.clone()).refusal.unwrap();
        assert_eq!(refusal.nearest[0], first, "{machine} {shape}");
        for shape in refusal.nearest {
            let dcn_shape = refusal.dcn_shape.clone().unwrap_or_default();
            assert!(ask(LayMesh { shape, dcn_shape, ..asked.clone() }).jax.is_some(), "{machine}");
        }
    }
}

#[test]
fn a_gpu_axis_tells_how_far_it_reaches() {
    let reach = |machine, shape| {
        let reach = last_axis(query(machine, shape)).reach.unwrap();
        (reach.worst_link.map(|class| class.to_string()), reach.leaves_nvlink_domain, reach.leaves_host)
    };
    assert_eq!(reach("dgx-h100", "2,4"), (Some("NV18".into()), Some(false), false));
    assert_eq!(reach("dgx-1", "2,4"), (Some("NV1".into()), Some(false), false));
    assert_eq!(reach("dgx-1", "8"), (Some("SYS".into()), Some(true), false));
    assert_eq!(reach("gb200-nvl72", "9,8"), (Some("NV18".into()), Some(false), true));
    assert_eq!(reach("gpu=4", "4"), (None, None, false));
}

#[test]
fn an_array_is_cut_as_its_spec_says() {
    let axes = ask(query("v5e:4x8", "data=4,model=8")).axes;
    let shard = |array: &str, spec: &str| {
        ShardArray {
            axes: axes.clone(),
            array: array.into(),
            dtype: String::new(),
            spec: spec.into(),
            memory_bytes: Some(1 << 20),
        }
        .lay_out()
    };
    let rows = shard("bf16[64, 16]", "P('data', None)").unwrap();
    assert_eq!((rows.label(rows.shard_at(9)).as_str(), rows.shard_bytes, rows.copies), ("[16:32, :]", 512, 8));
    let both = shard("64x16", "(model, data),").unwrap();
    assert_eq!(both.label(both.shard_at(1)), "[8:10, :]");
    assert!(shard("30,16", "data").unwrap().problem.unwrap().message.contains("cannot cut into 4"));
    assert_eq!(shard("f32[1024,1025]", "None").unwrap().problem.unwrap().kind, "shard_too_large");
    for (spec, fault) in [
        ("data,data", "twice"),
        ("batch", "no axis `batch`"),
        ("None,None,data", "3 entries"),
        ("P((data)", "brackets"),
    ] {
        assert!(shard("64,16", spec).unwrap_err().message.contains(fault), "{spec}");
    }
}

#[test]
fn shapes_that_need_no_split_rank_first() {
    let ranking =
        Session::default().ask(RankShapes { machine: query("v5p:4x4x4", "").machine, axes: Some(2) }).unwrap();
    let ranked = Vec::from_iter(ranking.shapes.iter().map(|ranked| (ranked.shape[0], ranked.needs_split)));
    assert_eq!((&ranked[..2], ranked.len()), (&[(4, false), (16, false)][..], 5));
    assert!(ranked[2..].iter().all(|&(_, needs_split)| needs_split));
}
