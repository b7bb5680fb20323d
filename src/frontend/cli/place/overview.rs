//! A placement as a whole.

use super::printer::{Printer, device, size};
use crate::analysis::placement::{CallId, NodeId, Placement, ReasonGroup, Summary};
use crate::api::place::Report;
use crate::base::wording::{counted, joined, number};
use crate::frontend::cli::terminal::DIM;

impl Printer<'_> {
    pub(super) fn overview(&mut self, Report { placement, summary, lists, .. }: &Report) {
        self.out.headline(&summary.headline);
        self.out.styled(DIM, &conditions(summary));
        self.problems(&summary.errors);
        if summary.node_count > 0 {
            self.counts(summary);
        }
        self.cpu_groups(&summary.cpu_groups);
        self.transfers(placement);
        if *lists {
            self.calls(placement);
            self.nodes("Nodes", placement, summary.node_count as usize, &|node| node as NodeId);
        }
        self.problems(&summary.warnings);
        let next_step = match summary.node_count {
            0 if summary.ok => "--list shows the signatures and functions that could be placed instead.",
            _ if summary.inlined_count < summary.call_count => {
                "--call NAME shows the body of a call that is not inlined."
            }
            _ => return,
        };
        self.out.blank();
        self.out.styled(DIM, next_step);
    }

    fn counts(&mut self, summary: &Summary) {
        // On a large machine the devices with nothing on them would crowd out the rest.
        const FEW: usize = 9;
        let all = summary.devices.iter().map(|device| device.label()).zip(summary.counts.iter().copied());
        let mut rows: Vec<_> = all.filter(|&(_, count)| count > 0 || summary.devices.len() <= FEW).collect();
        rows.extend((summary.unplaced > 0).then(|| ("none".to_owned(), summary.unplaced)));
        self.table("", &["device", ">ops"], rows.len(), &|index| vec![rows[index].0.clone(), number(rows[index].1)]);
    }

    fn cpu_groups(&mut self, groups: &[ReasonGroup]) {
        const MOST_OPS: usize = 6;
        self.table("On the CPU", &["reason", ">ops", "which"], groups.len(), &|index| {
            let ReasonGroup { reason, count, ops } = &groups[index];
            let shown = ops
                .iter()
                .take(MOST_OPS)
                .map(|(op, count)| if *count == 1 { op.clone() } else { format!("{op} ×{}", number(*count)) });
            let more = (ops.len() > MOST_OPS).then(|| format!("and {} more", ops.len() - MOST_OPS));
            vec![reason.label(), number(*count), joined(shown.chain(more), ", ")]
        });
    }

    fn transfers(&mut self, placement: &Placement) {
        let routes = placement.transfers();
        self.table("Copies between devices", &["from", "to", ">tensors", ">size", "largest"], routes.len(), &|index| {
            let (route, first) = (&routes[index], routes[index].copies[0]);
            let known = first.bytes.map(|_| route.bytes);
            let largest = known.map(|_| {
                format!(
                    "{}:{} {}",
                    placement.name(first.source),
                    first.output,
                    placement.tensor_type(first.source, first.output)
                )
            });
            let [from, to] = [first.source, first.target].map(|node| device(placement, node));
            vec![
                from,
                to,
                number(route.copies.len()),
                size(known, route.copies.iter().all(|copy| copy.exact)),
                largest.unwrap_or_default(),
            ]
        });
    }

    /// Each call is followed by those inside it.
    fn calls(&mut self, placement: &Placement) {
        let mut children = vec![Vec::new(); placement.call_count() as usize + 1];
        for call in (0..placement.call_count()).rev() {
            children[placement.call_parent(call).map_or(0, |parent| parent as usize + 1)].push(call);
        }
        let (mut order, mut pending): (Vec<CallId>, _) = (Vec::new(), children[0].clone());
        while let Some(call) = pending.pop() {
            order.push(call);
            pending.extend(&children[call as usize + 1]);
        }
        self.table("Calls", &["call", "function", "policy", "inlined"], order.len(), &|index| {
            let call = placement.call(order[index]);
            let inlined = call.not_inlined_reason.map_or_else(|| "yes".to_owned(), |reason| format!("no: {reason}"));
            vec![call.name, call.function, call.policy.word().to_owned(), inlined]
        });
    }
}

fn conditions(summary: &Summary) -> String {
    let default =
        summary.default_device.map(|device| format!(", called on {}", summary.devices[device as usize].label()));
    let calls = (summary.call_count > 0)
        .then(|| format!("; {} of {} inlined", number(summary.inlined_count), counted(summary.call_count, "call")));
    format!("This is {}{}{}.", summary.entry, default.unwrap_or_default(), calls.unwrap_or_default())
}
