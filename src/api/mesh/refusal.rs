//! Turns JAX's refusal of a mesh into something to do next.

use serde::{Deserialize, Serialize};

use super::MeshAxis;
use super::lay::Wanted;
use crate::analysis::mesh::jax::{Devices, Flags};
use crate::analysis::mesh::nearest;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::list;
use crate::machine::topology::{Generation, TpuDevice, TpuTopology};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub problem: Diagnostic,
    /// Shapes that JAX takes, nearest first, written as the query's was.
    pub nearest: Vec<String>,
    /// The DCN shape that those need, where it is not the query's.
    pub dcn_shape: Option<String>,
    pub fits_if_split: bool,
}

/// The devices of one part of a hybrid mesh, or of the whole of any other.
struct Part<'a> {
    count: usize,
    physical_shape: &'a [u32],
    accepts: &'a dyn Fn(&[u32]) -> bool,
}

impl Refusal {
    pub(super) fn on_tpu(
        problem: Diagnostic,
        wanted: &Wanted,
        slices: &[Vec<TpuDevice>],
        generation: Generation,
    ) -> Self {
        let slice = Devices::new(&slices[0], generation);
        let flags =
            Flags { contiguous_submeshes: wanted.flags.contiguous_submeshes && slices.len() == 1, ..wanted.flags };
        let part = Part {
            count: slice.count(),
            physical_shape: slice.physical_shape(),
            accepts: &|shape| slice.accepts(shape, flags),
        };
        let mut refusal = Self::new(problem, wanted, &part, slices.len());
        let needed = wanted.shape.nearest_sizes(slice.count()).into_iter().fold(1, u64::saturating_mul);
        let hint = match refusal.problem.kind.as_str() {
            "mesh_needs_split" | "mesh_spans_slices" | "mesh_not_cuboid" if !wanted.optimize => {
                Some("`--optimize` lays out this very shape, and gives the Python for it".to_owned())
            }
            "mesh_device_count" if refusal.dcn_shape.is_none() => TpuTopology::sold_with(generation, needed)
                .map(|name| format!("this shape has the size of the slice `{name}`")),
            "mesh_slice_count" if slices.len() == 1 => Some("give the number of slices with `--slices`".to_owned()),
            _ => None,
        };
        refusal.problem.hints.extend(hint);
        let is_megacore = matches!(generation, Generation::V4 | Generation::V5p);
        if is_megacore && refusal.problem.kind == "mesh_device_count" && needed == 2 * slice.count() as u64 {
            let hint = "the number in a name like `v4-8` counts cores, and JAX makes one device of a chip's two";
            refusal.problem.hints.push(hint.to_owned());
        }
        refusal
    }

    pub(super) fn in_device_order(problem: Diagnostic, wanted: &Wanted, hosts: &[usize]) -> Self {
        let (count, parts) = if wanted.dcn.is_some() { (hosts[0], hosts.len()) } else { (hosts.iter().sum(), 1) };
        Self::new(problem, wanted, &Part { count, physical_shape: &[], accepts: &|_| true }, parts)
    }

    fn new(mut problem: Diagnostic, wanted: &Wanted, part: &Part, parts: usize) -> Self {
        let (sizes, dcn) = divide(wanted, part.count, parts);
        let nearest = match problem.kind.as_str() {
            "mesh_uneven_slices" => Vec::new(),
            _ => nearest::shapes(&sizes, part.count as u32, part.physical_shape, part.accepts),
        };
        let nearest: Vec<String> = nearest.iter().map(|sizes| wanted.shape.spell(sizes)).collect();
        let dcn_shape = dcn.map(|dcn| wanted.shape.spell(&dcn));
        if !nearest.is_empty() {
            let shapes = list(nearest.iter().map(|shape| format!("`{shape}`")), "or");
            let with =
                dcn_shape.as_ref().map(|dcn| format!(" for each slice, with `--dcn-shape {dcn}`")).unwrap_or_default();
            let lead =
                if nearest.len() == 1 { "the nearest shape that fits is" } else { "the nearest shapes that fit are" };
            problem.hints.insert(0, format!("{lead} {shapes}{with}"));
        }
        Self { fits_if_split: problem.kind == "mesh_needs_split", problem, nearest, dcn_shape }
    }
}

/// The sizes that were meant for one part, and a DCN shape if the query lacks one that fits.
fn divide(wanted: &Wanted, count: usize, parts: usize) -> (Vec<u64>, Option<Vec<u32>>) {
    let sizes = wanted.shape.nearest_sizes(count);
    let mut on_first_axis = vec![1; sizes.len()];
    on_first_axis[0] = parts as u32;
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
