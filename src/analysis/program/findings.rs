//! What looks wrong in a program, and what its text hides.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::checks::{first_few, lines};
use super::optimize::Better;
use super::shares::GroupBy;
use super::{Array, Backend, Collective, Cost, Kind, Laid, Memory, Parameter, Program, ProgramMesh, Scope};
use crate::analysis::collectives::Fabric;
use crate::analysis::mesh::{MeshAxis, groups};
use crate::base::diagnostic::{Diagnostic, option};
use crate::base::sort::Sorted as _;
use crate::base::wording::{bytes, counted, duration, joined, quoted};

/// A smaller array is not worth a change of the code.
const LARGE_BYTES: u64 = 16 << 20;

pub(crate) fn too_large(memory: &Memory) -> Option<Diagnostic> {
    let device = memory.device_bytes.filter(|_| memory.fits == Some(false))?;
    let (at_least, temp_bytes) =
        (if memory.temp_bytes.is_some() { "" } else { "at least " }, memory.temp_bytes.unwrap_or(0));
    let message = format!("a device needs {at_least}{}, and has {}", bytes(memory.needed_bytes()), bytes(device));
    Some(Diagnostic::error("does_not_fit", message).hint(match temp_bytes > memory.needed_bytes() / 2 {
        true => "most is temporaries: use a smaller batch, or recompute activations with `jax.checkpoint`",
        false => "most is arguments and outputs: split them over more devices, or use a narrower dtype",
    }))
}

pub(crate) fn replicated(parameters: &[Parameter], mesh: &ProgramMesh, devices: u32) -> Option<Diagnostic> {
    let is_wasted = |it: &&Parameter| devices > 1 && it.array.is_replicated() && it.array.bytes >= LARGE_BYTES;
    let found = largest_first(parameters.iter().filter(is_wasted));
    let largest = found.first()?;
    let verb = if found.len() == 1 { "is" } else { "are" };
    let message = format!("{} {verb} whole on each of the {}", named(&found), counted(devices, "device"));
    let hint = match split(&largest.array, mesh) {
        Some((spec, parts)) => {
            let (name, left) = (quoted(largest.label()), bytes(largest.array.bytes / u64::from(parts)));
            format!("with the sharding `P({spec})`, a device would hold {left} of {name}")
        }
        None => "give the largest a sharding that splits one of its dimensions".to_owned(),
    };
    Some(at_first_use(Diagnostic::warning("replicated_parameter", message), largest).hint(hint))
}

/// A `PartitionSpec` that gives each axis, the largest first, the longest dimension that it divides.
fn split(array: &Array, mesh: &ProgramMesh) -> Option<(String, u32)> {
    let (mut left, mut spec, mut parts) = (array.shard_shape.clone(), vec![Vec::new(); array.shard_shape.len()], 1);
    for axis in mesh.axes.iter().filter(|it| mesh.is_known && it.size > 1).small_sorted_by_key(|it| u32::MAX - it.size)
    {
        let divided = (0..left.len()).filter(|&dimension| left[dimension].is_multiple_of(axis.size.into()));
        let Some(dimension) = divided.max_by_key(|&it| (spec[it].is_empty(), left[it])) else { continue };
        (left[dimension], parts) = (left[dimension] / u64::from(axis.size), parts * axis.size);
        spec[dimension].push(serde_json::Value::from(&*axis.name));
    }
    let entry = |names: &Vec<_>| match names.len() {
        0 => "None".to_owned(),
        1 => joined(names, ""),
        _ => format!("({})", joined(names, ", ")),
    };
    (parts > 1).then(|| (joined(spec.iter().map(entry), ", "), parts))
}

/// XLA can only give an output the buffer of a parameter that has its shape and type.
pub(crate) fn not_donated(parameters: &[Parameter], outputs: &[Array]) -> Option<Diagnostic> {
    let arrays = || parameters.iter().map(|it| &it.array).chain(outputs);
    let (knows_shapes, knows_specs) = (arrays().all(|it| it.shape.is_some()), arrays().all(|it| it.spec.is_some()));
    let key = |it: &Array| {
        let whole = (it.shape.clone().filter(|_| knows_shapes), it.spec.clone().filter(|_| knows_specs));
        (it.dtype.clone(), it.shard_shape.clone(), whole)
    };
    let mut free = FxHashMap::<_, usize>::default();
    outputs.iter().filter(|it| !it.donated && !it.on_host).for_each(|it| *free.entry(key(it)).or_default() += 1);
    let mut takes_one = |it: &Array| free.get_mut(&key(it)).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    let found =
        largest_first(parameters.iter().filter(|it| !it.array.donated && !it.array.on_host && takes_one(&it.array)));
    let saved = found.iter().fold(0u64, |sum, it| sum.saturating_add(it.array.bytes));
    let (verb, them) = if found.len() == 1 { ("has", "it") } else { ("have", "them") };
    (saved >= LARGE_BYTES).then(|| {
        let message = format!(
            "{} {verb} the shape of an output, and could be donated to save up to {}",
            named(&found),
            bytes(saved)
        );
        let hint = format!("if the caller does not use {them} again, pass `donate_argnames` to `jax.jit`");
        at_first_use(Diagnostic::warning("not_donated", message), found[0]).hint(hint)
    })
}

pub(crate) fn gathers_in_loops(collectives: &[Collective]) -> Option<Diagnostic> {
    let is_heavy = |it: &&Collective| {
        let gathers = matches!(it.kind, Kind::AllGather | Kind::AllToAll | Kind::RaggedAllToAll);
        gathers
            && it.in_loop
            && it.executions.is_none_or(|it| it > 1)
            && it.sent_bytes > 0
            && it.result_bytes >= LARGE_BYTES
    };
    let found = Vec::from_iter(collectives.iter().filter(is_heavy));
    let shares = GroupBy::Line.shares(found.iter().copied());
    let first = shares.first()?.first();
    let times =
        first.executions.map_or("on every trip".to_owned(), |count| format!("on each of {}", counted(count, "trip")));
    let mut message = format!("in a loop, a large {} sends {} {times}", first.kind.name(), bytes(first.sent_bytes));
    if found.len() > 1 {
        message += &format!("; the loops have {} such collectives in all, from {}", found.len(), lines(&shares));
    }
    let finding = Diagnostic::warning("gather_in_loop", message);
    Some(
        finding
            .amended(|it| it.subject = first.source.as_ref().map(ToString::to_string))
            .hint("that is expected of FSDP's weights and of experts' tokens")
            .hint("otherwise, gather before the loop, or shard the operands alike with `jax.lax.with_sharding_constraint`"),
    )
}

/// An axis that leaves its slices or NVLink domains, and one that carries much less and stays within them.
pub(crate) fn misplaced_axes(laid: &Laid, device_ids: &[u32], weights: &[u64]) -> Option<[usize; 2]> {
    let shape = MeshAxis::shape(&laid.mesh.axes);
    let crosses = |&axis: &usize| {
        groups(&shape, device_ids, axis).any(|group| !group.map(|&id| laid.fabric.island(id)).all_equal())
    };
    let (crossing, staying): (Vec<_>, Vec<_>) = (0..shape.len()).filter(|&axis| shape[axis] > 1).partition(crosses);
    let heavy = crossing.into_iter().max_by_key(|&axis| weights[axis])?;
    let light = staying.into_iter().min_by_key(|&axis| weights[axis])?;
    // The compiler has fixed which axes of a program for several slices cross them.
    (weights[heavy] / 2 > weights[light] && laid.mesh.copies == 1).then_some([heavy, light])
}

pub(crate) fn heavy_axis_crosses(
    laid: &Laid,
    collectives: &[Collective],
    (weights, [heavy, light]): (&[u64], [usize; 2]),
    (now, better): (&Cost, &Better),
) -> Diagnostic {
    let boundary = if matches!(laid.fabric, Fabric::Tpu(_)) { "slices" } else { "the network between hosts" };
    let [name, other] = [heavy, light].map(|axis| &laid.mesh.axes[axis].name);
    let [most, less] = [heavy, light].map(|axis| bytes(weights[axis]));
    let message =
        format!("the axis {name} carries {most} and crosses {boundary}, while {other} carries {less} and does not");
    let along = collectives.iter().filter(|it| it.axes.as_ref().is_some_and(|axes| axes.contains(name)));
    let source = GroupBy::Line.shares(along).first().and_then(|it| it.first().source.as_ref().map(ToString::to_string));
    let gain = match now.untimed + better.cost.untimed {
        0 => format!("takes an estimated {} in place of {}", duration(better.cost.seconds), duration(now.seconds)),
        _ => "sends less over the network".to_owned(),
    };
    Diagnostic::warning("heavy_axis_crosses", message)
        .amended(|it| it.subject = source)
        .hint_naming(&format!("{{}} gives the code for an order of devices that {gain}"), &[option("optimize")])
}

/// What the figures leave out, or may get wrong. `laid_on` is the kind of the machine that was given.
pub(crate) fn caveats(program: &Program, mesh: &ProgramMesh, laid_on: Option<Backend>) -> Vec<Diagnostic> {
    let (mut notes, is_spread) = (program.notes.clone(), program.device_count > 1);
    if !program.custom_calls.is_empty() {
        let at = |source: &Option<_>| source.as_ref().map(|source| format!(" at {source}")).unwrap_or_default();
        let calls = first_few(program.custom_calls.iter().map(|(target, source)| quoted(target) + &at(source)));
        let message = format!("the text does not show what custom calls do, and these may communicate: {calls}");
        notes.push(Diagnostic::note("custom_calls", message));
    }
    if is_spread && !mesh.is_known && program.meshes.is_empty() {
        let note = Diagnostic::note("no_mesh", "the text does not name its mesh, so no axis is named");
        notes.push(note.hint_naming("state it with {}, such as `data=2,model=4`", &[option("shape")]));
    }
    let lacks_shardings = is_spread && program.parameters.iter().any(|it| it.array.shape.is_none());
    let lacking =
        [(lacks_shardings, "the whole shapes and shardings"), (program.temp_bytes.is_none(), "the temporaries")];
    if lacking.iter().any(|it| it.0) {
        let what = joined(lacking.iter().filter(|it| it.0).map(|it| it.1), ", nor ");
        let note = Diagnostic::note("needs_dump", format!("the text does not tell {what}"));
        notes.push(note.hint("run with `XLA_FLAGS=--xla_dump_to=dump`, and give that folder"));
    }
    let compiled = program.backend.unwrap_or(Backend::Cpu);
    if compiled == Backend::Cpu && (is_spread || laid_on.is_some()) && laid_on != Some(Backend::Cpu) {
        let likely = if program.backend.is_some() { "was" } else { "seems to have been" };
        let message = format!(
            "it {likely} compiled for CPUs, which widen bf16 to f32 and all-reduce where an accelerator reduce-scatters, \
             so its bytes and its memory may be several times too high"
        );
        notes.push(Diagnostic::note("compiled_for_cpus", message));
    } else if let Some(other) = laid_on.filter(|&it| it != compiled) {
        let message = format!(
            "it was compiled for {}; for {} XLA may choose other collectives",
            compiled.plural(),
            other.plural()
        );
        notes.push(Diagnostic::note("other_backend", message));
    }
    let count = |test: fn(&Collective) -> bool| {
        Some(program.collectives.iter().filter(|it| test(it)).count()).filter(|&it| it > 0)
    };
    let doubts = [
        (
            "uncounted_loops",
            count(|it| it.executions.is_none()),
            "in a loop whose count the text does not fix; the totals count each once",
        ),
        ("branches", count(|it| it.conditional), "in a branch of a conditional; the totals take every branch"),
        ("ragged", count(|it| it.kind == Kind::RaggedAllToAll), "ragged; the totals count their whole buffers"),
        ("host_transfers", count(|it| it.scope == Scope::Host), "with the host; the totals leave those out"),
    ];
    for (kind, count, what) in doubts.into_iter().filter_map(|(kind, count, what)| Some((kind, count?, what))) {
        let verb = if count == 1 { "is" } else { "are" };
        notes.push(Diagnostic::note(kind, format!("{} {verb} {what}", counted(count, "transfer"))));
    }
    notes
}

fn largest_first<'a>(parameters: impl Iterator<Item = &'a Parameter>) -> Vec<&'a Parameter> {
    parameters.small_sorted_by_key(|it| u64::MAX - it.array.bytes).collect()
}

fn named(parameters: &[&Parameter]) -> String {
    first_few(parameters.iter().map(|it| format!("{} ({})", quoted(it.label()), bytes(it.array.bytes))))
}

fn at_first_use(finding: Diagnostic, parameter: &Parameter) -> Diagnostic {
    finding.amended(|it| it.subject = parameter.source.as_ref().map(ToString::to_string))
}
