//! Chooses the graph among the files of a folder or an archive, by their paths alone.

use std::collections::BinaryHeap;

use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::{list, quoted};

/// Best first. The first two are a SavedModel's.
const ENDINGS: [&str; 5] = ["saved_model.pb", "saved_model.pbtxt", ".meta", ".pb", ".pbtxt"];
const OTHER_PROTOBUFS: [&str; 3] = ["fingerprint.pb", "keras_metadata.pb", "saved_model_debug_info.pb"];
const SEPARATORS: [char; 2] = ['/', '\\'];
const MOST_NAMED: usize = 8;

/// Which file was chosen, and among what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    /// Its place among the paths that were given.
    pub index: usize,
    pub path: String,
    /// The number of the version folder that it is in.
    pub version: Option<u64>,
    /// Every version of that model, highest first.
    pub versions: Vec<u64>,
    /// The files that may hold another model.
    pub others: Vec<String>,
}

struct Candidate<'a> {
    index: usize,
    path: &'a str,
    folder: &'a str,
    /// An index into [`ENDINGS`].
    ending: usize,
    /// The folder of versions that it is in, and its number there.
    version: Option<(&'a str, u64)>,
}

/// Takes a SavedModel before a loose graph, then the one nearest to the top, then its highest version, as TensorFlow
/// Serving does. `None` if no path is that of a graph.
///
/// # Errors
/// Fails if `version` is not among the paths.
pub(crate) fn choose_graph(paths: &[&str], version: Option<u64>) -> Result<Option<Choice>> {
    let all = Vec::from_iter(paths.iter().enumerate().filter_map(|(index, path)| Candidate::new(index, path)));
    let wanted = || all.iter().filter(|it| version.is_none() || it.number() == version);
    let Some(best) = wanted().min_by_key(|it| it.rank()) else {
        return version.filter(|_| !all.is_empty()).map_or(Ok(None), |it| Err(no_version(it, &versions(&all, None))));
    };
    // Of `01` and `1`, TensorFlow Serving takes the one that sorts last.
    let order = |it: &&Candidate<'_>| (it.number(), it.folder.to_owned(), ENDINGS.len() - it.ending);
    let chosen = wanted().filter(|it| it.is_version_of(best)).max_by_key(order).unwrap_or(best);
    let others = all.iter().filter(|it| it.index != chosen.index && !it.belongs_to(chosen));
    Ok(Some(Choice {
        index: chosen.index,
        path: chosen.path.to_owned(),
        version: chosen.number(),
        versions: versions(&all, Some(chosen)),
        others: others.map(|it| it.path.to_owned()).collect(),
    }))
}

pub(super) fn is_graph_file(path: &str) -> bool {
    Candidate::new(0, path).is_some()
}

pub(super) fn file_name(path: &str) -> &str {
    split(path).1
}

/// The number that a folder's name stands for. TensorFlow Serving reads it as a decimal `int64`, so `0007` is 7.
pub(crate) fn version_number(name: &str) -> Option<u64> {
    name.trim().parse().ok().filter(|&number| i64::try_from(number).is_ok())
}

pub(super) fn no_version(wanted: u64, versions: &[u64]) -> Diagnostic {
    let setting = [option("model_version")];
    let problem = |found: &str| Diagnostic::error("unknown_version", format!("there is no version {wanted}: {found}"));
    match versions {
        [] => problem("the model has no version folders").hint_naming("leave out {}", &setting),
        _ => problem(&format!("the model has {}", some(versions.iter().map(u64::to_string))))
            .hint_naming("give one of those, or leave out {} for the highest", &setting),
    }
}

impl Choice {
    /// What was chosen among what. `None` where there was nothing to choose.
    pub(crate) fn note(&self) -> Option<Diagnostic> {
        let rest = Vec::from_iter(self.versions.iter().filter(|&&it| Some(it) != self.version));
        let mut message = match self.version {
            None if self.others.is_empty() => return None,
            None => format!("opened {}", quoted(&self.path)),
            Some(version) if rest.is_empty() => format!("opened version {version}, the only one"),
            Some(version) => {
                let highest = if self.versions[0] == version { ", the highest" } else { "" };
                format!(
                    "opened version {version}{highest}; the model also has {}",
                    some(rest.iter().map(|it| it.to_string()))
                )
            }
        };
        if !self.others.is_empty() {
            let file = self.version.map(|_| format!("; its file is {}", quoted(&self.path))).unwrap_or_default();
            message += &format!("{file}, and not {}", some(self.others.iter().map(|path| quoted(path))));
        }
        let mut note = Diagnostic::note("model_chosen", message);
        if let Some(other) = rest.first() {
            note = note.hint_naming("{} opens another version", &[option("model_version").set_to(other.to_string())]);
        }
        Some(if self.others.is_empty() {
            note
        } else {
            note.hint("to open another model, give its file or folder alone")
        })
    }
}

impl<'a> Candidate<'a> {
    fn new(index: usize, path: &'a str) -> Option<Self> {
        let (folder, name) = split(path);
        // macOS adds a `._NAME` file of attributes for each file.
        if name.starts_with("._") || OTHER_PROTOBUFS.contains(&name) {
            return None;
        }
        let ending = ENDINGS.iter().position(|end| name.ends_with(end))?;
        let (base, folder_name) = split(folder);
        Some(Self { index, path, folder, ending, version: version_number(folder_name).map(|number| (base, number)) })
    }

    fn number(&self) -> Option<u64> {
        self.version.map(|(_, number)| number)
    }

    fn is_saved_model(&self) -> bool {
        self.ending < 2
    }

    /// Lower is better. The path comes last so that the order of the files does not matter.
    fn rank(&self) -> (usize, usize, bool, usize, &'a str) {
        (self.ending.max(1), self.path.matches(SEPARATORS).count(), self.version.is_none(), self.ending, self.path)
    }

    fn is_version_of(&self, other: &Self) -> bool {
        let same_base = self.version.zip(other.version).is_some_and(|(own, other)| own.0 == other.0);
        let same_kind = self.is_saved_model() && other.is_saved_model();
        same_base && (same_kind || file_name(self.path) == file_name(other.path))
    }

    /// Whether it is a version of `model`, or one of the files that lie around a SavedModel.
    fn belongs_to(&self, model: &Self) -> bool {
        let is_twin = self.is_saved_model() && self.folder == model.folder;
        let is_asset = self.folder.split(SEPARATORS).any(|name| name == "assets" || name == "assets.extra");
        let is_configuration = self.ending == ENDINGS.len() - 1;
        self.is_version_of(model) || (model.is_saved_model() && (is_twin || is_asset || is_configuration))
    }
}

/// Those of one model or of all, highest first.
fn versions(all: &[Candidate], model: Option<&Candidate>) -> Vec<u64> {
    let members = all.iter().filter(|it| model.is_none_or(|model| it.is_version_of(model)));
    // A heap takes less room in wasm than another instance of the standard sort.
    let mut versions = BinaryHeap::from_iter(members.filter_map(Candidate::number)).into_sorted_vec();
    versions.dedup();
    versions.reverse();
    versions
}

/// The folder and the last name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once(SEPARATORS).unwrap_or(("", path))
}

fn some(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!("{more} more"));
    list(items.take(MOST_NAMED).chain(more), "and")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    const VERSIONS: [&str; 6] = [
        "m/2/saved_model.pb",
        "m/0010/saved_model.pbtxt",
        "m/0010/assets/labels.pb",
        "m/1/saved_model.pb",
        "m/11/fingerprint.pb",
        "m/config.pbtxt",
    ];

    fn chosen(paths: &[&str], version: Option<u64>) -> Choice {
        choose_graph(paths, version).unwrap().unwrap()
    }

    #[test]
    fn the_highest_version_is_taken_by_number() {
        let choice = chosen(&VERSIONS, None);
        assert_eq!((choice.index, choice.version, &choice.versions[..]), (1, Some(10), &[10, 2, 1][..]));
        let note = "opened version 10, the highest; the model also has 2 and 1\n\
                    hint: `model_version: 2` opens another version";
        assert_eq!(choice.note().unwrap().to_string(), note);
        assert_eq!(chosen(&["9\\saved_model.pb", "20260101120000\\saved_model.pb"], None).index, 1);
        assert_eq!(chosen(&["1/saved_model.pb", "01/saved_model.pb", "1/saved_model.pbtxt"], None).index, 0);
    }

    #[test]
    fn a_version_can_be_asked_for() {
        let choice = chosen(&VERSIONS, Some(1));
        assert_eq!(choice.index, 3);
        assert_eq!(choice.note().unwrap().message, "opened version 1; the model also has 10 and 2");
        let refusal = |paths: &[&str]| choose_graph(paths, Some(11)).unwrap_err().message;
        assert_eq!(refusal(&VERSIONS), "there is no version 11: the model has 10, 2 and 1");
        assert_eq!(refusal(&["saved_model.pb"]), "there is no version 11: the model has no version folders");
    }

    #[test]
    fn other_models_are_named() {
        let note = |paths: &[&str]| chosen(paths, None).note().unwrap().message;
        assert_eq!(
            note(&["b/saved_model.pb", "frozen.pb", "a/saved_model.pb"]),
            "opened `a/saved_model.pb`, and not `b/saved_model.pb` and `frozen.pb`"
        );
        assert_eq!(
            note(&["a/1/saved_model.pb", "b/2/saved_model.pb"]),
            "opened version 1, the only one; its file is `a/1/saved_model.pb`, and not `b/2/saved_model.pb`"
        );
    }

    #[test]
    fn the_files_of_one_saved_model_leave_nothing_to_say() {
        let files = ["._saved_model.pb", "fingerprint.pb", "keras_metadata.pb", "variables.index", "saved_model.pb"];
        assert_eq!((chosen(&files, None).index, chosen(&files, None).note()), (4, None));
        assert_eq!(choose_graph(&files[..4], Some(1)), Ok(None));
    }
}
