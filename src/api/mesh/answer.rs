//! The answer about one mesh, as data, as a sentence and as JSON.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{AxisKind, AxisReport, MeshAxis, Refusal, Sharding};
use crate::analysis::mesh::plain::Reach;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, joined, list};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MeshAnswer {
    pub summary: String,
    /// Those of the whole mesh. Empty if the shape does not multiply out.
    pub axes: Vec<MeshAxis>,
    pub jax: Option<Layout>,
    /// Why there is no `jax`. There may be an `optimized` all the same.
    pub refusal: Option<Refusal>,
    pub optimized: Option<Layout>,
    /// The array that the estimates are for.
    pub size_bytes: Option<u64>,
    /// What was assumed, and what the figures do not say.
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Flat, in the mesh's row-major order. GPUs and CPUs count through the hosts.
    pub device_ids: Vec<u32>,
    pub axes: Vec<AxisReport>,
    pub python: String,
}

impl MeshAnswer {
    /// The layout that was asked for.
    pub(crate) fn layout(&self) -> Option<&Layout> {
        self.optimized.as_ref().or(self.jax.as_ref())
    }

    pub(crate) fn shape(&self) -> Vec<u32> {
        MeshAxis::shape(&self.axes)
    }

    pub(crate) fn works(&self, sharding: Option<&Sharding>) -> bool {
        self.layout().is_some() && sharding.is_none_or(|sharding| sharding.problem.is_none())
    }

    pub(crate) fn json(&self, sharding: Option<&Sharding>) -> Value {
        let mut json = self.layout_json(self.layout());
        json["ok"] = self.works(sharding).into();
        json["summary"] = self.summary.as_str().into();
        json["notes"] = json!(self.notes);
        if self.optimized.is_some() {
            json["jax"] = self.layout_json(self.jax.as_ref());
        }
        if let Some(sharding) = sharding {
            let shards = (0..sharding.shard_count)
                .map(|shard| Vec::from_iter(sharding.ranges(shard).iter().map(|range| [range.start, range.end])));
            let held = (0..sharding.shard_count * sharding.copies).map(|position| sharding.shard_at(position as usize));
            json["sharding"] = json!({
                "dtype": sharding.dtype,
                "shard_shape": sharding.shard_shape,
                "shard_bytes": sharding.shard_bytes,
                "memory_bytes": sharding.memory_bytes,
                "shards": Vec::from_iter(shards),
                "device_shards": Vec::from_iter(held),
                "error": sharding.problem,
            });
        }
        json
    }

    fn layout_json(&self, layout: Option<&Layout>) -> Value {
        let Some(layout) = layout else {
            let refusal = self.refusal.as_ref();
            return json!({
                "ok": false,
                "device_ids": [],
                "axes": [],
                "error": refusal.map(|refusal| &refusal.problem),
                "nearest_shapes": refusal.map(|refusal| &refusal.nearest),
            });
        };
        let axes = self.axes.iter().zip(&layout.axes).map(|(axis, report)| {
            let mut json = axis_json(axis.size, report);
            json["name"] = axis.name.as_str().into();
            json
        });
        json!({ "ok": true, "device_ids": layout.device_ids, "axes": Vec::from_iter(axes), "python": layout.python })
    }

    /// `place` is like "v5p:4x4x4" or "8 GPUs".
    pub(super) fn summarised(mut self, place: &str) -> Self {
        let mesh =
            format!("the {}{} mesh", joined(self.shape(), "x"), if self.axes.len() == 1 { "-device" } else { "" });
        self.summary = match (&self.jax, &self.optimized) {
            (None, None) => format!("JAX refuses this mesh on {place}."),
            (Some(jax), None) => format!("JAX lays {mesh} on {place}{}.", self.verdict(jax)),
            (None, Some(ours)) => {
                format!("JAX refuses {mesh} on {place}, but the optimised layout fits it{}.", self.verdict(ours))
            }
            (Some(jax), Some(ours)) => match self.changes(jax, ours) {
                same if same.is_empty() => format!("No better layout than JAX's was found for {mesh} on {place}."),
                changes => format!("The optimised layout of {mesh} on {place} beats JAX's: {changes}."),
            },
        };
        self
    }

    fn verdict(&self, layout: &Layout) -> String {
        let those = |test: &dyn Fn(&AxisReport) -> bool| {
            list(
                self.axes.iter().zip(&layout.axes).filter(|(_, report)| test(report)).map(|(axis, _)| &axis.name),
                "and",
            )
        };
        let reaches = |test: fn(Reach) -> bool| those(&|report| report.reach.is_some_and(test));
        let hops = layout.axes.iter().filter_map(|axis| axis.max_hops).max();
        let load = layout.axes.iter().filter_map(|axis| axis.max_link_load).max();
        let (lead, crossings) = match (hops, load) {
            (Some(hops @ 1..), Some(load)) => {
                let sharing =
                    if load > 1 { format!("up to {load} routes on one link") } else { "no link shared".to_owned() };
                let lead = format!(" with at most {} between neighbours and {sharing}", counted(hops, "hop"));
                (lead, vec![("crosses slices", those(&|report| report.kind == AxisKind::CrossesSlices))])
            }
            (Some(_), _) => (String::new(), Vec::new()),
            _ => {
                let off_fabric = reaches(|reach| !reach.leaves_host && reach.leaves_nvlink_domain == Some(true));
                (
                    " in device order".to_owned(),
                    vec![("leaves the host", reaches(|reach| reach.leaves_host)), ("uses PCIe", off_fabric)],
                )
            }
        };
        let crossings = crossings.iter().filter(|(_, names)| !names.is_empty());
        lead + &String::from_iter(crossings.map(|(what, names)| format!("; traffic along {names} {what}")))
    }

    /// The counts that differ, in the order in which they are judged.
    fn changes(&self, jax: &Layout, ours: &Layout) -> String {
        let change = |(axis, (old, new)): (&MeshAxis, (&AxisReport, &AxisReport))| {
            let counts = [("link load", old.max_link_load, new.max_link_load), ("hops", old.max_hops, new.max_hops)];
            let changed = counts.iter().filter(|(_, old, new)| old != new);
            let changed = list(
                changed.map(|(what, old, new)| format!("{what} {} → {}", old.unwrap_or(0), new.unwrap_or(0))),
                "and",
            );
            (!changed.is_empty()).then(|| format!("{changed} on {}", axis.name))
        };
        joined(self.axes.iter().zip(jax.axes.iter().zip(&ours.axes)).rev().filter_map(change), "; ")
    }
}

pub(super) fn axis_json(size: u32, report: &AxisReport) -> Value {
    let mut json = json!({
        "size": size,
        "max_hops": report.max_hops,
        "max_link_load": report.max_link_load,
        "kind": report.kind,
    });
    if let Some(reach) = report.reach {
        json["worst_link"] = json!(reach.worst_link);
        json["leaves_nvlink_domain"] = reach.leaves_nvlink_domain.into();
        json["leaves_host"] = reach.leaves_host.into();
    }
    if let Some(estimate) = &report.estimate {
        json["estimated_seconds"] = json!(estimate);
    }
    json
}
