//! MaxText's checks of its parallelism settings, which come before JAX's own and which many projects have copied.

use super::cursor::Cursor;
use super::jax::{MISFIT, with_device_check};
use super::message::{Facts, Message};
use super::pieces::Piece;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, number};

const DEVICES: &str = "mesh_device_count";
const SLICES: &str = "mesh_slice_count";

pub(super) const MESSAGES: &[Message] = &[
    Message {
        kind: DEVICES,
        summary: MISFIT,
        phrases: &[
            ("does not match the product of the", |piece, _| product(piece)),
            ("Unspecified value unable to be determined with the given", |mut piece, _| {
                kind(&mut piece.body).map(Facts::of)
            }),
        ],
        explain: |facts| {
            let problem = explain(facts, "ici", "device")?;
            Some(facts.have.into_iter().fold(problem, with_device_check))
        },
    },
    Message {
        kind: SLICES,
        summary: MISFIT,
        phrases: &[],
        explain: |facts| {
            Some(explain(facts, "dcn", "slice")?.hint("check `num_slices`, and that every slice has joined the job"))
        },
    },
];

fn kind(text: &mut Cursor) -> Option<&'static str> {
    let kinds = [("DCN parallelism", SLICES), ("ICI parallelism", DEVICES), ("parallelism", DEVICES)];
    kinds.into_iter().find(|(words, _)| text.eat(words)).map(|(_, kind)| kind)
}

/// "Number of devices per slice N does not match the product of the ICI parallelism M". JAX's phrase opens it.
fn product(Piece { lead, mut body, .. }: Piece) -> Option<Facts> {
    let mut lead = Cursor(lead);
    lead.eat("per slice");
    let have = lead.number_before("").filter(|_| lead.is_blank())?;
    let kind = kind(&mut body)?;
    // Equal numbers would have raised no error, so the second is cut.
    let shape = Vec::from_iter(body.last_number().filter(|&size| size != have).and_then(|size| size.try_into().ok()));
    Some(Facts { have: Some(have), is_partial: shape.is_empty(), shape, ..Facts::of(kind) })
}

fn explain(facts: &Facts, network: &str, noun: &str) -> Option<Diagnostic> {
    let settings = format!("`{network}_*_parallelism` settings");
    let whole = if facts.kind == DEVICES { "a slice" } else { "the job" };
    let Some(have) = facts.have else {
        let message = format!("the {settings} other than -1 do not divide the number of {noun}s that {whole} has");
        let fix =
            format!("lower them until their product divides the number of {noun}s; the one that is -1 takes the rest");
        return Some(Diagnostic::error(facts.kind, message).hint(fix));
    };
    let message = format!(
        "the {settings} multiply to {}, but {whole} has {}",
        number(*facts.shape.first()?),
        counted(have, noun)
    );
    let fix =
        format!("make them multiply to {have}; one may be -1, and takes what is left if the others divide {have}");
    Some(Diagnostic::error(facts.kind, message).hint(fix))
}
