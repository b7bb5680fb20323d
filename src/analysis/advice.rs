//! What each kind of placement and mesh failure means, and its general fixes. `place`, `mesh` and `diagnose` all take
//! their words from here, and add the fixes that only they can work out.

use std::fmt::Display;

use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, joined, list, number};
use crate::machine::device::DeviceName;

pub(crate) const SOFT_PLACEMENT: &str =
    "allow soft placement: `tf.config.set_soft_device_placement(True)`, or `allow_soft_placement=True` in a Session";
pub(crate) const CLEAR_DEVICES: &str =
    "export or import the graph with its devices cleared (`clear_devices=True`), or load a frozen graph";
pub(crate) const SPLIT_AXES: &str = "pass `allow_split_physical_axes=True`, at some cost in bandwidth";
const SAME_DEVICE: &str = "give both the same device, or take the device scope off one of them";
const NO_JIT: &str = "set `jit_compile=False`; Keras 3 turns compilation on by itself on a GPU";

/// An error of this kind with the caller's own message and the kind's general fixes.
pub(crate) fn error(kind: &str, message: impl Into<String>) -> Diagnostic {
    with_fixes(Diagnostic::error(kind, message), fixes(kind))
}

/// The general fixes for a kind of failure, best first.
pub(crate) fn fixes(kind: &str) -> &'static [&'static str] {
    match kind {
        "no_such_device" => &[SOFT_PLACEMENT, CLEAR_DEVICES],
        "no_kernel" => &[
            "run it on a machine with a device that the op has a kernel for",
            "replace the op with one that has a kernel here; for a cuDNN layer, use the plain LSTM or GRU layer",
        ],
        "no_kernel_on_device" => {
            &[SOFT_PLACEMENT, "move the op out of the device scope, or under `tf.device('/CPU:0')`"]
        }
        "group_unsatisfiable" => &[
            "create the variable, and so its whole group, under `tf.device('/CPU:0')`",
            SOFT_PLACEMENT,
            "if the op is an optimiser's update, use another optimiser",
        ],
        "resource_moved" => &[
            "for a lookup table or an input pipeline this is harmless; the program goes on",
            "to keep a variable on the accelerator, replace the op that has no kernel there",
        ],
        "colocation_device_conflict" => {
            &[SAME_DEVICE, "create optimiser slots beside their variable", "drop `colocate_gradients_with_ops`"]
        }
        "resource_device_conflict" => &[SAME_DEVICE, "create optimiser slots beside their variable"],
        "colocation_type_conflict" | "resource_type_conflict" => &[
            "replace one of the ops with one that has a kernel on the other's device type",
            "drop the constraint that ties them (`colocate_with`, `colocate_gradients_with_ops`)",
        ],
        "resource_on_other_device" => {
            &[NO_JIT, "build the model on the device that runs it, and copy the weights over"]
        }
        "xla_unsupported_op" => &[
            NO_JIT,
            "use auto-clustering instead (`TF_XLA_FLAGS=--tf_xla_auto_jit=2`), which compiles only what it can",
            "move the op out of the compiled function",
        ],
        "malformed_device" => &["write it like /job:worker/replica:0/task:1/device:GPU:0; any part may be left out"],
        "unknown_op" => &["load the library that defines the op, or use the TensorFlow version that wrote the graph"],
        "unknown_function" | "invalid_graph" => &["export the model again; TensorFlow would not load this graph"],
        "recursive_function" => &["rewrite the recursion as a `tf.while_loop`"],
        "output_device" => {
            &["take the device scope off the op that the function returns, or name a device that exists"]
        }
        "mesh_device_count" => &["choose a shape whose sizes multiply to the number of devices"],
        "mesh_slice_count" => &["choose a DCN shape whose sizes multiply to the number of slices"],
        "mesh_needs_hybrid" => &[
            "build it as `jax.sharding.Mesh(mesh_utils.create_hybrid_device_mesh(shape_of_a_slice, shape_across_slices), names)`",
            "for a mesh of one axis, `jax.sharding.Mesh(jax.devices(), names)` is enough",
        ],
        "mesh_no_slices" => &[
            "on one slice, use `jax.make_mesh` or `mesh_utils.create_device_mesh`, and no DCN shape",
            "to treat each process as a slice, pass `process_is_granule=True` to `create_hybrid_device_mesh`",
            "in your own code, read it as `getattr(device, 'slice_index', 0)`",
        ],
        "mesh_axis_names" => &[
            "give one size for each name, as in `jax.make_mesh((2, 4), ('data', 'model'))`",
            "`jax.devices()` is a flat list; for `Mesh`, shape it first with `mesh_utils.create_device_mesh(shape)`",
        ],
        "mesh_unknown_axis" => &[
            "use one of the mesh's names in the spec, or `None` to leave that dimension whole",
            "or add the axis to the mesh; with size 1 it needs no more devices",
            "if it is a logical name, as in Flax, map it to a mesh axis in the logical axis rules",
        ],
        "spec_repeats_axis" => &[
            "keep the axis for one dimension, and give the others `None` or another axis of the mesh",
            "if logical axis rules made the spec, look for two names of this array that map to the same mesh axis",
        ],
        "spec_rank" => &[
            "one sharding for a whole pytree applies to every leaf; give biases and scalars their own with `jax.tree.map`",
        ],
        "host_only_tensor" => &[
            "set `jit_compile=False`: a compiled function runs whole on the accelerator, and Keras 3 compiles by itself on a GPU",
            "make and use the tensor under `tf.device('/CPU:0')`, also where `tf.map_fn` or a `TensorArray` holds it",
            "turn strings into numbers in the `tf.data` pipeline, before they reach the model or a distribution strategy",
        ],
        "mesh_needs_split" => &[SPLIT_AXES, "choose sizes that are products of whole physical axes"],
        "mesh_not_cuboid" => &[
            "pick chips that fill a box",
            "build `jax.sharding.Mesh` from the device list directly, in your own order",
        ],
        "device_order" => &[
            "make one mesh, and get the other by reshaping its `devices`; `jax.make_mesh` orders chips by the shape",
            "move the array to the other mesh with `jax.device_put`",
        ],
        "device_set" => &["move the array with `jax.device_put(array, sharding)`, using the sharding of the mesh"],
        "buffer_on_other_device" => {
            &["compile at run time instead of ahead of time", "build the mesh the same way when compiling and running"]
        }
        _ => &[],
    }
}

/// Why no device matches a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    /// A GPU is needed, and there is an XLA_GPU but no GPU.
    XlaGpuOnly,
    NoGpu,
    NoSuchJob,
    NoSuchIndex,
}

impl Absence {
    /// `None` if a device matches, or if what is missing is a task or a type other than GPU.
    pub(crate) fn of(requested: &DeviceName, available: &[DeviceName]) -> Option<Self> {
        let has = |device_type| available.iter().any(|device| device.has_type(device_type));
        let any_index = DeviceName { id: None, ..requested.clone() };
        if available.is_empty() || available.iter().any(|device| requested.is_compatible(device)) {
            None
        } else if requested.job.is_some() && available.iter().all(|device| device.job != requested.job) {
            Some(Self::NoSuchJob)
        } else if requested.has_type("GPU") && !has("GPU") {
            Some(if has("XLA_GPU") { Self::XlaGpuOnly } else { Self::NoGpu })
        } else {
            available.iter().any(|device| any_index.is_compatible(device)).then_some(Self::NoSuchIndex)
        }
    }

    /// A clause that can follow "but".
    pub(crate) fn fact(self) -> &'static str {
        match self {
            Self::XlaGpuOnly => "TensorFlow registered no GPU, though XLA sees the card",
            Self::NoGpu => "TensorFlow has no GPU",
            Self::NoSuchJob => "there is no such job",
            Self::NoSuchIndex => "there is no device with that number",
        }
    }

    pub(crate) fn fixes(self) -> &'static [&'static str] {
        match self {
            Self::XlaGpuOnly => &[
                "look earlier in the log for a CUDA or cuDNN library that did not load, and match its version",
                "soft placement would only hide this: everything would run on the CPU",
            ],
            Self::NoGpu => {
                &["if the machine has a GPU, install a TensorFlow build with CUDA, and check `CUDA_VISIBLE_DEVICES`"]
            }
            Self::NoSuchJob => {
                &[CLEAR_DEVICES, "connect to the cluster that has the job; soft placement never drops a job or a task"]
            }
            Self::NoSuchIndex => {
                &["ask for a device that exists; GPUs count from 0 among those that `CUDA_VISIBLE_DEVICES` lists"]
            }
        }
    }
}

/// `available` may be empty when it is not known.
pub(crate) fn no_such_device(requested: &DeviceName, available: &[DeviceName]) -> Diagnostic {
    let absence = Absence::of(requested, available);
    let fact = absence.map_or("no device matches that", Absence::fact);
    let problem = Diagnostic::error("no_such_device", format!("it is pinned to {requested}, but {fact}"));
    let problem = with_fixes(problem, absence.map_or(&[], Absence::fixes));
    match absence {
        Some(Absence::NoSuchJob | Absence::XlaGpuOnly) => problem,
        _ => with_fixes(problem, fixes("no_such_device")),
    }
}

/// No device type that is present can run the op.
pub(crate) fn no_kernel<T: Display>(op: &str, present_types: &[T]) -> Diagnostic {
    let types = if present_types.is_empty() { String::new() } else { format!(" ({})", list(present_types, "or")) };
    error("no_kernel", format!("{op} has no kernel for any device that is present{types}"))
}

/// `dtype` is given when the op has kernels on that device type, but none for this data type.
pub(crate) fn no_kernel_on_device(op: &str, requested: &DeviceName, dtype: Option<&str>) -> Diagnostic {
    let kernel = kernel_for(requested);
    let Some(dtype) = dtype else {
        return error("no_kernel_on_device", format!("it is pinned to {requested}, but {op} has no {kernel}"));
    };
    let message = format!("it is pinned to {requested}, but {op} has no {kernel} for {dtype}");
    error("no_kernel_on_device", message).hint("cast the input to a data type that has a kernel there")
}

/// `why` is a clause such as [`lack`] gives, if the cause is known.
pub(crate) fn group_unsatisfiable(requested: &DeviceName, why: Option<&str>) -> Diagnostic {
    let why = why.unwrap_or("no such device can run them all");
    error("group_unsatisfiable", format!("it must share a device with {}, but {why}", group(requested)))
}

pub(crate) fn group(requested: &DeviceName) -> String {
    if requested.is_empty() { "a group of ops".to_owned() } else { format!("a group of ops pinned to {requested}") }
}

/// `A and B have no GPU kernel`.
pub(crate) fn lack<T: Display>(ops: &[T], requested: &DeviceName) -> String {
    format!("{} {} no {}", list(ops, "and"), if ops.len() == 1 { "has" } else { "have" }, kernel_for(requested))
}

fn kernel_for(requested: &DeviceName) -> String {
    requested.device_type.as_ref().map_or_else(|| "kernel there".to_owned(), |name| format!("{name} kernel"))
}

/// For `colocation_device_conflict` and `resource_device_conflict`. `other` is the node that the subject is tied to.
pub(crate) fn device_conflict(kind: &str, other: &str, devices: [&DeviceName; 2]) -> Diagnostic {
    let [first, second] = devices;
    error(kind, format!("{}, but one is pinned to {first} and the other to {second}", tie(kind, other)))
}

/// For `colocation_type_conflict` and `resource_type_conflict`.
pub(crate) fn type_conflict(kind: &str, other: &str) -> Diagnostic {
    error(kind, format!("{}, but no device type has kernels for both", tie(kind, other)))
}

fn tie(kind: &str, other: &str) -> String {
    let bond = if kind.starts_with("resource") { ", whose resource it uses" } else { "" };
    format!("it must share a device with {other}{bond}")
}

pub(crate) fn mesh_device_count(have: u64, shape: &[u64]) -> Diagnostic {
    count_misfit("mesh_device_count", "mesh", "device", have, shape)
}

pub(crate) fn mesh_slice_count(have: u64, dcn_shape: &[u64]) -> Diagnostic {
    count_misfit("mesh_slice_count", "DCN mesh", "slice", have, dcn_shape)
}

fn count_misfit(kind: &str, mesh: &str, noun: &str, have: u64, shape: &[u64]) -> Diagnostic {
    let needed = shape.iter().try_fold(1u64, |product, &size| product.checked_mul(size));
    let needed = needed.map_or_else(|| format!("more {noun}s than can be counted"), |needed| counted(needed, noun));
    let verb = if have == 1 { "is" } else { "are" };
    error(kind, format!("a {mesh} of shape {} needs {needed}, but there {verb} {}", joined(shape, "x"), number(have)))
}

/// `physical` is the physical axes that are left; a 0 stands for one that another mesh axis has taken.
pub(crate) fn mesh_needs_split(axis_size: u64, physical: &[u64]) -> Diagnostic {
    let left = joined(physical.iter().filter(|&&size| size > 0), "x");
    let left = if left.is_empty() { "none" } else { &left };
    let message = format!("no whole physical axes multiply to the mesh axis of size {axis_size} (axes left: {left})");
    error("mesh_needs_split", message)
}

pub(crate) fn mesh_not_cuboid(have: u64, bounds: &[u64]) -> Diagnostic {
    let devices = counted(have, "device");
    error("mesh_not_cuboid", format!("the {devices} do not fill the {} box around them", joined(bounds, "x")))
}

/// Appends fixes that the diagnostic does not have yet.
pub(crate) fn with_fixes(mut diagnostic: Diagnostic, fixes: &[&str]) -> Diagnostic {
    for &fix in fixes {
        if !diagnostic.hints.iter().any(|hint| hint == fix) {
            diagnostic.hints.push(fix.to_owned());
        }
    }
    diagnostic
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn a_missing_device_is_told_apart_by_what_is_present() {
        let absence = |request: &str, types: &[&str]| {
            let available: Vec<_> = types.iter().map(|name| DeviceName::local(name, 0)).collect();
            Absence::of(&request.parse().unwrap(), &available)
        };
        assert_eq!(absence("/gpu:0", &["CPU"]), Some(Absence::NoGpu));
        assert_eq!(absence("/gpu:0", &["CPU", "XLA_GPU"]), Some(Absence::XlaGpuOnly));
        assert_eq!(absence("/gpu:1", &["CPU", "GPU"]), Some(Absence::NoSuchIndex));
        assert_eq!(absence("/job:ps/gpu:0", &["CPU"]), Some(Absence::NoSuchJob));
        assert_eq!(absence("/gpu:0", &["GPU"]), None);
        assert_eq!(absence("/gpu:0", &[]), None);
    }

    #[test]
    fn soft_placement_is_not_offered_for_a_missing_job() {
        let problem = no_such_device(&"/job:ps".parse().unwrap(), &[DeviceName::local("CPU", 0)]);
        assert_eq!(problem.message, "it is pinned to /job:ps, but there is no such job");
        assert!(!problem.hints.iter().any(|hint| hint == SOFT_PLACEMENT));
    }

    #[test]
    fn a_mesh_that_does_not_fit_gives_both_counts() {
        assert_eq!(mesh_device_count(16, &[4, 8]).message, "a mesh of shape 4x8 needs 32 devices, but there are 16");
        assert!(mesh_device_count(1, &[u64::MAX, 2]).message.contains("more devices than can be counted"));
    }
}
