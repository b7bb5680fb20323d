//! A finished placement in words and figures. Changes no device.

mod calls;
mod chain;
mod compare;
mod facts;
mod fixes;
mod summary;
mod transfers;
mod warnings;

pub(crate) use calls::{CallInfo, Role};
pub(crate) use chain::Step;
pub(crate) use compare::Comparison;
pub(super) use facts::Facts;
pub(crate) use fixes::Fix;
#[cfg(target_arch = "wasm32")]
pub(crate) use fixes::FixChange;
pub(crate) use summary::{ReasonGroup, Summary};
pub(crate) use transfers::{Route, Transfer};
pub(super) use warnings::compiled_notes;
