use super::*;
use crate::api::Session;
use crate::api::mesh::{Mesh, MeshOptions, MeshReport};
use crate::machine::snapshot::{Origin, Snapshot};
use crate::view::scene::Shape;

fn topology(name: &str, slices: u32) -> TpuTopology {
    TpuTopology::from_name(name, slices).unwrap().unwrap()
}

fn mesh(topology: &TpuTopology, shape: &str, optimize: bool) -> Mesh {
    let machine = Snapshot::of_tpu(topology.clone(), Origin::Simulated);
    let options = MeshOptions { shape: Some(shape.to_owned()), optimize, ..MeshOptions::default() };
    let Ok(MeshReport::Laid(mesh)) = crate::api::run(&options, &machine, &mut Session::default()) else { panic!() };
    *mesh
}

fn draw(topology: TpuTopology, mesh: Option<&Mesh>, colouring: Colouring, camera: Option<Camera>) -> Drawing {
    let layouts = mesh.map(|mesh| Layout::of_mesh(&topology, mesh)).unwrap_or_default();
    Figure { topology: Rc::new(topology), layouts, colouring, camera, stacked: false }.draw().finish()
}

fn arrows(marks: &[Mark], paint: Paint) -> usize {
    marks.iter().filter(|mark| mark.arrow && mark.stroke == Some(paint)).count()
}

#[test]
fn every_device_has_a_place_of_its_own() {
    for (name, slices) in [("v5e:1x1", 1), ("v3:4x4", 1), ("v5p:4x4x8", 1), ("tpu7x:2x2x3", 5), ("v6e:16x16", 2)] {
        let topology = topology(name, slices);
        let count = topology.devices.len();
        let drawing = draw(topology, None, Colouring::Host, None);
        let targets = drawing.scene.targets();
        assert_eq!(targets.len(), count, "{name}");
        for (device, target) in targets.iter().enumerate() {
            assert_eq!(drawing.device_of(&target.id), Some(device));
            assert_eq!(targets.iter().filter(|other| other.area.meets(target.area)).count(), 1, "{name}");
        }
    }
}

#[test]
fn only_axes_that_wrap_get_wrap_around_links() {
    let stubs = |name| {
        let drawing = draw(topology(name, 1), None, Colouring::Host, None);
        let dashed = drawing.scene.marks().iter().filter(|mark| mark.dashed);
        [
            dashed.clone().filter(|mark| mark.bounds.height == 0.0).count(),
            dashed.filter(|mark| mark.bounds.width == 0.0).count(),
        ]
    };
    assert_eq!([stubs("v5e:4x4"), stubs("v5e:8x16"), stubs("v5p:4x4x4")], [[0, 0], [0, 16], [32, 32]]);
}

fn texts(scene: &Scene) -> impl Iterator<Item = &str> {
    scene
        .marks()
        .iter()
        .filter_map(|mark| if let Shape::Text(text) = &mark.shape { Some(&*text.content) } else { None })
}

#[test]
fn in_3d_each_axis_that_wraps_has_a_named_loop() {
    let loops = |name| {
        let scene = draw(topology(name, 1), None, Colouring::Host, Some(Camera::START)).scene;
        joined(texts(&scene).filter_map(|text| text.strip_suffix(" wraps around")), "")
    };
    assert_eq!(["v5p:2x2x2", "v5e:8x16", "v5p:4x4x4", "v5p:16x20x28"].map(loops), ["", "y", "xyz", "xyz"]);
}

#[test]
fn a_tooltip_gives_the_load_that_the_colour_shows() {
    let slice = topology("v5e:4x4", 1);
    let scene = draw(slice.clone(), Some(&mesh(&slice, "4,4", false)), Colouring::Load(1), None).scene;
    assert!(scene.targets()[0].label.ends_with("1 route on its busiest link"));
}

#[test]
fn a_ring_that_takes_the_long_way_stands_out() {
    let slice = topology("v5e:8x8", 1);
    let long_steps = |answer: &Mesh| {
        let scene = draw(slice.clone(), Some(answer), Colouring::Axis(0), None).scene;
        arrows(scene.marks(), sheet::long_step_paint(Paint::category(0)))
    };
    assert_eq!(long_steps(&mesh(&slice, "64", false)), 8);
    assert_eq!(long_steps(&Mesh { jax: None, ..mesh(&slice, "64", true) }), 0);
}

#[test]
fn a_selection_lights_its_rings_in_both_pictures_and_two_light_the_route() {
    let slice = topology("v5e:4x4", 1);
    let drawing = draw(slice.clone(), Some(&mesh(&slice, "data=4,model=4", false)), Colouring::Axis(1), None);
    let rings = drawing.highlight(&[5]);
    let lit = |target: &&crate::view::scene::Target| rings.lit.iter().any(|area| area.contains(target.area.centre()));
    let lit = joined(drawing.scene.targets().iter().filter(lit).map(|target| &target.id), " ");
    assert_eq!(lit, "1 4 5 6 7 9 13 m1 m4 m5 m6 m7 m9 m13");
    assert_eq!(arrows(&drawing.highlight(&[0, 15]).marks, Paint::ACCENT), 6);
}

#[test]
fn a_turning_slice_keeps_its_frame_and_a_pod_shows_only_its_outside() {
    let frame =
        |name, step| draw(topology(name, 1), None, Colouring::Host, Some(Camera::START.turned(step))).scene.frame();
    for (name, turn) in
        ["v5p:4x4x4", "v5p:4x4x8", "v5p:8x8x16"].into_iter().flat_map(|name| (1..24u8).map(move |turn| (name, turn)))
    {
        let step = point(53.0 * f32::from(turn), 50.0 * f32::from(turn % 5) - 150.0);
        assert_eq!(frame(name, step), frame(name, Point::default()), "{name}, turn {turn}");
    }
    let pod = draw(topology("v5p:16x20x28", 1), None, Colouring::Host, Some(Camera::START));
    assert_eq!(pod.scene.targets().len(), 16 * 20 * 28 - 15 * 19 * 27);
}

#[test]
fn a_pod_is_drawn_in_many_steps_and_a_small_slice_in_one() {
    let pauses = |name, camera| {
        let (topology, layouts) = (Rc::new(topology(name, 1)), Rc::default());
        let mut work = Figure { topology, layouts, colouring: Colouring::Host, camera, stacked: false }.draw();
        (0..).find(|_| work.advance(|| false).is_some()).unwrap()
    };
    assert_eq!(pauses("v5e:4x4", None), 0);
    assert!(pauses("v5p:16x20x28", None) > 100 && pauses("v5p:16x20x28", Some(Camera::START)) > 30);
}

#[test]
fn a_partial_listing_shows_its_gaps() {
    let partial = TpuTopology::from_devices(topology("v5e:4x4", 1).cores_of_host(3), None).unwrap();
    let scene = draw(partial, None, Colouring::Host, None).scene;
    assert_eq!(scene.marks().iter().filter(|mark| mark.dashed && matches!(mark.shape, Shape::Rect(_))).count(), 12);
    assert!(scene.caption.contains("Wrap-around links are unknown"));
}

#[test]
fn devices_and_routes_are_told_in_words() {
    let slice = topology("v5p:4x4x4", 1);
    let found = |text| facts::find(&slice, text).map(|device| device.id).map_err(|problem| problem.message);
    assert_eq!(["21", "(1, 1, 1)", "Host 1", "host 0,1,0"].map(found), [Ok(21), Ok(21), Ok(2), Ok(8)]);
    assert_eq!(found("4,0,0"), Err("`4,0,0` is not found: no chip is there".to_owned()));
    assert_eq!(facts::of_device(&slice, &slice.devices[2])[1], ("Index in jax.devices()", Some("4".to_owned())));
    let route = facts::of_route(&slice, &slice.devices[0], &slice.devices[11]);
    assert_eq!(route[1].1.as_deref(), Some("1 in −x (wrapping around), then 2 in +y"));
}

#[test]
fn with_several_slices_an_id_comes_with_its_slice_and_chip() {
    let slices = topology("v5e:2x2", 2);
    let (first, second) = ("100003 (slice 0, chip 1,1,0)", "200001 (slice 1, chip 1,0,0)");
    assert_eq!(facts::of_device(&slices, &slices.devices[3])[0].1.as_deref(), Some(first));
    assert_eq!(facts::of_route(&slices, &slices.devices[3], &slices.devices[5])[1].1.as_deref(), Some(second));
    let drawing = draw(slices, None, Colouring::Host, None);
    assert!(drawing.scene.targets()[3].label.starts_with("Device 100003\nslice 0, chip (1,1,0)"));
    assert!(drawing.scene.caption.ends_with("200003 is in slice 1, on chip (1,1,0)."));
    assert_eq!(drawing.highlight(&[3, 5]).legend[0].label, format!("route from {first} to {second}"));
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn a_file_can_be_coloured_only_by_what_the_mesh_has() {
    let slice = topology("v5e:4x4", 1);
    let answer = mesh(&slice, "data=4,model=4", false);
    assert!(svg(&slice, Some(&answer), "load", false).unwrap().contains("next on model"));
    let problem = svg(&slice, Some(&answer), "axis:seq", false).unwrap_err();
    assert_eq!(problem.hints, ["use `axis:model`, `axis:data`, `load:model`, `load:data` or `host`"]);
}
