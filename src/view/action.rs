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
}
