//! What may be passed on of a text: of a listing its machine, and of a log the lines that were read.

use crate::analysis::diagnose::{Diagnosis, diagnose};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{LinesRead, decode};
use crate::machine::snapshot::Snapshot;

/// A name, and what is passed on under it.
pub(crate) type Excerpt = (String, Vec<u8>);

/// A machine goes without its listings. Even their lines that were read hold more, such as a node's labels.
pub(crate) fn of_snapshot(snapshot: &Snapshot) -> Excerpt {
    (format!("snapshot of {}", snapshot.title), snapshot.to_line().into_bytes())
}

/// The excerpt is read again, and must say the same. Warnings about unread lines go with those lines.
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
    use crate::api::detect::open_listings;
    use crate::base::testing::test;

    const MATRIX: &str = "\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tPHB\t X \n";

    fn shared(listing: &str) -> Snapshot {
        let saved = of_snapshot(&open_listings(&[("a.txt", listing.as_bytes())]).unwrap()).1;
        assert!(!decode(&saved).contains("abc123"), "{}", decode(&saved));
        open_listings(&[("", &saved)]).unwrap()
    }

    #[test]
    fn unread_lines_of_a_log_go_and_the_others_keep_their_numbers() {
        let error = "ValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)\n";
        assert_eq!(of_log(format!("key=abc123\n{error}\nbye\n").as_bytes()).unwrap(), format!("\n{error}").as_bytes());
    }

    #[test]
    fn what_a_reader_passes_over_within_its_format_is_not_passed_on() {
        let node = "Name: n1\nRoles: <none>\nLabels: team=abc123\nCapacity:\n  cpu: 96\n  nvidia.com/gpu: 8\n\
            Allocatable:\n  cpu: 95\n  nvidia.com/gpu: 8\n";
        let slurm =
            "NodeName=n1 CoresPerSocket=8\n   CPUTot=16\n   Gres=gpu:a100:2\n   State=IDLE\n   Comment=abc123\n";
        for text in [node, slurm] {
            assert_eq!(shared(text).hosts, open_listings(&[("a.txt", text.as_bytes())]).unwrap().hosts);
        }
    }

    #[test]
    fn a_warning_about_an_unread_line_is_passed_on_without_the_other_lines() {
        let notes = shared(&format!("export HUB_TOKEN=abc123\n{MATRIX}Failed to initialize NVML: Unknown\n")).notes;
        assert!(notes.iter().any(|note| note.kind == "unread_error"), "{notes:?}");
    }
}
