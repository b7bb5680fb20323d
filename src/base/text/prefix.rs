//! What quoting, prompts and loggers put before a line.

/// No prefix is looked for past this many bytes, which keeps a long line cheap.
const LONGEST: usize = 160;
const LEVELS: [&str; 7] = ["INFO", "WARNING", "WARN", "ERROR", "DEBUG", "CRITICAL", "FATAL"];

/// Whether most lines start with srun's `3:`. One line alone does not tell that from a key of a dictionary.
pub(super) fn has_ranks(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !line.trim_ascii().is_empty()).take(200);
    lines().filter(|line| after_rank(without_known_prefixes(line, false)).is_some()).count() * 2 >= lines().count()
}

fn after_rank(text: &str) -> Option<&str> {
    after_digits(text.trim_ascii_start())?.strip_prefix(':').filter(|rest| ends_word(rest))
}

/// The line without its stack of prefixes. Indentation after the last one stays.
pub(super) fn without_known_prefixes(mut line: &str, mut has_rank: bool) -> &str {
    for depth in 0..12 {
        let text = line.trim_ascii_start();
        let head = &text[..text.floor_char_boundary(LONGEST)];
        let rank = || after_rank(head).filter(|_| std::mem::take(&mut has_rank));
        let Some(rest) = after_prefix(head, depth > 0).or_else(rank) else { break };
        line = &text[head.len() - rest.len()..];
        line = line.strip_prefix(' ').unwrap_or(line);
    }
    line
}

/// `follows_another` admits the parts that are a prefix only behind a time or a level.
fn after_prefix(text: &str, follows_another: bool) -> Option<&str> {
    let known = match text.as_bytes().first()? {
        b'>' => Some(text.trim_start_matches('>')),
        b'$' | b'%' => text.get(1..).filter(|rest| ends_word(rest)),
        b'-' | b'|' if follows_another => text.get(1..).filter(|rest| rest.starts_with(' ') && !text.contains("  ")),
        b'0'..=b'9' => after_time(text),
        b'[' => after_tag(text),
        b'(' => text.split_once(')').filter(|(tag, _)| tag.contains("pid=")).map(|(_, rest)| rest),
        b'A'..=b'Z' => after_level(text).or_else(|| after_syslog(text)).or_else(|| after_cell_number(text)),
        b's' if follows_another => text.strip_prefix("stdout F").or_else(|| text.strip_prefix("stderr F")),
        _ => None,
    };
    known.or_else(|| after_prompt_or_service(text))
}

fn ends_word(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\t'])
}

fn after_digits(text: &str) -> Option<&str> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    (digits > 0).then(|| &text[digits..])
}

/// Whether the text starts like the pattern, in which `0` stands for any digit.
fn starts_like(text: &str, pattern: &str) -> bool {
    let fits = |(b, wanted): (u8, u8)| if wanted == b'0' { b.is_ascii_digit() } else { b == wanted };
    text.len() >= pattern.len() && text.bytes().zip(pattern.bytes()).all(fits)
}

fn after_time(text: &str) -> Option<&str> {
    let date = ["0000-00-00", "0000/00/00", "00/00/0000", "00-00"].into_iter().find(|date| starts_like(text, date));
    let time = date.map_or(Some(text), |date| text[date.len()..].strip_prefix([' ', 'T', ':', '_']))?;
    let length = time.bytes().take_while(|b| b.is_ascii_digit() || b":.,+-Z".contains(b)).count();
    // A time before a comma is a cell of CSV.
    let is_prefix = starts_like(time, "00:00:00") && !time[..length].ends_with(',') && ends_word(&time[length..]);
    is_prefix.then(|| &time[length..])
}

/// `[rank0]:`, `[pod/name]`, `[2025-01-01 10:00:00]` and MPI's `[1,0]<stdout>:`, but no list.
fn after_tag(text: &str) -> Option<&str> {
    let (tag, rest) = text[1..].split_once(']')?;
    let is_content = tag.trim_ascii().is_empty()
        || tag.contains(['[', '(', '{', '"', '\'', '='])
        || [", ", "PU:", "pu:", "Op:", "/job:", "xla:"].iter().any(|mark| tag.contains(mark));
    let ends = ["<stdout>:", "<stderr>:", ":"].iter().find_map(|end| rest.strip_prefix(end));
    ends.or((ends_word(rest) || rest.starts_with('[')).then_some(rest)).filter(|_| !is_content)
}

/// Python's `INFO:name:`, glog's `I0706 16:47:04.9 12 file.cc:5]`, TensorFlow's `I file.cc:5]` and pytest's `E`.
fn after_level(text: &str) -> Option<&str> {
    if let Some(rest) = LEVELS.iter().find_map(|level| text.strip_prefix(level)) {
        let Some(rest) = rest.strip_prefix(':') else { return ends_word(rest).then_some(rest) };
        let logger = rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || b"._".contains(b)).count();
        return Some(rest[logger..].strip_prefix(':').unwrap_or(rest));
    }
    let rest = text.strip_prefix(['I', 'W', 'E', 'F'])?;
    let glog = rest.split_once(']').filter(|(head, _)| {
        let has_line = head.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(':');
        has_line && (starts_like(head, "0000") || head.strip_prefix(' ').is_some_and(|file| !file.contains(' ')))
    });
    glog.map(|(_, rest)| rest).or_else(|| text.strip_prefix("E  "))
}

/// `Mar  3 04:05:06 host program[812]:`
fn after_syslog(text: &str) -> Option<&str> {
    let rest = after_digits(text.get(3..)?.strip_prefix(' ')?.trim_ascii_start())?.strip_prefix(' ')?;
    let (_host, rest) = after_time(rest)?.trim_ascii_start().split_once(' ')?;
    let (program, _) = rest.split_once(' ').unwrap_or((rest, ""));
    program.ends_with(':').then(|| &rest[program.len()..])
}

/// A notebook's `In [5]:` and `Out[5]:`.
fn after_cell_number(text: &str) -> Option<&str> {
    after_digits(text.strip_prefix("In [").or_else(|| text.strip_prefix("Out["))?)?.strip_prefix("]:")
}

/// `me@box:~$`, `(base) [me@box work]$` and Compose's `train_1  |`.
fn after_prompt_or_service(text: &str) -> Option<&str> {
    let at = memchr::memchr3(b'$', b'#', b'|', text.as_bytes())?;
    let (head, rest) = (&text[..at], &text[at + 1..]);
    let is_prefix = if text.as_bytes()[at] == b'|' {
        let name = head.trim_ascii_end();
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        stem.len() < name.len() && stem.ends_with(['-', '_']) && !name.contains(' ') && !name.starts_with("mlx")
    } else {
        head.contains('@') && !head.ends_with(' ') && head.split(' ').count() <= 3
    };
    (is_prefix && ends_word(rest)).then_some(rest)
}
