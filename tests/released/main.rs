//! A program written against the first released Rust interface. It is added to, and never changed.
#![cfg(not(target_arch = "wasm32"))]

use std::error::Error;
use std::fmt::Debug;

use device_explorer::{Diagnostic, Machine, MachineOptions, MeshOptions, Model, PlaceOptions, diagnose};
use serde_json::{Value, json};

type Answer = Result<Value, Diagnostic>;

#[test]
fn the_types_keep_their_traits() {
    fn options<T: Clone + Debug + Default + Send + Sync>() {}
    fn error<T: Error + Clone + Eq + Send + Sync + serde::Serialize + serde::de::DeserializeOwned>() {}
    fn shared<T: Clone + Send + Sync>() {}
    let _ = (options::<MachineOptions>, options::<MeshOptions>, options::<PlaceOptions>, error::<Diagnostic>);
    let _ = (shared::<Machine>, Model::clone);

    let Err(refusal) = Machine::built_in("dgx-h10", &MachineOptions::default()) else { panic!() };
    let (kind, message, hints): (&str, &str, &[String]) = (refusal.kind(), refusal.message(), refusal.hints());
    let stored = json!({ "severity": "error", "kind": kind, "subject": null, "message": message, "hints": hints });
    assert_eq!((kind, json!(refusal)), ("unknown_source", stored.clone()));
    assert_eq!(serde_json::from_value::<Diagnostic>(stored).unwrap(), refusal);
}

#[test]
fn machines_answer_as_they_did() -> Result<(), Box<dyn Error>> {
    let mut about = MachineOptions::default();
    (about.slices, about.generation) = (Some(2_u32), Some("v5e".to_owned()));
    let slices = Machine::built_in("v5e:2x2", &about)?;
    assert_eq!(slices.topology()?["bounds"], json!([2, 2, 1]));

    let mut mesh = MeshOptions::default();
    (mesh.split_physical_axes, mesh.contiguous_submeshes, mesh.optimize) = (true, false, true);
    assert_eq!(slices.mesh(&mesh)?["shapes"][0]["shape"], json!([4]));
    [mesh.shape, mesh.dcn_shape, mesh.size, mesh.array, mesh.spec] =
        ["a=2,b=2", "2,1", "1MiB", "bf16[8,8]", "a"].map(|text| Some(text.to_owned()));
    assert_eq!(slices.mesh(&mesh)?["sharding"]["shard_shape"], json!([2, 8]));

    let host = Machine::read(&[b"     GPU0 GPU1\nGPU0  X   NV4\nGPU1 NV4   X\n"], &MachineOptions::default())?;
    let (devices, links): (Value, Answer) = (host.devices(), host.links(0_usize));
    assert_eq!((&devices["devices"][1]["type"], &links?["links"][0]["class"]), (&json!("GPU"), &json!("NV4")));
    let assignment = Machine::built_in("v3-8", &MachineOptions::default())?.assign("1,1,1,2", 2_u64)?;
    assert_eq!(assignment["core_assignment"][0], json!([[0, 0, 0, 0], [0, 0, 0, 1]]));
    Ok(())
}

#[test]
fn models_and_errors_answer_as_they_did() -> Result<(), Box<dyn Error>> {
    let mut place = PlaceOptions::default();
    [place.signature, place.function, place.default_device, place.explain] = [None, None, None, Some("a".to_owned())];
    (place.main_graph, place.no_soft_placement, place.summary) = (true, true, true);
    let machine = Machine::built_in("cpu=1", &MachineOptions::default())?;
    let placement = Model::new("node { name: 'a' op: 'NoOp' }").place(&machine, &place)?;
    assert_eq!((&placement["explain"][0]["device"], placement.get("nodes")), (&json!("CPU:0"), None));

    let diagnosis: Answer = diagnose("ValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)");
    assert_eq!(diagnosis?["findings"][0]["have"], 4);
    Ok(())
}
