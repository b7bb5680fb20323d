//! The table of formats, and the wording of a reader's fault.

use super::fault::{CUT, Fault, Reading};
use super::marks::Marks;
use super::tensorflow::{cluster, lists, log};
use super::{amd, hwloc, jax, linux, mlir, names, nccl, schedulers, smi, tpu_info};
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::text::{Joined, Paste};
use crate::base::wording::number;
use crate::machine::snapshot::{Origin, Snapshot};
use crate::machine::topology::proto;

type Reader = fn(&str, &mut Marks) -> Reading;

pub(super) struct Format {
    pub name: &'static str,
    /// What prints it whole.
    command: &'static str,
    pub role: Role,
    read: Reader,
    /// Whether the reader wants the lines joined, because terminals wrap this format in mid-word.
    joins_lines: bool,
}

/// What a listing can vouch for. Where two give one fact, the earlier role's stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Saved,
    /// A whole host as the driver sees it.
    Driver,
    /// A whole host whose link classes are worked out from its PCI tree.
    Tree,
    /// Many hosts, as a scheduler counts their cards.
    Inventory,
    /// A host's network cards, and nothing of its GPUs.
    Network,
    /// The devices that one program sees, in its own numbering.
    Program,
    /// Exactly these devices.
    Names,
    Cluster,
}

pub(super) struct Listing<'a> {
    pub format: &'static Format,
    /// Set where there are several files.
    pub file: Option<&'a str>,
    pub snapshot: Snapshot,
}

pub(super) const fn format(name: &'static str, command: &'static str, role: Role, read: Reader) -> Format {
    Format { name, command, role, read, joins_lines: false }
}

const fn wrapped(name: &'static str, command: &'static str, read: Reader) -> Format {
    Format { name, command, role: Role::Program, read, joins_lines: true }
}

const QUERY: &str = "nvidia-smi --query-gpu=index,name,memory.total,compute_cap,pci.bus_id --format=csv";
const LIST_DEVICES: &str = "print(tf.config.list_logical_devices())";

pub(super) static SAVED: Format = format("saved snapshot", "device-explorer snapshot", Role::Saved, |_, _| Ok(None));
pub(super) static HOSTS: Format = format("listings of several hosts", "pdsh nvidia-smi", Role::Driver, |_, _| Ok(None));
pub(super) static TOPOLOGY: Format = format("TopologyProto", "topology.serialized()", Role::Program, read_topology);

/// Formats that cannot be mistaken. All that a text holds are read.
pub(super) static FORMATS: &[&[Format]] =
    &[OTHERS, amd::FORMATS, linux::FORMATS, schedulers::FORMATS, tpu_info::FORMATS];

static OTHERS: &[Format] = &[
    format("nvidia-smi XML", "nvidia-smi -q -x", Role::Driver, smi::report::read_xml),
    format("nvidia-smi report", "nvidia-smi -q", Role::Driver, smi::report::read_text),
    format("nvidia-smi CSV", QUERY, Role::Driver, smi::csv::read),
    format("nvidia-smi table", "nvidia-smi", Role::Driver, smi::table::read),
    format("nvidia-smi list", "nvidia-smi -L", Role::Driver, smi::list::read),
    format("nvidia-smi matrix", "nvidia-smi topo -m", Role::Driver, smi::matrix::read),
    format("hwloc XML", "lstopo --of xml", Role::Tree, hwloc::read),
    format("NCCL topology", "NCCL_TOPO_DUMP_FILE=topology.xml", Role::Tree, nccl::read),
    format("TensorFlow device list", "print(device_lib.list_local_devices())", Role::Program, lists::read_protos),
    wrapped("TensorFlow device list", LIST_DEVICES, lists::read_reprs),
    wrapped("TensorFlow log", LIST_DEVICES, log::read),
    wrapped("MLIR tf.devices", "tf.mlir.experimental.convert_function(…)", mlir::read),
    wrapped("JAX device list", "print(jax.devices())", jax::read),
    format("TensorFlow cluster", "echo \"$TF_CONFIG\"", Role::Cluster, cluster::read),
];

/// Formats that other text may resemble. They count only where nothing else is found, and the first that fits is all.
pub(super) static FALLBACKS: &[&[Format]] = &[&[
    format("TopologyProto", "print(topology_proto)", Role::Program, read_topology),
    format("TensorFlow log", LIST_DEVICES, Role::Program, log::read_found),
    format("TensorFlow cluster", "print(cluster_spec.as_dict())", Role::Cluster, cluster::read_bare),
    format("nvidia-smi list", "nvidia-smi -L", Role::Driver, smi::list::read_without_uuids),
    format("nvidia-smi CSV", QUERY, Role::Driver, smi::csv::read_guessing),
    wrapped("list of device names", LIST_DEVICES, names::read_printed),
    format("list of device names", "", Role::Names, names::read_lines),
]];

fn read_topology(text: &str, _marks: &mut Marks) -> Reading {
    let Some(start) = super::scan::find(text, "mesh_shape:") else { return Ok(None) };
    let fields = text[start..].lines().take_while(|line| line.contains(':') || line.starts_with(' '));
    let fields = crate::base::wording::joined(fields, "\n");
    let is_proto = fields.contains("num_tasks") && proto::looks_like(fields.as_bytes());
    Ok(is_proto.then(|| proto::parse(fields.as_bytes())).transpose()?.map(|it| Snapshot::of_tpu(it, Origin::Imported)))
}

/// The listings of these formats. One that is cut short is only a warning beside another that is whole.
pub(super) fn read(paste: &Paste, formats: &'static [&[Format]]) -> Result<Vec<Listing<'static>>> {
    let mut joined = None;
    let (mut listings, mut cut) = (Vec::new(), Vec::new());
    for format in formats.iter().copied().flatten() {
        let mut marks = Marks::default();
        let joined = format.joins_lines.then(|| &*joined.get_or_insert_with(|| paste.joined()));
        match (format.read)(joined.map_or(paste.text(), |joined| &joined.text), &mut marks) {
            Ok(None) => {}
            Ok(Some(mut snapshot)) => {
                let doubts = marks.doubts.into_iter().map(|doubt| format.explain(doubt, paste, joined));
                snapshot.notes.extend(doubts.map(|it| it.with_severity(Severity::Warning)));
                listings.push(format.listing(snapshot));
            }
            Err(fault) if fault.problem.kind == CUT => cut.push(format.explain(fault, paste, joined)),
            Err(fault) => return Err(format.explain(fault, paste, joined)),
        }
        if !listings.is_empty() && std::ptr::eq(formats, FALLBACKS) {
            break;
        }
    }
    let mut cut = cut.into_iter();
    match listings.first_mut() {
        Some(first) => first.snapshot.notes.extend(cut.map(|it| it.with_severity(Severity::Warning))),
        None => cut.next().map_or(Ok(()), Err)?,
    }
    Ok(listings)
}

impl Format {
    pub(super) fn listing(&'static self, snapshot: Snapshot) -> Listing<'static> {
        Listing { format: self, file: None, snapshot }
    }

    /// Says what was recognised, where it broke and how to get it whole.
    fn explain(&self, fault: Fault, paste: &Paste, joined: Option<&Joined>) -> Diagnostic {
        let line = match joined {
            Some(joined) => fault.offset_in(&joined.text).map(|offset| joined.line_number(offset)),
            None => paste.line_numbers(fault.offset_in(paste.text())).pop(),
        };
        let place = line.map(|line| format!(", line {}", number(line))).unwrap_or_default();
        let problem = fault.problem.amended(|it| it.message = format!("{}{place}: {}", self.name, it.message));
        match self.command {
            "" if problem.hints.is_empty() => {
                problem.hint("write one name a line, like /job:worker/replica:0/task:1/device:GPU:0")
            }
            "" => problem,
            command => problem.hint(format!("`{command}` gives a listing that can be read; paste all of it")),
        }
    }
}

impl Listing<'_> {
    /// What to call it beside another.
    pub(super) fn name(&self) -> String {
        match self.file {
            Some(file) => format!("the {} in {file}", self.format.name),
            None => format!("the {}", self.format.name),
        }
    }
}
