//! Connections that never show the token.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::server::Server;

/// Whether the server has closed it by now.
fn is_closed(mut stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    !stream.read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn past_the_cap_the_oldest_are_dropped_and_the_owner_is_not() {
    let server = Server::start(&[]);
    let (mut owner, mut download) = (server.connect(), server.stream());
    write!(download, "HEAD /model?token={} HTTP/1.1\r\nHost: localhost\r\n\r\n", server.token).unwrap();
    assert!(download.read(&mut [0; 4096]).unwrap() > 0);
    // Each is followed by a request, so that the queue of the listening socket never overflows.
    let idle = Vec::from_iter((0..300).map(|_| (server.stream(), server.get("/model", "localhost", "")).0));
    server.connect().next("hello");
    assert!(idle[..40].iter().all(is_closed) && !is_closed(&idle[299]));
    assert!(owner.ask(1, &json!("back_ends")).get("Ok").is_some() && !is_closed(&download));
}

#[cfg(unix)]
#[test]
fn the_owner_gets_in_where_descriptors_run_out_before_the_cap() {
    let (serve, mut shell) = (crate::server::command(&["--port", "0", "--no-open"]), std::process::Command::new("sh"));
    shell.args(["-c", "ulimit -n 64; exec \"$@\"", "sh"]).arg(serve.get_program()).args(serve.get_args());
    let server = Server::run(&mut shell);
    let idle = Vec::from_iter((0..100).map(|_| server.stream()));
    server.connect().next("hello");
    assert!(is_closed(&idle[0]) && !is_closed(&idle[99]));
}

#[test]
fn a_head_that_is_too_long_or_never_ends_is_cut_off() {
    let server = Server::start(&[]);
    let cookie = |bytes| format!("Cookie: {}\r\n", "c".repeat(bytes));
    assert_eq!(server.get("/model", "localhost", &cookie(30_000)).status, 401);
    let [mut long, mut unfinished, mut silent] = [(); 3].map(|()| server.stream());
    // The server may close before all of it is sent.
    let _ = write!(long, "GET /model HTTP/1.1\r\nHost: localhost\r\n{}\r\n", cookie(200_000));
    let mut reply = Vec::new();
    let _ = long.read_to_end(&mut reply);
    assert!(reply.is_empty() || reply.starts_with(b"HTTP/1.1 431"), "{}", String::from_utf8_lossy(&reply));
    unfinished.write_all(b"GET / HTTP/1.1\r\nHost: loc").unwrap();
    unfinished.read_to_end(&mut reply).unwrap();
    silent.read_to_end(&mut reply).unwrap();
}
