//! Reads a JavaScript options object, and notices a key that nothing read, which is most often a misspelling.

use js_sys::{Array, Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::api::options::{self, Field, Kind, Options};
use crate::base::diagnostic::{Diagnostic, Result, Setting, option};
use crate::base::wording::{list, quoted};

pub(super) struct Keys<'a> {
    object: &'a Object,
    read: Vec<String>,
}

pub(super) fn spelling(Setting { name, value }: &Setting) -> String {
    let value = value.as_ref().map(|value| format!(": {value:?}")).unwrap_or_default();
    format!("`{}{value}`", camel_case(name))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |key, word| key + &word[..1].to_ascii_uppercase() + &word[1..])
}

impl<'a> Keys<'a> {
    pub(super) fn new(object: &'a Object) -> Self {
        Self { object, read: Vec::new() }
    }

    pub(super) fn take(&mut self, name: &str) -> Option<JsValue> {
        self.read.push(camel_case(name));
        Reflect::get(self.object, &camel_case(name).into())
            .ok()
            .filter(|value| !value.is_undefined() && !value.is_null())
    }

    /// A value is a string, or a number or an array written as on the command line.
    pub(super) fn options<O: Options>(&mut self) -> Result<O> {
        options::read(|Field { name, kind }| {
            self.take(name).map_or(Ok(None), |value| match kind {
                Kind::Switch if !value.is_string() || value.is_falsy() => Ok(Some(value.is_truthy().to_string())),
                _ if value.is_object() && !Array::is_array(&value) => {
                    Err(Diagnostic::usage("the option {} must be a string or an array", &[option(name)]))
                }
                _ => Ok(Some(Array::of1(&value).join("").into())),
            })
        })
    }

    pub(super) fn refuse_unread(&self, command: &str) -> Result<()> {
        let mut keys = Object::keys(self.object).into_iter().filter_map(|key| key.as_string());
        let Some(unread) = keys.find(|key| !self.read.contains(key)) else { return Ok(()) };
        let known = self.read.iter().filter(|&key| key != "devices" || command == "place");
        Err(Diagnostic::error("usage", format!("`{command}` has no option {}", quoted(&unread)))
            .hint(format!("its options are {}", list(known, "and"))))
    }
}
