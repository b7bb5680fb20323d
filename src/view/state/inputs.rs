//! What the state knows of each input: its name, and where its content is. Each is one value in a link.

use serde::{Deserialize, Serialize};

use crate::api::excerpt::{Excerpt, unique_names};
use crate::base::wording::{counted, joined};
use crate::view::link;

pub(crate) const LOCAL: &str = "local";
/// What a text without a name is called.
pub(crate) const PASTED: &str = "pasted text";
const EXAMPLE: &str = "example:";
pub(super) const EXAMPLE_PROGRAM: &str = "transformer-step.hlo.gz";
/// It has as many devices as the example program.
pub(crate) const EXAMPLE_MACHINE: &str = "v5e:4x4";
/// Stands between the files of one value.
const SEPARATOR: &str = "|";

/// A file or a paste. Equal inputs have equal content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub name: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    /// The tab or the HTML file has it under this number.
    Held(u64),
    /// The text itself, as [`link::pack`] writes it.
    Packed(String),
}

/// The listings of one machine, or a text to diagnose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Texts {
    /// As they were given.
    pub files: Vec<Input>,
    /// What may be passed on of them, packed. There is none if that is too long for a link.
    pub excerpt: Option<Input>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Machine {
    /// A built-in name, or `local`.
    Named(String),
    Listed(Texts),
}

/// A TensorFlow model or a compiled program. Either is too long for a link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Model {
    /// A file of the page's `examples` folder.
    Example(String),
    Url(String),
    Held(Input),
}

impl Input {
    pub(crate) fn new(name: &str, place: Place) -> Self {
        Self { name: name.replace(SEPARATOR, " "), place }
    }

    /// `@NUMBER:NAME`, `PACKED:NAME` or `PACKED`.
    fn parse(value: &str) -> Self {
        let (place, name) = value.split_once(':').unwrap_or((value, PASTED));
        let held = place.strip_prefix('@').and_then(|number| number.parse().ok());
        Self::new(name, held.map_or_else(|| Place::Packed(place.to_owned()), Place::Held))
    }

    pub(crate) fn value(&self) -> String {
        match &self.place {
            Place::Held(number) => format!("@{number}:{}", self.name),
            Place::Packed(packed) if self.name == PASTED => packed.clone(),
            Place::Packed(packed) => format!("{packed}:{}", self.name),
        }
    }
}

impl Texts {
    pub(crate) fn new(files: Vec<Input>, excerpt: Option<&Excerpt>) -> Self {
        let pack = |(name, content): &Excerpt| Some(Input::new(name, Place::Packed(link::pack(content)?)));
        Self { files, excerpt: excerpt.and_then(pack) }
    }

    pub(super) fn parse(value: &str) -> Self {
        Self { files: value.split(SEPARATOR).map(Input::parse).collect(), excerpt: None }
    }

    /// A text that does not fit goes by its name, so that another tab can say which one it lacks.
    pub(super) fn in_link(&self) -> &[Input] {
        self.excerpt.as_ref().map_or(&self.files, std::slice::from_ref)
    }

    pub(super) fn value(&self) -> String {
        joined(self.in_link().iter().map(Input::value), SEPARATOR)
    }

    pub(crate) fn label(&self) -> String {
        match &self.files[..] {
            [first, others @ ..] if others.len() > 1 => {
                format!("{} and {}", first.name, counted(others.len(), "other"))
            }
            files => joined(files.iter().map(|file| &file.name), " and "),
        }
    }

    /// What each file is called in its machine's messages.
    pub(crate) fn names(&self) -> Vec<String> {
        unique_names(self.files.iter().map(|file| &*file.name))
    }

    pub(super) fn shares_a_file_with(&self, other: &Self) -> bool {
        self.files.iter().any(|file| other.files.contains(file))
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self::Named("cpu=1,gpu=2".to_owned())
    }
}

impl Machine {
    pub(crate) fn is_local(&self) -> bool {
        matches!(self, Self::Named(name) if name.eq_ignore_ascii_case(LOCAL))
    }

    pub(crate) fn texts(&self) -> Option<&Texts> {
        if let Self::Listed(texts) = self { Some(texts) } else { None }
    }

    /// What stands for it in a link.
    pub(crate) fn value(&self) -> String {
        self.texts().map_or_else(|| self.label(), Texts::value)
    }

    pub(crate) fn label(&self) -> String {
        match self {
            Self::Named(name) => name.clone(),
            Self::Listed(texts) => texts.label(),
        }
    }
}

impl Model {
    pub(super) fn parse(value: &str) -> Self {
        match (Input::parse(value), value.strip_prefix(EXAMPLE)) {
            (held @ Input { place: Place::Held(_), .. }, _) => Self::Held(held),
            (_, Some(file)) if !file.contains(['/', '\\']) => Self::Example(file.to_owned()),
            _ => Self::Url(value.to_owned()),
        }
    }

    pub(crate) fn value(&self) -> String {
        match self {
            Self::Example(file) => format!("{EXAMPLE}{file}"),
            Self::Url(url) => url.clone(),
            Self::Held(input) => input.value(),
        }
    }

    pub(crate) fn label(&self) -> String {
        match self {
            Self::Example(file) => format!("{file} (example)"),
            Self::Url(url) => {
                url.split(['?', '#']).next().and_then(|it| it.rsplit('/').next()).unwrap_or(url).to_owned()
            }
            Self::Held(input) => input.name.clone(),
        }
    }
}
