//! Options as every front gathers them: by name, as text. Their names, kinds and help are read off the struct's schema.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::quoted;

/// A struct of switches, counts, texts and lists of texts, each with a default and a doc comment.
pub(crate) trait Options: DeserializeOwned + JsonSchema {}

impl<O: DeserializeOwned + JsonSchema> Options for O {}

pub(crate) struct Field {
    pub name: String,
    pub kind: Kind,
    /// Its `description` is the doc comment, and its `x-…` keys are the field's `#[schemars(extend(…))]`.
    #[cfg(not(target_arch = "wasm32"))]
    pub schema: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Switch,
    Count,
    Text,
    /// Texts with commas between them.
    List,
}

pub(crate) fn fields<O: Options>() -> Vec<Field> {
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        // An optional field has the types `[TYPE, "null"]`.
        kind: match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("boolean") => Kind::Switch,
            Some("integer") => Kind::Count,
            Some("array") => Kind::List,
            _ => Kind::Text,
        },
        #[cfg(not(target_arch = "wasm32"))]
        schema: schema.clone(),
    };
    schemars::schema_for!(O).as_value()["properties"].as_object().into_iter().flatten().map(field).collect()
}

/// `given` has the text of each option that the user set. A switch that is merely present has the empty text.
pub(crate) fn read<O: Options>(mut given: impl FnMut(&Field) -> Result<Option<String>>) -> Result<O> {
    let mut values = Map::new();
    for field in fields::<O>() {
        if let Some(text) = given(&field)? {
            values.insert(field.name.clone(), field.value(&text)?);
        }
    }
    O::deserialize(values).map_err(|error| Diagnostic::error("usage", error.to_string()))
}

impl Field {
    fn value(&self, text: &str) -> Result<Value> {
        let (value, expected) = match self.kind {
            Kind::Switch => (switch(&self.name, text).map(Value::from), "`true` or `false`"),
            Kind::Count => {
                (text.trim().parse::<u32>().ok().map(Value::from), "a whole number, 0 or more, below 4 billion")
            }
            Kind::Text => return Ok(text.into()),
            Kind::List => return Ok(text.split_terminator(',').collect()),
        };
        value.ok_or_else(|| {
            let problem = Diagnostic::usage("{} cannot be ", &[option(&self.name)]);
            problem.amended(|it| it.message += &quoted(text)).hint(format!("give {expected}"))
        })
    }
}

/// HTML also writes a switch with its own name as the value.
pub(crate) fn switch(name: &str, text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase().replace('-', "_") {
        "" | "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        word => (word == name).then_some(true),
    }
}

/// Text that is left blank counts as not given.
pub(super) fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}
