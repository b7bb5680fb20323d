//! What may be passed on of a text: the lines that were read. Each excerpt is read again, and must say the same.

use super::detect::open_listings;
use crate::analysis::diagnose::{Diagnosis, diagnose};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{LinesRead, decode};
use crate::machine::snapshot::Snapshot;

/// Names, each with what is passed on under it.
pub(crate) type Excerpts = Vec<(String, Vec<u8>)>;

/// Each listing's name and the lines that `snapshot` was read from. Where those do not give it again, as when it warns
/// of a line that was not read, it is the saved snapshot: that has the warning, and not the line.
pub(crate) fn of_listings(files: &[(&str, &[u8])], snapshot: &Snapshot) -> Excerpts {
    if snapshot.read.len() == files.len() {
        let cut = |(&(name, content), read): (&(&str, &[u8]), _)| (name.to_owned(), lines(content, read));
        let excerpts = Vec::from_iter(files.iter().zip(&snapshot.read).map(cut));
        let again = open_listings(&Vec::from_iter(excerpts.iter().map(|(name, content)| (&**name, &**content))));
        if again.is_ok_and(|again| Snapshot { read: snapshot.read.clone(), ..again } == *snapshot) {
            return excerpts;
        }
    }
    of_snapshot(snapshot)
}

pub(crate) fn of_snapshot(snapshot: &Snapshot) -> Excerpts {
    vec![(format!("snapshot of {}", snapshot.title), snapshot.to_line().into_bytes())]
}

/// Warnings about unread lines go with those lines.
pub(crate) fn of_log(content: &[u8]) -> Result<Vec<u8>> {
    let whole = diagnose(content, &|_| {})?;
    let excerpt = whole.read.first().map(|read| lines(content, read)).unwrap_or_default();
    let is_same = |again: Diagnosis| (again.findings, again.placements) == (whole.findings, whole.placements);
    if diagnose(&excerpt, &|_| {}).is_ok_and(is_same) {
        return Ok(excerpt);
    }
    Err(Diagnostic::error("no_excerpt", "the lines that were read do not give the same answer by themselves")
        .hint("cut the text down to the error, and give that"))
}

/// The other lines are blank, so that each keeps its number.
fn lines(content: &[u8], read: &LinesRead) -> Vec<u8> {
    let (text, last) = (decode(content), read.lines.last().map_or(0, |stretch| stretch[1]));
    let kept = (1..=last).zip(text.split_inclusive('\n'));
    String::from_iter(kept.map(|(number, line)| if read.contains(number) { line } else { "\n" })).into_bytes()
}

/// A file's name may become its host's, so no two may be alike.
pub(crate) fn unique_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = Vec::new();
    names.for_each(|name| taken.push(unique(name, &taken)));
    taken
}

pub(crate) fn unique(name: &str, taken: &[String]) -> String {
    let numbered = (2..).map(|number: u32| format!("{name} {number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    const MATRIX: &str = "\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tPHB\t X \n";

    fn excerpt(text: &str) -> (String, String) {
        let files = [("a.txt", text.as_bytes())];
        let (name, content) = of_listings(&files, &open_listings(&files).unwrap()).remove(0);
        (name, String::from_utf8(content).unwrap())
    }

    #[test]
    fn unread_lines_go_and_the_others_keep_their_numbers() {
        let text = format!("export HUB_TOKEN=abc123\r\n{MATRIX}export OTHER=def456");
        assert_eq!(excerpt(&text), ("a.txt".to_owned(), format!("\n{MATRIX}")));
        let error = "ValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)\n";
        assert_eq!(of_log(format!("key=abc123\n{error}\nbye\n").as_bytes()).unwrap(), format!("\n{error}").as_bytes());
    }

    #[test]
    fn a_warning_about_an_unread_line_is_passed_on_without_the_other_lines() {
        let (name, saved) = excerpt(&format!("export HUB_TOKEN=abc123\n{MATRIX}Failed to initialize NVML: Unknown\n"));
        assert!(name.starts_with("snapshot of ") && !saved.contains("abc123"), "{name}: {saved}");
        let notes = open_listings(&[("", saved.as_bytes())]).unwrap().notes;
        assert!(notes.iter().any(|note| note.kind == "unread_error"), "{notes:?}");
    }
}
