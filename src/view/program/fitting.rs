//! Machines that have as many devices as a program.

use crate::api::program::ProgramReport;
use crate::base::wording::{counted, joined};
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::{Generation, TpuTopology};
use crate::view::action::Action;

/// Built-in systems, with the GPUs of a host.
const SYSTEMS: [(&str, usize); 2] = [("dgx-h100", 8), ("gb200-nvl72", 4)];

pub(crate) struct Wanted<'a> {
    pub report: &'a ProgramReport,
    /// How many a TPU's compiler made it for.
    pub slices: u32,
    /// A shape that the user typed goes with their DCN shape, so an offer must then leave that alone.
    pub is_shape_typed: bool,
}

impl Wanted<'_> {
    /// The first is the open machine with another count of hosts or slices, if that fits. Only one that `is_built_in`
    /// can have more slices.
    pub(crate) fn machines(&self, open: &Snapshot, is_built_in: bool) -> Vec<Action> {
        let generations = Generation::ALL.into_iter().filter(|it| !matches!(it, Generation::V2 | Generation::V3));
        let names = generations.filter_map(|it| TpuTopology::sold_with(it, self.report.device_count.into()));
        let slices = names.map(|name| match self.slices {
            1 => self.named(name, name),
            count => self.named(&format!("{count} slices of {name}"), name).with("slices", Some(&count.to_string())),
        });
        let mut offers = Vec::from_iter(slices);
        if self.slices > 1 {
            return offers;
        }
        offers.extend(SYSTEMS.into_iter().filter_map(|(name, gpus)| {
            let hosts = self.times(gpus)?;
            let label = format!("{} of {name}", counted(hosts, "host"));
            Some(self.named(&label, name).with("hosts", Some(&hosts.to_string())))
        }));
        let resized =
            if open.tpu.is_some() { self.more_slices(open).filter(|_| is_built_in) } else { self.more_hosts(open) };
        if let Some(resized) = resized {
            offers.retain(|offer| offer.label != resized.label);
            offers.insert(0, resized);
        }
        if offers.is_empty() {
            let count = self.report.device_count;
            offers.push(self.named(&counted(count, "GPU"), &format!("gpu={count}")));
        }
        offers
    }

    /// Choosing the machine that is open keeps its settings, so they are cleared.
    fn named(&self, label: &str, name: &str) -> Action {
        let action = Action::new(label, &[("source", Some(name)), ("slices", None), ("hosts", None)]);
        if self.is_shape_typed { action } else { action.with("dcn_shape", None) }
    }

    /// How many parts of `each` devices make the count.
    fn times(&self, each: usize) -> Option<u32> {
        let (count, each) = (self.report.device_count, each as u32);
        count.checked_div(each).filter(|_| count.is_multiple_of(each))
    }

    /// JAX needs to be told which axis spans the slices. The first that can carries least, by custom.
    fn more_slices(&self, open: &Snapshot) -> Option<Action> {
        let (tpu, axes) = (open.tpu.as_ref()?, self.report.mesh.as_ref().filter(|_| !self.is_shape_typed)?);
        let count = self.times(tpu.slice_capacity()).filter(|&count| count > 1 && count != tpu.slices)?;
        let across = axes.iter().position(|axis| axis.size.is_multiple_of(count))?;
        let shape = joined((0..axes.len()).map(|axis| if axis == across { count } else { 1 }), ",");
        let label = format!("{count} slices of {}", open.title);
        Some(Action::new(label, &[("slices", Some(&count.to_string())), ("dcn_shape", Some(&shape))]))
    }

    /// A machine of mere counts has no links to repeat.
    fn more_hosts(&self, open: &Snapshot) -> Option<Action> {
        let host = open.gpu_hosts().next().filter(|host| !host.links.is_empty())?;
        let count = self.times(host.gpus().count()).filter(|&count| count as usize != open.hosts.len())?;
        let label = format!("{} of {}", counted(count, "host"), open.title);
        Some(Action::new(label, &[("hosts", Some(&count.to_string()))]))
    }
}
