//! The collectives, and what is estimated of one.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{letters, list, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Operation {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Time {
    /// `None` where there is no formula, or a rate is not known.
    pub seconds: Option<f64>,
    /// What the time rests on, or why it is unknown.
    pub basis: String,
    pub limit: Option<Limit>,
    pub algorithm: Option<Algorithm>,
    /// The factor by which it may be off, where measurements tell that.
    pub tolerance: Option<f64>,
    /// The time less that factor, but no less than the wires allow.
    pub least_seconds: Option<f64>,
}

/// What takes the most time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Limit {
    Latency,
    /// NVLink or XGMI.
    GpuLink,
    /// The links between a slice's chips.
    TpuLink,
    Network,
}

/// The fastest in the model. NCCL has its own tuning, and may choose another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Algorithm {
    Ring,
    Tree,
    /// The NVSwitches do the sums.
    Nvls,
    /// That within each domain, and a tree between them.
    NvlsTree,
    /// Each device sends to each other one.
    SendRecv,
}

impl Operation {
    pub(crate) const ALL: [Self; 4] = [Self::AllReduce, Self::AllGather, Self::ReduceScatter, Self::AllToAll];

    /// What each link of one flat ring carries, over the size. nccl-tests scales its bus bandwidth by this.
    pub(crate) fn bus_factor(self, devices: u32) -> f64 {
        let passes = if self == Self::AllReduce { 2.0 } else { 1.0 };
        passes * f64::from(devices - 1) / f64::from(devices)
    }

    pub(crate) fn name(self) -> &'static str {
        ["all-reduce", "all-gather", "reduce-scatter", "all-to-all"][self as usize]
    }
}

/// Also as NCCL, PyTorch and nccl-tests spell it, such as `AllReduce` and `alltoall_perf`.
impl FromStr for Operation {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|it| letters(it.name()) == letters(text).trim_end_matches("perf")).ok_or_else(|| {
            Diagnostic::error("unknown_op", format!("there is no estimate for the collective {}", quoted(text)))
                .hint(format!("give {}", list(Self::ALL.map(Self::name), "or")))
        })
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["ring", "tree", "NVLS", "NVLS tree", "send and receive"][*self as usize])
    }
}

impl Time {
    pub(crate) fn unknown(why: impl Into<String>) -> Self {
        Self { basis: why.into(), ..Self::default() }
    }

    pub(super) fn nothing() -> Self {
        Self { seconds: Some(0.0), ..Self::unknown("nothing is sent") }
    }
}
