//! For tests: what terminals, log collectors and chat do to a text.

use proptest::prelude::*;
use proptest::sample::select;

#[derive(Debug)]
pub(crate) struct Mess {
    tab: &'static str,
    /// `N` stands for the number of the line.
    prefix: &'static str,
    prompt: &'static str,
    fence: Option<&'static str>,
    line_end: &'static str,
    encoding: u8,
}

const PROMPTS: &[&str] = &[
    "",
    "$ cat listing.txt\n",
    "(base) me@box:~/work$ ./show --all\n",
    "PS C:\\Users\\me> .\\show.exe\n",
    ">>> print(devices)\n",
    "In [7]: devices\n",
    "root@pod-1:/# show\n",
];

pub(crate) fn mess(prefixes: &'static [&'static str]) -> impl Strategy<Value = Mess> {
    let tab = select(&["\t", "    ", " ", "\u{a0}\u{a0}"]);
    let fence = proptest::option::of(select(&["", "text", "console"]));
    (tab, prop_oneof![Just(""), select(prefixes)], select(PROMPTS), fence, select(&["\n", "\r\n"]), 0..4u8).prop_map(
        |(tab, prefix, prompt, fence, line_end, encoding)| Mess { tab, prefix, prompt, fence, line_end, encoding },
    )
}

impl Mess {
    pub(crate) fn apply(&self, text: &str) -> Vec<u8> {
        let line = |(index, line): (usize, &str)| format!("{}{line}\n", self.prefix.replace('N', &index.to_string()));
        let lines = String::from_iter(text.replace('\t', self.tab).lines().enumerate().map(line));
        let text = format!("{}{lines}", self.prompt);
        let text = self.fence.map_or(text.clone(), |language| format!("```{language}\n{text}```\n"));
        let text = text.replace('\n', self.line_end);
        let marked = format!("\u{feff}{text}");
        match self.encoding {
            0 => text.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
