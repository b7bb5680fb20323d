//! Text that was carried as a string inside other text.

use super::{Paste, line_breaks};

/// How JSON, Python's `repr`, syslog and HTML spell characters of a message that they carry.
const ESCAPES: [(&str, &str); 17] = [
    ("\\r\\n", "\n"),
    ("\\\\n", "\n"),
    ("\\n", "\n"),
    ("\\t", "\t"),
    ("\\'", "'"),
    ("\\\"", "\""),
    ("\\/", "/"),
    ("\\u0027", "'"),
    ("\\u003e", ">"),
    ("\\u003c", "<"),
    ("\\u0009", "\t"),
    ("#012", "\n"),
    ("#011", "\t"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&#x27;", "'"),
];

impl Paste<'_> {
    /// With its escapes undone. A line that an escape begins has the number of the line that held it.
    pub(crate) fn unescaped(self) -> Self {
        let text = self.text();
        let (mut result, mut copied) = (String::new(), 0);
        let (mut index, mut numbers) = (0, vec![self.number(0)]);
        let mut copy = |result: &mut String, part: &str, plain: &str| {
            let breaks = line_breaks(part.as_bytes());
            numbers.extend((index + 1..=index + breaks).map(|index| self.number(index)));
            index += breaks;
            numbers.extend((plain == "\n").then(|| self.number(index)));
            result.extend([part, plain]);
        };
        for at in memchr::memchr3_iter(b'\\', b'#', b'&', text.as_bytes()) {
            let is_here = |(spelling, _): &&(&str, &str)| at >= copied && text[at..].starts_with(spelling);
            if let Some((spelling, plain)) = ESCAPES.iter().find(is_here) {
                copy(&mut result, &text[copied..at], plain);
                copied = at + spelling.len();
            }
        }
        if copied == 0 {
            return self;
        }
        copy(&mut result, &text[copied..], "");
        Self { text: result.into(), numbers, ..self }
    }
}
