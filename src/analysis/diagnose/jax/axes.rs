//! Axis names and partition specs that do not fit their mesh or their array.

use super::failed_assertion;
use crate::analysis::advice;
use crate::analysis::diagnose::cursor::{Cursor, is_op_byte};
use crate::analysis::diagnose::message::{Facts, Message, with_first_hints};
use crate::analysis::diagnose::pieces::Piece;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, list, quoted};

/// Room for a partition spec and the words around it.
const SENTENCE: usize = 1024;

pub(in crate::analysis::diagnose) const MESSAGES: &[Message] = &[
    Message {
        kind: "mesh_axis_names",
        summary: "a mesh does not have one name for each of its dimensions",
        phrases: &[
            ("Mesh requires the ndim of its first argument", |piece, _| axis_names(piece.body)),
            ("assert devices.ndim == len(axis_names)", |piece, _| failed_assertion("mesh_axis_names", piece.body)),
        ],
        explain: |facts| Some(explain_axis_names(facts)),
    },
    Message {
        kind: "mesh_unknown_axis",
        summary: "a partition spec names an axis that the mesh does not have",
        phrases: &[("Resource axis:", |piece, _| unknown_axis(piece.body))],
        explain: explain_unknown_axis,
    },
    Message {
        kind: "spec_repeats_axis",
        summary: "a partition spec uses one mesh axis twice",
        phrases: &[("has duplicate entries for", |piece, _| repeated_axis(piece))],
        explain: |facts| {
            let axis = quoted(facts.axis.as_ref()?);
            let message =
                format!("the spec names mesh axis {axis} more than once, but an axis can split only one dimension");
            Some(advice::error(facts.kind, message))
        },
    },
    Message {
        kind: "spec_rank",
        summary: "a sharding does not fit the number of dimensions of its array",
        phrases: &[
            ("is only valid for values of rank", |piece, _| rank(piece.body)),
            ("_specs entry which is too long to be compatible", |piece, _| Some(shard_map_rank(piece.body))),
        ],
        explain: explain_rank,
    },
];

fn axis_names(body: Cursor) -> Option<Facts> {
    let mut numbers = body.near(SENTENCE).after("devices.ndim ==").unwrap_or_default();
    // A notebook's traceback shows the source that raises it.
    if numbers.starts_with("{") {
        return None;
    }
    let have = numbers.number_before("and len(axis_names) ==");
    let needs = numbers.number_before(".").or_else(|| numbers.number().filter(|_| !numbers.0.is_empty()));
    let needs = have.and(needs);
    Some(Facts { have, needs, is_partial: needs.is_none(), ..Facts::of("mesh_axis_names") })
}

fn explain_axis_names(facts: &Facts) -> Diagnostic {
    let message = match facts.have.zip(facts.needs) {
        Some((have, needs)) => {
            format!(
                "the array of devices has {}, but the mesh was given {}",
                counted(have, "dimension"),
                counted(needs, "name")
            )
        }
        None => "the array of devices does not have as many dimensions as the mesh was given names".to_owned(),
    };
    advice::error(facts.kind, message)
}

/// "A of P(…) is not found in mesh: (…)", or in older versions "A of PartitionSpec(…) is undefined".
fn unknown_axis(body: Cursor) -> Option<Facts> {
    let (name, spec) = ["of PartitionSpec(", "of P("].iter().find_map(|start| body.near(SENTENCE).split(start))?;
    let mut facts =
        Facts { axis: Some(name.0.lines().map(str::trim_ascii).collect()), ..Facts::of("mesh_unknown_axis") };
    match spec.after(") is not found in mesh") {
        Some(mut rest) => {
            facts.axes = rest.eat(":").then(|| rest.names()).flatten();
            facts.is_partial = facts.axes.is_none();
        }
        None => _ = spec.after(") is undefined")?,
    }
    Some(facts)
}

fn explain_unknown_axis(facts: &Facts) -> Option<Diagnostic> {
    const SET_ONE: &str =
        "run the code under `jax.set_mesh(mesh)`, or give a `NamedSharding(mesh, spec)` in place of the bare spec";
    let axis = quoted(facts.axis.as_ref()?);
    let but = |fact: &str| format!("the spec names axis {axis}, but {fact}");
    Some(match facts.axes.as_deref() {
        None => advice::error(facts.kind, but("the mesh has no such axis")),
        Some([]) => {
            Diagnostic::error(facts.kind, but("the mesh is empty, as it is where none has been set")).hint(SET_ONE)
        }
        Some(axes) => {
            let axes = list(axes.iter().map(|axis| quoted(axis)), "and");
            advice::error(facts.kind, but(&format!("the mesh has only {axes}")))
        }
    })
}

fn repeated_axis(Piece { lead, mut body, .. }: Piece) -> Option<Facts> {
    if !lead.trim_ascii_end().ends_with(')') {
        return None;
    }
    let axis = if body.eat("`") {
        body.name_until(b"`")
    } else {
        // Markdown eats the backquotes. Other programs have these words too, so the spec must be there.
        let spec = Cursor(&lead[lead.floor_char_boundary(lead.len().saturating_sub(SENTENCE))..]);
        spec.after("positional dimension")?;
        Some(body.take(is_op_byte).to_owned()).filter(|name| !name.is_empty())
    };
    Some(Facts { is_partial: axis.is_none(), axis, ..Facts::of("spec_repeats_axis") })
}

/// "at least N, but was applied to a value of rank M". A `PositionalSharding` needs exactly N.
fn rank(mut body: Cursor) -> Option<Facts> {
    body.eat("at least");
    let needs = Some(body.number_before(",")?);
    let have = body.eat("but was applied to a value of rank").then(|| body.last_number()).flatten();
    Some(Facts { needs, have, is_partial: have.is_none(), ..Facts::of("spec_rank") })
}

fn shard_map_rank(body: Cursor) -> Facts {
    let number = |before, after| body.near(SENTENCE).after(before)?.number_before(after);
    let (needs, have) = (number("which has length", ","), number("which has rank", "(and"));
    Facts { needs, have, is_partial: have.is_none(), ..Facts::of("spec_rank") }
}

fn explain_rank(facts: &Facts) -> Option<Diagnostic> {
    let (have, needs) = (facts.have?, facts.needs?);
    let message = format!("the sharding is for {}, but the array has {have}", counted(needs, "dimension"));
    let diagnostic = advice::error(facts.kind, message);
    let first = match have {
        0 => "give a scalar the empty spec, `P()`".to_owned(),
        _ if have < needs => format!("shorten the spec to {}; a `None` counts as one", counted(have, "entry")),
        _ => {
            "reshape the `PositionalSharding` to the array's rank, or use a `NamedSharding`, whose spec may be shorter"
                .to_owned()
        }
    };
    Some(with_first_hints(diagnostic, &[&first]))
}
