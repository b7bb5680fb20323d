//! The real client against the real server and the native platform, over loopback.

use std::cell::Cell;
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures::channel::{mpsc, oneshot};
use futures::future::{LocalBoxFuture, join_all, ready};
use tungstenite::protocol::Role;
use tungstenite::{Error, HandshakeError, Message, WebSocket};

use super::client::{BridgeClient, Connection, Status, Transport};
use super::server::{Guard, Machine, Server, Token};
use crate::live::hardware::{NativePlatform, Options};
use crate::machine::device::DeviceName;
use crate::machine::platform::{Platform, ProbeRequest, suite};

const TOKEN: &str = "a-token-for-the-tests";

struct Running {
    port: u16,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

fn serve(port: u16, token: &str) -> Running {
    let server = Server::bind(Some(port), Guard { token: Token::fixed(token).unwrap(), origins: Vec::new() }).unwrap();
    let (port, (stop, stopped)) = (server.port(), oneshot::channel());
    let open = async || {
        let platform: Rc<dyn Platform> = Rc::new(NativePlatform::new(Options::default()));
        platform.initialise().await.map(|()| platform)
    };
    let (machine, _) = Machine::start(open).unwrap();
    Running { port, stop, thread: thread::spawn(|| server.run(machine, Vec::new(), None, stopped).unwrap()) }
}

impl Running {
    /// Drops every connection with no closing handshake.
    fn cut_off(self) -> u16 {
        drop(self.stop);
        self.thread.join().unwrap();
        self.port
    }
}

struct Loopback {
    port: u16,
    token: &'static str,
    refusal: Cell<Option<u16>>,
}

/// The writing half. Dropping it also ends the reading thread.
struct Writer(TcpStream);

impl Writer {
    fn send(&self, text: String) {
        let _ = WebSocket::from_raw_socket(&self.0, Role::Client, None).send(Message::text(text));
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Loopback {
    fn new(port: u16, token: &'static str) -> Self {
        Self { port, token, refusal: Cell::default() }
    }

    fn open(&self) -> Option<WebSocket<TcpStream>> {
        let url = format!("ws://127.0.0.1:{}/bridge?token={}", self.port, self.token);
        let opened = tungstenite::client(url, TcpStream::connect(("127.0.0.1", self.port)).ok()?);
        if let Err(HandshakeError::Failure(Error::Http(response))) = &opened {
            self.refusal.set(Some(response.status().as_u16()));
        }
        Some(opened.ok()?.0)
    }
}

impl Transport for Loopback {
    fn connect(&self) -> Connection {
        let (deliver, received) = mpsc::unbounded();
        let Some(mut socket) = self.open() else { return Connection { send: Box::new(drop), received } };
        let writer = Writer(socket.get_ref().try_clone().unwrap());
        thread::spawn(move || {
            while let Ok(message) = socket.read() {
                if let Message::Text(text) = message {
                    let _ = deliver.unbounded_send(text.to_string());
                }
            }
        });
        Connection { send: Box::new(move |text| writer.send(text)), received }
    }

    fn http_status(&self) -> LocalBoxFuture<'_, Option<u16>> {
        Box::pin(ready(self.refusal.take()))
    }
}

fn client() -> BridgeClient {
    BridgeClient::new(|milliseconds| Box::pin(tokio::time::sleep(Duration::from_millis(milliseconds.into()))))
}

/// Runs `test` while `clients` are connected to the port.
async fn connected(clients: &[BridgeClient], port: u16, token: &'static str, test: impl Future<Output = ()>) {
    let transport = Loopback::new(port, token);
    tokio::select! {
        biased;
        _ = join_all(clients.iter().map(|client| client.run(&transport))) => panic!("refused"),
        done = tokio::time::timeout(Duration::from_secs(120), test) => done.expect("nothing is stuck"),
    }
}

async fn until_connected(client: &BridgeClient) {
    while client.status() != Status::Connected {
        let _ = client.changed().await;
    }
}

#[tokio::test]
async fn the_bridged_platform_passes_the_suite() {
    let (server, clients) = (serve(0, TOKEN), [client()]);
    connected(&clients, server.port, TOKEN, suite::check(&clients[0])).await;
}

#[tokio::test]
async fn a_hundred_clients_lose_no_call_when_the_server_is_cut_off_mid_stream() {
    let (server, clients) = (serve(0, TOKEN), Vec::from_iter((0..100).map(|_| client())));
    let ask_until_failure = async |client: &BridgeClient| loop {
        if let Err(problem) = client.back_ends().await {
            return assert_eq!(problem.kind, "disconnected");
        }
    };
    connected(&clients, server.port, TOKEN, async {
        join_all(clients.iter().map(until_connected)).await;
        let (port, server) = (server.port, Cell::new(Some(server)));
        let cut_off = |_| _ = server.take().map(Running::cut_off);
        let request = ProbeRequest { device: DeviceName::local("CPU", 0), sizes: vec![4096; 16], milliseconds: 5_000 };
        let probe = async { assert_eq!(clients[0].probe(request, &cut_off).await.unwrap_err().kind, "disconnected") };
        futures::join!(probe, join_all(clients.iter().map(ask_until_failure)));
        assert!(clients.iter().all(|client| client.last_snapshot().is_some()));

        let _server = serve(port, TOKEN);
        join_all(clients.iter().map(until_connected)).await;
        assert!(join_all(clients.iter().map(BridgeClient::utilisation)).await.iter().all(Result::is_ok));
    })
    .await;
}

#[tokio::test]
async fn a_restart_with_a_new_token_is_explained_and_mended_by_that_token() {
    const NEW_TOKEN: &str = "the-token-of-the-next-run";
    let (server, clients) = (serve(0, TOKEN), [client()]);
    connected(&clients, server.port, TOKEN, until_connected(&clients[0])).await;
    let server = serve(server.cut_off(), NEW_TOKEN);
    clients[0].run(&Loopback::new(server.port, TOKEN)).await;
    assert_eq!(clients[0].last_reset().await.unwrap_err().message, "the server was restarted, and has a new token");
    connected(&clients, server.port, NEW_TOKEN, until_connected(&clients[0])).await;
}
