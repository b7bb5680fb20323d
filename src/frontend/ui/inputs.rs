//! The files that a view is about. Each is named by a short key, which is what the URL and the history hold.

use std::cell::RefCell;
use std::collections::BTreeMap;

use web_sys::Blob;

use super::browser;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::view::link;

/// Starts the key of a file that only this tab holds: `@NUMBER:NAME`.
const HELD: char = '@';

/// A model, a listing or a log. Equal inputs have equal content.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    /// What to call it.
    pub name: String,
    place: Place,
}

#[derive(Clone, Debug, PartialEq)]
enum Place {
    Held(String),
    Packed(String),
    Url(String),
}

thread_local! {
    /// Blobs are handles, so keeping each one that Back may return to costs next to nothing.
    static FILES: RefCell<BTreeMap<String, Blob>> = RefCell::default();
}

/// Keeps a file for as long as the tab lives, and gives its key.
pub(crate) fn hold(name: &str, file: Blob) -> String {
    FILES.with_borrow_mut(|files| {
        // The time keeps a key from before a reload from naming a newer file.
        let key = format!("{HELD}{}{}:{}", js_sys::Date::now() as u64, files.len(), name.replace('|', " "));
        files.insert(key.clone(), file);
        key
    })
}

/// The key of a text: the text itself, packed, if a link can carry it.
pub(crate) fn key_of_text(name: &str, text: &[u8]) -> String {
    link::pack(text).unwrap_or_else(|| hold(name, browser::blob(text, "text/plain")))
}

/// Whether a link that holds this value cannot open in another tab.
pub(crate) fn is_held(value: &str) -> bool {
    value.split('|').any(|key| held_name(key).is_some())
}

fn held_name(key: &str) -> Option<&str> {
    let (number, name) = key.strip_prefix(HELD)?.split_once(':')?;
    number.bytes().all(|b| b.is_ascii_digit()).then_some(name)
}

impl Input {
    pub(crate) fn at_url(name: &str, url: String) -> Self {
        Self { name: name.to_owned(), place: Place::Url(url) }
    }

    /// A held file, if that is what `key` names.
    pub(crate) fn held(key: &str) -> Option<Self> {
        Some(Self { name: held_name(key)?.to_owned(), place: Place::Held(key.to_owned()) })
    }

    pub(crate) fn text(key: &str) -> Self {
        Self::held(key).unwrap_or_else(|| Self { name: "pasted text".to_owned(), place: Place::Packed(key.to_owned()) })
    }

    pub(crate) async fn load(&self) -> Result<Blob> {
        match &self.place {
            Place::Url(url) => browser::fetch(url).await,
            Place::Packed(packed) => Ok(browser::blob(&link::unpack(packed)?, "text/plain")),
            Place::Held(key) => FILES.with_borrow(|files| files.get(key).cloned()).ok_or_else(|| {
                Diagnostic::error("file_gone", "a page cannot keep a file across a reload or put it in a link")
                    .about(&self.name)
                    .hint("drop or paste it again")
            }),
        }
    }
}
