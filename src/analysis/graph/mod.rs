//! TensorFlow's graph files and registries, read in place. Never looks at a weight.

pub(crate) mod attr;
mod dtype;
mod model;
mod op;
pub(crate) mod proto;
mod registry;
mod weightless;

pub(crate) use attr::{Item, Sort};
pub(crate) use dtype::DType;
pub(crate) use model::{FunctionId, Model, Span};
pub(crate) use op::{ArgDef, AttrDef, Element, HostRule, Kernel, KernelDevice, OpDef};
pub(crate) use registry::Registry;
