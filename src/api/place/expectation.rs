//! The check that ops stay on a kind of device, for CI.

use super::options::PlaceOptions;
use crate::analysis::placement::{NodeId, Placement, Problem};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, number, quoted};

pub(crate) struct Expectation {
    pub device: String,
    /// The nodes that are elsewhere, or whose device is not known, and that the allow-list does not excuse.
    pub offenders: Vec<NodeId>,
    /// What would fail at the first call, and the variables that are elsewhere and not excused.
    pub hazards: Vec<Problem>,
    /// Whether the placement has errors.
    refused: bool,
    /// How many nodes and variables it does excuse.
    pub allowed: u32,
    /// The entries of the allow-list that excuse nothing.
    pub unused: Vec<String>,
}

impl Expectation {
    /// An entry of `allow` is an op or a node's name, and `*` in it stands for any text.
    pub(in crate::api) fn check(placement: &Placement, options: &PlaceOptions) -> Result<Option<Self>> {
        let PlaceOptions { expect_on: Some(device), allow, .. } = options else { return Ok(None) };
        let wanted = placement.parse_device(device)?;
        let fits: Vec<_> = placement.devices().iter().map(|found| wanted.selects(found)).collect();
        // A machine with no GPU at all fails the expectation, but an id that it lacks is a slip.
        if wanted.id.is_some() && !fits.contains(&true) {
            let problem = Diagnostic::error("usage", format!("the machine has no device {}", quoted(device)));
            return Err(problem.hint("name one that it has, or a type alone, such as `GPU`"));
        }
        let allow: Vec<_> = allow.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty()).collect();
        let (mut used, mut allowed) = (vec![false; allow.len()], 0);
        let mut offends = |name: &str, op: &str| {
            let mut excused = false;
            for (entry, used) in allow.iter().zip(&mut used) {
                if matches(entry, op) || matches(entry, name) {
                    (*used, excused) = (true, true);
                }
            }
            allowed += u32::from(excused);
            !excused
        };
        let is_off = |&node: &NodeId| placement.device(node).is_none_or(|found| !fits[found as usize]);
        let off = (0..placement.node_count()).filter(is_off);
        let offenders = off.filter(|&node| offends(&placement.name(node), placement.op(node))).collect();
        let hazards = placement.hazards(|variable, found| !fits[found as usize] && offends(variable, "VarHandleOp"));
        let refused = !placement.errors().is_empty();
        let unused = allow.iter().zip(used).filter(|(_, used)| !used).map(|(entry, _)| (*entry).to_owned()).collect();
        Ok(Some(Self { device: device.clone(), offenders, hazards, refused, allowed, unused }))
    }

    pub(crate) fn is_met(&self) -> bool {
        self.offenders.is_empty() && self.hazards.is_empty() && !self.refused
    }

    pub(crate) fn headline(&self) -> String {
        let Self { device, offenders, allowed, .. } = self;
        let besides = if *allowed > 0 {
            format!(", not counting {} that the allow-list excuses", number(*allowed))
        } else {
            String::new()
        };
        let hazard = "the model would fail or stray at its first call";
        match offenders.len() {
            0 if self.refused => format!("TensorFlow would refuse this graph, so it does not run on {device}."),
            0 if !self.hazards.is_empty() => format!("The placer puts no op off {device}{besides}, but {hazard}."),
            0 => format!("As expected, no op is off {device}{besides}."),
            count => {
                let also = if self.hazards.is_empty() { String::new() } else { format!(", and {hazard}") };
                let verb = if count == 1 { "is" } else { "are" };
                format!("{} {verb} off {device}{besides}{also}.", counted(count, "op"))
            }
        }
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(["a/b/c", "*", "a/*", "*c", "a*b*c", "a/**/c"].iter().all(|pattern| matches(pattern, "a/b/c")));
        assert!(!["a/b", "b*", "*b", "a*c*b*", "a/b/c*c"].iter().any(|pattern| matches(pattern, "a/b/c")));
    }
}
