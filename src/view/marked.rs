//! A text as the page shows it: numbered lines, in stretches that were read or were not.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::text::{LinesRead, decode};
use crate::base::wording::{counted, printable};

/// Of a longer stretch, the first and the last lines are shown.
const MOST_READ_LINES: usize = 200;
const MOST_UNREAD_LINES: usize = 12;
const LONGEST_LINE: usize = 2_000;
const MOST_BYTES: usize = 48 << 10;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stretch {
    pub is_read: bool,
    /// Each with its number. One without a number says what is left out.
    pub lines: Vec<(Option<u32>, String)>,
}

/// Without `read`, every line counts as read. Blank lines are skipped.
pub(crate) fn stretches(content: &[u8], read: Option<&LinesRead>) -> Vec<Stretch> {
    let text = decode(content);
    let numbered = (1..).zip(text.lines()).filter(|(_, line)| !line.trim_ascii().is_empty());
    let (mut stretches, mut size) = (Vec::new(), 0);
    for (is_read, lines) in &numbered.chunk_by(|&(number, _)| read.is_none_or(|read| read.contains(number))) {
        let lines = Vec::from_iter(lines);
        if size > MOST_BYTES {
            let rest = format!("… the text goes on from line {}", lines[0].0);
            stretches.push(Stretch { is_read, lines: vec![(None, rest)] });
            break;
        }
        let (head, tail) = ends(&lines, if is_read { MOST_READ_LINES } else { MOST_UNREAD_LINES });
        let skipped = lines.len() - head.len() - tail.len();
        let gap = (skipped > 0).then(|| (None, format!("… {}", counted(skipped, "more line"))));
        let lines = Vec::from_iter(head.iter().map(shown).chain(gap).chain(tail.iter().map(shown)));
        size += lines.iter().map(|line| line.1.len()).sum::<usize>();
        stretches.push(Stretch { is_read, lines });
    }
    stretches
}

fn ends<T>(lines: &[T], most: usize) -> (&[T], &[T]) {
    if lines.len() <= most { (lines, &[]) } else { (&lines[..most / 2], &lines[lines.len() - most / 2..]) }
}

fn shown(&(number, line): &(u32, &str)) -> (Option<u32>, String) {
    let (start, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
    let more = if rest.is_empty() { String::new() } else { format!(" … {}", counted(rest.len(), "more byte")) };
    (Some(number), start.split('\t').map(printable).join("\t") + &more)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn a_read_line_deep_in_a_log_is_shown_with_its_number() {
        let log = "step\n".repeat(9_000) + "\nthe error\nstep\n";
        let read = LinesRead { lines: vec![[9_002, 9_002]], ..LinesRead::default() };
        let [before, error, after] = &stretches(log.as_bytes(), Some(&read))[..] else { panic!("other stretches") };
        assert_eq!((before.is_read, before.lines.len(), &*before.lines[6].1), (false, 13, "… 8,988 more lines"));
        assert_eq!(*error, Stretch { is_read: true, lines: vec![(Some(9_002), "the error".to_owned())] });
        assert_eq!(after.lines[0].0, Some(9_003));
    }
}
