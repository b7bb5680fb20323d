//! A mesh, for a person to read.

use crate::analysis::mesh::mesh_index;
use crate::api::mesh::{AxisReport, Estimate, Layout, MeshAnswer, Ranking, Sharding};
use crate::base::wording::{bytes, counted, joined, number};
use crate::frontend::cli::Terminal;
use crate::frontend::cli::terminal::DIM;

/// Longer lists are cut, so that the answer stays on the screen.
const MOST_ROWS: usize = 16;
const MOST_COLUMNS: usize = 16;
const MOST_PYTHON_LINES: usize = 30;

pub(super) fn answer(answer: &MeshAnswer, sharding: Option<&Sharding>, out: &mut Terminal) {
    match sharding.and_then(|sharding| sharding.problem.as_ref()) {
        Some(problem) => {
            out.headline(&format!("The array cannot be sharded this way: {}.", problem.message));
            out.line(&answer.summary);
        }
        None => out.headline(&answer.summary),
    }
    match (&answer.refusal, answer.layout()) {
        (Some(refusal), None) => return out.diagnostic(&refusal.problem),
        (Some(refusal), Some(_)) => out.line(&format!("JAX's reason: {}.", refusal.problem.message)),
        _ => {}
    }
    let Some(layout) = answer.layout() else { return };
    out.blank();
    axes(answer, out);
    if let Some(size) = answer.size_bytes {
        out.blank();
        estimates(answer, size, out);
    }
    out.blank();
    match sharding {
        Some(sharding) => shards(sharding, layout, out),
        None => device_ids(&answer.shape(), layout, out),
    }
    if let Some(Layout { python, .. }) = &answer.optimized {
        out.blank();
        if python.lines().count() > MOST_PYTHON_LINES {
            out.line("Add --python for the code that builds this mesh.")
        } else {
            out.lines(python)
        }
    }
    if !answer.notes.is_empty() {
        out.blank();
    }
    answer.notes.iter().for_each(|note| out.diagnostic(note));
}

/// One row for each axis, or two where layouts are compared.
fn per_axis(answer: &MeshAnswer, headings: &[&str], cells: impl Fn(&AxisReport) -> Vec<String>, out: &mut Terminal) {
    let compared = answer.jax.is_some() && answer.optimized.is_some();
    let mut rows = Vec::new();
    for (index, axis) in answer.axes.iter().enumerate() {
        let mut lead = vec![axis.name.clone(), number(axis.size)];
        for (name, layout) in [("JAX", &answer.jax), ("optimised", &answer.optimized)] {
            let Some(layout) = layout else { continue };
            let lead = std::mem::replace(&mut lead, vec![String::new(); 2]);
            rows.push(
                lead.into_iter().chain(compared.then(|| name.to_owned())).chain(cells(&layout.axes[index])).collect(),
            );
        }
    }
    out.table(&[&["axis", ">size", "layout"][..2 + usize::from(compared)], headings].concat(), rows);
}

fn axes(answer: &MeshAnswer, out: &mut Terminal) {
    if answer.layout().is_some_and(|layout| on_torus(&layout.axes)) {
        let cells = |axis: &AxisReport| vec![count(axis.max_hops), count(axis.max_link_load), axis.description.clone()];
        per_axis(answer, &[">max hops", ">max link load", "kind"], cells, out);
    } else {
        per_axis(
            answer,
            &["worst link in a host", "reach"],
            |axis| vec![worst_link(axis), axis.description.clone()],
            out,
        );
    }
}

fn estimates(answer: &MeshAnswer, size: u64, out: &mut Terminal) {
    out.line(&format!("Estimated, not measured, for an array of {} (gathered, or before it is reduced):", bytes(size)));
    let headings = Estimate::COLLECTIVES.map(|name| format!(">{name}"));
    let cells =
        |axis: &AxisReport| axis.estimate.as_ref().map(|estimate| estimate.cells().to_vec()).unwrap_or_default();
    per_axis(answer, &headings.each_ref().map(String::as_str), cells, out);
    for (index, axis) in answer.axes.iter().enumerate() {
        let basis = |layout: &Option<Layout>| Some(layout.as_ref()?.axes[index].estimate.as_ref()?.basis.clone());
        let basis = match (basis(&answer.jax), basis(&answer.optimized)) {
            (Some(jax), Some(ours)) if jax != ours => format!("for JAX, {jax}. Optimised, {ours}"),
            (jax, ours) => jax.or(ours).unwrap_or_default(),
        };
        out.styled(DIM, &format!("{}: {basis}.", axis.name));
    }
}

fn device_ids(shape: &[u32], layout: &Layout, out: &mut Terminal) {
    let (outer, last) = shape.split_at(shape.len() - 1);
    let (ids, row_length) = (&layout.device_ids, last[0] as usize);
    let width = ids.iter().max().map_or(1, |id| id.to_string().len());
    let label_width = joined(outer.iter().map(|size| size - 1), ",").len();
    let shown = if outer.is_empty() { MOST_COLUMNS * MOST_ROWS } else { MOST_COLUMNS };
    out.styled(DIM, "device ids");
    for (index, row) in ids.chunks(row_length).take(MOST_ROWS).enumerate() {
        let label = if outer.is_empty() {
            String::new()
        } else {
            format!("[{:>label_width$}]  ", joined(mesh_index(outer, index), ","))
        };
        for line in row[..shown.min(row.len())].chunks(MOST_COLUMNS) {
            let more = if !outer.is_empty() && row.len() > shown { " …" } else { "" };
            out.line(&format!("{label}{}{more}", joined(line.iter().map(|id| format!("{id:>width$}")), " ")));
        }
    }
    if row_length > shown || ids.len() > MOST_ROWS * row_length {
        out.styled(DIM, &format!("… --json lists all {}", counted(ids.len(), "device")));
    }
}

fn shards(sharding: &Sharding, layout: &Layout, out: &mut Terminal) {
    if let Some(problem) = &sharding.problem {
        return out.diagnostic(problem);
    }
    out.line(&sharding.summary);
    let mut holders = vec![Vec::new(); sharding.shard_count as usize];
    layout
        .device_ids
        .iter()
        .enumerate()
        .for_each(|(position, id)| holders[sharding.shard_at(position) as usize].push(id));
    let rows = holders.iter().zip(0..).take(MOST_ROWS).map(|(ids, shard)| {
        vec![
            sharding.label(shard),
            joined(ids.iter().take(MOST_COLUMNS), " ") + if ids.len() > MOST_COLUMNS { " …" } else { "" },
        ]
    });
    out.table(&["shard", "device ids"], rows);
    rest(holders.len(), "shard", out);
}

pub(super) fn ranking(ranking: &Ranking, out: &mut Terminal) {
    out.headline(&ranking.summary);
    let Some(best) = ranking.shapes.first() else { return };
    out.blank();
    let torus = on_torus(&best.axes);
    let rows = ranking.shapes.iter().take(2 * MOST_ROWS).map(|ranked| {
        let each = |cell: &dyn Fn(&AxisReport) -> String| joined(ranked.axes.iter().map(cell), ", ");
        let needs = if ranked.needs_split { "--split-physical-axes" } else { "" };
        let leaves =
            |axis: &AxisReport| if axis.reach.is_some_and(|reach| reach.leaves_host) { "yes" } else { "no" }.to_owned();
        let cells = if torus {
            vec![each(&|axis| count(axis.max_hops)), each(&|axis| count(axis.max_link_load)), needs.to_owned()]
        } else {
            vec![each(&worst_link), each(&leaves)]
        };
        [vec![joined(&ranked.shape, ",")], cells].concat()
    });
    out.table(
        if torus {
            &["shape", "max hops", "max link load", "needs"]
        } else {
            &["shape", "worst link in a host", "leaves the host"]
        },
        rows,
    );
    if ranking.shapes.len() > 2 * MOST_ROWS {
        rest(ranking.shapes.len(), "shape", out);
    }
}

fn rest(total: usize, noun: &str, out: &mut Terminal) {
    if total > MOST_ROWS {
        out.styled(DIM, &format!("… --json lists all {}", counted(total, noun)));
    }
}

fn on_torus(axes: &[AxisReport]) -> bool {
    axes.iter().any(|axis| axis.max_hops.is_some())
}

fn count(value: Option<u32>) -> String {
    value.map(number).unwrap_or_default()
}

fn worst_link(axis: &AxisReport) -> String {
    match axis.reach {
        Some(reach) if reach.within_host => {
            reach.worst_link.map_or_else(|| "unknown".to_owned(), |class| class.to_string())
        }
        _ => "none".to_owned(),
    }
}
