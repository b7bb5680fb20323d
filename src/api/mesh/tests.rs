use super::*;
use crate::analysis::mesh::{AxisKind, Estimate};
use crate::api::run;
use crate::api::topology::{TopologyOptions, TopologyReport};
use crate::base::testing::test;
use crate::machine::presets;
use crate::view::link::Params;

/// `link` is a machine and the options, as a link has them.
fn ask(link: &str) -> Result<MeshReport> {
    let params = Params::parse(&format!("source={link}"));
    let slices = params.get("slices").map(|slices| slices.parse().unwrap());
    let machine = presets::open(params.get("source").unwrap(), slices).unwrap();
    run(&params.options::<MeshOptions>().unwrap(), &machine, &mut Session::default())
}

fn lay(link: &str) -> Mesh {
    let Ok(MeshReport::Laid(mesh)) = ask(link) else { panic!("{link}") };
    *mesh
}

fn last_axis(link: &str) -> AxisReport {
    lay(link).layout.axes.pop().unwrap().report
}

fn estimate(link: &str) -> Estimate {
    last_axis(link).estimate.unwrap()
}

#[track_caller]
fn assert_micros(seconds: Option<f64>, expected: f64) {
    assert!((seconds.unwrap() * 1e6 - expected).abs() < 0.051, "{seconds:?} is not {expected} µs");
}

#[test]
fn estimates_give_the_scaling_books_worked_values() {
    assert_micros(estimate("v5e:4x4&mesh=4,4&size=32MiB").all_gather, 559.2);
    assert_micros(estimate("v5e:16x16&mesh=16,16&size=33,554,432 B").all_gather, 372.8);
    assert_micros(estimate("v5e:4x4&mesh=4,4&size=128k").reduce_scatter, 3.0);
    assert_micros(estimate("v4:4x4x4&mesh=16,4&size=2097152").all_gather, 23.3);
    assert_micros(estimate("v4:4x4x4&mesh=4,16&size=8 MiB").all_gather, 46.6);
    assert_micros(estimate("v4:4x4x4&mesh=16,4&size=512KiB").all_reduce, 11.65);
    assert_micros(estimate("v4:4x4x4&mesh=16,4&size=256").all_gather, 2.0);
    assert_micros(estimate("v4:4x4x4&mesh=16,4&size=36MB").all_to_all, 100.0);
    assert_micros(estimate("v4:4x4x4&mesh=4,16&size=36MB").all_to_all, 25.0);

    let slice = presets::open("v5e:4x4", None).unwrap();
    let corners = TopologyOptions { route: Some("0,15".into()), size: Some("16MiB".into()) };
    let Ok(TopologyReport::Route(route)) = run(&corners, &slice, &mut Session::default()) else { panic!() };
    assert_eq!(route.chips.len() - 1, 6);
    assert_micros(route.estimated_seconds, 186.4);

    // 2,000 hosts a slice move 5e13 bytes a second, which breaks even with 3.8e18 FLOP/s at a batch of 76,000.
    let across = estimate("v5p:20x20x20&slices=2&mesh=-1,1&dcn-shape=1,2&size=5e13");
    assert_eq!(3.8e18 / (5e13 / across.all_gather.unwrap()), 76_000.0);
}

#[test]
fn a_shared_link_divides_the_bandwidth_and_the_rest_is_unknown() {
    let axes = lay("tpu7x:4x4x4&mesh=4,4,4,2&size=36MB").layout.axes;
    let [.., ring, cores] = &Vec::from_iter(axes.into_iter().flat_map(|axis| axis.report.estimate))[..] else {
        panic!()
    };
    assert_micros(ring.all_gather, 400.0);
    assert!(ring.basis.contains("divided by 2"), "{}", ring.basis);
    assert_eq!([cores.all_gather, cores.reduce_scatter, cores.all_reduce, cores.all_to_all], [None; 4]);
    assert_eq!(estimate("v5e:4x4&mesh=4,4&size=1MB").all_to_all, None);
    assert_eq!(estimate("v2:4x4&mesh=4,8&size=1MB").basis, "no link rate is published for v2");
}

#[test]
fn each_axis_is_told_for_what_it_is() {
    let told = |link| {
        let axis = last_axis(&format!("{link}&split-physical-axes"));
        format!("{}: {} [{}]", axis.description, axis.max_hops.unwrap(), axis.max_link_load.unwrap())
    };
    assert_eq!(told("v5p:4x4x4&mesh=4,16"), "closed rings along x and y: 2 [1]");
    assert_eq!(told("v5e:2x2&mesh=4"), "closed ring through x and y: 1 [1]");
    assert_eq!(told("v5e:8x8&mesh=8,8"), "line along x: 7 [1]");
    assert_eq!(told("v6e:16x16&mesh=32,8"), "split axis over x: 7 [1]");
    assert_eq!(told("v5e:4x4&slices=2&mesh=16,1&dcn-shape=1,2"), "crosses 2 slices: 0 [0]");
    assert_eq!(last_axis("v5e:4x4&mesh=16,1").kind, AxisKind::Single);
    assert!(lay("v5p:4x4x8_twisted&mesh=8,16").notes[0].message.contains("assume a plain torus"));
}

#[test]
fn every_suggested_shape_fits() {
    for (link, first) in [
        ("v5e:4x4&mesh=4,8&split-physical-axes", "2,8"),
        ("v5p:4x4x4&mesh=data=8,model=8", "data=4,model=16"),
        ("v5e:4x4&slices=2&mesh=8,4", "4,4"),
        ("v5e:4x4&slices=2&mesh=4,4&dcn-shape=3,1", "4,4"),
        ("v5p:16x20x28&mesh=3,-1", "16,560"),
        ("dgx-h100&mesh=3,3", "2,4"),
        ("dgx-h100&mesh=1,3,1", "1,8,1"),
        ("v5e:2x2&mesh=1,1", "2,2"),
    ] {
        let refusal = lay(link).layout;
        let (nearest, dcn_shape) = (refusal.nearest_shapes.unwrap(), refusal.nearest_dcn_shape.unwrap_or_default());
        assert_eq!(nearest[0], first, "{link}");
        for shape in nearest {
            assert!(lay(&format!("{link}&mesh={shape}&dcn-shape={dcn_shape}")).layout.ok, "{link}");
        }
    }
}

#[test]
fn a_gpu_axis_tells_how_far_it_reaches() {
    let reach = |link| {
        let reach = last_axis(link).reach.unwrap();
        (reach.worst_link.map(|class| class.to_string()), reach.leaves_nvlink_domain, reach.leaves_host)
    };
    assert_eq!(reach("dgx-h100&mesh=2,4"), (Some("NV18".into()), Some(false), false));
    assert_eq!(reach("dgx-1&mesh=2,4"), (Some("NV1".into()), Some(false), false));
    assert_eq!(reach("dgx-1&mesh=8"), (Some("SYS".into()), Some(true), false));
    assert_eq!(reach("gb200-nvl72&mesh=9,8"), (Some("NV18".into()), Some(false), true));
    assert_eq!(reach("gpu=4&mesh=4"), (None, None, false));
}

#[test]
fn an_array_is_cut_as_its_spec_says() {
    let link = |array: &str, spec: &str| format!("v5e:4x8&mesh=data=4,model=8&array={array}&spec={spec}");
    let shard = |array, spec| lay(&link(array, spec)).sharding.unwrap();
    let rows = shard("bf16[64, 16]", "P('data', None)");
    assert_eq!(
        (rows.label(rows.device_shards[9]).as_str(), rows.shard_bytes, rows.shards.len()),
        ("[16:32, :]", 512, 4)
    );
    let both = shard("64x16", "(model, data),");
    assert_eq!(both.label(both.device_shards[1]), "[8:10, :]");
    let uneven = lay(&link("30,16", "data"));
    assert!(uneven.summary.starts_with("The array cannot be sharded this way: dimension 0 has 30 elements"));
    assert!(uneven.sharding.unwrap().summary.contains("cannot cut into 4"));
    assert_eq!(lay(&link("64,16", "(data,model)")).notes[0].kind, "ambiguous_spec");
    for array in ["f32[64,16", "64,x", "f32[1,024]", "f33[64]&dtype=f32"] {
        assert!(ask(&link(array, "None")).is_err(), "{array}");
    }
    assert_eq!(shard("f32[65536,65536]", "None").error.unwrap().kind, "shard_too_large");
    for (spec, fault) in [
        ("data,data", "twice"),
        ("batch", "no axis `batch`"),
        ("None,None,data", "3 entries"),
        ("P((data)", "brackets"),
    ] {
        assert!(ask(&link("64,16", spec)).err().unwrap().message.contains(fault), "{spec}");
    }
}

#[test]
fn shapes_that_need_no_split_rank_first() {
    let Ok(MeshReport::Ranked(ranking)) = ask("v5p:4x4x4&axes=2") else { panic!() };
    let ranked = Vec::from_iter(ranking.shapes.iter().map(|ranked| (ranked.shape[0], ranked.needs_split)));
    assert_eq!((&ranked[..2], ranked.len()), (&[(4, false), (16, false)][..], 5));
    assert!(ranked[2..].iter().all(|&(_, needs_split)| needs_split));
}

#[test]
fn a_report_comes_back_whole_from_its_json() {
    for link in ["v5p-128&mesh=8,8&optimize&size=1MiB&array=64,8", "dgx-1&mesh=1,8", "gpu=4&mesh=3", "dgx-1", "v5e:2x2"]
    {
        let json = serde_json::to_value(ask(link).unwrap()).unwrap();
        assert_eq!(serde_json::to_value(serde_json::from_value::<MeshReport>(json.clone()).unwrap()).unwrap(), json);
    }
}

#[test]
fn the_network_between_slices_has_a_rate_for_each_chip() {
    let across = |slice| estimate(&format!("{slice}&slices=2&mesh=-1,1&dcn-shape=1,2&size=8e11")).all_gather;
    // A v5e pod has 6.4 Tbit/s, and a v6e pod 25.6.
    assert_eq!(["v5e-256", "v6e-256", "v5e-8", "v5e:2x4"].map(across), [1.0, 0.25, 32.0, 32.0].map(Some));
    assert_eq!(["v3-8", "v4-8"].map(across), [None; 2]);
}

#[test]
fn axes_of_size_one_stay_off_in_suggestions() {
    let nearest = lay("v5p-128&mesh=data=1,fsdp=8,sequence=1,tensor=8").layout.nearest_shapes.unwrap();
    assert_eq!(nearest, ["data=1,fsdp=4,sequence=1,tensor=16", "data=1,fsdp=16,sequence=1,tensor=4"]);
    assert_eq!(lay("v5e-16&slices=2&mesh=1,4,4").layout.nearest_dcn_shape.unwrap(), "1,2,1");
}

#[test]
fn a_plain_mesh_over_several_slices_is_warned_of() {
    let mesh = lay("v6e-4&slices=2&mesh=data=2,model=4");
    assert_eq!(mesh.layout.axes[1].report.description, "crosses 2 slices, going from one to another 4 times");
    assert!(mesh.notes[0].hints[0].ends_with("`shape: data=1,model=4` with `dcn_shape: data=2,model=1`"));
    assert_eq!(lay("v6e-4&slices=2&mesh=1,4&dcn-shape=2,1").notes, []);
}

#[test]
fn the_python_for_gpu_hosts_does_not_count_on_one_process_a_host() {
    let python = |link| lay(link).layout.python.unwrap();
    assert!(python("dgx-h100&mesh=1,8&dcn-shape=1,1").contains("hybrid_device_mesh((1, 8), (1, 1), jax.devices())"));
    assert!(python("cpu=2&mesh=2&dcn-shape=1").contains("process_is_granule=True"));
    let rack = python("gb200-nvl72&mesh=2,2&dcn-shape=9,2");
    assert!(rack.contains(".reshape(9, 2, 2, 2)") && rack.contains(".transpose(0, 2, 1, 3).reshape(18, 4)"), "{rack}");
}

#[test]
fn a_doubt_about_the_source_is_repeated_in_the_answer() {
    assert_eq!(lay("v5e-8x4&mesh=32").notes[0].kind, "ambiguous_name");
    let Ok(MeshReport::Ranked(ranking)) = ask("v5e-8x4") else { panic!() };
    assert_eq!(ranking.notes[0].kind, "ambiguous_name");
}

#[test]
fn ranking_reports_each_shape() {
    for (name, count) in [("v5p-128", 5), ("dgx-1", 2)] {
        let (sender, reported) = std::sync::mpsc::channel();
        let mut session = Session::new(|_| String::new(), move |it| sender.send((it.done, it.total)).unwrap());
        let options = MeshOptions { axes: Some(2), ..MeshOptions::default() };
        run(&options, &presets::open(name, None).unwrap(), &mut session).unwrap();
        assert!(reported.try_iter().eq((0..count).map(|done| (done, Some(count)))), "{name}");
    }
}
