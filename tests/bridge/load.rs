//! Many clients at once, one of which never reads. `--nocapture` prints the server's memory.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;
use tungstenite::Message;

use crate::server::{CPU, Client, Server, command};

const CLIENTS: usize = 100;
const CALLS_AT_ONCE: u32 = 20;
const ROUNDS: usize = 10;

/// `None` where there is no `/proc`.
fn resident_kib(server: &Server) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.child.id())).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse().ok())
}

/// Every client connects, sends its calls without waiting, and must get each reply once.
fn round(server: &Server) {
    let calls = [json!("back_ends"), json!("last_reset"), json!("runtime_version"), json!({"executor": CPU})];
    let mut clients = Vec::from_iter((0..CLIENTS).map(|_| server.connect()));
    for client in &mut clients {
        (0..CALLS_AT_ONCE).zip(calls.iter().cycle()).for_each(|(id, call)| client.send(id, call));
    }
    for mut client in clients {
        let replies = (0..CALLS_AT_ONCE).map(|_| client.next("reply"));
        let answered = replies.filter(|reply| reply[1].get("Ok").is_some()).map(|reply| reply[0].as_u64().unwrap());
        assert_eq!(BTreeSet::from_iter(answered), BTreeSet::from_iter(0..CALLS_AT_ONCE.into()));
        client.0.close(None).unwrap();
        while client.0.read().is_ok() {}
    }
}

/// Asks without ever reading, until the server stops taking its requests.
fn stall(client: &mut Client) {
    client.0.get_ref().set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    let request = Message::text(format!("{:2000}", json!({"id": 0, "call": "back_ends"}).to_string()));
    assert!((0..1_000_000).any(|_| client.0.send(request.clone()).is_err()), "the server pushes back");
}

#[test]
fn a_hundred_clients_lose_no_reply_beside_a_stalled_one_and_memory_stays_flat() {
    let server = Server::start(&[]);
    let mut stalled = server.connect();
    stall(&mut stalled);
    let memory = Vec::from_iter((0..ROUNDS).filter_map(|_| (round(&server), resident_kib(&server)).1));
    println!("resident KiB after each round: {memory:?}");
    if let [_, settled, .., last] = memory[..] {
        assert!(last < settled + 4096, "{memory:?}");
    }
}

#[test]
fn a_server_killed_mid_stream_comes_back_on_its_port_with_its_fixed_token() {
    let start = |port: u16| {
        let args = ["--no-open", "--port", &port.to_string()];
        Server::run(command(&args).env("DEVICE_EXPLORER_TOKEN", "a-token-for-the-tests"))
    };
    let server = start(0);
    let (port, token, mut clients) =
        (server.port, server.token.clone(), Vec::from_iter((0..CLIENTS).map(|_| server.connect())));
    clients[0].send(1, &json!({"probe": {"device": CPU, "sizes": vec![4096; 16], "milliseconds": 5_000}}));
    clients[0].next("sample");
    thread::scope(|scope| {
        scope.spawn(|| drop(server));
        assert!(clients.iter_mut().all(|client| client.closing_reason().is_none()));
    });
    let server = start(port);
    assert_eq!((server.port, &server.token), (port, &token));
    round(&server);
}
