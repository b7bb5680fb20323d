//! Says what a file is when it is no listing of devices.

use super::scan;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text;
use crate::base::wording::quoted;

const TRY_A_LISTING: &str = "give what one of these prints: `nvidia-smi`, `nvidia-smi topo -m`, `jax.devices()`, `tf.config.list_logical_devices()`";
const FIX_THE_DRIVER: &str = "run it again once the driver works; a reboot often reloads it";
const DIAGNOSE: &str = "`device-explorer diagnose` explains errors and logs";
const USE_HWLOC: &str = "`lstopo --of xml` and `device-explorer snapshot` describe the same machine";

/// A telling piece of text, what it shows, and what to do.
const SIGNS: [(&str, &str, &str); 12] = [
    ("git-lfs.github.com/spec", "it is a Git LFS pointer, not the file itself", "run `git lfs pull`"),
    ("Failed to initialize NVML", "nvidia-smi could not reach the driver, so it listed nothing", FIX_THE_DRIVER),
    ("NVIDIA-SMI has failed", "nvidia-smi could not reach the driver, so it listed nothing", FIX_THE_DRIVER),
    ("No devices were found", "nvidia-smi found no GPU", "`lspci | grep -i nvidia` shows whether there is one"),
    ("<graphs", "it is NCCL's graph file, not its topology", "set NCCL_TOPO_DUMP_FILE, not NCCL_GRAPH_DUMP_FILE"),
    ("ROCm System Management", "rocm-smi's format is not read", USE_HWLOC),
    (" controller: ", "lspci's format is not read", USE_HWLOC),
    ("Package L#0", "lstopo's text format is not read", "run `lstopo --of xml`"),
    (
        "\"default_device\"",
        "it is a report in a format that is not read back",
        "`device-explorer snapshot` saves a source",
    ),
    ("Traceback (most recent", "it is an error that lists no devices", DIAGNOSE),
    ("Executing op ", "it is a placement log that lists no devices", DIAGNOSE),
    ("Colocation Debug Info", "it is an error that lists no devices", DIAGNOSE),
];

fn refusal(message: impl Into<String>, hint: &str) -> Diagnostic {
    Diagnostic::error("unknown_format", message).hint(hint)
}

/// Looks only at the start, so that a large binary file is not decoded.
pub(super) fn check_is_text(bytes: &[u8]) -> Result<()> {
    let head = &bytes[..bytes.len().min(4096)];
    let text = text::decode(head);
    let is_odd = |c: &char| *c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
    if text.chars().filter(is_odd).count() * 16 <= text.len() && !head.starts_with(b"PK\x03\x04") {
        return Ok(());
    }
    Err(match head {
        [0x1f, 0x8b, ..] | [b'P', b'K', ..] => refusal("it is a zip or gzip archive, not text", "unpack it first"),
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, ..] => refusal("it is an image, not text", "paste the text itself"),
        _ => refusal("it is binary, not a listing of devices", TRY_A_LISTING),
    })
}

pub(super) fn explain(text: &str) -> Diagnostic {
    let text = text.trim();
    if let Some((_, message, hint)) = SIGNS.iter().find(|(sign, ..)| scan::find(text, sign).is_some()) {
        refusal(*message, hint)
    } else if text.is_empty() {
        refusal("it is empty", TRY_A_LISTING)
    } else if text.ends_with("[]") {
        let hint = "the program saw no GPU; `nvidia-smi` shows whether the machine has one";
        refusal("the list is empty, so it names no device", hint)
    } else {
        let start = quoted(scan::until(scan::head(text, 60), &['\n']));
        refusal(format!("it is in no format that describes devices; it starts with {start}"), TRY_A_LISTING)
    }
}
