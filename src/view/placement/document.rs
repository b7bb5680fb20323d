//! A whole placement at once. The page has the same sentence and tables, and fetches their rows as they come into sight.

use super::sentence::placement_sentence;
use super::tables::{self, CALL_NODES, COPIES, Columns, MOVED, OPS, call_facts, size_cell};
use crate::api::place::lines::{Line, call_node_line, copy_line, moved_line, node_line};
use crate::api::place::{
    CallId, Change, Expectation, ModelList, PlaceReport, Placement, Problem, ReasonGroup, Step, Summary,
};
use crate::base::diagnostic::option;
use crate::base::wording::{counted, joined, list, number};
use crate::view::document::{Block, Document, Say, Style};
use crate::view::source::lines_read;
use crate::view::table::{Cell, Row, Table};

const MOST_ROWS: usize = 20;

impl Say for PlaceReport {
    /// The answers to the questions that were asked, or else the overview.
    fn document(&self, style: Style) -> Document {
        let placement = &self.placement;
        let what_if = self.what_if.as_ref().map(|it| change("With that change", placement, it, style));
        let answers = [
            self.chain.as_ref().and_then(|chain| explanation(placement, chain)),
            self.expectation.as_ref().map(|it| expectation(placement, it, style)),
            self.compared.as_ref().map(|(title, it)| change(&format!("On {title}"), placement, it, style)),
            what_if.or_else(|| Some(call(placement, self.call?, style))),
            self.body.as_ref().map(|body| overview(body, style)),
        ];
        let mut answers = Document::joined(answers.into_iter().flatten());
        answers.iter_mut().for_each(|it| it.body.extend(problems(&self.summary.errors, style)));
        let mut document = answers.unwrap_or_else(|| overview(self, style));
        // Which file was opened says what the whole answer is about, so it comes first.
        let (choice, doubts) = self.notes.split_at(usize::from(self.opened.is_some()));
        document.lead.splice(0..0, choice.iter().map(Block::note));
        document.body.extend(doubts.iter().map(Block::note).chain(lines_read(&self.read)));
        document
    }
}

fn overview(PlaceReport { placement, summary, lists, .. }: &PlaceReport, style: Style) -> Document {
    let most = style.rows(MOST_ROWS);
    let mut tables = vec![counts(summary, most), cpu_groups(&summary.cpu_groups), transfers(placement, most)];
    if *lists {
        let nodes =
            lines("Ops", OPS, summary.node_count as usize, style, |node| node_line(placement, node as u32, None));
        tables.extend([calls(placement, most), nodes]);
    }
    let next_step = match summary.node_count {
        0 if summary.ok => Some((option("list"), "shows the signatures and functions that could be placed instead")),
        _ if summary.inlined_count == summary.call_count => None,
        _ => Some((option("call").set_to("NAME"), "shows the body of a call that is not inlined")),
    };
    let next_step = next_step.map(|(setting, does)| Block::Aside(format!("{} {does}.", (style.spelling)(&setting))));
    Document {
        headline: placement_sentence(summary),
        lead: [Block::Aside(conditions(summary))].into_iter().chain(problems(&summary.errors, style)).collect(),
        body: tables.into_iter().map(Block::Table).chain(problems(&summary.warnings, style)).chain(next_step).collect(),
    }
}

fn conditions(summary: &Summary) -> String {
    let default =
        summary.default_device.map(|device| format!(", called on {}", summary.devices[device as usize].label()));
    let calls = (summary.call_count > 0)
        .then(|| format!("; {} of {} inlined", number(summary.inlined_count), counted(summary.call_count, "call")));
    format!("This is {}{}{}.", summary.entry, default.unwrap_or_default(), calls.unwrap_or_default())
}

fn counts(summary: &Summary, most: usize) -> Table {
    // On a large machine the devices with nothing on them would crowd out the rest.
    const FEW: usize = 9;
    let shows_all = summary.devices.len() <= FEW && summary.node_count > 0;
    let all = summary.devices.iter().map(Cell::device).zip(summary.counts.iter().copied());
    let unplaced = (summary.unplaced > 0).then(|| (Cell::text("none"), summary.unplaced));
    let rows = Vec::from_iter(all.filter(|&(_, count)| count > 0 || shows_all).chain(unplaced));
    Table::new("", &["Device", ">Ops"], rows, most, |(device, count)| Row::new([device, Cell::count(count)]))
}

fn cpu_groups(groups: &[ReasonGroup]) -> Table {
    const MOST_OPS: usize = 6;
    Table::new("On the CPU", &["Reason", ">Ops", "Which"], groups, usize::MAX, |ReasonGroup { reason, count, ops }| {
        let op =
            |(op, count): &(String, u32)| if *count == 1 { op.clone() } else { format!("{op} ×{}", number(*count)) };
        let more = (ops.len() > MOST_OPS).then(|| format!("and {} more", ops.len() - MOST_OPS));
        let which = joined(ops.iter().take(MOST_OPS).map(op).chain(more), ", ");
        Row::new([Cell::text(reason.label()), Cell::count(*count), Cell::text(which)])
    })
}

fn transfers(placement: &Placement, most: usize) -> Table {
    let columns = ["From", "To", ">Tensors", ">Size", "Largest"];
    Table::new("Copies between devices", &columns, placement.transfers(), most, |route| {
        let first = route.copies[0];
        let [from, to] = [route.from, route.to].map(|device| Cell::device(&placement.devices()[device as usize]));
        let size = size_cell(first.bytes.map(|_| route.bytes), route.copies.iter().all(|copy| copy.exact));
        let tensor = placement.tensor_type(first.source, first.output);
        let largest = first.bytes.map(|_| format!("{}:{} {tensor}", placement.name(first.source), first.output));
        Row::new([from, to, Cell::count(route.copies.len()), size, Cell::text(largest.unwrap_or_default())])
    })
}

/// Each call is followed by those inside it.
fn calls(placement: &Placement, most: usize) -> Table {
    let mut children = vec![Vec::new(); placement.call_count() as usize + 1];
    for call in (0..placement.call_count()).rev() {
        children[placement.call_parent(call).map_or(0, |parent| parent as usize + 1)].push(call);
    }
    let (mut order, mut pending): (Vec<CallId>, _) = (Vec::new(), children[0].clone());
    while let Some(call) = pending.pop() {
        order.push(call);
        pending.extend(&children[call as usize + 1]);
    }
    Table::new("Calls", &["Call", "Function", "Policy", "Inlined"], order, most, |call| {
        let call = placement.call(call);
        Row::new([&call.name, &call.function, call.policy.word(), &tables::inlined(&call)].map(Cell::text))
    })
}

fn lines(title: &str, columns: Columns, count: usize, style: Style, line: impl Fn(usize) -> Line) -> Table {
    let titles = Vec::from_iter(columns.iter().map(|&(title, _)| title));
    Table::new(title, &titles, 0..count, style.rows(MOST_ROWS), |index| tables::row(&line(index)))
}

fn problems(problems: &[Problem], style: Style) -> Vec<Block> {
    let (mut blocks, most) = (Vec::new(), style.rows(MOST_ROWS));
    for problem in problems.iter().take(most) {
        blocks.push(Block::note(&problem.diagnostic()));
        if let Some(culprit) = &problem.culprit {
            blocks.extend([Block::Text(format!("Caused by {culprit}:"))].into_iter().chain(steps(&problem.path)));
        }
    }
    if let Some(more @ [_, ..]) = problems.get(most..) {
        let all = (style.spelling)(&option("all"));
        blocks.push(Block::Aside(format!("… and {}; {all} prints them", Problem::counted(more, "further problem"))));
    }
    blocks
}

fn steps(steps: &[Step]) -> impl Iterator<Item = Block> {
    steps.iter().enumerate().map(|(index, Step { name, device, text, .. })| {
        let place = device.as_ref().map(|device| format!(" on {device}")).unwrap_or_default();
        Block::Text(format!("{}{name}{place}: {text}", if index == 0 { "  " } else { "→ " }))
    })
}

fn explanation(placement: &Placement, chain: &[Step]) -> Option<Document> {
    let Step { node, name, device, .. } = chain.first()?;
    let place = device.as_ref().map_or("has no device that can be told".to_owned(), |device| format!("is on {device}"));
    Some(Document::new(format!("{name} ({}) {place}.", placement.op((*node)?)), steps(chain).collect(), vec![]))
}

fn expectation(placement: &Placement, expectation: &Expectation, style: Style) -> Document {
    let Expectation { offenders, hazards, unused, .. } = expectation;
    let table = lines("", OPS, offenders.len(), style, |index| node_line(placement, offenders[index], None));
    let ops = std::collections::BTreeSet::from_iter(offenders.iter().map(|&node| placement.op(node)));
    let allow = (style.spelling)(&option("allow").set_to(joined(&ops, ",")));
    let advice = [
        (!ops.is_empty()).then(|| format!("To accept these, add {allow}.")),
        (!unused.is_empty()).then(|| format!("The allow-list does not need {}.", list(unused, "or"))),
    ];
    let body = [Block::Table(table)].into_iter().chain(advice.into_iter().flatten().map(Block::Text));
    Document::new(expectation.headline(), problems(hazards, style), body.collect())
}

fn change(condition: &str, before: &Placement, Change { after, comparison }: &Change, style: Style) -> Document {
    let (moved, copies) = (comparison.moved.len() + comparison.added.len(), &comparison.new_copies);
    let gone = |error: &Problem| Row::new([error.node.as_deref().unwrap_or_default(), &error.message].map(Cell::text));
    let tables = [
        lines("Ops that move", MOVED, moved, style, |index| moved_line(before, after, comparison, index)),
        lines("New copies", COPIES, copies.len(), style, |index| copy_line(after, copies[index])),
        Table::new("Errors that are gone", &["Node", "Error"], &comparison.fixed_errors, style.rows(MOST_ROWS), gone),
    ];
    let (first, rest) = comparison.headline.split_at(comparison.headline.ceil_char_boundary(1));
    let headline = format!("{condition}: {}{rest}", first.to_lowercase());
    Document::new(headline, problems(&comparison.new_errors, style), tables.map(Block::Table).into())
}

fn call(placement: &Placement, id: CallId, style: Style) -> Document {
    let (call, nodes) = (placement.call(id), Vec::from_iter(placement.call_nodes(id)));
    let headline = format!("{} was {}inlined.", call.name, if call.inlined { "" } else { "not " });
    let table =
        lines("Its nodes", CALL_NODES, nodes.len(), style, |index| call_node_line(placement, &call.name, nodes[index]));
    Document::new(headline, vec![Block::Facts(call_facts(&call))], vec![Block::Table(table)])
}

impl Say for ModelList {
    fn document(&self, style: Style) -> Document {
        let model = &self.model;
        let (signatures, functions) =
            (counted(model.signatures.len(), "signature"), counted(model.functions.len(), "function"));
        let nodes = counted(model.main_graph_nodes, "node");
        let headline = format!("A {} with {signatures}, {functions} and {nodes} in its main graph.", model.format);
        let most = style.rows(MOST_ROWS);
        let signatures = Table::new("", &["Signature", "Places"], &model.signatures, most, |signature| {
            let default = if Some(&signature.key) == model.default_signature.as_ref() { " (the default)" } else { "" };
            let placed = signature.function.as_deref().unwrap_or("the main graph");
            Row::new([Cell::text(&signature.key), Cell::text(format!("{placed}{default}"))])
        });
        let functions = Table::new("", &["Function", ">Nodes"], &model.functions, most, |function| {
            Row::new([Cell::text(&function.name), Cell::count(function.nodes)])
        });
        Document::new(
            headline,
            self.notes.iter().map(Block::note).collect(),
            [signatures, functions].map(Block::Table).into(),
        )
    }
}
