//! The links of one host. The work is small and needs no file, so every front calls it in place.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{joined, quoted};
use crate::machine::interconnect::{Best, Description, Numbering, Ordinal, Wiring};
use crate::machine::snapshot::Snapshot;

/// Named as the flags of `links`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct LinksOptions {
    pub host: usize,
    /// One ordinal, or two with a comma between them.
    pub gpu: Option<String>,
    pub best: Option<usize>,
    pub numbering: bool,
    pub cuda_visible_devices: Option<String>,
    pub cuda_device_order: Option<String>,
}

pub(crate) struct Report<'a> {
    pub wiring: Wiring<'a>,
    pub selection: Option<Description>,
    pub best: Option<Best>,
    pub numbering: Option<Numbering>,
}

pub(crate) fn report<'a>(snapshot: &'a Snapshot, options: &LinksOptions) -> Result<Report<'a>> {
    let wiring = Wiring::of(snapshot, options.host)?;
    let visible = options.cuda_visible_devices.as_deref();
    let order = options.cuda_device_order.as_deref().map(str::parse).transpose()?;
    Ok(Report {
        selection: options.gpu.as_deref().map(|list| select(&wiring, list)).transpose()?,
        best: options.best.map(|size| wiring.best(size)).transpose()?,
        numbering: (options.numbering || visible.is_some() || order.is_some())
            .then(|| Numbering::of(&wiring, visible, order.unwrap_or_default())),
        wiring,
    })
}

fn select(wiring: &Wiring, list: &str) -> Result<Description> {
    let position = |word: &str| wiring.position(word.trim().parse().ok()?);
    match list.split(',').map(position).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[gpu]) => Ok(wiring.describe_gpu(gpu)),
        Some(&[a, b]) if a != b => Ok(wiring.describe_pair(a, b)),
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

impl Report<'_> {
    /// What `links --json` prints.
    pub(crate) fn json(&self) -> Value {
        let wiring = &self.wiring;
        let link = |(a, b): (usize, usize)| {
            json!({
                "a": wiring.gpus[a].ordinal(),
                "b": wiring.gpus[b].ordinal(),
                "class": wiring.class(a, b),
                "switched": wiring.is_switched(a, b),
                "nominal_bytes_per_second": wiring.bandwidth(a, b),
            })
        };
        let gpus = (0..wiring.gpus.len()).map(|gpu| self.gpu_json(gpu));
        let mut json = json!({ "links": Value::from_iter(wiring.pairs().map(link)), "gpus": Value::from_iter(gpus) });
        if let Some(best) = &self.best {
            json["best"] = json!({
                "gpus": best.gpus,
                "worst_class": best.worst,
                "proven": best.is_proven,
                "cuda_visible_devices": best.visible_devices,
            });
        }
        if let Some(numbering) = &self.numbering {
            json["warnings"] = json!(numbering.warnings);
        }
        json
    }

    fn gpu_json(&self, gpu: usize) -> Value {
        let wiring = &self.wiring;
        let names =
            |nics: Vec<usize>| Value::from_iter(nics.into_iter().map(|nic| wiring.host.nics[nic].name.as_str()));
        let mut json = json!({
            "index": wiring.gpus[gpu].ordinal(),
            "bus_id": wiring.gpus[gpu].bus_id,
            "numa_node": wiring.numa_node(gpu),
            "nearest_cpus": wiring.nearest_cpus(gpu),
            "nearest_nics": wiring.nearest_nics(gpu).map(|(_, nics)| names(nics)),
        });
        if let Some(numbering) = &self.numbering {
            (json["visible"], json["cuda_ordinal"]) = match numbering.ordinals[gpu] {
                Ordinal::Is(ordinal) => (true.into(), ordinal.into()),
                Ordinal::Hidden => (false.into(), Value::Null),
                Ordinal::Unknown => (Value::Null, Value::Null),
            };
            json["tensorflow_name"] = json!(numbering.tensorflow_name(gpu));
        }
        json
    }
}
