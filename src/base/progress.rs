//! How long work tells its host where it is. Holds no clock: the host decides how often to draw.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// What is being done, such as "Inlining calls".
    pub stage: String,
    pub done: u64,
    pub total: Option<u64>,
}

/// Receives progress. Call it at the start of a stage and then every few tens of thousands of items.
pub(crate) type Reporter<'a> = &'a dyn Fn(Progress);

impl Progress {
    pub(crate) fn new(stage: &str, done: u64, total: Option<u64>) -> Self {
        Self { stage: stage.to_owned(), done, total }
    }
}
