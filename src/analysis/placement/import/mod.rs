//! Turns a main graph or a function into checked nodes and edges, in the order of TensorFlow's `GraphConstructor`.

mod function;
mod order;
mod read;
mod table;
mod wire_up;

use std::rc::Rc;

use self::read::Reader;
use super::body::Body;
use super::kinds::CalleeId;
use super::{Context, limits};
use crate::base::diagnostic::Result;
use crate::base::progress::Reporter;

pub(super) fn main_graph(cx: &mut Context, report: Reporter) -> Result<Body> {
    let model = cx.model.clone();
    limits::NODES.check(model.node_count as u64)?;
    let mut reader = Reader::new(cx, model.bytes(), None, model.node_count);
    reader.read_nodes(model.nodes(), model.node_count, report)?;
    if let Some(problem) = model.version_problem() {
        reader.flaw(None, problem);
    }
    Ok(reader.finish(&[], report))
}

/// A function's body, imported on first use. Its problems are not reported until [`Context::admit`].
pub(super) fn function(cx: &mut Context, callee: CalleeId, report: Reporter) -> Result<Rc<Body>> {
    let index = callee as usize;
    if let Some(Some(known)) = cx.bodies.get(index) {
        return Ok(known.clone());
    }
    let body = Rc::new(function::read(cx, callee, report)?);
    cx.bodies.resize(cx.bodies.len().max(index + 1), None);
    cx.bodies[index] = Some(body.clone());
    Ok(body)
}
