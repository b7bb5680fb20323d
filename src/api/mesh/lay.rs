//! Lays one mesh on a machine.

use super::Target;
use super::options::MeshOptions;
use super::report::{Laid, Mesh, MeshLayout};
use super::summary::summary;
use super::wanted::Wanted;
use super::{plain, refusal};
use crate::analysis::mesh::jax::{self, Flags};
use crate::analysis::mesh::python::{self, Call};
use crate::analysis::mesh::sharding::Sharding;
use crate::analysis::mesh::{MeshAxis, optimize, report_axes, spec};
use crate::api::topology::wiring_notes;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::joined;
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{Generation, TpuDevice, TpuTopology};

const COUNTS_ARE_NOT_TIMINGS: &str = "hops and loads are counts, not timings. They bear on `ppermute`-style traffic; \
    XLA may order the ring of a built-in collective for itself";

pub(crate) fn lay(shape: &str, options: &MeshOptions, machine: &Snapshot) -> Result<Mesh> {
    let (mut wanted, target) = (Wanted::read(shape, options)?, Target::of(machine)?);
    if options.optimize && target.is_gpu_cluster() {
        // Layouts of GPUs are judged by their times, so those are shown.
        wanted.size.get_or_insert(plain::JUDGED_BYTES);
    }
    let Laid { axes, jax, optimised, notes } = match &target {
        Target::Tpu(topology, generation) => on_tpu(&wanted, topology, *generation),
        Target::Plain(plain) => plain::lay(&wanted, plain, machine)?,
    };
    let summary = summary(&jax, optimised.as_ref(), &target.name());
    let (mut layout, jax) = match optimised {
        Some(optimised) => (optimised, Some(jax)),
        None => (jax, None),
    };
    let [dtype, spec] = [&options.dtype, &options.spec].map(|text| text.as_deref().unwrap_or_default());
    let array = options.array.as_deref().filter(|_| layout.ok);
    let sharding = array.map(|array| Sharding::new(&axes, array, dtype, spec, target.device_memory())).transpose()?;
    layout.ok &= sharding.as_ref().is_none_or(|sharding| sharding.error.is_none());
    let summary = joined(sharding.iter().flat_map(Sharding::refusal).chain([summary]), " ");
    let doubt = sharding.as_ref().and_then(|sharding| spec::doubt(spec, &axes, sharding.shape.len()));
    let notes =
        [machine.program_warnings(), Vec::from_iter(doubt), notes, options.unused(target.is_gpu_cluster())].concat();
    Ok(Mesh { layout, summary, notes, read: machine.read.clone(), jax, size_bytes: wanted.size, sharding })
}

fn on_tpu(wanted: &Wanted, topology: &TpuTopology, generation: Generation) -> Laid {
    let listed = topology.list_order();
    let slices = jax::slices(&listed);
    let refuse = |problem| refusal::on_tpu(problem, wanted, &slices, generation);
    let axes = match wanted.axes(&Vec::from_iter(slices.iter().map(Vec::len))) {
        Ok(axes) => axes,
        Err(problem) => return Laid { jax: refuse(problem), ..Laid::default() },
    };
    let shape = MeshAxis::shape(&axes);
    let describe = |layout: &[TpuDevice], python| {
        let ids = layout.iter().map(|device| device.id).collect();
        MeshLayout::new(ids, &axes, report_axes(topology, &shape, layout, wanted.size), python)
    };
    let (theirs, call) = match wanted.dcn {
        Some(_) => (jax::create_hybrid_mesh(&listed, generation, &axes, wanted.flags), Call::HybridOverSlices),
        None => (jax::Devices::new(&listed, generation).create_mesh(&shape, wanted.flags), Call::Single),
    };
    let jax = match &theirs {
        Ok(layout) => describe(layout, python::for_jax(&axes, call, wanted.flags)),
        Err(problem) => refuse(problem.clone()),
    };
    let mut notes = wiring_notes(topology);
    if jax.ok && slices.len() > 1 && wanted.dcn.is_none() && !wanted.options.optimize {
        notes.push(ignores_slices(wanted, &axes, slices.len()));
    }
    let optimised = wanted.options.optimize.then(|| {
        let dealt = if wanted.dcn.is_some() { axes.clone() } else { MeshAxis::across(&axes, slices.len() as u32) };
        let splitting = Flags { split_physical_axes: true, ..Flags::default() };
        let starts = theirs.into_iter().chain(jax::create_hybrid_mesh(&listed, generation, &dealt, splitting));
        let ours = optimize::best_layout(topology, &dealt, starts.collect(), optimize::EFFORT);
        notes.push(Diagnostic::note("counts", COUNTS_ARE_NOT_TIMINGS));
        describe(&ours, python::for_layout(topology, &axes, &ours))
    });
    Laid { axes, jax, optimised, notes }
}

/// JAX's fixed orders for small trays take the devices of several slices without a word.
fn ignores_slices(wanted: &Wanted, axes: &[MeshAxis], slices: usize) -> Diagnostic {
    let dealt = MeshAxis::across(axes, slices as u32);
    let settings = [("shape", MeshAxis::slice_shape(&dealt)), ("dcn_shape", MeshAxis::dcn_shape(&dealt))];
    let message =
        "`create_device_mesh` lays these devices out as if they were one slice, and `jax.make_mesh` refuses them";
    Diagnostic::warning("mesh_spans_slices", message).hint_naming(
        "use `create_hybrid_device_mesh`, which here is {} with {}",
        &settings.map(|(name, sizes)| option(name).set_to(wanted.shape.spell(&sizes))),
    )
}
