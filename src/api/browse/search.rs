//! The search box: words that must all hold, such as `op:MatMul device:cpu -reason:requested encoder/`.

use serde::{Deserialize, Serialize};

use crate::analysis::placement::{CallId, NodeId, Placement, Reason};
use crate::api::place::lines::slot;
use crate::machine::device::DeviceName;

/// One for each column, and `op` and `device` in both tables.
pub(super) const OP_KEYS: &[&str] = &["name", "device", "op", "reason"];
pub(super) const CALL_KEYS: &[&str] = &["call", "function", "policy", "inlined", "requested", "runs", "op", "device"];

/// `key:a,b`, or a bare word, whose key is empty. Letter case is dropped.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Term {
    negated: bool,
    pub key: String,
    pub values: Vec<String>,
}

pub(super) fn terms(search: &str) -> Vec<Term> {
    let term = |word: &str| {
        let plain = word.strip_prefix('-').unwrap_or(word);
        // `GPU:1` and `job:worker` are parts of a device's name.
        let is_key = |&(key, value): &(&str, &str)| {
            let is_part = ["job", "replica", "task", "cpu", "gpu", "tpu"].iter().any(|part| key.ends_with(part));
            let is_index =
                value.starts_with(|c: char| c.is_ascii_digit()) && ![OP_KEYS, CALL_KEYS].concat().contains(&key);
            key.bytes().all(|c| c.is_ascii_alphabetic()) && !is_part && !is_index
        };
        let (key, values) = plain.split_once(':').filter(is_key).unwrap_or(("", plain));
        let values = split_outside_quotes(values, |c| c == ',').map(|value| value.replace('"', ""));
        let values = Vec::from_iter(values.filter(|value| !value.is_empty()));
        // A key alone is what stands in the box while its value is being typed.
        (!values.is_empty()).then(|| Term { negated: plain.len() < word.len(), key: key.to_owned(), values })
    };
    let search = search.to_ascii_lowercase().replace(": ", ":").replace(['“', '”'], "\"");
    split_outside_quotes(&search, char::is_whitespace).filter_map(term).collect()
}

fn split_outside_quotes(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    text.split(move |c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    })
}

impl Term {
    fn holds(&self, mut test: impl FnMut(&str) -> bool) -> bool {
        self.values.iter().any(|value| test(value)) != self.negated
    }

    fn is_known(&self, keys: &[&str]) -> bool {
        self.key.is_empty() || keys.contains(&&*self.key)
    }
}

/// The term that is to blame if a search finds nothing: one with an unknown key, or that finds nothing by itself.
pub(super) fn culprit(terms: &[Term], keys: &[&str], finds: &dyn Fn(&[Term]) -> bool) -> Option<Term> {
    let is_vain = |term: &&Term| !term.negated && (terms.len() == 1 || !finds(std::slice::from_ref(term)));
    terms.iter().find(|term| !term.is_known(keys)).or_else(|| terms.iter().find(is_vain)).cloned()
}

/// `members` has the nodes of each call.
pub(super) fn matching_calls(placement: &Placement, members: &[Vec<NodeId>], terms: &[Term]) -> Vec<CallId> {
    let mut calls = Vec::from_iter(0..placement.call_count());
    for term in terms {
        let (key, devices) = (&*term.key, Vec::from_iter(term.values.iter().map(|it| slots(placement, term, it))));
        calls.retain(|&id| {
            let (call, mut devices) = (placement.call(id), devices.iter());
            let own = || members[id as usize].iter().copied().chain(call.node.filter(|_| !call.inlined));
            let asks = |keys: &[&str]| key.is_empty() || keys.contains(&key);
            let inlined = if call.inlined { ["yes", "true"] } else { ["no", "false"] };
            let request = if call.request.is_empty() { "nothing" } else { &call.request };
            term.is_known(CALL_KEYS)
                && term.holds(|value| {
                    let (wanted, policy) = (devices.next().expect("one for each value"), value.replace('-', "_"));
                    asks(&["call"]) && contains(&call.name, value)
                        || asks(&["function"]) && contains(&call.function, value)
                        || key == "op" && contains(&call.op, value)
                        || key == "policy" && call.policy.word().starts_with(&policy)
                        || key.is_empty() && has_words(call.policy.word(), value)
                        || asks(&["inlined"]) && inlined.contains(&value)
                        || asks(&["requested", "device"]) && may_name_device(term, value) && names(value, request)
                        || asks(&["runs", "device"]) && own().any(|node| wanted[slot(placement, node)])
                })
        });
    }
    calls
}

pub(super) fn matching_nodes(placement: &Placement, terms: &[Term]) -> Vec<NodeId> {
    let (mut nodes, mut text) = (Vec::from_iter(0..placement.node_count()), String::new());
    // Names and sentences are the costly part, so they are built last, for what the other terms have left.
    let is_cheap = |term: &&Term| matches!(&*term.key, "op" | "device");
    for term in terms.iter().filter(is_cheap).chain(terms.iter().filter(|term| !is_cheap(term))) {
        let tests = Vec::from_iter(term.values.iter().map(|value| NodeTest::new(placement, term, value)));
        let is_known = term.is_known(OP_KEYS);
        nodes.retain(|&node| {
            is_known && tests.iter().any(|test| test.passes(placement, node, &mut text)) != term.negated
        });
    }
    nodes
}

/// One value of a term, with what can be worked out once for all nodes.
struct NodeTest<'a> {
    value: &'a str,
    slots: Vec<bool>,
    reasons: [bool; Reason::ALL.len()],
    /// What else is looked at.
    text: Text,
}

enum Text {
    None,
    Op,
    Name,
    NameOrOp,
    Sentence,
}

impl<'a> NodeTest<'a> {
    fn new(placement: &Placement, term: &Term, value: &'a str) -> Self {
        let (key, word, slots) = (&*term.key, value.replace(['-', ' '], "_"), slots(placement, term, value));
        // A reason's own word means it alone, so that each number of the headline finds what it counts.
        let is_exact = Reason::ALL.iter().any(|reason| reason.word() == word);
        let is_said = |reason: Reason| {
            reason.word() == word
                || !is_exact
                    && [reason.word(), &reason.phrase(1), &reason.phrase(2)].iter().any(|it| has_words(it, value))
        };
        let reasons = Reason::ALL.map(|reason| match key {
            "reason" => is_said(reason) || !is_exact && reason.word().starts_with(&word),
            // A short word is more likely the start of a name, and `gpu` does not mean "has no GPU kernel".
            "" => value.len() > "gpu".len() && is_said(reason),
            _ => false,
        });
        let text = match key {
            "op" => Text::Op,
            "name" => Text::Name,
            "" => Text::NameOrOp,
            "reason" if !is_exact => Text::Sentence,
            _ => Text::None,
        };
        Self { value, slots, reasons, text }
    }

    fn passes(&self, placement: &Placement, node: NodeId, name: &mut String) -> bool {
        let mut is_in_name = || {
            name.clear();
            placement.write_name(node, name);
            name.make_ascii_lowercase();
            name.contains(self.value)
        };
        self.slots[slot(placement, node)]
            || self.reasons[placement.reason(node) as usize]
            || match self.text {
                Text::None => false,
                Text::Op => placement.op(node).eq_ignore_ascii_case(self.value),
                Text::Name => is_in_name(),
                Text::NameOrOp => contains(placement.op(node), self.value) || is_in_name(),
                Text::Sentence => has_words(&placement.why(node), self.value),
            }
    }
}

/// For each device, and last for none, whether a value of the term names it.
fn slots(placement: &Placement, term: &Term, value: &str) -> Vec<bool> {
    let may = may_name_device(term, value);
    placement.devices().iter().map(Some).chain([None]).map(|device| may && names_device(value, device)).collect()
}

/// A bare `0` or `task` is in every device's name, so it is not looked for there.
fn may_name_device(term: &Term, value: &str) -> bool {
    match &*term.key {
        "" => value.parse::<u32>().is_err() && !["job", "replica", "task", "device"].contains(&value.trim_matches('/')),
        key => matches!(key, "device" | "requested" | "runs"),
    }
}

fn names_device(value: &str, device: Option<&DeviceName>) -> bool {
    device.map_or(value == "none", |device| names(value, &device.label()) || names(value, &device.to_string()))
}

/// Takes a type, a label, or parts of a name as TensorFlow writes it. Parts are whole, so `gpu:1` is not `GPU:10`.
fn names(value: &str, name: &str) -> bool {
    let has = |part: &str| {
        let part = part.trim_start_matches("device:").trim_end_matches(":*");
        has_whole(name, part, |c| !b"/:".contains(&c))
    };
    value.strip_prefix('/').map_or_else(|| has(value), |parts| parts.split('/').all(has))
}

fn has_words(text: &str, words: &str) -> bool {
    has_whole(text, words, |c| c.is_ascii_alphanumeric())
}

/// Whether `part` is in the text, with no byte on either side that `goes_on`. Spaces, `-` and `_` are alike.
fn has_whole(text: &str, part: &str, goes_on: fn(u8) -> bool) -> bool {
    let plain = |c: &u8| if matches!(c, b'-' | b'_') { b' ' } else { c.to_ascii_lowercase() };
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let ends = |at: usize| !text.get(at).is_some_and(|&c| goes_on(c));
    let is_at = |(at, found): (usize, &[u8])| {
        found.iter().zip(part).all(|(a, b)| plain(a) == plain(b)) && ends(at.wrapping_sub(1)) && ends(at + part.len())
    };
    !part.is_empty() && text.windows(part.len()).enumerate().any(is_at)
}

fn contains(text: &str, lower_case: &str) -> bool {
    text.as_bytes().windows(lower_case.len()).any(|part| part.eq_ignore_ascii_case(lower_case.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_named_by_whole_parts() {
        let device = DeviceName::full("worker", 1, "GPU", 10);
        let short = ["gpu", "gpu:10", "worker/1", "task:1", "worker/1/gpu:10"];
        for value in short.into_iter().chain(["/job:worker", "/gpu:10", "/job:worker/device:gpu:10", "/device:gpu:*"]) {
            assert!(names_device(value, Some(&device)), "{value}");
        }
        for value in ["gpu:1", "/gpu:1", "pu", "cpu", "task:0", "/job:ps/gpu:10", "/", "none"] {
            assert!(!names_device(value, Some(&device)), "{value}");
        }
        assert!(names_device("none", None));
    }
}
