//! The built page, which `serve`, `site` and `--html` hand out. A release binary carries it; a debug one reads `dist/`.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Result};

/// Paths and contents, written by `build.rs`.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub(crate) struct PageFile {
    /// Relative, with `/` between folders.
    pub path: String,
    pub content: Cow<'static, [u8]>,
}

/// Every file of the page.
pub(crate) fn files() -> Result<Vec<PageFile>> {
    let mut files: Vec<_> =
        EMBEDDED.iter().map(|&(path, content)| PageFile { path: path.to_owned(), content: content.into() }).collect();
    if let Some(dist) = option_env!("DEVICE_EXPLORER_DIST") {
        read_folder(Path::new(dist), "", &mut files);
    }
    if files.is_empty() {
        return Err(missing());
    }
    Ok(files)
}

pub(crate) fn missing() -> Diagnostic {
    Diagnostic::error("no_page", "this binary was built without the page; the other commands work")
        .hint("run `rustup target add wasm32-unknown-unknown`, then install it again with `--force`")
        .hint("in a checkout, run `scripts/build`, or `trunk build` for a debug binary")
}

fn read_folder(folder: &Path, prefix: &str, files: &mut Vec<PageFile>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        match fs::read(entry.path()) {
            Ok(content) => files.push(PageFile { path, content: content.into() }),
            Err(_) => read_folder(&entry.path(), &format!("{path}/"), files),
        }
    }
}

impl PageFile {
    pub(crate) fn media_type(&self) -> &'static str {
        match self.path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("txt") => "text/plain; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "application/octet-stream",
        }
    }
}
