//! Lays one mesh on a machine.

use serde::{Deserialize, Serialize};

use super::refusal::Refusal;
use super::{Layout, MeshAnswer, MeshAxis, Target};
use crate::analysis::mesh::jax::{self, Flags};
use crate::analysis::mesh::plain::PlainDevices;
use crate::analysis::mesh::python::{self, Call};
use crate::analysis::mesh::shape::Shape;
use crate::analysis::mesh::{optimize, report_axes};
use crate::api::{Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, parse_size};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{Generation, TpuDevice, TpuTopology};

const COUNTS_ARE_NOT_TIMINGS: &str = "hops and loads are counts, not timings. They bear on `ppermute`-style traffic; \
    XLA may order the ring of a built-in collective for itself";

/// JAX's layout of a mesh and, if asked for, a better one. An empty string is an option that was not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LayMesh {
    pub machine: Snapshot,
    /// That of one slice if there is a `dcn_shape`.
    pub shape: String,
    pub dcn_shape: String,
    pub split_physical_axes: bool,
    pub contiguous_submeshes: bool,
    pub optimize: bool,
    /// The array to estimate collectives for, such as `32MiB`.
    pub size: String,
}

/// The query once its text has been read.
pub(super) struct Wanted {
    pub shape: Shape,
    pub dcn: Option<Shape>,
    pub flags: Flags,
    pub optimize: bool,
    size: Option<u64>,
}

impl Query for LayMesh {
    type Answer = MeshAnswer;

    fn answer(self, _: &mut Session) -> Result<MeshAnswer> {
        let wanted = self.read()?;
        Ok(match Target::of(&self.machine)? {
            Target::Tpu(topology, generation) => wanted.on_tpu(topology, generation).summarised(&place_name(topology)),
            Target::Plain(plain) => {
                wanted.in_device_order(&plain).summarised(&counted(plain.devices.len(), plain.device_type))
            }
        })
    }
}

impl LayMesh {
    fn read(&self) -> Result<Wanted> {
        let mut shape = Shape::parse(&self.shape)?;
        let mut dcn = given(&self.dcn_shape).map(Shape::parse).transpose()?;
        if let Some(dcn) = &mut dcn {
            shape.align(dcn)?;
            if self.contiguous_submeshes {
                let problem = Diagnostic::error("usage", "`create_hybrid_device_mesh` has no contiguous submeshes");
                return Err(problem.hint("leave out `--contiguous-submeshes` or `--dcn-shape`"));
            }
        }
        let flags =
            Flags { split_physical_axes: self.split_physical_axes, contiguous_submeshes: self.contiguous_submeshes };
        Ok(Wanted { shape, dcn, flags, optimize: self.optimize, size: given(&self.size).map(parse_size).transpose()? })
    }
}

impl Wanted {
    /// The axes of the whole mesh, on slices of these sizes.
    fn axes(&self, slice_sizes: &[usize]) -> Result<Vec<MeshAxis>> {
        let Some(dcn) = &self.dcn else {
            return Ok(self.shape.axes(&self.shape.fill_devices(slice_sizes.iter().sum())?, None));
        };
        let dcn = dcn.fill_slices(slice_sizes.len())?;
        if let Some(&other) = slice_sizes.iter().find(|&&size| size != slice_sizes[0]) {
            let message = format!(
                "a hybrid mesh needs equal parts, but one has {} and another {other}",
                counted(slice_sizes[0], "device")
            );
            return Err(Diagnostic::error("mesh_uneven_slices", message).hint("list every device of the job"));
        }
        Ok(self.shape.axes(&self.shape.fill_devices(slice_sizes[0])?, Some(&dcn)))
    }

    fn on_tpu(&self, topology: &TpuTopology, generation: Generation) -> MeshAnswer {
        let listed = topology.list_order();
        let slices = jax::slices(&listed);
        let refuse = |problem| Some(Refusal::on_tpu(problem, self, &slices, generation));
        let mut answer = MeshAnswer { size_bytes: self.size, ..MeshAnswer::default() };
        let axes = match self.axes(&Vec::from_iter(slices.iter().map(Vec::len))) {
            Ok(axes) => axes,
            Err(problem) => return MeshAnswer { refusal: refuse(problem), ..answer },
        };
        let shape = MeshAxis::shape(&axes);
        let describe = |layout: &[TpuDevice], python| Layout {
            device_ids: layout.iter().map(|device| device.id).collect(),
            axes: report_axes(topology, &shape, layout, self.size),
            python,
        };
        let (theirs, call) = match self.dcn {
            Some(_) => (jax::create_hybrid_mesh(&listed, generation, &axes, self.flags), Call::HybridOverSlices),
            None => (jax::Devices::new(&listed, generation).create_mesh(&shape, self.flags), Call::Single),
        };
        match &theirs {
            Ok(layout) => answer.jax = Some(describe(layout, python::for_jax(&axes, call, self.flags))),
            Err(problem) => answer.refusal = refuse(problem.clone()),
        }
        answer.notes = wiring_notes(topology);
        if self.optimize {
            let dealt = if self.dcn.is_some() { axes.clone() } else { MeshAxis::across(&axes, slices.len() as u32) };
            let split = jax::create_hybrid_mesh(
                &listed,
                generation,
                &dealt,
                Flags { split_physical_axes: true, ..Flags::default() },
            );
            let ours =
                optimize::best_layout(topology, &dealt, theirs.into_iter().chain(split).collect(), optimize::EFFORT);
            answer.optimized = Some(describe(&ours, python::for_layout(topology, &axes, &ours)));
            answer.notes.push(Diagnostic::note("counts", COUNTS_ARE_NOT_TIMINGS));
        }
        MeshAnswer { axes, ..answer }
    }

    fn in_device_order(&self, plain: &PlainDevices) -> MeshAnswer {
        let hosts = plain.host_sizes();
        let mut answer = MeshAnswer { size_bytes: self.size, ..MeshAnswer::default() };
        match self.axes(&hosts) {
            Ok(axes) => {
                let (device_ids, reports) = plain.lay_out(&axes, self.size.is_some());
                let call = if self.dcn.is_some() { Call::HybridOverHosts } else { Call::Single };
                answer.jax =
                    Some(Layout { device_ids, axes: reports, python: python::for_jax(&axes, call, Flags::default()) });
                answer.axes = axes;
            }
            Err(problem) => answer.refusal = Some(Refusal::in_device_order(problem, self, &hosts)),
        }
        if self.optimize && answer.jax.is_some() {
            answer.notes.push(Diagnostic::note(
                "no_torus",
                "only a TPU's torus is searched for a better layout, so this is JAX's own",
            ));
        }
        answer
    }
}

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.trim().is_empty())
}

fn place_name(topology: &TpuTopology) -> String {
    if topology.slices > 1 {
        format!("{} of {}", counted(topology.slices, "slice"), topology.name())
    } else {
        topology.name()
    }
}

/// What the routes assume where the wiring is not confirmed.
pub(super) fn wiring_notes(topology: &TpuTopology) -> Vec<Diagnostic> {
    const PLAIN: &str =
        "where a twisted torus's wrap-around links land is not confirmed, so routes assume a plain torus";
    let may_twist =
        topology.generation.is_some_and(|generation| generation.twisted_shapes().contains(&topology.bounds));
    let note = match topology.wrap {
        None => "the source does not tell which axes wrap around, so routes assume that none does".to_owned(),
        Some(_) if topology.twisted => PLAIN.to_owned(),
        Some(_) if may_twist => format!("a slice of this shape can be ordered twisted; {PLAIN}"),
        Some(_) => return Vec::new(),
    };
    vec![Diagnostic::note("assumed_wiring", note)]
}
