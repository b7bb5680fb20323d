//! What a button or a link in a document does.

/// A change of options. `None` clears one.
///
/// With `source` or `listing`, it opens that machine and then changes the rest. A `source` of `None` asks for one.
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

    pub(crate) fn clearing(label: impl Into<String>, names: &[&'static str]) -> Self {
        Self { label: label.into(), changes: names.iter().map(|&name| (name, None)).collect() }
    }

    pub(crate) fn with(mut self, name: &'static str, value: Option<&str>) -> Self {
        self.changes.push((name, value.map(str::to_owned)));
        self
    }
}
