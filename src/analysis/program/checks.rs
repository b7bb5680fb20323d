//! What a user asks to be true of a program, for CI.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shares::{GroupBy, Share, total_bytes};
use super::{Collective, Kind, ProgramMesh, Scope};
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::{bytes, counted, letters, list, number, quoted};

/// What `jax.lax` calls them, where that differs.
const JAX_NAMES: [(Kind, &str); 5] = [
    (Kind::AllReduce, "psum"),
    (Kind::ReduceScatter, "psum_scatter"),
    (Kind::Permute, "ppermute"),
    (Kind::Permute, "permute"),
    (Kind::Broadcast, "pbroadcast"),
];
const MOST_LINES: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramCheck")]
pub(crate) struct Check {
    /// The option that asked for it.
    pub option: String,
    pub met: bool,
    pub message: String,
}

/// `rule` is `KIND` or `KIND:AXIS`, where the kind may be `any`.
pub(crate) fn forbid(rule: &str, collectives: &[Collective], mesh: &ProgramMesh) -> Result<Check> {
    let (word, axis) = rule.split_once(':').map_or((rule, None), |(kind, axis)| (kind, Some(axis.trim())));
    let kind = Kind::ALL.iter().chain(&JAX_NAMES).find(|it| letters(it.1) == letters(word)).map(|it| it.0);
    if kind.is_none() && !matches!(&*letters(word), "any" | "*") {
        let problem = Diagnostic::error("unknown_op", format!("there is no collective {}", quoted(word)));
        return Err(problem
            .hint(format!("give any, {}", list(Kind::ALL.map(|it| it.1), "or")))
            .hint("a rule has one axis, so write two as `all-gather:data,all-gather:model`"));
    }
    let find = |name: &str| match mesh.axes.iter().find(|axis| axis.name == name) {
        _ if !mesh.is_known => {
            let message = format!("the text names no single mesh, so the axis {} cannot be checked", quoted(name));
            let shape = option("shape").set_to("data=2,model=4");
            Err(Diagnostic::error("no_mesh", message).hint_naming("state the mesh, as in {}", &[shape]))
        }
        Some(axis) => Ok(axis),
        None => Err(Diagnostic::error("no_such_axis", format!("the mesh has no axis {}", quoted(name)))
            .hint(format!("its axes are {}", list(mesh.axes.iter().map(|axis| &axis.name), "and")))),
    };
    let axis = axis.map(find).transpose()?;
    let is_forbidden = |it: &&Collective| {
        let runs_along = axis.is_none_or(|axis| match &it.axes {
            Some(names) => names.contains(&axis.name),
            None => it.scope == Scope::Slices && (axis.slices > 1 || mesh.copies == 1),
        });
        let is_kind = |kind| kind == it.kind || (kind, it.kind) == (Kind::AllToAll, Kind::RaggedAllToAll);
        runs_along && kind.is_none_or(is_kind)
    };
    let found = Vec::from_iter(collectives.iter().filter(is_forbidden));
    let (noun, along) = (kind.map_or("collective", Kind::name), axis.map(|it| format!(" along {}", it.name)));
    let along = along.unwrap_or_default();
    let message = match found.len() {
        0 => format!("the program has no {noun}{along}"),
        count => {
            let lines = lines(&GroupBy::Line.shares(found.iter().copied()));
            format!("the program has {}{along}, from {lines}", counted(count, noun))
        }
    };
    Ok(Check { option: "forbid".to_owned(), met: found.is_empty(), message })
}

pub(crate) fn max_bytes(most: u64, collectives: &[Collective]) -> Check {
    let sent = total_bytes(collectives);
    // Rounded, a near miss would read as two equal sizes.
    let size = |size| if bytes(sent) == bytes(most) { format!("{} B", number(size)) } else { bytes(size) };
    let uncounted = GroupBy::Line.shares(collectives.iter().filter(|it| it.executions.is_none() && it.sent_bytes > 0));
    let (met, sends, limit) = (sent <= most && uncounted.is_empty(), size(sent), size(most));
    let message = if met {
        format!("a device sends {sends} in a step, which is within {limit}")
    } else if sent > most {
        let lines = lines(&GroupBy::Line.shares(collectives));
        format!("a device sends {sends} in a step, which is over {limit}; most is from {lines}")
    } else {
        format!("a step may send more than {limit}, since a loop without a count repeats {}", lines(&uncounted))
    };
    Check { option: "max_bytes".to_owned(), met, message }
}

/// The first few, each with its bytes.
pub(crate) fn lines(shares: &[Share]) -> String {
    first_few(shares.iter().map(|it| format!("{} ({})", it.first().place(), bytes(it.bytes))))
}

pub(super) fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(MOST_LINES).filter(|&more| more > 0);
    list(items.take(MOST_LINES).chain(more.map(|more| format!("{} more", number(more)))), "and")
}
