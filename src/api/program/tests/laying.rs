use super::*;
use crate::api::mesh::MeshOptions;
use crate::base::testing::test;

/// The groups of each axis of a square mesh of 16.
const ROWS: &str = "[4,4]<=[16]";
const COLUMNS: &str = "[4,4]<=[4,4]T(1,0)";

fn optimized(options: ProgramOptions) -> ProgramOptions {
    ProgramOptions { optimize: true, ..options }
}

fn seconds(report: &ProgramReport) -> f64 {
    report.layout.as_ref().unwrap().estimated_seconds.unwrap()
}

fn link_bytes(report: &ProgramReport, kind: LinkKind) -> Vec<u64> {
    report.layout.as_ref().unwrap().links.iter().filter(|it| it.kind == kind).map(|it| it.bytes).collect()
}

#[test]
fn each_kind_sends_its_share() {
    let lines = [
        line(1, "f32[1000000]", "all-reduce", ROWS),
        line(2, "f32[4000000]", "all-gather", ROWS),
        line(3, "f32[250000]", "reduce-scatter", ROWS),
        line(4, "f32[1000000]", "all-to-all", ROWS),
        line(5, "f32[1000000]", "collective-permute", "{{0,1}}"),
        line(6, "f32[1000000]", "collective-permute", "{{0,0}}"),
        line(7, "f32[1000000]", "all-reduce", "[16,1]<=[16]"),
    ];
    let report = report(&sending(16, &lines));
    assert_eq!(Vec::from_iter(report.collectives.iter().map(|it| it.sent_bytes / 1_000_000)), [6, 12, 3, 3, 4, 0, 0]);
    assert!(
        report.summary.contains("in 5 collectives")
            && report.summary.contains("from train.py:2 (11.4 MiB), train.py:1")
    );
}

#[test]
fn a_time_is_the_one_that_mesh_estimates() {
    for name in ["v5e:4x4", "v5p:2x2x4", "dgx-h100 x2"] {
        let lines = [line(1, "f32[1000000]", "all-reduce", COLUMNS), line(2, "f32[1000000]", "all-reduce", ROWS)];
        let report = ask(&sending(16, &lines), &shaped("a=4,b=4"), Some(name)).unwrap();
        let options = MeshOptions { shape: Some("4,4".into()), size: Some("4MB".into()), ..MeshOptions::default() };
        let mesh = run(&options, &machine(name), &mut Session::default()).unwrap();
        let layout = &mesh.laid().unwrap().layout;
        assert_eq!(report.device_ids.as_ref(), Some(&layout.device_ids));
        for (collective, axis) in report.collectives.iter().zip(&layout.axes) {
            assert_eq!(collective.estimated_seconds, axis.report.estimate.as_ref().unwrap().all_reduce, "{name}");
        }
        assert!(kinds(&report.notes).contains(&"estimates"));
    }
}

#[test]
fn routes_share_the_links_of_a_line() {
    // Of the four chips of a row, two send to two over the middle link.
    let text = sending(16, &[line(1, "f32[1000000]", "all-to-all", ROWS)]);
    let report = ask(&text, &shaped("4,4"), Some("v5e:4x4")).unwrap();
    let bytes = link_bytes(&report, LinkKind::TpuLink);
    assert_eq!((bytes.len(), bytes.iter().min(), bytes.iter().max()), (24, Some(&3_000_000), Some(&4_000_000)));
    assert_eq!(seconds(&report), 4e6 / 45e9);
}

#[test]
fn what_a_gpu_sends_is_split_between_its_domain_and_the_network() {
    let laid = |kind, members| {
        ask(&sending(16, &[line(1, "f32[1000000]", kind, members)]), &shaped("16"), Some("dgx-h100 x2")).unwrap()
    };
    for (kind, inside, outside) in [("all-reduce", 6_562_500, 937_500), ("all-to-all", 1_750_000, 2_000_000)] {
        let report = laid(kind, "{}");
        assert_eq!(
            [LinkKind::GpuLink, LinkKind::Network].map(|it| link_bytes(&report, it)),
            [[inside; 16], [outside; 16]]
        );
        assert_eq!(report.sent_bytes, inside + outside);
    }
    let (near, far) = (laid("collective-permute", "{{0,1}}"), laid("collective-permute", "{{0,8}}"));
    assert_eq!(
        far.layout.as_ref().unwrap().links,
        [Link { kind: LinkKind::Network, from: 0, to: None, bytes: 4_000_000 }]
    );
    assert!(seconds(&near) < seconds(&far) && seconds(&far) > 4e6 / 50e9);
}

#[test]
fn the_groups_that_cross_slices_share_their_network() {
    let text = sending(8, &[line(1, "f32[1000000]", "all-reduce", "[4,2]<=[2,4]T(1,0)")]);
    let options = ProgramOptions { dcn_shape: Some("2,1".into()), ..shaped("data=1,model=4") };
    let report = ask(&text, &options, Some("v5e:2x2 x2")).unwrap();
    assert_eq!(link_bytes(&report, LinkKind::Network), [4_000_000; 8]);
    assert!(!kinds(&report.notes).contains(&"usage"));
    assert!(seconds(&report) >= 4e6 / 3.125e9, "no faster than a chip's own network");
}

#[test]
fn a_program_for_several_slices_runs_once_on_each() {
    let marks = r#"is_host_transfer=true, frontend_attributes={_xla_host_transfer_rendezvous="r",_xla_megascale_transfer_type="ALL_REDUCE"}"#;
    let entry = format!(
        "x = f32[1000] parameter(0), sharding={{devices=[8]<=[8]}}\nt = token[] after-all()
        out = (f32[1000], u32[], token[]) send(x, t), {marks}\nback = (f32[1000], u32[], token[]) recv(t), {marks}\n{}",
        line(1, "f32[4000]", "all-gather", "{}")
    );
    let (text, options) =
        (module(4, "", &entry), ProgramOptions { dcn_shape: Some("2,1".into()), ..shaped("data=1,model=4") });
    let report = ask(&text, &options, Some("v5e:2x2 x2")).unwrap();
    assert_eq!(Vec::from_iter(report.collectives.iter().map(Collective::reach)), ["slices", "model"]);
    let groups = |key| groups_of(&report, &report.selected(key));
    assert_eq!(groups("axis:slices")[0], [100_000, 200_000]);
    assert_eq!(groups("axis:model"), [[100_000, 100_001, 100_003, 100_002], [200_000, 200_001, 200_003, 200_002]]);

    let on_a_larger = ask(&text, &optimized(options), Some("v5e:2x4")).err().unwrap();
    assert_eq!(on_a_larger.message, "the program is for 2 slices of 4 devices, but the machine has 1 slice");
    let on_one = ask(&text, &shaped("4"), Some("v5e:2x2")).unwrap();
    assert_eq!((on_one.collectives[0].estimated_seconds, on_one.layout.unwrap().untimed), (None, 1));
}

#[test]
fn the_search_keeps_this_programs_heavy_axis_off_the_network() {
    let text = sending(
        16,
        &[
            line(1, "f32[8000000]", "all-gather", "[2,8]<=[8,2]T(1,0)"),
            line(3, "f32[8000000]", "all-gather", "[2,8]<=[8,2]T(1,0)"),
            line(4, "f32[8000000]", "all-gather", "[2,8]<=[8,2]T(1,0)"),
            line(2, "f32[1000000]", "all-to-all", "[8,2]<=[16]"),
        ],
    );
    let hybrid = ProgramOptions { dcn_shape: Some("2,1".into()), ..shaped("heavy=4,light=2") };
    for (name, options) in [("dgx-h100 x2", shaped("heavy=8,light=2")), ("v5e:2x4 x2", hybrid)] {
        let (jax, ours) =
            (ask(&text, &options, Some(name)).unwrap(), ask(&text, &optimized(options), Some(name)).unwrap());
        assert_eq!((kinds(&jax.findings), kinds(&ours.findings)), (vec!["heavy_axis_crosses"], vec![]), "{name}");
        assert_eq!(jax.findings[0].subject.as_deref(), Some("train.py:1"));
        assert!(seconds(&ours) < seconds(&jax));
        let on_network = links_of(&ours, &machine(name), &ours.selected("axis:heavy"));
        assert!(!on_network.is_empty() && on_network.iter().all(|link| link.kind != LinkKind::Network));
        let layout = ours.layout.unwrap();
        assert_eq!(layout.jax_estimated_seconds, Some(seconds(&jax)));
        assert!(layout.python.unwrap().contains(r#"("heavy", "light"))"#));
    }
}

#[test]
fn the_search_is_never_worse_than_jax_and_serves_pairs_that_follow_no_axis() {
    let mut gains = 0;
    for (name, shift) in itertools::iproduct!(["v5e:2x4", "v4:2x2x2", "dgx-h100"], 1..5) {
        let pairs = format!(
            "{{{}}}",
            crate::base::wording::joined((0..8).map(|it| format!("{{{it},{}}}", (it + shift) % 8)), ",")
        );
        let text = sending(8, &[line(1, "f32[1000000]", "collective-permute", &pairs)]);
        let (jax, ours) =
            (ask(&text, &shaped("8"), Some(name)).unwrap(), ask(&text, &optimized(shaped("8")), Some(name)).unwrap());
        let mut ids = ours.device_ids.clone().unwrap();
        ids.sort();
        assert_eq!(ids, Vec::from_iter(0..8));
        assert!(seconds(&ours) < seconds(&jax) || ours.device_ids == jax.device_ids, "{name} {shift}");
        let busiest = link_bytes(&ours, LinkKind::TpuLink).into_iter().max();
        assert!(busiest.is_none_or(|bytes| bytes == 4_000_000), "no link is shared on {name} {shift}");
        gains += usize::from(seconds(&ours) < seconds(&jax));
    }
    assert!(gains > 0);
}

#[test]
fn a_mesh_that_jax_refuses_is_an_answer() {
    let text = sending(64, &[line(1, "f32[1000000]", "all-reduce", "[8,8]<=[64]")]);
    let refused = ask(&text, &shaped("8,8"), Some("v5p:4x4x4")).unwrap();
    assert_eq!((refused.ok, kinds(&refused.findings), &refused.device_ids), (false, vec!["mesh_needs_split"], &None));
    assert!(refused.summary.ends_with("But JAX refuses its mesh."));
}

#[test]
fn a_machine_of_another_size_is_refused_with_a_way_to_fit() {
    let said = |name| ask(&sending(16, &[]), &ProgramOptions::default(), Some(name)).err().unwrap().to_string();
    assert!(said("dgx-h100").contains("has 8 devices\nhint: `hosts: 2`") && said("v5e:2x2").contains("`slices: 4`"));
}

#[test]
fn a_report_survives_the_way_from_the_worker() {
    let text = sending(16, &[1, 2].map(|it| line(it, "f32[1000000]", "all-reduce", ROWS)));
    let laid = || ask(&text, &shaped("4,4"), Some("v5e:4x4")).unwrap();
    let back =
        postcard::from_bytes::<Packed>(&postcard::to_allocvec(&laid().pack()).unwrap()).unwrap().unpack().unwrap();
    assert_eq!(serde_json::to_value(&back).unwrap(), serde_json::to_value(laid()).unwrap());
    assert_eq!(links_of(&back, &machine("v5e:4x4"), &back.selected("kind:all-reduce")), laid().layout.unwrap().links);
}
