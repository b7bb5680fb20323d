//! Warns of lines that were not used and yet seem to matter.

use super::fault::{CUT, tells_of_cut};
use super::listing::Found;
use super::scan;
use crate::base::diagnostic::Diagnostic;
use crate::base::sort::Sort as _;
use crate::base::text::{LinesRead, Paste};
use crate::base::wording::{counted, number, quoted};

/// Words that give a kind of line away.
struct Sign {
    kind: &'static str,
    /// What such a line does.
    says: &'static str,
    hint: &'static str,
    words: &'static [&'static str],
}

pub(super) const RAY_MARK: &str = "x across cluster]";
pub(super) const RAY_FOLDS: &str = "Ray folds lines that are alike; run the job with RAY_DEDUP_LOGS=0";

const SIGNS: [Sign; 4] = [
    Sign {
        kind: "gpu_lost",
        says: "says that nvidia-smi could not reach a GPU, which is not listed",
        hint: "`dmesg | grep Xid` tells why",
        words: &["Unable to determine the device handle for "],
    },
    Sign {
        kind: "unread_listing",
        says: "looks like part of a listing, but was not read",
        hint: "give that listing by itself to see why",
        words: &[
            "| NVIDIA-SMI ",
            "(UUID: GPU-",
            "CPU Affinity",
            "memory.total [",
            "Attached GPUs",
            "<nvidia_smi_log",
            "<topology",
            "<system version",
            "Package L#0",
            "ROCm System Management",
            "3D controller",
            " GRES",
            "|GRES",
            "Gres=gpu",
            "Allocatable:",
            "Device(id=",
            "alDevice(name",
            "Created device /",
            "tf.devices",
            "\"cluster\":",
            "{\"format\":",
        ],
    },
    Sign {
        kind: "unread_error",
        says: "looks like an error, so devices or hosts may be missing",
        hint: "if the line comes from a command that should have listed devices, mend that and run it again",
        words: &[
            "NVIDIA-SMI has failed",
            "Failed to initialize NVML",
            "No devices were found",
            "fallen off the bus",
            "command not found",
            "ssh: ",
            "ssh exited",
            "command timeout",
            "Connection refused",
            "Connection timed out",
            "No route to host",
            "exited with code 1",
            "exited with code 2",
            "Permission denied",
            "run: error",
            "[FAILURE]",
            "Error from server",
            "Error: ",
        ],
    },
    Sign {
        kind: "unread_hosts",
        says: "stands for lines that Ray folded into one, so hosts may be missing",
        hint: RAY_FOLDS,
        words: &[RAY_MARK],
    },
];

/// How many lines above a last line are held against it, and how much of each.
const LINES_ABOVE: usize = 64;
const SHAPE_LENGTH: usize = 8;

pub(super) fn warnings(paste: &Paste, read: &LinesRead, found: &Found) -> Vec<Diagnostic> {
    // A host that is left out has had its warning, and so has a listing that is cut short.
    let lacks_host = found.notes.iter().any(|note| note.kind == "host_missing");
    let is_cut = found.notes.iter().any(tells_of_cut);
    let is_said = |sign: &&Sign| match sign.kind {
        "unread_listing" => lacks_host || is_cut,
        "unread_error" => lacks_host,
        _ => false,
    };
    let signs = SIGNS.iter().filter(|sign| !is_said(sign)).filter_map(|sign| sign.warning(paste, read));
    signs.chain(half_line(paste, read).filter(|_| !is_cut && !lacks_host)).collect()
}

impl Sign {
    fn warning(&self, paste: &Paste, read: &LinesRead) -> Option<Diagnostic> {
        let text = paste.text();
        let mut offsets = Vec::from_iter(self.words.iter().flat_map(|it| scan::around(text, it).map(|it| it.0.len())));
        offsets.small_sort();
        let mut lines = Vec::from_iter(paste.line_numbers(offsets.iter().copied()).into_iter().zip(offsets));
        lines.dedup_by_key(|(line, _)| *line);
        // The signs of a lost GPU and of Ray's folding may stand on a line that was used.
        lines.retain(|&(line, _)| !read.contains(line) || matches!(self.kind, "gpu_lost" | "unread_hosts"));
        let &(line, offset) = lines.first()?;
        let more = (lines.len() > 1).then(|| format!(" (and {})", counted(lines.len() - 1, "more such line")));
        let words = quoted(scan::line_of(text, &text[offset..]).trim_ascii());
        let message = format!("line {} {}: {words}{}", number(line), self.says, more.unwrap_or_default());
        Some(Diagnostic::warning(self.kind, message).hint(self.hint))
    }
}

/// A last line without an end, which was not used though it starts as the lines of the listing just above it do.
fn half_line(paste: &Paste, read: &LinesRead) -> Option<Diagnostic> {
    let text = paste.text();
    let last = text.rsplit('\n').next().filter(|line| !line.trim_ascii().is_empty())?;
    let above = Vec::from_iter(text[..text.len() - last.len()].trim_ascii_end().rsplit('\n').take(LINES_ABOVE));
    let offsets = above.iter().rev().chain([&last]).map(|line| line.as_ptr().addr() - text.as_ptr().addr());
    let numbers = paste.line_numbers(offsets);
    let [.., before, line] = numbers[..] else { return None };
    // Nothing is left of a prompt alone.
    let start = Some(shape(last)).filter(|start| !start.is_empty())?;
    let mut used = above.iter().rev().zip(&numbers).filter(|(_, line)| read.contains(**line));
    let is_half = read.contains(before) && !read.contains(line) && used.any(|(it, _)| shape(it).starts_with(&start));
    is_half.then(|| {
        let message = format!("line {}: it is cut short: the text ends in {}", number(line), quoted(last.trim_ascii()));
        Diagnostic::warning(CUT, message).hint("devices may be missing; paste all of the listing")
    })
}

/// The start of a line without its prefixes and blanks, and with a 0 for each number.
fn shape(line: &str) -> Vec<u8> {
    let line = Paste::new(scan::head(line, 400).as_bytes()).undecorated();
    let bytes = line.text().bytes().filter(|b| !b.is_ascii_whitespace());
    let mut shape = Vec::from_iter(bytes.map(|b| if b.is_ascii_digit() { b'0' } else { b }));
    shape.dedup_by(|a, b| (*a, *b) == (b'0', b'0'));
    shape.truncate(SHAPE_LENGTH);
    shape
}
