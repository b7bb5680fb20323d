//! How are the GPUs of one host linked and numbered?

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Question, Report, Session};
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::text::LinesRead;
use crate::base::wording::{joined, quoted};
use crate::machine::device::DeviceName;
use crate::machine::interconnect::{Best, Description, Numbering, Ordinal, Wiring};
use crate::machine::snapshot::{self, LinkClass, Snapshot};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct LinksOptions {
    /// The host to show, counting from 0. Without it, the first.
    pub host: Option<usize>,
    /// Show one GPU's nearest NIC and CPUs, or the path between two.
    #[schemars(extend("x-value" = "A[,B]"))]
    pub gpu: Option<String>,
    /// Pick the best-connected set of this many GPUs.
    pub best: Option<usize>,
    /// Show which GPU is which to nvidia-smi, CUDA and TensorFlow.
    pub numbering: bool,
    /// Show the numbering under this value of CUDA_VISIBLE_DEVICES.
    #[schemars(extend("x-value" = "LIST"))]
    pub cuda_visible_devices: Option<String>,
    /// Show the numbering under this value of CUDA_DEVICE_ORDER: FASTEST_FIRST or PCI_BUS_ID.
    #[schemars(extend("x-value" = "ORDER", "tsType" = r#""FASTEST_FIRST" | "PCI_BUS_ID""#))]
    pub cuda_device_order: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Links<'a> {
    #[serde(skip)]
    pub wiring: Wiring<'a>,
    /// The host that is shown, counting from 0.
    pub host: usize,
    /// One for each pair of GPUs.
    pub links: Vec<Link>,
    pub gpus: Vec<Gpu>,
    pub nics: Vec<Nic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best: Option<Best>,
    /// About the numbering, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warnings: Option<Vec<Diagnostic>>,
    pub notes: Vec<Diagnostic>,
    /// The lines that were used of each listing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<LinesRead>,
    /// What is known of the GPU or the pair that the option `gpu` names, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection: Option<Description>,
    /// The GPU or the pair that the option `gpu` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected: Option<Selected>,
    #[serde(skip)]
    pub numbering: Option<Numbering>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Link {
    a: u32,
    b: u32,
    class: Option<LinkClass>,
    switched: Option<bool>,
    /// For XGMI: whether other GPUs forward the traffic. The class is then `XGMI0`.
    indirect: Option<bool>,
    peer_to_peer: Option<bool>,
    nominal_bytes_per_second: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Selected {
    pub gpus: Vec<u32>,
    #[serde(flatten)]
    pair: Option<Pair>,
}

#[derive(Serialize, JsonSchema)]
struct Pair {
    #[schemars(extend("x-nullable" = true))]
    class: Option<LinkClass>,
    /// The steps from the first GPU to the second.
    #[schemars(extend("x-nullable" = true))]
    path: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Nic {
    name: String,
    bus_id: Option<String>,
    problem: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Gpu {
    /// nvidia-smi's.
    index: u32,
    bus_id: Option<String>,
    numa_node: Option<u32>,
    nearest_cpus: Option<String>,
    /// Of those that have no problem.
    nearest_nics: Option<Vec<String>>,
    /// The rate each way of its NVLink-C2C link to the CPU.
    c2c_bytes_per_second: Option<u64>,
    /// Its NVLink fabric's cluster UUID and clique, with a dot between them.
    nvlink_domain: Option<String>,
    problem: Option<String>,
    /// Why a program started on the host would not get it.
    hidden: Option<String>,
    #[serde(flatten)]
    numbered: Option<Numbered>,
}

/// These come with the numbering.
#[derive(Serialize, JsonSchema)]
struct Numbered {
    #[schemars(extend("x-nullable" = true))]
    visible: Option<bool>,
    #[schemars(extend("x-nullable" = true))]
    cuda_ordinal: Option<u32>,
    #[schemars(extend("x-nullable" = true))]
    tensorflow_name: Option<DeviceName>,
}

impl<'a> Question<'a> for LinksOptions {
    type Input = &'a Snapshot;
    type Report = Links<'a>;

    fn answer(&self, machine: &'a Snapshot, _: &mut Session) -> Result<Links<'a>> {
        let host = self.host.unwrap_or(0);
        let wiring = Wiring::of(machine, host)?;
        let visible = self.cuda_visible_devices.as_deref();
        let order = self.cuda_device_order.as_deref().map(str::parse).transpose()?;
        let numbering = (self.numbering || visible.is_some() || order.is_some())
            .then(|| Numbering::of(&wiring, visible, order.unwrap_or_default()));
        let link = |(a, b): (usize, usize)| Link {
            a: wiring.gpus[a].ordinal(),
            b: wiring.gpus[b].ordinal(),
            class: wiring.class(a, b),
            switched: wiring.is_switched(a, b),
            indirect: wiring.is_indirect(a, b),
            peer_to_peer: wiring.peer_to_peer(a, b),
            nominal_bytes_per_second: wiring.bandwidth(a, b),
        };
        let (selected, selection) = self.gpu.as_deref().map(|list| select(&wiring, list)).transpose()?.unzip();
        let nic = |nic: &snapshot::Nic| Nic {
            name: nic.name.clone(),
            bus_id: nic.bus_id.clone(),
            problem: nic.problem.clone(),
        };
        let problem = wiring.host.problem.as_ref().map(|why| format!("this host has a problem: {why}"));
        let problem = problem.map(|message| Diagnostic::warning("host_problem", message));
        let own_notes = [problem, wiring.gap_note(), wiring.peer_note(), rest_of(&wiring, host)];
        Ok(Links {
            host,
            selection,
            selected,
            nics: wiring.host.nics.iter().map(nic).collect(),
            best: self.best.map(|size| wiring.best(size)).transpose()?,
            links: wiring.pairs().map(link).collect(),
            gpus: (0..wiring.gpus.len()).map(|gpu| Gpu::of(&wiring, numbering.as_ref(), gpu)).collect(),
            warnings: numbering.as_ref().map(|numbering| numbering.warnings.clone()),
            notes: machine.notes.iter().cloned().chain(own_notes.into_iter().flatten()).collect(),
            read: machine.read.clone(),
            numbering,
            wiring,
        })
    }
}

impl Report for Links<'_> {
    fn diagnostics(&mut self) -> Vec<&mut Diagnostic> {
        self.notes.iter_mut().chain(self.warnings.iter_mut().flatten()).collect()
    }
}

impl Gpu {
    fn of(wiring: &Wiring, numbering: Option<&Numbering>, gpu: usize) -> Self {
        let numbered = numbering.map(|numbering| {
            let (visible, cuda_ordinal) = match numbering.ordinals[gpu] {
                Ordinal::Is(ordinal) => (Some(true), Some(ordinal)),
                Ordinal::Hidden => (Some(false), None),
                Ordinal::Unknown => (None, None),
            };
            Numbered { visible, cuda_ordinal, tensorflow_name: numbering.tensorflow_name(gpu) }
        });
        let names = |nics: Vec<usize>| nics.into_iter().map(|nic| wiring.host.nics[nic].name.clone()).collect();
        let device = wiring.gpus[gpu];
        Self {
            index: device.ordinal(),
            bus_id: device.bus_id.clone(),
            c2c_bytes_per_second: device.c2c_bytes_per_second,
            nvlink_domain: device.fabric.as_ref().map(|it| format!("{}.{}", it.cluster_uuid, it.clique_id)),
            problem: device.problem.clone(),
            hidden: device.hidden.clone(),
            numa_node: wiring.numa_node(gpu),
            nearest_cpus: wiring.nearest_cpus(gpu).cloned(),
            nearest_nics: wiring.nearest_nics(gpu).map(|(_, nics)| names(nics)),
            numbered,
        }
    }
}

fn select(wiring: &Wiring, list: &str) -> Result<(Selected, Description)> {
    let selected =
        |gpus: &[usize], pair| Selected { gpus: gpus.iter().map(|&gpu| wiring.gpus[gpu].ordinal()).collect(), pair };
    let position = |word: &str| wiring.position(word.trim().parse().ok()?);
    match list.split(',').map(position).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[gpu]) => Ok((selected(&[gpu], None), wiring.describe_gpu(gpu))),
        Some(&[a, b]) if a != b => {
            let pair = Pair { class: wiring.class(a, b), path: wiring.path(a, b) };
            Ok((selected(&[a, b], Some(pair)), wiring.describe_pair(a, b)))
        }
        _ => Err(Diagnostic::error(
            "usage",
            format!("{} is not one GPU of this host, or two different ones", quoted(list)),
        )
        .hint(match wiring.gpus.as_slice() {
            [] => "the host has no GPU".to_owned(),
            gpus => format!("its GPUs are {}", joined(gpus.iter().map(|gpu| gpu.ordinal()), ", ")),
        })),
    }
}

/// What an answer about one host leaves out.
fn rest_of(wiring: &Wiring, host: usize) -> Option<Diagnostic> {
    let machine = wiring.snapshot;
    if machine.tpu.is_some() {
        return Some(
            Diagnostic::note("tpu", "this is a TPU slice").hint("look at its topology to see how its chips are linked"),
        );
    }
    let fabric = match wiring.hosts_in_domain() {
        1 => String::new(),
        hosts if hosts == machine.hosts.len() => ", which share one NVLink fabric".to_owned(),
        hosts => format!(", and one of {hosts} that share an NVLink fabric"),
    };
    let note = Diagnostic::note("hosts", format!("this is host {host} of {}{fabric}", machine.hosts.len()));
    (machine.hosts.len() > 1).then(|| note.hint_naming("choose another with {}", &[option("host")]))
}
