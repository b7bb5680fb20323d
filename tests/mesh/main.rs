//! `topology`, `mesh` and `assign`, as a user runs them.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;
mod recorded;

use common::{run, run_with_input};
use serde_json::json;

/// The words of a command line that needs no quoting.
fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn jax_listing(chips: impl Iterator<Item = u32>) -> String {
    let device = |id| {
        let (x, y) = (id % 4, id / 4);
        format!("TpuDevice(id={id}, process_index={}, coords=({x},{y},0), core_on_chip=0)", x / 2 + y / 2 * 2)
    };
    format!("[{}]", chips.map(device).collect::<Vec<_>>().join(", "))
}

#[test]
fn a_refusal_says_what_does_not_fit_and_what_does() {
    let refused = run(&words("mesh v5p-128 --shape data=8,model=8"));
    assert_eq!(refused.status, 1);
    for part in ["JAX refuses", "mesh axis of size 8", "`data=4,model=16`", "--split-physical-axes", "--optimize"] {
        assert!(refused.stdout.contains(part), "wanted `{part}` in: {}", refused.stdout);
    }
    assert!(run(&words("mesh v5e:4x4 --shape 4x8")).stdout.contains("the slice `v5e:4x8`"));
}

#[test]
fn optimize_answers_where_jax_refuses() {
    let answer = run(&words("mesh v5p:4x4x4 --shape 8,8 --optimize --json"));
    let json = answer.json();
    assert_eq!((answer.status, &json["ok"], &json["jax"]["ok"]), (0, &json!(true), &json!(false)));
    for axis in json["axes"].as_array().unwrap() {
        assert_eq!([&axis["size"], &axis["max_hops"], &axis["max_link_load"]], [8, 1, 1]);
    }
    let python = run(&words("mesh v5p:4x4x4 --shape 8,8 --optimize --python"));
    assert_eq!(python.stdout, json["python"]);
}

#[test]
fn without_a_dcn_shape_the_first_axes_cross_the_slices() {
    let json = run(&words("mesh v5p:4x4x4 --slices 6 --shape 4,6,16 --optimize --json")).json();
    let kinds: Vec<_> = json["axes"].as_array().unwrap().iter().map(|axis| &axis["kind"]).collect();
    assert_eq!(kinds, ["crosses_slices", "crosses_slices", "ring"]);
}

#[test]
fn a_pasted_list_needs_its_generation() {
    let listing = jax_listing(0..16);
    run_with_input(&words("mesh - --shape 16"), listing.as_bytes()).assert_refused("--generation");
    let pasted = run_with_input(&words("mesh - --shape 16 --generation V5E --json"), listing.as_bytes());
    assert_eq!(pasted.json()["device_ids"], run(&words("mesh v5e:4x4 --shape 16 --json")).json()["device_ids"]);

    let holed = jax_listing((0..16).filter(|id| ![5, 6].contains(id)));
    let refused = run_with_input(&words("mesh - --shape 2,7 --generation v5e --json"), holed.as_bytes());
    assert_eq!((refused.status, &refused.json()["error"]["kind"]), (1, &json!("mesh_not_cuboid")));
}

#[test]
fn unusable_input_names_its_cause() {
    for (line, cause) in [
        ("topology v5p:2000x2000x2000", "limit of 100,000"),
        ("topology dgx-h100", "`links`"),
        ("topology v5e:4x4 --route 0,16", "not two device ids"),
        ("mesh v5e:4x4 --shape 4,0", "`0` is not a positive"),
        ("mesh v5e:4x4 --shape -1,-1", "only one size may be -1"),
        ("mesh v5e:4x4 --shape 4,4 --size big", "`big` is not a size"),
        ("mesh v5e:4x4 --shape 4,4 --array f33[4]", "`f33` is not a dtype"),
        ("mesh v5e:4x4 --slices 2 --shape data=4,model=4 --dcn-shape stage=2", "no axis `stage`"),
        ("mesh v5e:4x4 --axes 9", "1 to 4 axes"),
        ("assign v3-8 --computation-shape 1,1,2", "four numbers"),
        ("assign v3-8 --replicas 0", "at least one replica"),
    ] {
        run(&words(line)).assert_refused(cause);
    }
}

#[test]
fn a_shard_that_cannot_fit_fails_the_run() {
    let fits = run(&words("mesh v5e:4x4 --shape data=4,model=4 --array bf16[131072,131072] --spec data,model --json"));
    assert_eq!((fits.status, &fits.json()["sharding"]["shard_bytes"]), (0, &json!(2u64 << 30)));
    let whole = run(&words("mesh v5e:4x4 --shape data=4,model=4 --array bf16[131072,131072]"));
    assert!(whole.status == 1 && whole.stdout.contains("32 GiB does not fit"), "{}", whole.stdout);
}

#[test]
fn pictures_are_written_for_slices_meshes_and_gpus() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("picture.svg");
    for (line, shown) in
        [("topology v5e:4x4", "host"), ("mesh v5e:4x4 --shape rows=4,cols=4", "cols"), ("topology dgx-1", "GPU")]
    {
        let outcome = run(&[&words(line)[..], &["--svg", file.to_str().unwrap()]].concat());
        let svg = std::fs::read_to_string(&file).unwrap().to_lowercase();
        assert!(outcome.status == 0 && svg.contains("<svg") && svg.contains(&shown.to_lowercase()), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn the_grid_and_the_picture_leave_out_axes_of_size_one() {
    let printed = run(&words("mesh v5e-16 --shape data=1,fsdp=4,tensor=4,expert=1 --svg /dev/stdout")).stdout;
    assert!(printed.contains("device ids along fsdp and tensor\n[0]   0  1  2  3\n"), "{printed}");
    assert!(printed.contains("↓ fsdp\u{2003}→ tensor"));
}
