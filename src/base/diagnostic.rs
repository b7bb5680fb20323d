//! One value for everything that is reported as wrong or doubtful. The terminal, the JSON and the page draw it alike.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// What went wrong, about what, and what to try next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic(Box<Details>);

/// Boxed, so that a `Result` is small: each `?` would otherwise copy all of this, which shows in the page's size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub(crate) severity: Severity,
    /// A stable word for programs, such as `no_kernel`.
    pub(crate) kind: String,
    /// The node, device, file or flag that it is about.
    pub(crate) subject: Option<String>,
    /// A short lower-case fact.
    pub(crate) message: String,
    /// Next steps, best first.
    pub(crate) hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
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

    fn new(severity: Severity, kind: &str, message: String) -> Self {
        Self::of(Details { severity, kind: kind.to_owned(), subject: None, message, hints: Vec::new() })
    }

    pub(crate) fn of(details: Details) -> Self {
        Self(Box::new(details))
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        self.amended(|details| details.severity = severity)
    }

    pub(crate) fn amended(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) fn into_details(self) -> Details {
        *self.0
    }

    pub(crate) fn about(mut self, subject: impl Into<String>) -> Self {
        self.subject = Some(subject.into());
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

#[doc(hidden)]
impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

#[doc(hidden)]
impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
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
