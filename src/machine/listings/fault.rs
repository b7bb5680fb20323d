//! Why a listing that was recognised cannot be read.

use crate::base::diagnostic::Diagnostic;
use crate::base::wording::counted;
use crate::machine::snapshot::Snapshot;

/// What a reader gives: `None` if the text holds nothing of its format.
pub(super) type Reading = Result<Option<Snapshot>>;
pub(super) type Result<T> = std::result::Result<T, Fault>;

pub(super) const CUT: &str = "cut_short";
const MAYBE_CUT: &str = "maybe_cut";
pub(super) const CONTRADICTION: &str = "contradiction";

#[derive(Debug)]
pub(super) struct Fault {
    pub problem: Box<Diagnostic>,
    /// The address of the piece of text at fault, from which the caller works out the line.
    address: usize,
}

impl Fault {
    /// `piece` is a slice of the text being read.
    pub(super) fn new(kind: &str, piece: &str, message: impl Into<String>) -> Self {
        Self::at(piece, Diagnostic::error(kind, message))
    }

    pub(super) fn cut(piece: &str, detail: impl AsRef<str>) -> Self {
        Self::new(CUT, piece, format!("it is cut short: {}", detail.as_ref()))
    }

    pub(super) fn maybe_cut(piece: &str, detail: impl AsRef<str>) -> Self {
        Self::new(MAYBE_CUT, piece, format!("it may be cut short: {}", detail.as_ref()))
    }

    pub(super) fn malformed(piece: &str, message: impl Into<String>) -> Self {
        Self::new("malformed_listing", piece, message)
    }

    pub(super) fn contradiction(piece: &str, message: impl Into<String>) -> Self {
        Self::new(CONTRADICTION, piece, message)
    }

    pub(super) fn too_large(piece: &str, message: impl Into<String>) -> Self {
        Self::new("too_large", piece, message)
    }

    pub(super) fn check_limit(piece: &str, count: usize, limit: usize, noun: &str) -> Result<()> {
        if count > limit {
            return Err(Self::too_large(piece, format!("it goes past the limit of {}", counted(limit, noun))));
        }
        Ok(())
    }

    pub(super) fn at(piece: &str, problem: Diagnostic) -> Self {
        Self { problem: Box::new(problem), address: piece.as_ptr().addr() }
    }

    pub(super) fn hint(self, hint: &str) -> Self {
        Self { problem: Box::new(self.problem.hint(hint)), ..self }
    }

    pub(super) fn offset_in(&self, text: &str) -> Option<usize> {
        self.address.checked_sub(text.as_ptr().addr()).filter(|&offset| offset <= text.len())
    }
}

/// Whether it says that a listing is cut short, or may be.
pub(super) fn tells_of_cut(problem: &Diagnostic) -> bool {
    [CUT, MAYBE_CUT].contains(&problem.kind.as_str())
}

impl From<Diagnostic> for Fault {
    fn from(problem: Diagnostic) -> Self {
        Self { problem: Box::new(problem), address: 0 }
    }
}
