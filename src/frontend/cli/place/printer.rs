//! The parts that the views of a placement are made of.

use crate::analysis::placement::{NodeId, Placement, Problem, Step, Transfer};
use crate::base::wording::{bytes, counted};
use crate::frontend::cli::Terminal;
use crate::frontend::cli::terminal::DIM;

const MOST_ROWS: usize = 20;

pub(super) struct Printer<'a> {
    pub out: &'a mut Terminal,
    most_rows: usize,
}

impl<'a> Printer<'a> {
    pub(super) fn new(out: &'a mut Terminal, all_rows: bool) -> Self {
        Self { out, most_rows: if all_rows { usize::MAX } else { MOST_ROWS } }
    }

    /// The first rows of a table, under its title if it has one. An empty table prints nothing.
    pub(super) fn table(&mut self, title: &str, headings: &[&str], count: usize, row: &dyn Fn(usize) -> Vec<String>) {
        if count == 0 {
            return;
        }
        self.out.blank();
        if !title.is_empty() {
            self.out.headline(title);
        }
        self.out.table(headings, (0..count.min(self.most_rows)).map(row));
        self.say_left_out(count, "more row");
    }

    fn say_left_out(&mut self, count: usize, noun: &str) {
        if count > self.most_rows {
            self.out.styled(DIM, &format!("… {}; --all prints them", counted(count - self.most_rows, noun)));
        }
    }

    pub(super) fn problems(&mut self, problems: &[Problem]) {
        for problem in problems.iter().take(self.most_rows) {
            self.out.blank();
            self.out.diagnostic(&problem.diagnostic());
            if let Some(culprit) = &problem.culprit {
                self.out.line(&format!("cause: {culprit}"));
                self.steps(&problem.path, "       ");
            }
        }
        self.say_left_out(problems.len(), "more problem");
    }

    pub(super) fn steps(&mut self, steps: &[Step], indent: &str) {
        for (index, Step { name, device, text, .. }) in steps.iter().enumerate() {
            let place = device.as_ref().map(|device| format!(" on {device}")).unwrap_or_default();
            self.out.line(&format!("{indent}{}{name}{place}: {text}", if index == 0 { "  " } else { "→ " }));
        }
    }

    pub(super) fn nodes(&mut self, title: &str, placement: &Placement, count: usize, node: &dyn Fn(usize) -> NodeId) {
        self.table(title, &["node", "op", "device", "why"], count, &|index| {
            let node = node(index);
            vec![placement.name(node), placement.op(node).to_owned(), device(placement, node), placement.why(node)]
        });
    }

    pub(super) fn copies(&mut self, title: &str, placement: &Placement, copies: &[Transfer]) {
        self.table(title, &["tensor", "from", "to", "type", ">size"], copies.len(), &|index| {
            let Transfer { source, output, target, bytes, exact } = copies[index];
            let tensor = format!("{}:{output}", placement.name(source));
            let ends = [source, target].map(|node| device(placement, node));
            [[tensor].as_slice(), &ends, &[placement.tensor_type(source, output), size(bytes, exact)]].concat()
        });
    }
}

pub(super) fn device(placement: &Placement, node: NodeId) -> String {
    placement
        .device(node)
        .map_or_else(|| placement.reason(node).label(), |device| placement.devices()[device as usize].label())
}

/// A request, which may be empty.
pub(super) fn request(text: &str) -> String {
    if text.is_empty() { "none" } else { text }.to_owned()
}

pub(super) fn size(known: Option<u64>, exact: bool) -> String {
    known.map_or_else(|| "unknown".to_owned(), |known| format!("{}{}", if exact { "" } else { "≥ " }, bytes(known)))
}
