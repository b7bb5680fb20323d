//! Looks through the lines that no message explains for errors and for listings of devices.

use itertools::Itertools;
use memchr::memmem::find_iter;

use super::extent::{Extent, is_exception};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::Paste;
use crate::base::wording::{counted, number, quoted};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// A failure that counts even in the traceback of a finding.
    Failure,
    Listing,
    /// Python's words between two exceptions of one chain.
    Link,
    Traceback,
}

/// Signs that may stand anywhere in a line. Each costs a pass over the text.
const WITHIN: [(&str, Sign); 8] = [
    ("ut of memory", Sign::Failure),
    ("OOM when", Sign::Failure),
    ("CUDA_ERROR_", Sign::Failure),
    ("(core dumped)", Sign::Failure),
    ("Device(id=", Sign::Listing),
    ("Device(name=", Sign::Listing),
    ("above exception", Sign::Link),
    ("Traceback (most", Sign::Traceback),
];
pub(super) const FAILURE_STARTS: [&str; 3] = ["Segmentation fault", "Fatal Python error", "Check failed"];
const LISTING_STARTS: [&str; 12] = [
    "| NVIDIA-SMI",
    "GPU 0: NVIDIA",
    "GPU 0: Tesla",
    "GPU0\t",
    "GPU0  ",
    "==============NVSMI",
    "<nvidia_smi_log",
    "index, name",
    "[name: \"/device:",
    "nvidia.com/gpu:",
    "NodeName=",
    "GPU[0]",
];
/// What TensorFlow and XLA log as errors in runs that go well.
const HARMLESS: [&str; 5] =
    ["Unable to register cu", "is not a failure", "layout failed", "slow_operation_alarm.cc", "cuda_timer.cc"];
/// An exception with these words, or one that ends in a colon, has its real message in later lines.
const WRAPPERS: [&str; 3] = ["root error(s) found", "Exception encountered when", "Restoring from checkpoint failed"];
/// How many lines, stack frames aside, may lie between such an exception and its message.
const WRAPPER_REACH: u8 = 6;
const NARROWEST_TERMINAL: usize = 60;

/// `logged` is the same text as `paste`, but with its log prefixes.
pub(super) fn warnings(logged: &Paste, paste: &Paste, extents: &[Extent]) -> Vec<Diagnostic> {
    let text = paste.text();
    let found = WITHIN.iter().map(|&(words, sign)| find_iter(text.as_bytes(), words).map(move |at| (at, sign)));
    let mut found = found.kmerge().peekable();
    let mut extents = extents.iter().peekable();
    let (mut errors, mut listing) = (Errors::default(), None);
    let (mut end, mut previous, mut width) = (0, "", 0);
    for (line, whole) in text.split('\n').zip(logged.text().split('\n')) {
        let (start, words) = (end, line.trim_ascii());
        end += line.len() + 1;
        let sign = found.peeking_take_while(|&(at, _)| at < end).map(|(_, sign)| sign).min();
        while extents.next_if(|extent| extent.lines.end <= start).is_some() {}
        let is_frame = line.starts_with([' ', '\t']) || words.starts_with("File ") || previous.starts_with("File ");
        // A line that a terminal wrapped goes on in one of the same length, which has no prefix.
        let goes_on = std::mem::replace(&mut width, whole.len()) == line.len() && line.len() >= NARROWEST_TERMINAL;
        if goes_on && errors.follows_title && !is_exception(words) {
            errors.reach = WRAPPER_REACH;
        }
        let is_harmless = || HARMLESS.iter().any(|words| whole.contains(words));
        let is_logged_error =
            || !is_frame && has_error_level(&whole.as_bytes()[..whole.len().saturating_sub(line.len())]);
        match sign.or_else(|| sign_at_start(words)) {
            _ if words.is_empty() => continue,
            _ if extents.peek().is_some_and(|extent| extent.lines.start <= start) => errors.message(),
            Some(Sign::Link) => errors.is_linked = true,
            Some(Sign::Traceback) => errors.traceback(),
            // A fatal message aborts its program.
            Some(Sign::Failure) if errors.is_explained && words.contains("Aborted") => {}
            Some(Sign::Failure) if !is_harmless() => errors.failure(start),
            _ if is_exception(words) => errors.error(start, words, false),
            _ if is_logged_error() && !is_harmless() => errors.error(start, words, true),
            Some(Sign::Listing) => listing = listing.or(Some(start)),
            _ => errors.other_line(is_frame),
        }
        previous = words;
    }
    let line = |at: usize| number(paste.line_numbers([at])[0]);
    let quote = |at: usize| quoted(text[at..].lines().next().unwrap_or_default().trim_ascii());
    let errors = errors.lines.split_first().map(|(&first, others)| {
        let mut message = format!("line {} looks like an error that is not understood: {}", line(first), quote(first));
        if let Some(&last) = others.last() {
            let others = counted(others.len(), "more such line");
            message += &format!("; the text has {others}, up to line {}: {}", line(last), quote(last));
        }
        Diagnostic::warning("unread_error", message).hint("read it yourself: it may be the real cause")
    });
    let listing = listing.map(|at| {
        let message = format!("line {} looks like a listing of devices, which was not read: {}", line(at), quote(at));
        Diagnostic::warning("unread_listing", message).hint("give it as the machine to look at")
    });
    errors.into_iter().chain(listing).collect()
}

/// The lines that look like errors, without those that are in one chain of exceptions with a known message.
#[derive(Default)]
struct Errors {
    lines: Vec<usize>,
    /// The lines from this index on are of the present chain, which a message may yet explain.
    settled: usize,
    is_explained: bool,
    /// The next exception is of the same chain.
    is_linked: bool,
    /// For how many more lines the last exception may go on.
    reach: u8,
    /// The line before was a logger's error, which may be the title of a traceback.
    follows_title: bool,
}

impl Errors {
    fn error(&mut self, at: usize, line: &str, is_title: bool) {
        self.go_on_or_begin();
        self.lines.extend((!self.is_explained).then_some(at));
        if line.ends_with(':') || WRAPPERS.iter().any(|words| line.contains(words)) {
            self.reach = WRAPPER_REACH;
        }
        self.follows_title = is_title;
    }

    fn message(&mut self) {
        self.go_on_or_begin();
        self.lines.truncate(self.settled);
        self.is_explained = true;
    }

    fn failure(&mut self, at: usize) {
        self.go_on_or_begin();
        self.lines.push(at);
        self.settled = self.lines.len();
    }

    fn traceback(&mut self) {
        self.is_linked |= std::mem::take(&mut self.follows_title);
        self.reach = 0;
    }

    fn other_line(&mut self, is_frame: bool) {
        self.reach = self.reach.saturating_sub(u8::from(!is_frame));
        self.follows_title = false;
    }

    fn go_on_or_begin(&mut self) {
        if !self.is_linked && self.reach == 0 {
            (self.settled, self.is_explained) = (self.lines.len(), false);
        }
        (self.is_linked, self.reach, self.follows_title) = (false, 0, false);
    }
}

fn sign_at_start(line: &str) -> Option<Sign> {
    if line == "Killed" || FAILURE_STARTS.iter().any(|start| line.starts_with(start)) {
        return Some(Sign::Failure);
    }
    LISTING_STARTS.iter().any(|start| line.starts_with(start)).then_some(Sign::Listing)
}

/// Whether a log's prefix has `ERROR`, `FATAL`, glog's `E0706` or TensorFlow's `E file.cc:5]`.
pub(super) fn has_error_level(prefix: &[u8]) -> bool {
    memchr::memchr2_iter(b'E', b'F', prefix).any(|at| {
        let rest = &prefix[at + 1..];
        let is_glog = rest.get(..5).is_some_and(|date| date[..4].iter().all(u8::is_ascii_digit) && date[4] == b' ');
        let file = rest.strip_prefix(b" ").and_then(|rest| rest.split(|&byte| byte == b' ').next());
        let is_tensorflow = file.is_some_and(|file| file.ends_with(b"]") && !file.contains(&b'['));
        let starts_word = !prefix[..at].last().is_some_and(u8::is_ascii_alphanumeric);
        starts_word && (is_glog || is_tensorflow || rest.starts_with(b"RROR") || rest.starts_with(b"ATAL"))
    })
}
