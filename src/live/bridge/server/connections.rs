//! Takes connections, and bounds what those without the token can hold, so that they cannot keep the owner out.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::{Request, Uri};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

const MAX_STRANGERS: usize = 256;
/// A browser sends the cookies of every other server on `localhost`, so this is generous.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// It also runs between two requests.
const HEAD_PATIENCE: Duration = Duration::from_secs(10);

/// A connection that had not shown the token when it was last looked at.
struct Stranger {
    task: JoinHandle<()>,
    showed_token: Arc<AtomicBool>,
}

/// Never returns.
pub(super) async fn accept(
    listener: TcpListener,
    routes: Router,
    has_token: impl Fn(&Uri) -> bool + Clone + Send + 'static,
) {
    let mut strangers = VecDeque::<Stranger>::new();
    loop {
        let accepted = listener.accept().await;
        strangers.retain(|stranger| !stranger.task.is_finished() && !stranger.showed_token.load(Ordering::Relaxed));
        let excess = match accepted {
            Ok((stream, _)) => {
                strangers.push_back(serve(stream, routes.clone(), has_token.clone()));
                strangers.len().saturating_sub(MAX_STRANGERS)
            }
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => 0,
            // The descriptors have run out below the cap, and measuring the machine needs some too.
            Err(_) => {
                tokio::time::sleep(Duration::from_millis(10)).await;
                strangers.len().div_ceil(2)
            }
        };
        for oldest in strangers.drain(..excess).filter(|oldest| !oldest.showed_token.load(Ordering::Relaxed)) {
            oldest.task.abort();
        }
        // A request that has arrived is read before later connections can crowd it out.
        tokio::task::yield_now().await;
    }
}

fn serve(stream: TcpStream, routes: Router, has_token: impl Fn(&Uri) -> bool + Send + 'static) -> Stranger {
    let _ = stream.set_nodelay(true);
    let showed_token = Arc::new(AtomicBool::new(false));
    let (routes, shown) = (TowerToHyperService::new(routes), showed_token.clone());
    let service = service_fn(move |request: Request<Incoming>| {
        shown.fetch_or(has_token(request.uri()), Ordering::Relaxed);
        routes.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    Stranger { task: tokio::spawn(async { _ = connection.await }), showed_token }
}
