//! Where will TensorFlow put each op of a model, and why?

mod expectation;
mod json;
pub(crate) mod lines;
#[cfg(not(target_arch = "wasm32"))]
mod list;
mod model;
mod options;
mod report;
#[cfg(test)]
mod tests;

pub(crate) use self::expectation::Expectation;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::list::{ListOptions, ModelList};
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use self::model::ModelInfo;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::model::ModelInput;
pub(crate) use self::model::without_weights;
pub use self::options::PlaceOptions;
pub(crate) use self::report::PlaceInput;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use self::report::{Change, PlaceReport};
pub(crate) use crate::analysis::model_file::{Choice, choose_graph};
#[cfg(target_arch = "wasm32")]
pub(crate) use crate::analysis::model_file::{check_size, zip};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use crate::analysis::placement::{CallId, Placement};
pub(crate) use crate::analysis::placement::{CallInfo, Problem, ReasonGroup, Step, Summary};
#[cfg(target_arch = "wasm32")]
pub(crate) use crate::analysis::placement::{Entry, FixChange, Policy, Reason};
