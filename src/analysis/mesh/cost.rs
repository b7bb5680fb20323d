//! The estimated times of the collectives along one mesh axis.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::collectives::{Operation, Traffic};

/// Seconds for one mesh axis. `None` where there is no formula or no published rate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Estimate {
    pub all_gather: Option<f64>,
    pub reduce_scatter: Option<f64>,
    pub all_reduce: Option<f64>,
    pub all_to_all: Option<f64>,
    /// What the times rest on, or why they are unknown.
    pub basis: String,
}

impl Estimate {
    pub(super) fn of(traffic: &Traffic, bytes: u64) -> Self {
        let seconds = |operation| traffic.time(operation, bytes).seconds;
        let gather = traffic.time(Operation::AllGather, bytes);
        Self {
            all_gather: gather.seconds,
            reduce_scatter: seconds(Operation::ReduceScatter),
            all_reduce: seconds(Operation::AllReduce),
            all_to_all: seconds(Operation::AllToAll),
            basis: gather.basis,
        }
    }

    pub(super) fn unknown(why: &str) -> Self {
        Self { all_gather: None, reduce_scatter: None, all_reduce: None, all_to_all: None, basis: why.to_owned() }
    }
}
