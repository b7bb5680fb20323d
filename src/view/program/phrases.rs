//! The answer as phrases, in which each line of Python leads to its row.

use crate::api::program::{GroupBy, ProgramReport};
use crate::view::document::Phrase;

/// The sentence names the costliest lines in their order, each followed by its bytes in brackets.
pub(crate) fn headline(report: &ProgramReport) -> Vec<Phrase> {
    let (mut phrases, mut rest) = (Vec::new(), &*report.summary);
    for share in report.shares(GroupBy::Line) {
        let place = share.first().place();
        let Some(start) = rest.find(&format!("{place} (")) else { break };
        let (before, after) = (&rest[..start], &rest[start + place.len()..]);
        phrases.extend([Phrase::words(before), Phrase::counting(place, &share.key)]);
        rest = after;
    }
    phrases.push(Phrase::words(rest));
    phrases
}
