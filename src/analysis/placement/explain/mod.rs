//! A finished placement in words and figures. Changes no device.

mod calls;
mod chain;
mod compare;
mod fixes;
mod summary;
mod transfers;
mod warnings;

pub(crate) use calls::{CallInfo, Role};
pub(crate) use compare::Comparison;
pub(crate) use summary::{ReasonGroup, Summary};
pub(crate) use transfers::{Route, Transfer};
pub(super) use warnings::compiled_notes;
