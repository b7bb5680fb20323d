//! Lays a program on a machine, in JAX's order of the devices or in a better one.

use super::{Collective, Layout, Program, ProgramOptions};
use crate::analysis::collectives::{Fabric, Time};
use crate::analysis::mesh::{MeshAxis, python};
use crate::analysis::program::optimize::{self, Better};
use crate::analysis::program::{Backend, Cost, Laid, ProgramMesh, Scope, findings};
use crate::api::cluster::unlike_hosts;
use crate::api::mesh::{Axis, Mesh, MeshLayout, MeshOptions, Target, lay_mesh};
use crate::api::options::filled;
use crate::base::diagnostic::{Diagnostic, Result, Severity, option};
use crate::base::wording::{bytes, counted, joined};
use crate::machine::snapshot::{Origin, Snapshot};

const ESTIMATES: &str = "times are estimates, not measurements. They add the collectives up, and do not model their overlap \
    with computation or with each other, which can hide much of them";

/// What a machine adds to the answer.
#[derive(Default)]
pub(super) struct Landed {
    pub backend: Option<Backend>,
    pub device_bytes: Option<u64>,
    /// Neither is there if JAX refuses the mesh.
    pub device_ids: Option<Vec<u32>>,
    pub layout: Option<Layout>,
    pub finding: Option<Diagnostic>,
    pub notes: Vec<Diagnostic>,
}

/// Also gives each collective its time.
pub(super) fn lay(
    options: &ProgramOptions,
    mesh: &ProgramMesh,
    program: &Program,
    machine: &Snapshot,
    collectives: &mut [Collective],
) -> Result<Landed> {
    let target = Target::of(machine)?;
    check_count(&target, machine, mesh, program)?;
    let (backend, plain) = match &target {
        Target::Tpu(..) => (Backend::Tpu, None),
        Target::Plain(plain) if plain.cluster.is_some() => (Backend::Gpu, Some(&**plain)),
        Target::Plain(_) => (Backend::Cpu, None),
    };
    let (jax, mut notes) = jax_layout(options, mesh, machine)?;
    notes.extend(plain.and_then(|_| unlike_hosts(machine)));
    if backend == Backend::Tpu && !mesh.is_known && program.device_count > 1 {
        let message = "JAX orders a TPU's devices by the mesh's shape, so without one the links and times are a guess";
        notes.push(Diagnostic::warning("assumed_mesh", message).hint_naming("state it with {}", &[option("shape")]));
    }
    let landed = Landed { backend: Some(backend), device_bytes: target.device_memory(), ..Landed::default() };
    let mut layout = Layout {
        machine: target.name(),
        estimated_seconds: None,
        untimed: collectives.len(),
        optimized: false,
        jax_estimated_seconds: None,
        links: Vec::new(),
        python: jax.python.filter(|_| mesh.is_known),
    };
    let Some(fabric) = target.fabric() else {
        notes.push(Diagnostic::note("no_estimate", "there are no formulas for CPUs, so no time is estimated"));
        return Ok(Landed {
            device_ids: jax.ok.then_some(jax.device_ids),
            layout: jax.ok.then_some(layout),
            finding: jax.error,
            notes,
            ..landed
        });
    };

    let (laid, weights) = (Laid::new(fabric, mesh, &*collectives), optimize::axis_bytes(&mesh.axes, collectives));
    let theirs = jax.ok.then(|| laid.cost(&jax.device_ids, |_, _| {}));
    let search = |is_thorough| {
        optimize::search(&laid, plain, &weights, theirs.as_ref().map(|cost| (&*jax.device_ids, cost)), is_thorough)
    };
    let (device_ids, finding) = match (options.optimize.then(|| search(true)).flatten(), &theirs) {
        (Some(Better { device_ids, python, cost }), _) => {
            notes
                .extend(theirs.iter().filter(|it| it.untimed > 0).map(|theirs| judged_by_bytes(fabric, theirs, &cost)));
            (layout.optimized, layout.python) = (true, Some(python));
            layout.jax_estimated_seconds = theirs.as_ref().filter(|it| it.untimed == 0).map(|it| it.seconds);
            notes.extend(jax.error.map(|refusal| refusal.with_severity(Severity::Note)));
            (device_ids, None)
        }
        (None, Some(cost)) => {
            let axes = findings::misplaced_axes(&laid, &jax.device_ids, &weights).filter(|_| !options.optimize);
            let finding = axes.and_then(|axes| {
                Some(findings::heavy_axis_crosses(&laid, collectives, (&weights, axes), (cost, &search(false)?)))
            });
            let gain = if cost.untimed > 0 { "sends less over the network" } else { "serves this program better" };
            let message = format!("no order of the devices was found that {gain} than JAX's own");
            notes.extend(options.optimize.then(|| Diagnostic::note("no_better_layout", message)));
            (jax.device_ids.clone(), finding)
        }
        (None, None) => return Ok(Landed { finding: jax.error, notes, ..landed }),
    };

    let mut times = vec![None; collectives.len()];
    // A transfer between slices has no route on a machine of one.
    let mut obstacle = "they go between slices, and the mesh has one".to_owned();
    let cost = laid.cost(&device_ids, |index, Time { seconds, basis, .. }| {
        times[index] = *seconds;
        if seconds.is_none() {
            obstacle.clone_from(basis);
        }
    });
    for (collective, seconds) in collectives.iter_mut().zip(times) {
        let is_idle = collective.sent_bytes == 0 && collective.scope != Scope::Host;
        collective.estimated_seconds = if is_idle { Some(0.0) } else { seconds };
    }
    layout.untimed = collectives.iter().filter(|it| it.sent_bytes > 0 && it.estimated_seconds.is_none()).count();
    layout.estimated_seconds = Some(cost.seconds).filter(|&seconds| seconds > 0.0 || layout.untimed == 0);
    layout.links = fabric.links(&cost.link_bytes);
    notes.extend(caveats(&cost, layout.untimed, &obstacle));
    Ok(Landed { device_ids: Some(device_ids), layout: Some(layout), finding, notes, ..landed })
}

fn judged_by_bytes(fabric: Fabric, theirs: &Cost, ours: &Cost) -> Diagnostic {
    let [theirs, ours] = [theirs, ours].map(|cost| bytes(cost.network_bytes(fabric) as u64));
    let message = format!(
        "some times in JAX's order are unknown, so the orders were compared by what all devices send over the network: \
         {ours} in the optimised one, against {theirs}"
    );
    Diagnostic::warning("judged_by_bytes", message)
}

fn check_count(target: &Target, machine: &Snapshot, mesh: &ProgramMesh, program: &Program) -> Result<()> {
    let (parts, needed) = (target.part_sizes(), (program.device_count * mesh.copies) as usize);
    let has: usize = parts.iter().sum();
    if has == needed && mesh.copies > 1 && parts.len() != mesh.copies as usize && matches!(target, Target::Tpu(..)) {
        let (slices, each) = (counted(mesh.copies, "slice"), counted(program.device_count, "device"));
        let message =
            format!("the program is for {slices} of {each}, but the machine has {}", counted(parts.len(), "slice"));
        let count = option("slices").set_to(mesh.copies.to_string());
        return Err(Diagnostic::error("device_count", message)
            .hint_naming(&format!("name a slice of {each}, with {{}}"), &[count]));
    } else if has == needed {
        return Ok(());
    }
    let message =
        format!("the program is for {}, but the machine has {}", counted(needed, "device"), counted(has, "device"));
    let problem = Diagnostic::error("device_count", message);
    let count = (needed / parts[0].max(1)).to_string();
    Err(match target {
        // A listing of several hosts cannot be made longer.
        _ if !needed.is_multiple_of(parts[0]) || parts.len() > 1 && machine.origin != Origin::Simulated => problem,
        Target::Tpu(..) => problem.hint_naming("{} takes enough of these slices", &[option("slices").set_to(count)]),
        Target::Plain(plain) if plain.cluster.is_some() => {
            problem.hint_naming("{} takes enough of these hosts", &[option("hosts").set_to(count)])
        }
        Target::Plain(_) => problem,
    }
    .hint(format!("give a machine of {}, or compile the program for {has}", counted(needed, "device"))))
}

/// What `mesh` answers. A dump's names may be any text, so it is asked by sizes alone.
fn jax_layout(
    options: &ProgramOptions,
    mesh: &ProgramMesh,
    machine: &Snapshot,
) -> Result<(MeshLayout, Vec<Diagnostic>)> {
    let (axes, is_hybrid) = (&mesh.axes, mesh.copies > 1 || filled(&options.dcn_shape).is_some());
    let shape = joined(MeshAxis::slice_shape(axes), ",");
    let asked = MeshOptions {
        shape: Some(shape.clone()),
        dcn_shape: is_hybrid.then(|| joined(MeshAxis::dcn_shape(axes), ",")),
        split_physical_axes: options.split_physical_axes,
        contiguous_submeshes: options.contiguous_submeshes,
        ..MeshOptions::default()
    };
    let Mesh { layout, mut notes, .. } = lay_mesh(&shape, &asked, machine)?;
    // That note guesses which axes are heavy, and here they are known.
    notes.retain(|note| note.kind != "better_layout");
    let numbered = |axis: &Axis| MeshAxis { name: axis.name.clone(), size: axis.size, slices: 1 };
    let unnamed = python::names(&Vec::from_iter(layout.axes.iter().map(numbered)));
    let python = layout.python.map(|code| code.replace(&unnamed, &python::names(axes)));
    Ok((MeshLayout { python, ..layout }, notes))
}

fn caveats(cost: &Cost, untimed: usize, obstacle: &str) -> impl Iterator<Item = Diagnostic> + use<> {
    let message = format!("there is no time for {}, since {obstacle}", counted(untimed, "collective"));
    let untimed = (untimed > 0).then(|| Diagnostic::warning("no_estimate", message));
    let unrouted = (cost.unrouted > 0).then(|| {
        let left_out = counted(cost.unrouted, "all-to-all");
        Diagnostic::warning("unrouted", format!("the links' bytes leave out {left_out} with too many routes to count"))
    });
    [untimed, unrouted, (cost.seconds > 0.0).then(|| Diagnostic::note("estimates", ESTIMATES))].into_iter().flatten()
}
