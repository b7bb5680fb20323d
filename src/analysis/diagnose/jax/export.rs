//! A function that JAX exported for one platform, and that TensorFlow or JAX runs on another.

use crate::analysis::diagnose::cursor::Cursor;
use crate::analysis::diagnose::message::{Facts, Message};
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{joined, list};

pub(in crate::analysis::diagnose) const MESSAGES: &[Message] = &[Message {
    kind: "wrong_platform",
    summary: "a function was exported for another platform than the one that runs it",
    phrases: &[
        ("The current platform", |piece, _| in_tensorflow(piece.body)),
        ("was exported for platform", |piece, _| in_jax(piece.body)),
        ("was lowered for platform", |piece, _| in_jax(piece.body)),
    ],
    explain,
}];

/// "CUDA is not among the platforms required by the module: [CPU]", from the op `XlaCallModule`.
fn in_tensorflow(body: Cursor) -> Option<Facts> {
    const REST: &str = "is not among the platforms required by the module";
    let (platform, _) = body.near(128).split(REST)?;
    let platform: String = platform.0.split_ascii_whitespace().collect();
    let mut rest = body.after(REST).filter(|_| platform.bytes().all(|byte| byte.is_ascii_alphanumeric()))?;
    let built_for = rest.eat(":").then(|| rest.names()).flatten().unwrap_or_default();
    let node = rest.resume("[[").then(|| rest.node()).flatten();
    Some(Facts { node, ..facts(Some(platform), built_for) })
}

/// "s '('cpu', 'tpu')' but it is used on '('cuda',)'", or in older versions "'cpu' but it is used on 'cuda'".
fn in_jax(mut body: Cursor) -> Option<Facts> {
    let platforms = |text: &mut Cursor| {
        let names = if text.starts_with("(") { text.names() } else { Some(vec![text.name_until(b"'")?]) };
        names.filter(|names| !names.iter().any(|name| name.contains('{')))
    };
    body.eat("s");
    let built_for = body.eat("'").then(|| platforms(&mut body))??;
    let used_on = body.eat("' but it is used on '").then(|| platforms(&mut body)).flatten();
    let lacking = used_on.into_iter().flatten().find(|platform| !built_for.contains(platform));
    Some(facts(lacking, built_for))
}

fn facts(xla_device: Option<String>, built_for: Vec<String>) -> Facts {
    let is_partial = xla_device.is_none() || built_for.is_empty();
    Facts { xla_device, built_for, is_partial, ..Facts::of("wrong_platform") }
}

fn explain(facts: &Facts) -> Option<Diagnostic> {
    let (here, first) = (facts.xla_device.as_ref()?, facts.built_for.first()?);
    let all = joined(facts.built_for.iter().chain([here]).map(|name| format!("'{}'", name.to_ascii_lowercase())), ", ");
    let built_for = list(&facts.built_for, "and");
    let problem =
        Diagnostic::error(facts.kind, format!("the function was exported for {built_for} only, but is run on {here}"));
    // TensorFlow prints platforms in capitals.
    if !here.starts_with(char::is_uppercase) {
        let again = format!("export it again with `jax.export.export(f, platforms=({all}))`");
        return Some(problem.hint(again).hint(format!("or call it with arrays that are on {first}")));
    }
    let elsewhere = if facts.built_for.iter().any(|name| name == "CPU") {
        "or load and call it under `tf.device('/CPU:0')`, or hide the GPUs with `CUDA_VISIBLE_DEVICES=-1`".to_owned()
    } else {
        format!(
            "or run it where TensorFlow has a {first} device; `tf.config.list_physical_devices()` shows what it has"
        )
    };
    Some(
        problem
            .hint(format!("convert it again with `jax2tf.convert(f, native_serialization_platforms=({all}))`"))
            .hint(elsewhere),
    )
}
