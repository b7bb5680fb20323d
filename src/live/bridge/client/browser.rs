//! The client's transport in a browser.

use futures::channel::mpsc;
use futures::future::LocalBoxFuture;
use gloo::events::EventListener;
use gloo::timers::future::TimeoutFuture;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{MessageEvent, Response, WebSocket};

use super::{Connection, Transport};

#[derive(Clone, PartialEq)]
pub(crate) struct BridgeAddress {
    /// Such as `http://127.0.0.1:6116`.
    pub origin: String,
    pub token: String,
}

struct Socket {
    socket: WebSocket,
    _listeners: [EventListener; 2],
}

pub(crate) fn sleep(milliseconds: u32) -> LocalBoxFuture<'static, ()> {
    Box::pin(TimeoutFuture::new(milliseconds))
}

impl BridgeAddress {
    /// Where the server has the model that it was started with.
    pub(crate) fn model_url(&self) -> String {
        self.url("model")
    }

    fn url(&self, path: &str) -> String {
        format!("{}/{path}?token={}", self.origin, String::from(js_sys::encode_uri_component(&self.token)))
    }
}

impl Transport for BridgeAddress {
    fn connect(&self) -> Connection {
        let (deliver, received) = mpsc::unbounded();
        let Ok(socket) = WebSocket::new(&self.url("bridge").replacen("http", "ws", 1)) else {
            return Connection { send: Box::new(drop), received };
        };
        let ended = deliver.clone();
        let on_message = EventListener::new(&socket, "message", move |event| {
            let text = event.unchecked_ref::<MessageEvent>().data().as_string();
            let _ = deliver.unbounded_send(text.unwrap_or_default());
        });
        let on_close = EventListener::new(&socket, "close", move |_| ended.close_channel());
        let socket = Socket { socket, _listeners: [on_message, on_close] };
        Connection { send: Box::new(move |text| socket.send(&text)), received }
    }

    fn http_status(&self) -> LocalBoxFuture<'_, Option<u16>> {
        let request = gloo::utils::window().fetch_with_str(&self.url("bridge"));
        Box::pin(async { Some(JsFuture::from(request).await.ok()?.unchecked_into::<Response>().status()) })
    }
}

impl Socket {
    /// On a socket that is closing this does nothing, and the close event follows.
    fn send(&self, text: &str) {
        if self.socket.ready_state() == WebSocket::OPEN {
            let _ = self.socket.send_with_str(text);
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = self.socket.close();
    }
}
