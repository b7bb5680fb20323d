//! The answer sentences, cut into phrases so that each number can filter to what it counts.

use crate::api::place::{ReasonGroup, Summary};
use crate::base::wording::{counted, number};
use crate::view::document::Phrase;

/// The headline, with its numbers marked.
pub(crate) fn placement_sentence(summary: &Summary) -> Vec<Phrase> {
    let on_cpu: u32 = summary.cpu_groups.iter().map(|group| group.count).sum();
    let placed = Phrase::counting(number(summary.node_count - summary.unplaced), "-device:none");
    let (mut sentence, mut rest) = (Vec::new(), &*summary.headline);
    let mut mark = |phrase: Phrase, followed_by: &str| {
        let wanted = format!("{}{followed_by}", phrase.text);
        let is_whole = |at: &usize| !rest[..*at].ends_with(|c: char| c.is_ascii_digit() || c == ',');
        let at = rest.match_indices(&wanted).map(|(at, _)| at).find(is_whole)?;
        sentence.push(Phrase::words(&rest[..at]));
        rest = &rest[at + phrase.text.len()..];
        sentence.push(phrase);
        Some(())
    };
    mark(if on_cpu > 0 { Phrase::counting(number(on_cpu), "device:cpu") } else { placed.clone() }, " of ");
    mark(Phrase::counting(counted(summary.node_count, "op"), ""), "");
    let (mut others, mut other_search) = (on_cpu, "device:cpu".to_owned());
    for ReasonGroup { reason, count, .. } in &summary.cpu_groups {
        if mark(Phrase::counting(reason.phrase(*count), &format!("device:cpu reason:{}", reason.word())), "").is_some()
        {
            others -= count;
            other_search += &format!(" -reason:{}", reason.word());
        }
    }
    mark(Phrase::counting(format!("{} for other reasons", number(others)), &other_search), "");
    mark(placed, " would");
    mark(Phrase::counting(counted(summary.unplaced, "op"), "device:none"), " is unknown");
    sentence.push(Phrase::words(rest));
    sentence
}
