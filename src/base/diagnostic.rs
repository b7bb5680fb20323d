//! One value for everything that is reported as wrong or doubtful. The terminal, the JSON and the page draw it alike.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// What went wrong, about what, and what to try next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    /// A stable word for programs, such as `no_kernel`.
    pub(crate) kind: String,
    /// The node, device or file that it is about.
    pub(crate) subject: Option<String>,
    /// A short lower-case fact.
    pub(crate) message: String,
    /// Next steps, best first.
    pub(crate) hints: Vec<String>,
    /// The options that the message and the hints name, until a front has spelled them.
    #[serde(skip)]
    settings: Box<[Setting]>,
}

/// An option that some words name, perhaps with a value. It displays as the Rust library spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    /// The field of the options struct.
    pub name: String,
    pub value: Option<String>,
}

/// How a front writes a setting in a sentence: as a flag, a key or the label of a control.
pub(crate) type Spelling = fn(&Setting) -> String;

pub(crate) fn option(name: &str) -> Setting {
    Setting { name: name.to_owned(), value: None }
}

impl Setting {
    pub(crate) fn set_to(self, value: impl Into<String>) -> Self {
        Self { value: Some(value.into()), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    #[default]
    Error,
    Warning,
    Note,
}

impl Diagnostic {
    /// A stable word for programs, such as `unknown_source`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The cause, as a short lower-case fact.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Next steps, best first.
    pub fn hints(&self) -> &[String] {
        &self.hints
    }

    pub(crate) fn error(kind: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, kind, message.into())
    }

    pub(crate) fn warning(kind: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, kind, message.into())
    }

    pub(crate) fn note(kind: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, kind, message.into())
    }

    pub(crate) fn new(severity: Severity, kind: &str, message: String) -> Self {
        Self { severity, kind: kind.to_owned(), subject: None, message, hints: Vec::new(), settings: Box::default() }
    }

    /// An error in the options. Each `{}` of the message stands for one of `settings`.
    pub(crate) fn usage(message: &str, settings: &[Setting]) -> Self {
        Self { settings: settings.into(), ..Self::error("usage", fill(message, settings)) }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn amended(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) fn about(mut self, subject: impl Into<String>) -> Self {
        self.subject = Some(subject.into());
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Each `{}` of the hint stands for one of `settings`.
    pub(crate) fn hint_naming(mut self, hint: &str, settings: &[Setting]) -> Self {
        self.settings = [&self.settings, settings].concat().into();
        self.hint(fill(hint, settings))
    }

    pub(crate) fn spell(&mut self, spelling: Spelling) {
        for setting in std::mem::take(&mut self.settings) {
            let (plain, spelled) = (setting.to_string(), spelling(&setting));
            self.hints.iter_mut().chain([&mut self.message]).for_each(|text| *text = text.replace(&plain, &spelled));
        }
    }

    pub(crate) fn spelled(self, spelling: Spelling) -> Self {
        self.amended(|it| it.spell(spelling))
    }
}

fn fill(template: &str, settings: &[Setting]) -> String {
    let gaps = settings.iter().map(Setting::to_string).chain([String::new()]);
    template.splitn(settings.len() + 1, "{}").zip(gaps).map(|(words, setting)| words.to_owned() + &setting).collect()
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "`{}: {value}`", self.name),
            None => write!(f, "`{}`", self.name),
        }
    }
}

impl Severity {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(subject) = &self.subject {
            write!(f, "{subject}: ")?;
        }
        f.write_str(&self.message)?;
        self.hints.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Diagnostic {}
