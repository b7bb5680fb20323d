//! Tells Python from what it prints. A program names the devices that it wants, not those that a machine has.

use crate::base::text::Paste;

/// The text without its statements.
pub(super) fn output(paste: &Paste) -> Paste<'static> {
    let mut depth = 0_usize;
    paste.keeping(|line| {
        let is_code = depth > 0 || starts_statement(line.trim_ascii());
        if is_code {
            depth = (depth + line.matches(['(', '[']).count()).saturating_sub(line.matches([')', ']']).count());
        }
        !is_code
    })
}

fn starts_statement(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.".contains(c));
    match &line[..line.len() - rest.len()] {
        "" => false,
        "import" | "return" | "assert" => true,
        "def" | "with" | "for" | "if" | "elif" | "while" => line.ends_with([':', '(', '[', ',']),
        // A repr such as `Device(…)` starts with a capital.
        name => rest.starts_with(" = ") || rest.starts_with('(') && name.starts_with(char::is_lowercase),
    }
}
