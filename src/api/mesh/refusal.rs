//! Turns JAX's refusal of a mesh into something to do next.

use super::report::MeshLayout;
use super::wanted::Wanted;
use crate::analysis::advice::SPLIT_AXES;
use crate::analysis::mesh::jax::{Devices, Flags};
use crate::analysis::mesh::{MeshAxis, nearest};
use crate::base::diagnostic::{Diagnostic, option};
use crate::base::wording::list;
use crate::machine::topology::{Generation, TpuDevice, TpuTopology};

/// The devices of one part of a hybrid mesh, or of the whole of any other.
struct Part<'a> {
    count: usize,
    physical_shape: &'a [u32],
    accepts: &'a dyn Fn(&[u32]) -> bool,
}

pub(super) fn on_tpu(
    problem: Diagnostic,
    wanted: &Wanted,
    slices: &[Vec<TpuDevice>],
    generation: Generation,
) -> MeshLayout {
    let slice = Devices::new(&slices[0], generation);
    let flags = Flags { contiguous_submeshes: wanted.flags.contiguous_submeshes && slices.len() == 1, ..wanted.flags };
    let accepts = &|shape: &[u32]| slice.accepts(shape, flags);
    let part = Part { count: slice.count(), physical_shape: slice.physical_shape(), accepts };
    let mut refusal = with_nearest(problem, wanted, &part, slices.len());
    let offers_search = refusal.is_refused_for_wiring() && !wanted.options.optimize;
    let needed = wanted.shape.nearest_sizes(slice.count()).into_iter().fold(1, u64::saturating_mul);
    let sold = TpuTopology::sold_with(generation, needed).filter(|_| refusal.nearest_dcn_shape.is_none());
    let counts_cores = matches!(generation, Generation::V4 | Generation::V5p) && needed == 2 * slice.count() as u64;
    refusal.error = refusal.error.map(|mut problem| {
        match &*problem.kind {
            "mesh_needs_split" => {
                problem.hints.retain(|hint| hint != SPLIT_AXES);
                problem =
                    problem.hint_naming(&format!("{SPLIT_AXES}; here that is {{}}"), &[option("split_physical_axes")]);
            }
            "mesh_slice_count" if slices.len() == 1 => {
                problem = problem.hint_naming("give the number of slices with {}", &[option("slices")]);
            }
            "mesh_device_count" => {
                let cores = "the number in a name like `v4-8` counts cores, and JAX makes one device of a chip's two";
                problem.hints.extend(sold.map(|name| format!("this shape has the size of the slice `{name}`")));
                problem.hints.extend(counts_cores.then(|| cores.to_owned()));
            }
            _ => {}
        }
        let search = "{} lays out this very shape, and gives the Python for it";
        if offers_search { problem.hint_naming(search, &[option("optimize")]) } else { problem }
    });
    refusal
}

pub(super) fn in_device_order(problem: Diagnostic, wanted: &Wanted, hosts: &[usize]) -> MeshLayout {
    let (count, parts) = if wanted.dcn.is_some() { (hosts[0], hosts.len()) } else { (hosts.iter().sum(), 1) };
    with_nearest(problem, wanted, &Part { count, physical_shape: &[], accepts: &|_| true }, parts)
}

fn with_nearest(mut problem: Diagnostic, wanted: &Wanted, part: &Part, parts: usize) -> MeshLayout {
    let (sizes, dcn) = divide(wanted, part.count, parts);
    let nearest = match problem.kind.as_str() {
        "mesh_uneven_slices" => Vec::new(),
        _ => nearest::shapes(&sizes, part.count as u32, part.physical_shape, part.accepts),
    };
    let nearest: Vec<String> = nearest.iter().map(|sizes| wanted.shape.spell(sizes)).collect();
    let nearest_dcn_shape = dcn.map(|dcn| wanted.shape.spell(&dcn));
    if !nearest.is_empty() {
        let lead =
            if nearest.len() == 1 { "the nearest shape that fits is" } else { "the nearest shapes that fit are" };
        let hint = format!("{lead} {}", list(nearest.iter().map(|shape| format!("`{shape}`")), "or"));
        problem = match &nearest_dcn_shape {
            Some(dcn) => problem.hint_naming(&(hint + " for each slice, with {}"), &[option("dcn_shape").set_to(dcn)]),
            None => problem.hint(hint),
        };
        // It is the best hint, so it goes first.
        problem.hints.rotate_right(1);
    }
    MeshLayout { error: Some(problem), nearest_shapes: Some(nearest), nearest_dcn_shape, ..MeshLayout::default() }
}

/// The sizes that were meant for one part, and a DCN shape if the query lacks one that fits.
fn divide(wanted: &Wanted, count: usize, parts: usize) -> (Vec<u64>, Option<Vec<u32>>) {
    let sizes = wanted.shape.nearest_sizes(count);
    let mut on_first_axis = vec![1; sizes.len()];
    on_first_axis[sizes.iter().position(|&size| size > 1).unwrap_or(0)] = parts as u32;
    match (&wanted.dcn, wanted.shape.fill_devices(count * parts)) {
        (Some(dcn), _) if dcn.fill_slices(parts).is_ok() => (sizes, None),
        (Some(dcn), _) => {
            (sizes, nearest::shapes(&dcn.nearest_sizes(parts), parts as u32, &[], |_| true).into_iter().next())
        }
        (None, _) if parts == 1 => (sizes, None),
        (None, Ok(whole)) => {
            let axes = MeshAxis::across(&wanted.shape.axes(&whole, None), parts as u32);
            (MeshAxis::slice_shape(&axes).into_iter().map(u64::from).collect(), Some(MeshAxis::dcn_shape(&axes)))
        }
        (None, Err(_)) => (sizes, Some(on_first_axis)),
    }
}
