//! Turns the facts of a problem into its cause and fixes, in the words of `advice`.

use super::finding::{Facts, Kind};
use crate::analysis::advice::{self, Absence};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::wording::{counted, joined, list};
use crate::machine::device::DeviceName;

const PASTE_THE_REST: &str = "paste the whole message: the part that is missing here says more";

pub(super) fn explain(facts: &Facts) -> Diagnostic {
    let kind = facts.kind.word();
    let worded = match facts.kind {
        Kind::NoSuchDevice => facts.requested.as_ref().map(|it| advice::no_such_device(it, &facts.available)),
        Kind::NoKernel => facts.culprit_ops.first().map(|op| no_kernel(op, facts)),
        Kind::NoKernelOnDevice => Some(no_kernel_on_device(facts)),
        Kind::GroupUnsatisfiable | Kind::ResourceMoved => Some(group(facts)),
        Kind::ColocationTypeConflict => Some(type_conflict(facts)),
        Kind::ColocationDeviceConflict | Kind::ResourceDeviceConflict => {
            facts.devices.first_chunk().map(|[a, b]| advice::device_conflict(kind, partner(facts, 0), [a, b]))
        }
        Kind::ResourceOnOtherDevice => facts.devices.first_chunk().map(resource_elsewhere),
        Kind::XlaUnsupportedOp => Some(unsupported(facts)),
        Kind::MeshDeviceCount | Kind::MeshSliceCount => count_misfit(facts),
        Kind::MeshNeedsSplit => {
            facts.axis_size.zip(sizes(facts)).map(|(size, left)| advice::mesh_needs_split(size, &left))
        }
        Kind::MeshNotCuboid => {
            facts.have.zip(sizes(facts)).map(|(have, bounds)| advice::mesh_not_cuboid(have, &bounds))
        }
        Kind::DeviceOrder | Kind::DeviceSet | Kind::BufferOnOtherDevice => device_lists(facts),
        Kind::Other => None,
    };
    let mut diagnostic = worded.unwrap_or_else(|| cut_short(facts));
    diagnostic.subject = facts.subject().cloned();
    if let Some(rest) = diagnostic.message.strip_prefix("it ").filter(|_| diagnostic.subject.is_none()) {
        diagnostic.message = format!("an op {rest}");
    }
    diagnostic
}

/// The problem in a few words that need no subject.
pub(super) fn gist(facts: &Facts) -> &'static str {
    match facts.kind {
        _ if let Some(absence @ (Absence::NoGpu | Absence::XlaGpuOnly)) = facts.absence => absence.fact(),
        Kind::NoSuchDevice => "an op is pinned to a device that does not exist",
        Kind::NoKernel => "no device that is present has a kernel for an op",
        Kind::NoKernelOnDevice => "an op is pinned to a device that has no kernel for it",
        Kind::GroupUnsatisfiable | Kind::ColocationTypeConflict => "no device can run all the ops that must share one",
        Kind::ColocationDeviceConflict | Kind::ResourceDeviceConflict => {
            "ops that must share a device are pinned apart"
        }
        Kind::ResourceMoved => "a group of ops was moved off the device that it asked for",
        Kind::ResourceOnOtherDevice => "an op cannot reach a resource on another device",
        Kind::XlaUnsupportedOp => "XLA cannot compile an op",
        Kind::MeshDeviceCount | Kind::MeshSliceCount => "the shape of the mesh does not fit the hardware",
        Kind::MeshNeedsSplit => "the mesh would have to split a physical axis",
        Kind::MeshNotCuboid => "the chips do not fill a box",
        Kind::DeviceOrder => "two meshes have the same devices in different orders",
        Kind::BufferOnOtherDevice => "a buffer is not where its sharding says",
        Kind::Other if facts.ids.is_empty() => "TensorFlow could not place an op",
        Kind::DeviceSet | Kind::Other => "one computation was given arrays on different devices",
    }
}

fn cut_short(facts: &Facts) -> Diagnostic {
    let (kind, message) = (facts.kind.word(), format!("{}; the text stops before the details", gist(facts)));
    advice::with_fixes(Diagnostic::error(kind, message).hint(PASTE_THE_REST), advice::fixes(kind))
}

fn with_first_hints(mut diagnostic: Diagnostic, hints: &[&str]) -> Diagnostic {
    diagnostic.hints.splice(0..0, hints.iter().map(|&hint| hint.to_owned()));
    diagnostic
}

fn with_cast(mut diagnostic: Diagnostic, facts: &Facts) -> Diagnostic {
    if !facts.accepted_dtypes.is_empty() {
        diagnostic.hints.retain(|hint| !hint.starts_with("cast"));
        diagnostic.hints.insert(0, format!("cast the input to {}", list(&facts.accepted_dtypes, "or")));
    }
    diagnostic
}

fn partner(facts: &Facts, index: usize) -> &str {
    let unnamed = if facts.ids.is_empty() { "another op" } else { ["one array", "another"][index] };
    facts.partners.get(index).map(String::as_str).filter(|name| !name.is_empty()).unwrap_or(unnamed)
}

fn no_kernel(op: &str, facts: &Facts) -> Diagnostic {
    let mut diagnostic = advice::no_kernel(op, &facts.available_types);
    if let Some(dtype) = &facts.dtype {
        diagnostic.message += &format!(" when its data type is {dtype}");
    } else if let Some(absence) = facts.absence {
        diagnostic.message = format!("{op} runs only on a GPU, but {}", absence.fact());
        diagnostic.hints.remove(0);
        diagnostic = with_first_hints(diagnostic, &absence.fixes()[..1]);
    }
    with_cast(diagnostic, facts)
}

fn no_kernel_on_device(facts: &Facts) -> Diagnostic {
    let requested = facts.requested.clone().unwrap_or_default();
    match facts.culprit_ops.as_slice() {
        [] if requested.is_empty() => cut_short(facts),
        [] => advice::no_kernel_on_device("it, or an op that is tied to it,", &requested, None).hint(PASTE_THE_REST),
        [op] if facts.dtype.is_some() || !facts.is_group => {
            with_cast(advice::no_kernel_on_device(op, &requested, facts.dtype.as_deref()), facts)
        }
        ops => {
            let message =
                format!("it is pinned to {requested}, but in its colocation group {}", advice::lack(ops, &requested));
            advice::error(facts.kind.word(), message)
        }
    }
}

fn group(facts: &Facts) -> Diagnostic {
    let requested = facts.requested.clone().unwrap_or_default();
    let mut diagnostic = advice::group_unsatisfiable(&requested, &facts.culprit_ops);
    let group = if requested.is_empty() {
        "a group of ops".to_owned()
    } else {
        format!("a group of ops pinned to {requested}")
    };
    let why = match facts.absence {
        Some(absence) => Some(absence.fact().to_owned()),
        None => (!facts.culprit_ops.is_empty()).then(|| advice::lack(&facts.culprit_ops, &requested)),
    };
    if facts.kind == Kind::ResourceMoved {
        let because = why.as_ref().map(|why| format!(", because {why}")).unwrap_or_default();
        diagnostic = advice::error(facts.kind.word(), format!("{group} was moved to another device{because}"));
        diagnostic.severity = Severity::Warning;
    } else if let Some(why) = &why {
        diagnostic.message = format!("it must share a device with {group}, but {why}");
    }
    match facts.absence {
        Some(absence @ (Absence::NoGpu | Absence::XlaGpuOnly)) => {
            advice::with_fixes(diagnostic.amended(|it| it.hints.clear()), absence.fixes())
        }
        Some(absence) => with_first_hints(diagnostic, absence.fixes()),
        None if why.is_none() && facts.is_partial => diagnostic.hint(PASTE_THE_REST),
        None => diagnostic,
    }
}

fn type_conflict(facts: &Facts) -> Diagnostic {
    let mut diagnostic = advice::type_conflict(facts.kind.word(), partner(facts, 0));
    if !facts.culprit_ops.is_empty() {
        diagnostic.message += &format!("; the group is held back by {}", list(&facts.culprit_ops, "and"));
    }
    diagnostic
}

fn resource_elsewhere([home, user]: &[DeviceName; 2]) -> Diagnostic {
    let message = format!("it lives on {}, and an op that runs on {} cannot reach it", home.label(), user.label());
    let diagnostic = advice::error(Kind::ResourceOnOtherDevice.word(), message);
    let int32 = "if it is an int32 variable, make it int64: TensorFlow keeps int32 variables on the CPU";
    if home.has_type("CPU") && user.has_type("GPU") { with_first_hints(diagnostic, &[int32]) } else { diagnostic }
}

fn unsupported(facts: &Facts) -> Diagnostic {
    let ops = if facts.culprit_ops.is_empty() { "one of the ops".to_owned() } else { list(&facts.culprit_ops, "or") };
    let device = facts.xla_device.as_ref().map(|device| format!(" on {device}")).unwrap_or_default();
    let mut diagnostic = advice::error(facts.kind.word(), format!("XLA has no kernel for {ops}{device}"));
    if facts.xla_device.as_ref().is_some_and(|device| device.contains("TPU")) {
        // Everything on a TPU is compiled.
        diagnostic.hints.drain(..2);
        diagnostic.hints.push("or keep it on the host with `tf.compat.v1.tpu.outside_compilation`".to_owned());
    }
    diagnostic
}

/// The shape, if the text has it and no size is negative.
fn sizes(facts: &Facts) -> Option<Vec<u64>> {
    facts.shape.iter().map(|&size| u64::try_from(size).ok()).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

fn count_misfit(facts: &Facts) -> Option<Diagnostic> {
    let have = facts.have?;
    if facts.shape.iter().any(|&size| size < 0) {
        let message =
            format!("the shape {} has a negative size, which JAX does not fill in", joined(&facts.shape, ","));
        return Some(advice::error(facts.kind.word(), message));
    }
    let shape = sizes(facts)?;
    let is_devices = facts.kind == Kind::MeshDeviceCount;
    let mut diagnostic = if is_devices { advice::mesh_device_count } else { advice::mesh_slice_count }(have, &shape);
    let shapes = fitting_shapes(have, &shape).into_iter().map(|shape| format!("({})", joined(shape, ", ")));
    diagnostic.hints[0] += &format!(", such as {}", list(shapes, "or"));
    Some(match (is_devices, have) {
        (true, 1) => with_first_hints(
            diagnostic,
            &[
                "check `jax.devices()`: with one device, JAX may have fallen back to the CPU or been installed without its plug-in",
            ],
        ),
        (true, _) => {
            diagnostic.hint("check `jax.devices()`, and that every process has called `jax.distributed.initialize()`")
        }
        _ => diagnostic,
    })
}

/// For each axis, the shape that keeps as much of the other axes as divides `have`, and gives that axis the rest.
pub(super) fn fitting_shapes(have: u64, shape: &[u64]) -> Vec<Vec<u64>> {
    let mut shapes = Vec::new();
    for free in 0..shape.len().min(4) {
        let (mut fitted, mut left) = (shape.to_vec(), have.max(1));
        for (_, size) in fitted.iter_mut().enumerate().filter(|(axis, _)| *axis != free) {
            let (mut divisor, mut rest) = (left, (*size).max(1));
            while rest > 0 {
                (divisor, rest) = (rest, divisor % rest);
            }
            (*size, left) = (divisor, left / divisor);
        }
        fitted[free] = left;
        if !shapes.contains(&fitted) {
            shapes.push(fitted);
        }
    }
    shapes
}

/// The first position at which two device lists differ.
pub(super) fn first_difference(facts: &Facts) -> Option<usize> {
    let [first, second] = facts.ids.first_chunk().filter(|_| facts.kind == Kind::DeviceOrder)?;
    first.iter().zip(second).position(|(a, b)| a != b)
}

fn device_lists(facts: &Facts) -> Option<Diagnostic> {
    let [first, second] = facts.ids.first_chunk()?;
    let (one, other) = (partner(facts, 0), partner(facts, 1));
    let devices = |index: usize| {
        let noun = facts.platforms.get(index).map_or("device".to_owned(), |platform| format!("{platform} device"));
        match facts.ids[index].as_slice() {
            [id] => format!("{noun} {id}"),
            ids => counted(ids.len(), &noun),
        }
    };
    let message = match first_difference(facts) {
        Some(at) => format!(
            "{one} and {other} use the same {} in different orders: position {at} has {} in one and {} in the other",
            devices(0),
            first[at],
            second[at]
        ),
        None if facts.kind == Kind::BufferOnOtherDevice => {
            format!("a buffer is on {}, but its sharding puts it on {}", devices(0), devices(1))
        }
        None if devices(0) == devices(1) => format!("{one} and {other} are on different sets of {}", devices(0)),
        None => format!("{one} is on {}, but {other} is on {}", devices(0), devices(1)),
    };
    Some(advice::error(facts.kind.word(), message))
}
