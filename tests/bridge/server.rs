//! A running `serve`, and plain ways to talk to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::common::BINARY;

pub const DOCS_SITE: &str = "https://docs.example.org";
pub const CPU: &str = "/job:localhost/replica:0/task:0/device:CPU:0";
pub const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

pub struct Server {
    pub child: Child,
    pub port: u16,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
}

pub struct Client(pub WebSocket<TcpStream>);

/// Naming a site lets a binary serve even where the page has not been built.
pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(["serve", "--allow-origin", DOCS_SITE]).args(args);
    for variable in ["DEVICE_EXPLORER_TOKEN", "DISPLAY", "WAYLAND_DISPLAY", "JUPYTERHUB_SERVICE_PREFIX"] {
        command.env_remove(variable);
    }
    command
}

impl Server {
    pub fn start(args: &[&str]) -> Self {
        Self::run(command(args).args(["--port", "0", "--no-open"]))
    }

    pub fn run(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut address = String::new();
        BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        let parts = address.trim_end().strip_prefix("http://127.0.0.1:").and_then(|rest| rest.split_once("/#token="));
        let (port, token) = parts.unwrap_or_else(|| panic!("the first line is {address:?}"));
        Self { child, port: port.parse().unwrap(), token: token.to_owned() }
    }

    pub fn stream(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }

    /// `TOKEN` in the path stands for the right one.
    pub fn get(&self, path: &str, host: &str, headers: &str) -> Reply {
        let (mut stream, path) = (BufReader::new(self.stream()), path.replace("TOKEN", &self.token));
        stream.get_mut().write_all(format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n").as_bytes()).unwrap();
        let mut head = String::new();
        while stream.read_line(&mut head).unwrap() > 2 {}
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = Vec::new();
        stream.take(length.unwrap_or(0)).read_to_end(&mut body).unwrap();
        Reply { status: head[9..12].parse().unwrap(), head, body }
    }

    pub fn connect(&self) -> Client {
        let url = format!("ws://127.0.0.1:{}/bridge?token={}", self.port, self.token);
        Client(tungstenite::client(url, self.stream()).unwrap().0)
    }

    /// Ends it as a user would, and gives all that it printed after its first line.
    #[cfg(unix)]
    pub fn interrupt(mut self) -> String {
        // Once it answers, it is listening for signals.
        self.connect().next("hello");
        Command::new("kill").arg(self.child.id().to_string()).status().unwrap();
        assert!(self.child.wait().unwrap().success());
        let (mut printed, stdout, stderr) = (String::new(), self.child.stdout.take(), self.child.stderr.take());
        stdout.unwrap().chain(stderr.unwrap()).read_to_string(&mut printed).unwrap();
        printed
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Client {
    pub fn send(&mut self, id: u32, call: &Value) {
        self.0.send(Message::text(json!({"id": id, "call": call}).to_string())).unwrap();
    }

    /// The content of the next message of one kind.
    pub fn next(&mut self, kind: &str) -> Value {
        loop {
            if let Message::Text(text) = self.0.read().unwrap()
                && let Some(content) = serde_json::from_str::<Value>(&text).unwrap().get_mut(kind)
            {
                return content.take();
            }
        }
    }

    pub fn ask(&mut self, id: u32, call: &Value) -> Value {
        self.send(id, call);
        let mut reply = self.next("reply");
        assert_eq!(reply[0], id);
        reply[1].take()
    }

    /// Reads until the server closes, and gives the reason if one arrived.
    pub fn closing_reason(&mut self) -> Option<String> {
        loop {
            match self.0.read() {
                Ok(Message::Close(frame)) => return frame.map(|frame| frame.reason.to_string()),
                Ok(message) => assert!(!message.to_string().contains("\"reply\""), "it was answered"),
                Err(_) => return None,
            }
        }
    }
}
