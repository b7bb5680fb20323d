//! What crosses the bridge: one JSON value in each text frame.
//!
//! The server opens with [`Message::Hello`] and the snapshot. A site's page may be of another release than the server,
//! so a change that an older peer cannot read needs a new [`PROTOCOL`].

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Result;
use crate::machine::device::DeviceName;
use crate::machine::platform::{
    BackEnd, ExecutorState, ProbeReport, ProbeRequest, ProbeSample, Reset, RuntimeVersion, Utilisation,
};
use crate::machine::snapshot::Snapshot;

pub(super) const PROTOCOL: u32 = 1;

/// The server is never silent for longer than this.
pub(super) const BEAT_MILLISECONDS: u32 = 3_000;

/// Gets exactly one [`Message::Reply`] with its id, unless it is cancelled.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub id: u32,
    pub call: Call,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Call {
    Reset(Reset),
    LastReset,
    BackEnds,
    RuntimeVersion,
    Executor(DeviceName),
    Probe(ProbeRequest),
    /// Gives up the earlier request of the same id.
    Cancel,
}

/// From the server.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Message {
    /// Its form is the same in every protocol.
    Hello {
        protocol: u32,
        version: String,
        model: Option<String>,
    },
    /// Sent again whenever it changes.
    Snapshot(Rc<Snapshot>),
    /// Sent every second. A client that falls behind gets only the latest.
    Figures(Result<Vec<Utilisation>>),
    Sample(u32, ProbeSample),
    Reply(u32, Result<Answer>),
    Beat,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    /// The machine as it is after the reset.
    Reset(Rc<Snapshot>),
    LastReset(Option<Reset>),
    BackEnds(Vec<BackEnd>),
    RuntimeVersion(RuntimeVersion),
    Executor(ExecutorState),
    Probe(ProbeReport),
}

pub(super) fn encode(value: &impl Serialize) -> String {
    // Only a map whose keys are not strings can fail, and there is none.
    serde_json::to_string(value).unwrap_or_default()
}
