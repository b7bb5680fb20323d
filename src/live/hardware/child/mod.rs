//! Runs a back end in a copy of this program, under a time limit.
//!
//! Requests and replies are lines of JSON on the child's standard input and output. Before it loads anything the
//! child moves its replies off standard output, where libraries print. It exits when its input closes, so it cannot
//! outlive its parent however that ends. Executors live in the child, and only figures cross.

mod handle;
mod process;
mod serve;
mod supervisor;

pub(super) use handle::Child;
pub(super) use process::Launch;
use serde::{Deserialize, Serialize};
pub(crate) use serve::run_if_child;

use super::setup::Setup;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::platform::{ProbeRequest, ProbeSample};

/// Starts the first argument of a child. The back end's name follows, for whoever reads a process list.
const MARK: &str = "internal-back-end=";

/// Ends the child's first line. Whatever came before it is not ours.
const GREETING: &str = "device-explorer back end ready";

/// The kind of error of a call that is overdue but has not yet reached the time limit.
const LATE: &str = "late";

#[derive(Serialize, Deserialize)]
enum Request {
    /// Always the first.
    Set(Setup),
    Call(u64, Call),
    /// Stops the probe of that id.
    Cancel(u64),
    TearDown(Diagnostic),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    Load,
    Describe,
    Utilisation,
    Executor { ordinal: u32 },
    Probe { ordinal: u32, request: ProbeRequest },
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Sample(ProbeSample),
    Done(Result<serde_json::Value>),
}
