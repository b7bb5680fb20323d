//! `pmap` over more rows than there are devices.

use super::{sizes, with_device_check};
use crate::analysis::diagnose::cursor::Cursor;
use crate::analysis::diagnose::message::{Facts, Message};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{counted, number};

pub(in crate::analysis::diagnose) const MESSAGES: &[Message] = &[Message {
    kind: "mesh_device_count",
    summary: "pmap needs more devices than there are",
    phrases: &[
        ("compiling computation", |piece, _| too_few(piece.body.near(512).after("that requires")?)),
        ("pmapped function requires", |piece, _| too_few(piece.body.near(512))),
    ],
    explain,
}];

/// "N logical devices, but only M XLA devices are available". Nested in `jit` or `pmap`, it has other nouns.
fn too_few(mut text: Cursor) -> Option<Facts> {
    let needs = ["logical devices", "replicas", "local devices"].iter().find_map(|noun| text.number_before(noun))?;
    let mut rest = text.after("but only").unwrap_or_default();
    let have = rest.number_before("XLA").or_else(|| rest.number_before("are available"));
    Some(Facts {
        have,
        shape: vec![needs.try_into().ok()?],
        is_partial: have.is_none(),
        ..Facts::of("mesh_device_count")
    })
}

fn explain(facts: &Facts) -> Option<Diagnostic> {
    let (have, needs) = (facts.have?, sizes(facts)?[0]);
    let message = format!(
        "pmap needs {}, one for each row of the axes that it maps, but JAX has {}",
        counted(needs, "device"),
        number(have)
    );
    let problem = Diagnostic::error(facts.kind, message)
        .hint("reshape the arguments so that the mapped axis has `jax.local_device_count()` rows, and use `jax.vmap` for the rest")
        .hint(format!("to try it on a CPU, set `JAX_PLATFORMS=cpu XLA_FLAGS=--xla_force_host_platform_device_count={needs}` before JAX starts"));
    Some(with_device_check(problem, have))
}
