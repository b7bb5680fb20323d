//! What a reader notes beside its result: the text that it used, and its doubts.

use std::ops::Range;

use itertools::Itertools;

use super::fault::Fault;
use crate::base::sort::Sorted as _;

#[derive(Default)]
pub(super) struct Marks {
    /// Addresses, from which the caller works out the lines.
    used: Vec<Range<usize>>,
    pub doubts: Vec<Fault>,
    /// Where a format has several forms that tell different things, such as the columns of a CSV: which one this is.
    pub form: String,
}

impl Marks {
    /// The lines that `piece` touches belong to the listing. It is a slice of the text being read.
    pub(super) fn used(&mut self, piece: &str) {
        self.used_through(piece, piece);
    }

    /// So do those from the start of `first` to the end of `last`.
    pub(super) fn used_through(&mut self, first: &str, last: &str) {
        let (start, end) = (first.as_ptr().addr(), last.as_ptr().addr() + last.len());
        match self.used.last_mut() {
            _ if start >= end => {}
            Some(known) if (known.start..=known.end + 1).contains(&start) => known.end = known.end.max(end),
            _ => self.used.push(start..end),
        }
    }

    /// The answer stands, and carries this as a warning.
    pub(super) fn doubt(&mut self, fault: Fault) {
        self.doubts.push(fault);
    }

    /// The offsets in `text` of the first and the last byte of each stretch that was used, in ascending order.
    pub(super) fn offsets_in(&self, text: &str) -> Vec<[usize; 2]> {
        let origin = text.as_ptr().addr();
        let within =
            self.used.iter().filter(|it| origin <= it.start && it.start < it.end && it.end <= origin + text.len());
        let stretches = within.map(|it| [it.start - origin, it.end - origin - 1]).small_sorted();
        stretches.coalesce(|a, b| if b[0] <= a[1] { Ok([a[0], a[1].max(b[1])]) } else { Err((a, b)) }).collect()
    }
}
