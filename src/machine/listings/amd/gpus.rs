//! Gathers the GPUs of one host from a text that may hold several runs of a tool.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::wording::joined;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::roster::{self, LABEL_HOSTS, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

#[derive(Default)]
pub(super) struct Gpus {
    roster: Roster,
    /// The ordinals of the last whole run, and of the run being read.
    earlier: BTreeSet<u32>,
    current: BTreeSet<u32>,
    is_partitioned: bool,
}

impl Gpus {
    pub(super) fn add(&mut self, gpu: Device, line: &str) -> Result<()> {
        self.is_partitioned |= ["DPX", "TPX", "QPX", "CPX"].iter().any(|mode| line.contains(mode));
        self.current.insert(gpu.ordinal());
        self.roster.add_gpu(gpu, line)
    }

    pub(super) fn is_in_run(&self, ordinal: u32) -> bool {
        self.current.contains(&ordinal)
    }

    /// Each whole run has to show the same GPUs.
    pub(super) fn end_run(&mut self, line: &str) -> Result<()> {
        let current = std::mem::take(&mut self.current);
        if self.earlier.is_empty() {
            self.earlier = current;
        } else if !current.is_empty() && current != self.earlier {
            let message =
                format!("the GPUs are {} at first, but {} here", joined(&self.earlier, ","), joined(current, ","));
            return Err(Fault::contradiction(line, message).hint(LABEL_HOSTS));
        }
        Ok(())
    }

    pub(super) fn into_machine(mut self, host: Host) -> Reading {
        let Some(mut snapshot) = self.roster.into_machine(host)? else { return Ok(None) };
        // The partitions of a card differ only in the function of their address.
        let slot = |gpu: &Device| Some(gpu.bus_id.as_ref()?.split_once('.')?.0.to_owned());
        let cards = snapshot.hosts[0].devices.iter_mut().filter_map(|gpu| Some((slot(gpu)?, gpu))).into_group_map();
        for partitions in cards.into_values().filter(|partitions| partitions.len() > 1) {
            self.is_partitioned = true;
            // The first shows the memory of the whole card.
            let least = partitions.iter().filter_map(|gpu| gpu.memory_bytes).min();
            partitions.into_iter().for_each(|gpu| gpu.memory_bytes = least);
        }
        snapshot.notes.extend(self.is_partitioned.then(|| {
            roster::partitioned().hint("some versions of ROCm show the memory of the whole card for a partition")
        }));
        Ok(Some(snapshot))
    }
}

/// Without a name for a card, the tools print its device id.
pub(super) fn model(text: &str) -> Option<String> {
    scan::known(text).filter(|name| !name.starts_with("0x"))
}
