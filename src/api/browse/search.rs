//! The search box: words that must all hold, such as `op:MatMul device:cpu -reason:requested encoder/`.

use crate::analysis::placement::{CallInfo, NodeId, Placement, Reason};
use crate::api::place::lines::slot;
use crate::machine::device::DeviceName;

/// `key:a,b`, or a bare word, whose key is empty. Letter case is dropped.
pub(super) struct Term {
    negated: bool,
    key: &'static str,
    values: Vec<String>,
}

const KEYS: [&str; 5] = ["op", "device", "reason", "policy", "inlined"];

pub(super) fn terms(search: &str) -> Vec<Term> {
    let search = search.to_ascii_lowercase().replace(": ", ":");
    let term = |word: &str| {
        let plain = word.strip_prefix('-').unwrap_or(word);
        let keyed = KEYS.iter().find_map(|key| Some((*key, plain.strip_prefix(key)?.strip_prefix(':')?)));
        let (key, values) = keyed.unwrap_or(("", plain));
        let values: Vec<_> = values.split(',').filter(|value| !value.is_empty()).map(str::to_owned).collect();
        // A key alone is what stands in the box while its value is being typed.
        (!values.is_empty()).then_some(Term { negated: plain.len() < word.len(), key, values })
    };
    search.split_whitespace().filter_map(term).collect()
}

impl Term {
    fn holds(&self, test: impl Fn(&str) -> bool) -> bool {
        self.values.iter().any(|value| test(value)) != self.negated
    }

    pub(super) fn holds_for_call(&self, call: &CallInfo) -> bool {
        self.holds(|value| match self.key {
            "policy" => call.policy.word().starts_with(&value.replace('-', "_")),
            "inlined" => (if call.inlined { ["yes", "true"] } else { ["no", "false"] }).contains(&value),
            "op" => contains(&call.op, value),
            "device" => contains(&call.request, value),
            "" => contains(&call.name, value) || contains(&call.function, value),
            _ => false,
        })
    }
}

pub(super) fn matching_nodes(placement: &Placement, search: &str) -> Vec<NodeId> {
    let mut nodes: Vec<NodeId> = (0..placement.node_count()).collect();
    let terms = terms(search);
    // Names are the costly part, so they are built last, for what the other terms have left.
    let (keyed, bare) = (terms.iter().filter(|t| !t.key.is_empty()), terms.iter().filter(|t| t.key.is_empty()));
    for term in keyed.chain(bare) {
        let mut test = node_test(placement, term);
        nodes.retain(|&node| test(node));
    }
    nodes
}

fn node_test<'a>(placement: &'a Placement, term: &'a Term) -> Box<dyn FnMut(NodeId) -> bool + 'a> {
    match term.key {
        "op" => Box::new(|node| term.holds(|value| placement.op(node).eq_ignore_ascii_case(value))),
        "device" => {
            let slots = placement.devices().iter().map(Some).chain([None]);
            let wanted: Vec<bool> = slots.map(|device| term.holds(|value| names_device(value, device))).collect();
            Box::new(move |node| wanted[slot(placement, node)])
        }
        "reason" => {
            let wanted =
                Reason::ALL.map(|reason| term.holds(|value| reason.word().starts_with(&value.replace('-', "_"))));
            Box::new(move |node| wanted[placement.reason(node) as usize])
        }
        "" => {
            let mut name = String::new();
            Box::new(move |node| {
                name.clear();
                placement.write_name(node, &mut name);
                name.make_ascii_lowercase();
                term.holds(|value| name.contains(value) || contains(placement.op(node), value))
            })
        }
        _ => Box::new(|_| term.negated),
    }
}

/// Takes a type, a label or a part of a full name. It must end where a part ends, so that `gpu:1` is not `GPU:10`.
fn names_device(value: &str, device: Option<&DeviceName>) -> bool {
    let Some(device) = device else { return value == "none" };
    let is_joint = |c: char| matches!(c, '/' | ':');
    [device.label(), device.to_string()].iter().any(|name| {
        let name = name.to_ascii_lowercase();
        name.match_indices(value).any(|(at, _)| name[at + value.len()..].chars().next().is_none_or(is_joint))
    })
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
        for value in ["gpu", "gpu:10", "worker/1", "task:1", "/job:worker", "worker/1/gpu:10"] {
            assert!(names_device(value, Some(&device)), "{value}");
        }
        for value in ["gpu:1", "cpu", "task:0", "none"] {
            assert!(!names_device(value, Some(&device)), "{value}");
        }
        assert!(names_device("none", None));
    }
}
