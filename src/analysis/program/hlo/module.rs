//! A module as it was read.

use smallvec::SmallVec;

use super::cursor::Attributes;
use super::frames::{Frames, Source};
use super::shape::elements;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{number, quoted};

pub(crate) struct Module<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub header: Attributes<'a>,
    /// Each comes after all that it calls.
    pub computations: Vec<Computation<'a>>,
    pub entry: usize,
    pub(super) frames: Frames<'a>,
}

pub(crate) struct Computation<'a> {
    pub name: &'a str,
    /// Each comes after its operands.
    pub instructions: Vec<Instruction<'a>>,
    pub root: usize,
}

pub(crate) struct Instruction<'a> {
    pub name: &'a str,
    pub shape: &'a str,
    pub opcode: &'a str,
    /// What a constant or a parameter has in place of operands.
    pub literal: &'a str,
    pub operands: SmallVec<[Operand; 2]>,
    pub callees: SmallVec<[(Role, u32); 2]>,
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    /// An index into the same computation.
    pub instruction: u32,
    /// `%x#1` is an element of a tuple.
    pub element: Option<u32>,
}

/// What a computation is to the instruction that calls it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Called,
    Condition,
    Body,
    Branch,
}

impl<'a> Module<'a> {
    pub(crate) fn entry(&self) -> &Computation<'a> {
        &self.computations[self.entry]
    }

    /// The innermost frame of Python.
    pub(crate) fn source(&self, instruction: &Instruction) -> Option<Source> {
        self.frames.source(instruction.attributes.within("metadata"))
    }

    /// The refusal of an instruction whose `part` makes no sense.
    pub(crate) fn unreadable(&self, instruction: &Instruction, part: &str) -> Diagnostic {
        let place = format!("{} on line {}", quoted(instruction.name), number(line_of(self.text, instruction.name)));
        Diagnostic::error("bad_hlo", format!("cannot read the {part} of the HLO instruction {place}"))
            .hint("give the text as XLA wrote it; a release after JAX 0.12 may have a form that is not known here")
    }
}

impl<'a> Computation<'a> {
    pub(crate) fn root(&self) -> &Instruction<'a> {
        &self.instructions[self.root]
    }

    pub(crate) fn shape_of(&self, operand: Operand) -> Option<&'a str> {
        let shape = self.instructions[operand.instruction as usize].shape;
        operand.element.map_or(Some(shape), |element| elements(shape)?.get(element as usize).copied())
    }
}

impl Instruction<'_> {
    /// The later steps of an asynchronous call name its computation again.
    pub(crate) fn calls(&self) -> bool {
        !self.callees.is_empty() && !self.opcode.ends_with("-done") && !self.opcode.ends_with("-update")
    }

    pub(crate) fn callee(&self, role: Role) -> Option<usize> {
        self.callees.iter().find(|callee| callee.0 == role).map(|callee| callee.1 as usize)
    }

    pub(crate) fn parameter_number(&self) -> Option<usize> {
        self.literal.parse().ok().filter(|_| self.opcode == "parameter")
    }

    /// JAX's path to the op, or a parameter's name.
    pub(crate) fn op_name(&self) -> Option<String> {
        self.attributes.within("metadata").text("op_name")
    }
}

/// `part` must be a slice of `text`.
pub(super) fn line_of(text: &str, part: &str) -> usize {
    let offset = part.as_ptr() as usize - text.as_ptr() as usize;
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}
