//! The page's files over HTTP. They hold no secret, so they need no token.

use std::io::Read;
use std::time::UNIX_EPOCH;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::read::GzEncoder;
use tokio::sync::OnceCell;

use crate::live::page::PageFile;

/// An unoptimised build would spend many seconds on its own huge wasm.
const MAX_COMPRESSED_BYTES: usize = if cfg!(debug_assertions) { 256 << 10 } else { usize::MAX };

pub(super) struct Assets {
    files: Vec<Asset>,
    /// The files are fixed for the life of the process, so its start time tags them all.
    tag: String,
}

struct Asset {
    path: String,
    media_type: &'static str,
    plain: Bytes,
    gzipped: OnceCell<Option<Bytes>>,
}

impl Assets {
    pub(super) fn new(page: Vec<PageFile>) -> Self {
        let asset = |file: PageFile| Asset {
            media_type: file.media_type(),
            path: file.path,
            plain: Bytes::from_owner(file.content),
            gzipped: OnceCell::new(),
        };
        let started = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        Self { files: page.into_iter().map(asset).collect(), tag: format!("W/\"{started:x}\"") }
    }

    /// Compresses every file while the browser is still starting, so that the first request need not wait for it.
    pub(super) async fn prepare(&self) {
        for file in &self.files {
            file.gzipped().await;
        }
    }

    /// Looks `path` up in the list; it never reaches the file system.
    pub(super) async fn respond(&self, path: &str, headers: &HeaderMap) -> Response {
        let path = path.strip_prefix('/').filter(|path| !path.is_empty()).unwrap_or("index.html");
        let Some(file) = self.files.iter().find(|file| file.path == path) else {
            return (StatusCode::NOT_FOUND, "no such file\n").into_response();
        };
        let about = [
            (header::CONTENT_TYPE, file.media_type),
            (header::CACHE_CONTROL, "no-cache"),
            (header::VARY, "accept-encoding"),
            (header::ETAG, &self.tag),
        ];
        if headers.get(header::IF_NONE_MATCH).is_some_and(|tag| tag == &self.tag) {
            return (StatusCode::NOT_MODIFIED, about).into_response();
        }
        if accepts_gzip(headers)
            && let Some(gzipped) = file.gzipped().await
        {
            return (about, [(header::CONTENT_ENCODING, "gzip")], gzipped.clone()).into_response();
        }
        (about, file.plain.clone()).into_response()
    }
}

impl Asset {
    async fn gzipped(&self) -> &Option<Bytes> {
        self.gzipped.get_or_init(|| compress(self.plain.clone())).await
    }
}

fn accepts_gzip(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    accepted.split(',').any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        let refused = weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        name.trim().eq_ignore_ascii_case("gzip") && !refused
    })
}

/// `None` where it gains nothing.
async fn compress(plain: Bytes) -> Option<Bytes> {
    if plain.len() > MAX_COMPRESSED_BYTES {
        return None;
    }
    let work = tokio::task::spawn_blocking(move || {
        let mut gzipped = Vec::new();
        GzEncoder::new(&plain[..], Compression::default()).read_to_end(&mut gzipped).ok()?;
        (gzipped.len() < plain.len()).then(|| gzipped.into())
    });
    work.await.ok()?
}
