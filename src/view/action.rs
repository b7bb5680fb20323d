//! What a button or a link in a document does.

/// A change of options. `None` clears one.
#[derive(Clone, PartialEq)]
pub(crate) struct Action {
    pub label: String,
    pub changes: Vec<(&'static str, Option<String>)>,
}

impl Action {
    pub(crate) fn new(label: impl Into<String>, changes: &[(&'static str, Option<&str>)]) -> Self {
        let changes = changes.iter().map(|&(name, value)| (name, value.map(str::to_owned))).collect();
        Self { label: label.into(), changes }
    }

    /// Clears these options before it makes its own changes.
    pub(crate) fn forgetting(mut self, names: &[&'static str]) -> Self {
        self.changes.splice(0..0, names.iter().map(|&name| (name, None)));
        self
    }
}
