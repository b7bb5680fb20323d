//! The three ways to place an inlined body. Mirrors the `InlinedFunctionBodyPlacer`s.

use crate::analysis::placement::call::Policy;
use crate::analysis::placement::specs::{Request, Specs};

/// Gives the nodes of one inlined call their requests.
#[derive(Clone, Copy)]
pub(super) struct BodyPlacer {
    pub policy: Policy,
    pub caller: Request,
}

impl BodyPlacer {
    pub(super) fn input(self, source: Request) -> Request {
        if self.policy == Policy::SingleDevice { self.caller } else { source }
    }

    #[inline]
    pub(super) fn body(self, own: Request, specs: &mut Specs) -> Request {
        match self.policy {
            Policy::Default => own,
            Policy::MultiDevice if own != Request::NONE => specs.overlay_requests(self.caller, own),
            Policy::MultiDevice | Policy::SingleDevice => self.caller,
        }
    }

    pub(super) fn output(self) -> Request {
        if self.policy == Policy::SingleDevice { self.caller } else { Request::NONE }
    }

    pub(super) fn control(self) -> Request {
        if self.policy == Policy::Default { Request::NONE } else { self.caller }
    }

    /// Whether an input or output `Identity` is colocated with the node that feeds it.
    pub(super) fn ties_identities(self) -> bool {
        self.policy == Policy::MultiDevice
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    /// The requests of the input, a pinned body node, a free one, the output and the control nodes.
    fn requests(policy: Policy) -> [String; 5] {
        let mut specs = Specs::new();
        let [caller, source, own] = ["/job:a/gpu:1", "/job:b", "/cpu:0"].map(|text| specs.request(text.as_bytes()));
        let placer = BodyPlacer { policy, caller };
        let [pinned, free] = [own, Request::NONE].map(|own| placer.body(own, &mut specs));
        [placer.input(source), pinned, free, placer.output(), placer.control()]
            .map(|found| specs.text(found).to_owned())
    }

    #[test]
    fn each_policy_places_a_body_in_its_own_way() {
        assert_eq!(requests(Policy::Default), ["/job:b", "/cpu:0", "", "", ""]);
        assert_eq!(requests(Policy::SingleDevice), ["/job:a/gpu:1"; 5]);
        assert_eq!(
            requests(Policy::MultiDevice),
            ["/job:b", "/job:a/device:CPU:0", "/job:a/gpu:1", "", "/job:a/gpu:1"]
        );
    }
}
