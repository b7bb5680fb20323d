//! The answer sentences, cut into phrases so that each number can filter to what it counts.

use crate::analysis::placement::{ReasonGroup, Summary};
use crate::api::browse::CallCounts;
use crate::base::wording::{counted, joined, number};

#[derive(Clone)]
pub(crate) struct Phrase {
    pub text: String,
    /// The search that finds what the phrase counts.
    pub search: Option<String>,
}

fn words(text: &str) -> Phrase {
    Phrase { text: text.to_owned(), search: None }
}

fn filter(text: String, search: &str) -> Phrase {
    Phrase { text, search: Some(search.to_owned()) }
}

/// The headline that the terminal prints too, with its numbers marked.
pub(crate) fn placement_sentence(summary: &Summary) -> Vec<Phrase> {
    let on_cpu: u32 = summary.cpu_groups.iter().map(|group| group.count).sum();
    let placed = filter(number(summary.node_count - summary.unplaced), "-device:none");
    let (mut sentence, mut rest) = (Vec::new(), &*summary.headline);
    let mut mark = |phrase: Phrase, followed_by: &str| {
        let wanted = format!("{}{followed_by}", phrase.text);
        let is_whole = |at: &usize| !rest[..*at].ends_with(|c: char| c.is_ascii_digit() || c == ',');
        let at = rest.match_indices(&wanted).map(|(at, _)| at).find(is_whole)?;
        sentence.push(words(&rest[..at]));
        rest = &rest[at + phrase.text.len()..];
        sentence.push(phrase);
        Some(())
    };
    mark(if on_cpu > 0 { filter(number(on_cpu), "device:cpu") } else { placed.clone() }, " of ");
    mark(filter(counted(summary.node_count, "op"), ""), "");
    let (mut others, mut other_search) = (on_cpu, "device:cpu".to_owned());
    for ReasonGroup { reason, count, .. } in &summary.cpu_groups {
        if mark(filter(reason.phrase(*count), &format!("device:cpu reason:{}", reason.word())), "").is_some() {
            others -= count;
            other_search += &format!(" -reason:{}", reason.word());
        }
    }
    mark(filter(format!("{} for other reasons", number(others)), &other_search), "");
    mark(placed, " would");
    mark(filter(counted(summary.unplaced, "op"), "device:none"), " is unknown");
    sentence.push(words(rest));
    sentence
}

pub(crate) fn calls_sentence(summary: &Summary, counts: &CallCounts) -> Vec<Phrase> {
    let (inlined, stay) = (summary.inlined_count, summary.call_count - summary.inlined_count);
    if summary.call_count == 0 {
        return vec![words(if summary.node_count == 0 && !summary.ok {
            "This graph fails before any call is inlined."
        } else {
            "This graph has no calls."
        })];
    }
    let verb = words(if inlined == 1 { " is inlined" } else { " are inlined" });
    let mut sentence = vec![
        filter(number(inlined), "inlined:yes"),
        words(" of "),
        filter(counted(summary.call_count, "call"), ""),
        verb,
    ];
    for (index, (policy, count)) in counts.iter().enumerate() {
        let phrase = filter(
            format!("{} as {}", number(*count), policy.word()),
            &format!("inlined:yes policy:{}", policy.word()),
        );
        sentence.extend([words(if index == 0 { ": " } else { ", " }), phrase]);
    }
    sentence.push(words("."));
    if stay > 0 {
        let text = format!("{} {}", number(stay), if stay == 1 { "stays a call" } else { "stay calls" });
        sentence.extend([words(" "), filter(text, "inlined:no"), words(".")]);
    }
    sentence
}

/// A reason with the long node names in it cut to their ends, so that the words after them stay in sight.
pub(crate) fn with_short_names(reason: &str) -> String {
    const KEPT_BYTES: usize = 18;
    let short = |word: &str| {
        let is_node = word.len() > 2 * KEPT_BYTES && !word.contains(':');
        let slash = word.rmatch_indices('/').map(|(at, _)| at).find(|at| is_node && word.len() - at > KEPT_BYTES);
        slash.map_or(word.to_owned(), |slash| format!("…{}", &word[slash..]))
    };
    joined(reason.split(' ').map(short), " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_names_are_cut_and_device_names_are_not() {
        let device = "/job:localhost/replica:0/task:0/device:GPU:1";
        let reason =
            with_short_names(&format!("its caller StatefulPartitionedCall/classify/PartitionedCall asks for {device}"));
        assert_eq!(reason, format!("its caller …/classify/PartitionedCall asks for {device}"));
    }
}
