//! Node names. Those that passes make are kept as recipes and spelled out only when somebody reads them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::graph::Span;

pub(super) type NameId = u32;

#[derive(Clone, Copy)]
pub(super) enum Name {
    Written(Span),
    /// `<output>_RetVal`.
    Result(Span),
    /// An index into the names that are spelled out.
    Spelled(u32),
    /// `<call>/<node>`.
    Inlined {
        call: NameId,
        node: Span,
    },
    /// `Func/<call>/<word>/_<counter>`.
    Boundary {
        call: NameId,
        word: Word,
        counter: u32,
    },
    /// `<scope>/<word>/_<counter>`, with the index after a word that takes one.
    Scoped {
        scope: NameId,
        word: Word,
        index: u32,
        counter: u32,
    },
    /// `<scope>/<word>`, likewise.
    Branch {
        scope: NameId,
        word: Word,
        index: u32,
    },
    /// `<scope>/<source><suffix>/_<counter>`.
    AfterSource {
        scope: NameId,
        source: NameId,
        suffix: Word,
        counter: u32,
    },
}

macro_rules! words {
    ($($word:ident $text:literal),* $(,)?) => {
        /// A fixed part of a generated name, in one byte.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Word { $($word),* }

        const WORDS: &[&str] = &[$($text),*];
    };
}

words! {
    Nothing "", Input "input", Output "output", InputControl "input_control_node", OutputControl "output_control_node",
    Then "then", Else "else", SwitchPred "switch_pred", PivotFalse "pivot_f", PivotTrue "pivot_t",
    BranchExecuted "branch_executed", Branch "branch", BranchIndex "branch_index", Pivot "pivot_", Merge "merge",
    Cond "cond", Body "body", Enter "enter", LoopControlInputs "LoopControlInputs", LoopCond "LoopCond",
    Switch "_switch", LoopBodyControl "loop_body_control", Exit "exit", LoopExecuted "LoopExecuted",
    NextIteration "next_iteration", Internal "Internal",
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Bytes(&'a [u8]),
    Number(u32),
    Name(NameId),
}

#[derive(Default)]
pub(super) struct Names {
    names: Vec<Name>,
    spelled: Vec<String>,
}

/// A hash of a text that can be extended by another without reading either again.
#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    pub hash: u64,
    scale: u64,
}

impl Names {
    #[inline]
    pub(super) fn add(&mut self, name: Name) -> NameId {
        self.names.push(name);
        self.names.len() as NameId - 1
    }

    pub(super) fn add_text(&mut self, text: String) -> NameId {
        self.spelled.push(text);
        self.add(Name::Spelled(self.spelled.len() as u32 - 1))
    }

    pub(super) fn len(&self) -> usize {
        self.names.len()
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.names.reserve(more);
    }

    pub(super) fn text(&self, name: NameId, file: &[u8]) -> String {
        let mut text = String::new();
        self.write(name, file, &mut text);
        text
    }

    pub(super) fn write(&self, name: NameId, file: &[u8], out: &mut String) {
        let mut pending: SmallVec<[Piece; 32]> = SmallVec::new();
        pending.push(Piece::Name(name));
        while let Some(piece) = pending.pop() {
            match piece {
                Piece::Bytes(bytes) => push_lossy(out, bytes),
                Piece::Number(number) => out.push_str(itoa::Buffer::new().format(number)),
                Piece::Name(name) => {
                    let start = pending.len();
                    self.pieces(name, file, |piece| pending.push(piece));
                    pending[start..].reverse();
                }
            }
        }
    }

    #[inline(always)]
    fn pieces<'a>(&'a self, name: NameId, file: &'a [u8], mut emit: impl FnMut(Piece<'a>)) {
        let fixed = |word: Word| Piece::Bytes(WORDS[word as usize].as_bytes());
        let mut below = |scope, rest: &[Piece<'a>]| {
            emit(Piece::Name(scope));
            emit(Piece::Bytes(b"/"));
            rest.iter().for_each(|&piece| emit(piece));
        };
        let mark = Piece::Bytes(b"/_");
        match self.names[name as usize] {
            Name::Inlined { call, node } => below(call, &[Piece::Bytes(node.read(file))]),
            Name::Scoped { scope, word: word @ (Word::Branch | Word::Pivot), index, counter } => {
                below(scope, &[fixed(word), Piece::Number(index), mark, Piece::Number(counter)]);
            }
            Name::Scoped { scope, word, counter, .. } => below(scope, &[fixed(word), mark, Piece::Number(counter)]),
            Name::Branch { scope, word: Word::Branch, index } => {
                below(scope, &[fixed(Word::Branch), Piece::Number(index)])
            }
            Name::Branch { scope, word, .. } => below(scope, &[fixed(word)]),
            Name::AfterSource { scope, source, suffix, counter } => {
                below(scope, &[Piece::Name(source), fixed(suffix), mark, Piece::Number(counter)]);
            }
            Name::Boundary { call, word, counter } => {
                emit(Piece::Bytes(b"Func/"));
                emit(Piece::Name(call));
                [Piece::Bytes(b"/"), fixed(word), mark, Piece::Number(counter)].iter().for_each(|&piece| emit(piece));
            }
            Name::Written(text) => emit(Piece::Bytes(text.read(file))),
            Name::Result(output) => [output.read(file), b"_RetVal"].map(Piece::Bytes).into_iter().for_each(emit),
            Name::Spelled(index) => emit(Piece::Bytes(self.spelled[index as usize].as_bytes())),
        }
    }

    /// The fingerprint of every name, in time that does not depend on how deeply calls nest.
    pub(super) fn fingerprints(&self, file: &[u8]) -> Vec<Fingerprint> {
        let mut prints: Vec<Fingerprint> = Vec::with_capacity(self.names.len());
        for name in 0..self.names.len() as NameId {
            let mut print = Fingerprint::EMPTY;
            self.pieces(name, file, |piece| {
                print = match piece {
                    Piece::Bytes(bytes) => print.then_bytes(bytes),
                    Piece::Number(number) => print.then_bytes(itoa::Buffer::new().format(number).as_bytes()),
                    Piece::Name(inner) => print.then(prints[inner as usize]),
                };
            });
            prints.push(print);
        }
        prints
    }

    /// For each name that reads the same as an earlier one, that one. Inlining can make a name that is already there.
    pub(super) fn duplicates(&self, file: &[u8]) -> FxHashMap<NameId, NameId> {
        let mut duplicates = FxHashMap::default();
        if self.names.iter().all(|name| matches!(name, Name::Written(_))) {
            return duplicates;
        }
        let prints = self.fingerprints(file);
        // A table of all names would not fit the cache, so a bit set first finds the few that may repeat.
        let bits = (prints.len() * 16).next_power_of_two().max(64);
        let place = |print: &Fingerprint| {
            let bit = (print.hash.wrapping_mul(BASE) >> (64 - bits.trailing_zeros())) as usize;
            (bit / 64, 1u64 << (bit % 64))
        };
        let (mut once, mut twice) = (vec![0u64; bits / 64], vec![0u64; bits / 64]);
        for (word, bit) in prints.iter().map(place) {
            twice[word] |= once[word] & bit;
            once[word] |= bit;
        }
        let mut firsts = FxHashMap::default();
        for (name, print) in (0..).zip(&prints) {
            let (word, bit) = place(print);
            let first = if twice[word] & bit == 0 { name } else { *firsts.entry(print.hash).or_insert(name) };
            if first != name && self.text(first, file) == self.text(name, file) {
                duplicates.insert(name, first);
            }
        }
        duplicates
    }
}

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

impl Fingerprint {
    const EMPTY: Self = Self { hash: 0, scale: 1 };

    pub(super) fn of(text: &str) -> Self {
        Self::EMPTY.then_bytes(text.as_bytes())
    }

    #[inline]
    fn then(self, next: Self) -> Self {
        Self {
            hash: self.hash.wrapping_mul(next.scale).wrapping_add(next.hash),
            scale: self.scale.wrapping_mul(next.scale),
        }
    }

    #[inline]
    fn then_bytes(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |print, &byte| print.then(Self { hash: byte.into(), scale: BASE }))
    }
}

#[inline]
fn push_lossy(out: &mut String, bytes: &[u8]) {
    match std::str::from_utf8(bytes) {
        Ok(text) => out.push_str(text),
        Err(_) => out.push_str(&String::from_utf8_lossy(bytes)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn a_generated_name_is_matched_with_a_written_one() {
        let file = b"c x Func/c/x/input/_10";
        let span = |range: std::ops::Range<usize>| Span::of(&file[range], file);
        let mut names = Names::default();
        let written = names.add(Name::Written(span(4..file.len())));
        let call = names.add(Name::Written(span(0..1)));
        let call = names.add(Name::Inlined { call, node: span(2..3) });
        let [other, same] = [1, 10].map(|counter| names.add(Name::Boundary { call, word: Word::Input, counter }));
        assert_eq!(names.text(other, file), "Func/c/x/input/_1");
        assert_eq!(Vec::from_iter(names.duplicates(file)), [(same, written)]);
    }
}
