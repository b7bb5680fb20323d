//! The sentences of the Calls view, and reasons shortened for a table.

use crate::api::browse::CallCounts;
use crate::api::place::Summary;
use crate::base::wording::{counted, joined, list, number};
use crate::view::document::Phrase;

pub(crate) fn calls_sentence(summary: &Summary, counts: &CallCounts) -> Vec<Phrase> {
    let (inlined, stay) = (summary.inlined_count, summary.call_count - summary.inlined_count);
    if summary.call_count == 0 {
        return vec![Phrase::words(if summary.node_count == 0 && !summary.ok {
            "This graph fails before any call is inlined."
        } else {
            "This graph has no calls."
        })];
    }
    let verb = Phrase::words(if inlined == 1 { " is inlined" } else { " are inlined" });
    let mut sentence = vec![
        Phrase::counting(number(inlined), "inlined:yes"),
        Phrase::words(" of "),
        Phrase::counting(counted(summary.call_count, "call"), ""),
        verb,
    ];
    for (index, (policy, count)) in counts.iter().enumerate() {
        let phrase = Phrase::counting(
            format!("{} as {}", number(*count), policy.word()),
            &format!("inlined:yes policy:{}", policy.word()),
        );
        sentence.extend([Phrase::words(if index == 0 { ": " } else { ", " }), phrase]);
    }
    sentence.push(Phrase::words("."));
    if stay > 0 {
        let text = format!("{} {}", number(stay), if stay == 1 { "stays a call" } else { "stay calls" });
        sentence.extend([Phrase::words(" "), Phrase::counting(text, "inlined:no"), Phrase::words(".")]);
    }
    sentence
}

/// An empty policy or device is one that is left as it is.
pub(crate) fn what_if_title(call: &str, policy: &str, device: &str) -> String {
    let changes = [("were inlined as", policy), ("were called on", device)].into_iter().filter(|it| !it.1.is_empty());
    format!("If `{call}` {}", list(changes.map(|(words, value)| format!("{words} {value}")), "and"))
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
