//! One pass over a module. Every name must have been defined and every bracket closed, so a gap in the text is noticed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cursor::{Attributes, Cursor};
use super::frames::Frames;
use super::module::{Computation, Instruction, Module, Operand, Role, line_of};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{number, quoted};

const WHOLE_TEXT: &str =
    "write the whole text to a file, as with `open(\"step.hlo\", \"w\").write(compiled.as_text())`, and give that";

struct Parser<'a> {
    text: &'a str,
    cursor: Cursor<'a>,
    computations: FxHashMap<&'a str, u32>,
    /// Those of the computation that is being read.
    instructions: FxHashMap<&'a str, u32>,
    /// What was missed, where the syntax was right.
    undefined: Option<(&'static str, &'a str)>,
}

impl<'a> Module<'a> {
    /// `module` is the part of `text` that starts with `HloModule`. Other words may follow it.
    pub(crate) fn parse(text: &'a str, module: &'a str) -> Result<Self> {
        let (computations, instructions) = Default::default();
        let mut parser = Parser { text, cursor: Cursor::new(module), computations, instructions, undefined: None };
        parser.module().ok_or_else(|| parser.refusal())
    }
}

impl<'a> Parser<'a> {
    fn module(&mut self) -> Option<Module<'a>> {
        self.cursor.expect("HloModule")?;
        let name = self.cursor.word()?;
        let header = self.attributes(|_, _, _| Some(()))?;
        let frames = Frames::read(&mut self.cursor);
        let (mut computations, mut entry) = (Vec::new(), None);
        loop {
            self.cursor.skip_blank_lines();
            // A computation that nothing calls cannot matter, so whatever follows the entry is left unread.
            if let Some(entry) = entry {
                return Some(Module { text: self.text, name, header, computations, entry, frames });
            } else if self.cursor.eat("ENTRY ") {
                entry = Some(computations.len());
            }
            let computation = self.computation()?;
            self.computations.insert(computation.name, computations.len() as u32);
            computations.push(computation);
        }
    }

    fn computation(&mut self) -> Option<Computation<'a>> {
        let (name, mut rest) = (self.cursor.word()?, self.cursor);
        if !rest.line().trim_end().ends_with('{') {
            return None;
        }
        self.cursor = rest;
        // Clearing a large map for each of many small computations would take quadratic time.
        self.instructions.clear();
        self.instructions.shrink_to(256);
        let (mut instructions, mut root) = (Vec::new(), None);
        loop {
            self.cursor.skip_blank_lines();
            if self.cursor.eat("}") {
                break;
            } else if self.cursor.eat("ROOT ") && root.replace(instructions.len()).is_some() {
                return None;
            }
            let instruction = self.instruction()?;
            self.instructions.insert(instruction.name, instructions.len() as u32);
            instructions.push(instruction);
        }
        self.undefined = root.is_none().then_some(("the ROOT of", name));
        instructions.shrink_to_fit();
        let computation = Computation { name, instructions, root: root? };
        self.cursor.line();
        Some(computation)
    }

    fn instruction(&mut self) -> Option<Instruction<'a>> {
        let name = self.cursor.word()?;
        self.cursor.expect("=")?;
        let (shape, opcode) = (self.cursor.term()?, self.cursor.word()?);
        self.cursor.expect("(")?;
        let (mut operands, mut callees) = (SmallVec::new(), SmallVec::new());
        let literal = if matches!(opcode, "constant" | "parameter") { self.cursor.value()? } else { "" };
        while !self.cursor.eat(")") {
            if !operands.is_empty() {
                self.cursor.expect(",")?;
            }
            operands.push(self.operand()?);
        }
        let attributes = self.attributes(|parser, key, value| {
            let role = match key {
                "calls" | "to_apply" | "called_computations" => Role::Called,
                "condition" => Role::Condition,
                "body" => Role::Body,
                "branch_computations" | "true_computation" | "false_computation" => Role::Branch,
                _ => return Some(()),
            };
            for name in value.split(['{', ',', ' ', '%', '}']).filter(|name| !name.is_empty()) {
                let callee = parser.computations.get(name).copied();
                parser.undefined = callee.is_none().then_some(("the computation", name));
                callees.push((role, callee?));
            }
            Some(())
        })?;
        Some(Instruction { name, shape, opcode, literal, operands, callees, attributes })
    }

    fn operand(&mut self) -> Option<Operand> {
        // Older text has each operand's shape before its name.
        let mut term = self.cursor.term()?;
        if term.ends_with([']', '}', ')']) {
            term = self.cursor.term()?;
        }
        let term = term.strip_prefix('%').unwrap_or(term);
        let (name, element) = match term.bytes().position(|byte| byte == b'#') {
            Some(at) => (&term[..at], Some(term[at + 1..].parse().ok()?)),
            None => (term, None),
        };
        let instruction = self.instructions.get(name).copied();
        self.undefined = instruction.is_none().then_some(("the instruction", name));
        Some(Operand { instruction: instruction?, element })
    }

    /// Reads to the end of an instruction or the header, which a bracket or a string may carry over several lines.
    fn attributes(
        &mut self,
        mut visit: impl FnMut(&mut Self, &'a str, &'a str) -> Option<()>,
    ) -> Option<Attributes<'a>> {
        let start = self.cursor;
        while self.cursor.eat(",") {
            let key = self.cursor.word()?;
            self.cursor.expect("=")?;
            let value = self.cursor.value()?;
            visit(self, key, value)?;
        }
        (self.cursor.peek() == Some(b'\n')).then(|| Attributes(self.cursor.since(start)))
    }

    fn refusal(&self) -> Diagnostic {
        let mut rest = self.cursor;
        let (line, here) = (number(line_of(self.text, rest.rest())), rest.line());
        let is_at_end = rest.rest().trim_start_matches(['`', ' ', '\n']).is_empty();
        let (kind, message) = match self.undefined {
            _ if is_at_end && self.undefined.is_none_or(|(what, _)| !what.contains("ROOT")) => {
                ("cut_short", "the HLO text is cut: it ends before its ENTRY computation does".to_owned())
            }
            Some((what, name)) => {
                ("cut_short", format!("the HLO text is incomplete: line {line} lacks {what} {}", quoted(name)))
            }
            None => {
                let place = if here.trim().is_empty() { "its end".to_owned() } else { quoted(here.trim()) };
                ("bad_hlo", format!("line {line} is not HLO at {place}, so the text may have been cut or wrapped"))
            }
        };
        Diagnostic::error(kind, message).hint(WHOLE_TEXT)
    }
}
