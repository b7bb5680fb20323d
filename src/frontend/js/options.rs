//! Reads a JavaScript options object, and notices a key that nothing read, which is most often a misspelling.

use js_sys::{Array, Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{list, quoted};

pub(super) struct Options<'a> {
    object: &'a Object,
    read: Vec<&'static str>,
}

impl<'a> Options<'a> {
    pub(super) fn new(object: &'a Object) -> Self {
        Self { object, read: Vec::new() }
    }

    pub(super) fn take(&mut self, key: &'static str) -> Option<JsValue> {
        self.read.push(key);
        Reflect::get(self.object, &key.into()).ok().filter(|value| !value.is_undefined() && !value.is_null())
    }

    pub(super) fn flag(&mut self, key: &'static str) -> bool {
        self.take(key).is_some_and(|value| value.is_truthy())
    }

    /// A string, or a number or an array written as on the command line.
    pub(super) fn text(&mut self, key: &'static str) -> Result<Option<String>> {
        let Some(value) = self.take(key) else { return Ok(None) };
        if value.is_object() && !Array::is_array(&value) {
            return Err(Diagnostic::error("usage", format!("the option `{key}` must be a string or an array")));
        }
        Ok(Some(Array::of1(&value).join("").into()))
    }

    pub(super) fn count(&mut self, key: &'static str) -> Result<Option<u32>> {
        let wrong = |_| Diagnostic::error("usage", format!("the option `{key}` must be a whole number, 0 or more"));
        self.text(key)?.map(|text| text.parse().map_err(wrong)).transpose()
    }

    pub(super) fn refuse_unread(&self, command: &str) -> Result<()> {
        let mut keys = Object::keys(self.object).into_iter().filter_map(|key| key.as_string());
        let Some(unread) = keys.find(|key| !self.read.contains(&key.as_str())) else { return Ok(()) };
        let known = self.read.iter().filter(|&&key| key != "devices" || command == "place");
        Err(Diagnostic::error("usage", format!("`{command}` has no option {}", quoted(&unread)))
            .hint(format!("its options are {}", list(known, "and"))))
    }
}
