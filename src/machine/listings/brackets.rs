//! Follows the brackets of a printed list or array, to tell whether it was cut short.

use super::fault::{Fault, Result};

#[derive(Default)]
pub(super) struct Brackets<'a> {
    depth: usize,
    /// What follows the latest item.
    after: &'a str,
}

impl<'a> Brackets<'a> {
    /// Takes the text before an item and after it, and gives the item with the brackets beside it.
    pub(super) fn item(&mut self, text: &'a str, before: &str, after: &'a str) -> &'a str {
        let opening = before[before.trim_end_matches(['[', ' ']).len()..].trim_ascii_start();
        let closing = after[..after.len() - after.trim_start_matches([']', ',', ' ']).len()].trim_ascii_end();
        self.depth = (self.depth + opening.matches('[').count()).saturating_sub(closing.matches(']').count());
        self.after = after;
        &text[before.len() - opening.len()..text.len() - after.len() + closing.len()]
    }

    /// A list may end in items that are no devices, such as `...`.
    pub(super) fn check_closed(&self) -> Result<()> {
        let rest = self.after.trim_start_matches([']', ',', ' ']);
        if self.depth > 0 && !rest.contains(']') {
            return Err(Fault::cut(self.after, "the list is never closed"));
        }
        Ok(())
    }
}
