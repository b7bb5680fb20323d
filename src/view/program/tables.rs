//! The tables of a program.

use itertools::Itertools;

use crate::api::program::{Array, Change, Collective, GroupBy, Link, LinkKind, Parameter, ProgramReport, Share};
use crate::base::sort::Sorted as _;
use crate::base::wording::joined;
use crate::view::table::{Cell, Row, Table};

const TIME: &str = "Estimated time";

/// Each row has the key of its share.
pub(crate) fn shares_table(report: &ProgramReport, by: GroupBy, most: usize) -> Table {
    let title = format!("What a device sends in a step, by {}", by.word());
    let columns = ["Collective", "Line", "Kind", "Along", ">Runs", ">Sent", ">Share", &format!(">{TIME}")];
    let row = |share: Share| {
        let distinct = |text: &dyn Fn(&Collective) -> String| {
            let texts = Vec::from_iter(share.collectives.iter().map(|it| text(it)).unique());
            let more = if texts.len() > 2 { format!(" and {} more", texts.len() - 2) } else { String::new() };
            Cell::standing_for(joined(texts.iter().take(2), ", ") + &more, joined(&texts, ", "))
        };
        let part = share.bytes as f64 / report.sent_bytes.max(1) as f64;
        let percent = if part > 0.0 && part < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", 100.0 * part) };
        let cells = [
            Cell::text(&share.first().name),
            distinct(&|it| it.place()),
            distinct(&|it| it.kind.name().to_owned()),
            distinct(&|it| it.reach()),
            Cell::known(share.executions(), Cell::count),
            Cell::bytes(share.bytes),
            Cell::number(part, percent),
            Cell::known(share.seconds(), Cell::seconds),
        ];
        Row::keyed(&share.key, cells)
    };
    let is_timed = report.layout.as_ref().is_some_and(|layout| layout.estimated_seconds.is_some());
    let mut table = Table::new(&title, &columns, report.shares(by), most, row);
    // What the rows are grouped by comes first.
    let own = [1, 3, 2, 0][by as usize];
    table.columns[..=own].rotate_right(1);
    table.rows.iter_mut().for_each(|row| row.cells[..=own].rotate_right(1));
    table.retain_columns(|title, _| (title != TIME || is_timed) && (title != "Collective" || by == GroupBy::Collective))
}

/// The largest first. Each row's key is `parameter:INDEX`.
pub(crate) fn parameters_table(report: &ProgramReport, most: usize) -> Table {
    let columns = ["Parameter", "Whole array", "Sharding", "Shard", ">On a device", "Donated"];
    let row = |(index, parameter): (usize, &Parameter)| {
        let Array { dtype, shard_shape, shape, spec, bytes, donated, .. } = &parameter.array;
        let array = |shape: &Vec<u64>| Cell::text(format!("{dtype}[{}]", joined(shape, ",")));
        let cells = [
            Cell::text(parameter.label()),
            Cell::known(shape.as_ref(), array),
            Cell::known(spec.as_deref().map(partition_spec), Cell::text),
            array(shard_shape),
            Cell::bytes(*bytes),
            Cell::yes_or_no(*donated),
        ];
        Row::keyed(format!("parameter:{index}"), cells)
    };
    let largest = report.parameters.iter().enumerate().small_sorted_by_key(|it| u64::MAX - it.1.array.bytes);
    Table::new("Parameters", &columns, largest, most, row).retain_columns(|_, cell| *cell != Cell::unknown())
}

pub(super) fn partition_spec(spec: &[Vec<String>]) -> String {
    let entry = |axes: &Vec<String>| match &axes[..] {
        [] => "None".to_owned(),
        [axis] => axis.clone(),
        _ => format!("({})", joined(axes, ", ")),
    };
    if spec.iter().all(Vec::is_empty) { "replicated".to_owned() } else { joined(spec.iter().map(entry), ", ") }
}

pub(super) fn changes_table(changes: &[Change], most: usize) -> Table {
    Table::new("Changes from the old program", &["Line", "Kind", "Change", ">Old", ">New"], changes, most, |it| {
        let line = Cell::text(it.place());
        let [old, new] = [it.old_bytes, it.new_bytes].map(Cell::bytes);
        Row::new([line, Cell::text(it.kind.name()), Cell::text(it.change.word()), old, new])
    })
}

/// Links of one kind with the same bytes are one row, since a layout is mostly symmetric.
pub(super) fn links_table(links: &[Link], most: usize) -> Table {
    let links = Vec::from_iter(links.iter().small_sorted_by_key(|it| (u64::MAX - it.bytes, it.kind as u8)));
    let alike = Vec::from_iter(links.chunk_by(|a, b| (a.kind, a.bytes) == (b.kind, b.bytes)));
    Table::new("The busiest links in a step", &["Kind", ">Links", ">Each carries", "Such as"], alike, most, |alike| {
        let Link { kind, from, to, bytes } = *alike[0];
        let kind = match kind {
            LinkKind::TpuLink => "between chips",
            LinkKind::GpuLink => "to the GPUs nearby",
            LinkKind::Network => "to the network",
        };
        let example = format!("from device {from}") + &to.map(|to| format!(" to {to}")).unwrap_or_default();
        Row::new([Cell::text(kind), Cell::count(alike.len()), Cell::bytes(bytes), Cell::text(example)])
    })
}
