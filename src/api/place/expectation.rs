//! The check that ops stay on a kind of device, for CI.

use super::options::PlaceOptions;
use crate::analysis::placement::{NodeId, Placement};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, number, quoted};

pub(crate) struct Expectation {
    pub device: String,
    /// The nodes that are elsewhere, or whose device is not known, and that the allow-list does not excuse.
    pub offenders: Vec<NodeId>,
    /// How many it does excuse.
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
        let (mut used, mut offenders, mut allowed) = (vec![false; allow.len()], Vec::new(), 0);
        for node in
            (0..placement.node_count()).filter(|&node| placement.device(node).is_none_or(|found| !fits[found as usize]))
        {
            let (name, mut excused) = (placement.name(node), false);
            for (entry, used) in allow.iter().zip(&mut used) {
                if matches(entry, placement.op(node)) || matches(entry, &name) {
                    (*used, excused) = (true, true);
                }
            }
            if excused { allowed += 1 } else { offenders.push(node) }
        }
        let unused = allow.iter().zip(used).filter(|(_, used)| !used).map(|(entry, _)| (*entry).to_owned()).collect();
        Ok(Some(Self { device: device.clone(), offenders, allowed, unused }))
    }

    pub(crate) fn is_met(&self) -> bool {
        self.offenders.is_empty()
    }

    pub(crate) fn headline(&self) -> String {
        let Self { device, offenders, allowed, .. } = self;
        let besides = if *allowed > 0 {
            format!(", not counting {} that the allow-list excuses", number(*allowed))
        } else {
            String::new()
        };
        match offenders.len() {
            0 => format!("As expected, no op is off {device}{besides}."),
            count => {
                format!("{} {} off {device}{besides}.", counted(count, "op"), if count == 1 { "is" } else { "are" })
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
