//! The `name` command.

use serde_json::json;

use super::{Terminal, Verdict};
use crate::base::diagnostic::Result;
use crate::machine::device::DeviceName;

/// Check a TensorFlow device name and print its canonical form
#[derive(clap::Args)]
#[command(after_help = "Example:\n  device-explorer name /job:worker/gpu:1")]
pub(super) struct Args {
    /// A whole or partial device name
    #[arg(allow_hyphen_values = true)]
    spec: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, out: &mut Terminal) -> Result<Verdict> {
    let parsed = args.spec.parse::<DeviceName>();
    let name = parsed.clone().unwrap_or_default();
    match &parsed {
        _ if args.json => out.json(&json!({
            "valid": parsed.is_ok(),
            "job": name.job,
            "replica": name.replica,
            "task": name.task,
            "type": name.device_type,
            "id": name.id,
            "canonical": parsed.as_ref().ok(),
            "error": parsed.as_ref().err(),
        })),
        Ok(_) => print_parts(&name, out),
        Err(problem) => out.diagnostic(problem),
    }
    Ok(Verdict::of(parsed.is_ok()))
}

fn print_parts(name: &DeviceName, out: &mut Terminal) {
    out.headline(&match name {
        _ if name.is_empty() => "A valid name that asks for nothing, so any device fits.".to_owned(),
        _ if name.is_full() => format!("{name} is a valid name of one device."),
        _ => format!("{name} is a valid partial name: TensorFlow chooses the parts that are not set."),
    });
    out.blank();
    let number = |part: Option<i32>| part.map(|number| number.to_string());
    let parts = [name.job.clone(), number(name.replica), number(name.task), name.device_type.clone(), number(name.id)];
    let row = parts.map(|part| part.unwrap_or_else(|| "any".to_owned()));
    out.table(&["job", "replica", "task", "type", "id"], [row.to_vec()]);
}
