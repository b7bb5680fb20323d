//! Python that builds a layout as a `jax.sharding.Mesh`.

use super::MeshAxis;
use super::jax::Flags;
use super::nesting::Nesting;
use crate::base::sort::Sort as _;
use crate::base::wording::{joined, printable};
use crate::machine::topology::{TpuDevice, TpuTopology};

/// Which of `mesh_utils`' functions is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Single,
    /// JAX gives the GPUs of a host one `slice_index`, however many processes drive them.
    HybridOverSlices,
    /// CPUs have no `slice_index`.
    HybridOverProcesses,
}

pub(crate) fn for_jax(axes: &[MeshAxis], call: Call, flags: Flags) -> String {
    let mut arguments = vec![tuple(MeshAxis::slice_shape(axes))];
    if call != Call::Single {
        arguments.push(tuple(MeshAxis::dcn_shape(axes)));
    }
    arguments.push("jax.devices()".to_owned());
    let keywords = [
        ("process_is_granule", call == Call::HybridOverProcesses),
        ("contiguous_submeshes", flags.contiguous_submeshes),
        ("allow_split_physical_axes", flags.split_physical_axes),
    ];
    arguments.extend(keywords.iter().filter(|(_, set)| *set).map(|(keyword, _)| format!("{keyword}=True")));
    let function = if call == Call::Single { "create_device_mesh" } else { "create_hybrid_device_mesh" };
    format!(
        "import jax\nfrom jax.experimental import mesh_utils\n\ndevices = mesh_utils.{function}({})\nmesh = jax.sharding.Mesh(devices, {})\n",
        arguments.join(", "),
        names(axes)
    )
}

/// The hybrid mesh of hosts that share an NVLink domain. To JAX they are one slice, and a process may be a single GPU,
/// so neither way of calling `create_hybrid_device_mesh` finds the hosts.
pub(crate) fn for_hosts_of_one_domain(axes: &[MeshAxis]) -> String {
    format!(
        "import jax\nimport numpy as np\n\n\
         hosts = np.array(sorted(jax.devices(), key=lambda d: d.id)).reshape({})\n\
         mesh = jax.sharding.Mesh(hosts.transpose({}).reshape({}), {})\n",
        joined([MeshAxis::dcn_shape(axes), MeshAxis::slice_shape(axes)].concat(), ", "),
        joined((0..axes.len()).flat_map(|axis| [axis, axis + axes.len()]), ", "),
        joined(MeshAxis::shape(axes), ", "),
        names(axes)
    )
}

/// Finds devices by their place, since the layout is one of places and a cluster's ids need not be libtpu's defaults.
pub(crate) fn for_layout(topology: &TpuTopology, axes: &[MeshAxis], layout: &[TpuDevice]) -> String {
    let mut places: Vec<usize> = layout.iter().map(|device| topology.place_of(device)).collect();
    places.small_sort();
    let rank = |device| places.partition_point(|&place| place < topology.place_of(device));
    let rows = layout.chunks(16).map(|row| format!("    {},\n", joined(row.iter().map(rank), ", ")));
    let (slice, count) = (if topology.slices > 1 { "d.slice_index, " } else { "" }, layout.len());
    let [x, y, z] = [0, 1, 2].map(|axis| layout.iter().map(|device| device.coords[axis]).max().unwrap_or(0));
    format!(
        "import jax\nimport numpy as np\n\n\
         devices = sorted(jax.devices(), key=lambda d: ({slice}*reversed(d.coords), d.core_on_chip))\n\
         assert len(devices) == {count} and np.max([d.coords for d in devices], axis=0).tolist() == [{x}, {y}, {z}], \
         \"this layout is for {}\"\n\
         order = [\n{}]\n\
         mesh = jax.sharding.Mesh(np.array(devices)[order].reshape({}), {})\n",
        topology.name(),
        String::from_iter(rows),
        joined(MeshAxis::shape(axes), ", "),
        names(axes)
    )
}

pub(crate) fn for_nesting(axes: &[MeshAxis], nesting: &Nesting) -> String {
    format!(
        "import jax\nimport numpy as np\n\n\
         devices = np.array(sorted(jax.devices(), key=lambda d: d.id))\n{}\
         mesh = jax.sharding.Mesh(devices.reshape({}).transpose({}).reshape({}), {})\n",
        host_order(nesting, "devices"),
        joined(nesting.parts.iter().map(|part| part.1), ", "),
        joined(nesting.transpose(), ", "),
        joined(MeshAxis::shape(axes), ", "),
        names(axes)
    )
}

/// The lines that put the hosts of the flat `array` in the nesting's order, if that is not their own.
pub(super) fn host_order(nesting: &Nesting, array: &str) -> String {
    let Some(hosts) = &nesting.hosts else { return String::new() };
    format!(
        "# Hosts by NVLink domain. The job must number them as the source lists them.\nhosts = [\n{}]\n\
         {array} = {array}.reshape({}, -1)[hosts]\n",
        String::from_iter(hosts.chunks(16).map(|row| format!("    {},\n", joined(row, ", ")))),
        hosts.len()
    )
}

/// A string in JSON is one in Python too.
pub(crate) fn names(axes: &[MeshAxis]) -> String {
    tuple(axes.iter().map(|axis| serde_json::Value::from(&*printable(&axis.name))).collect())
}

pub(super) fn tuple<T: std::fmt::Display>(items: Vec<T>) -> String {
    format!("({}{})", joined(&items, ", "), if items.len() == 1 { "," } else { "" })
}
