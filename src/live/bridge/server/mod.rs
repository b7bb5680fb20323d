//! Serves the page, the model and the bridge on loopback. Takes no file path from a client, and logs nothing.

mod assets;
mod connections;
mod guard;
mod machine;
mod session;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::sync::Semaphore;

use self::assets::Assets;
use self::guard::Refusal;
pub(crate) use self::guard::{AllowedOrigin, Guard, Token};
pub(crate) use self::machine::Machine;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::page::PageFile;

const DEFAULT_PORT: u16 = 6116;
const MAX_CLIENTS: usize = 128;
/// Of a client's message. The longest real one, a probe request, is a few hundred bytes.
const MAX_MESSAGE_BYTES: usize = 16 << 10;
const MEASURE_EVERY: Duration = Duration::from_secs(1);

/// The model that the page opens on.
pub(crate) struct Model {
    pub name: String,
    pub content: Bytes,
}

/// A bound port that is not served yet.
pub(crate) struct Server {
    listener: TcpListener,
    port: u16,
    guard: Guard,
}

struct Shared {
    guard: Guard,
    assets: Assets,
    model: Option<Model>,
    machine: Machine,
    seats: Arc<Semaphore>,
}

impl Server {
    /// With no `port`, takes the default, one of the next few, or any that is free.
    pub(crate) fn bind(port: Option<u16>, guard: Guard) -> Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => bind(port),
            None => (DEFAULT_PORT..DEFAULT_PORT + 10).map(bind).find(Result::is_ok).unwrap_or_else(|| bind(0)),
        };
        let listener = listener.map_err(|error| {
            Diagnostic::error("port", format!("cannot listen on port {}: {}", port.unwrap_or(0), error.kind()))
                .hint("choose another with `--port N`, or leave the flag out to get a free one")
        })?;
        Ok(Self { port: listener.local_addr().map_err(broken)?.port(), listener, guard })
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    /// The token is in the fragment, which browsers send to nobody.
    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.guard.token.reveal())
    }

    /// The address on each allowed site, if jupyter-server-proxy runs there under the path `base`.
    pub(crate) fn proxied_addresses(&self, base: &str) -> Vec<String> {
        let path = format!("{}/proxy/{}/#token={}", base.trim_end_matches('/'), self.port, self.guard.token.reveal());
        self.guard.origins.iter().map(|site| format!("{}{path}", site.as_str())).collect()
    }

    /// Serves until `stop` is ready.
    pub(crate) fn run(
        self,
        machine: Machine,
        page: Vec<PageFile>,
        model: Option<Model>,
        stop: impl Future,
    ) -> Result<()> {
        let seats = Arc::new(Semaphore::new(MAX_CLIENTS));
        let shared = Arc::new(Shared { guard: self.guard, assets: Assets::new(page), model, machine, seats });
        let routes = Router::new()
            .route("/bridge", get(bridge))
            .route("/model", get(model_file))
            .fallback(get(page_file))
            .layer(from_fn_with_state(shared.clone(), check_site))
            .with_state(shared.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(broken)?;
        let served = runtime.block_on(async {
            self.listener.set_nonblocking(true)?;
            let (listener, guarded) = (tokio::net::TcpListener::from_std(self.listener)?, shared.clone());
            tokio::spawn(connections::accept(listener, routes, move |uri| guarded.guard.check_token(uri).is_ok()));
            tokio::spawn(measure_while_watched(shared.clone()));
            tokio::spawn(async move { shared.assets.prepare().await });
            stop.await;
            Ok(())
        });
        runtime.shutdown_background();
        served.map_err(broken)
    }
}

async fn measure_while_watched(shared: Arc<Shared>) {
    loop {
        tokio::time::sleep(MEASURE_EVERY).await;
        if shared.seats.available_permits() < MAX_CLIENTS {
            shared.machine.measure();
        }
    }
}

fn broken(error: io::Error) -> Diagnostic {
    Diagnostic::error("server", format!("the server cannot run: {error}"))
}

async fn check_site(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let other_site = shared.guard.check_site(request.headers())?;
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.append(header::VARY, HeaderValue::from_static("origin"));
    if let Some(origin) = other_site {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    }
    Ok(response)
}

async fn page_file(State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap) -> Response {
    shared.assets.respond(uri.path(), &headers).await
}

async fn model_file(State(shared): State<Arc<Shared>>, uri: Uri) -> Result<Response, Refusal> {
    shared.guard.check_token(&uri)?;
    let model = shared.model.as_ref().ok_or((StatusCode::NOT_FOUND, "the server was started without a model\n"))?;
    Ok(([(header::CACHE_CONTROL, "no-store")], model.content.clone()).into_response())
}

async fn bridge(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    shared.guard.check_token(&uri)?;
    let full = (StatusCode::SERVICE_UNAVAILABLE, "too many clients are connected\n");
    let seat = shared.seats.clone().try_acquire_owned().map_err(|_| full)?;
    let upgrade = upgrade.map_err(|_| (StatusCode::UPGRADE_REQUIRED, "the bridge is a WebSocket\n"))?;
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES).read_buffer_size(4096);
    Ok(upgrade.on_upgrade(|socket| async move {
        session::serve(socket, shared.machine.clone(), shared.model.as_ref().map(|model| model.name.clone())).await;
        drop(seat);
    }))
}
