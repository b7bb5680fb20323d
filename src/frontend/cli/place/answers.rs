//! The answers to particular questions about a placement.

use super::printer::{Printer, device, request};
use crate::analysis::placement::{CallId, Placement, Step};
use crate::api::place::{Change, Expectation, Report, ReportOptions};
use crate::base::wording::{joined, list};

impl Printer<'_> {
    /// The answers to the questions that were asked, or else the overview.
    pub(super) fn report(&mut self, report: &Report, options: &ReportOptions) {
        let placement = &report.placement;
        let mut answered = false;
        let mut next = |printer: &mut Self| {
            if std::mem::replace(&mut answered, true) {
                printer.out.blank();
            }
        };
        if let Some(chain) = &report.chain {
            next(self);
            self.chain(placement, chain);
        }
        if let Some(expectation) = &report.expectation {
            next(self);
            self.expectation(placement, expectation);
        }
        if let (Some(change), Some(other)) = (&report.compared, &options.compare) {
            next(self);
            self.change(&format!("On {}", other.title), placement, change);
        }
        if let Some(change) = &report.what_if {
            next(self);
            self.change("With that change", placement, change);
        } else if let Some(call) = report.call {
            next(self);
            self.call(placement, call);
        }
        if let Some(body) = &report.body {
            next(self);
            self.overview(body);
        }
        if answered { self.problems(&report.summary.errors) } else { self.overview(report) }
    }

    fn chain(&mut self, placement: &Placement, chain: &[Step]) {
        let Some(Step { node: Some(node), name, device, .. }) = chain.first() else { return };
        let place = device
            .as_ref()
            .map_or_else(|| "has no device that can be told".to_owned(), |device| format!("is on {device}"));
        self.out.headline(&format!("{name} ({}) {place}.", placement.op(*node)));
        self.out.blank();
        self.steps(chain, "");
    }

    fn expectation(&mut self, placement: &Placement, expectation: &Expectation) {
        let offenders = &expectation.offenders;
        self.out.headline(&expectation.headline());
        self.nodes("", placement, offenders.len(), &|index| offenders[index]);
        let mut ops: Vec<_> = offenders.iter().map(|&node| placement.op(node)).collect();
        ops.sort_unstable();
        ops.dedup();
        if !ops.is_empty() {
            self.out.blank();
            self.out.line(&format!("To accept these, add --allow {}", joined(ops, ",")));
        }
        if !expectation.unused.is_empty() {
            self.out.line(&format!("The allow-list does not need {}.", list(&expectation.unused, "or")));
        }
    }

    fn change(&mut self, condition: &str, before: &Placement, Change { after, comparison }: &Change) {
        self.out.headline(&format!("{condition}: {}", lower_first(&comparison.headline)));
        self.problems(&comparison.new_errors);
        self.table("Moved", &["node", "op", "from", "to", "why"], comparison.moved.len(), &|index| {
            let (old, new) = comparison.moved[index];
            vec![after.name(new), after.op(new).to_owned(), device(before, old), device(after, new), after.why(new)]
        });
        self.nodes("New ops", after, comparison.added.len(), &|index| comparison.added[index]);
        self.copies("New copies", after, &comparison.new_copies);
        self.table("Errors that are gone", &["node", "error"], comparison.fixed_errors.len(), &|index| {
            let error = &comparison.fixed_errors[index];
            vec![error.node.clone().unwrap_or_default(), error.message.clone()]
        });
    }

    fn call(&mut self, placement: &Placement, id: CallId) {
        let call = placement.call(id);
        self.out.headline(&match &call.not_inlined_reason {
            None => format!("{} was inlined.", call.name),
            Some(reason) => format!("{} was not inlined: {reason}.", call.name),
        });
        let asks = if call.request.is_empty() { "no device" } else { &call.request };
        self.out.line(&format!("It calls {} and asks for {asks}.", call.function));
        self.out.line(&format!("Its policy is {}, because {}.", call.policy.word(), call.policy_reason));
        let nodes: Vec<_> = placement.call_nodes(id).collect();
        self.table("", &["role", "node", "op", "requested", "after the policy", "device"], nodes.len(), &|index| {
            let node = nodes[index];
            let requests = [placement.written_request(node), placement.request(node)].map(request);
            let what = [placement.role(node).word().to_owned(), placement.name(node), placement.op(node).to_owned()];
            [what.as_slice(), &requests, &[device(placement, node)]].concat()
        });
    }
}

fn lower_first(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
