//! Who is let in, and how much a client may ask.

use serde_json::json;
use tungstenite::Message;

use crate::server::{CPU, DOCS_SITE, Server, UPGRADE};

#[test]
fn the_bridge_needs_the_token_a_loopback_host_and_a_known_origin() {
    let server = Server::start(&[]);
    let own = format!("127.0.0.1:{}", server.port);
    let status = |path: &str, host: &str, origin: Option<&str>| {
        let origin = origin.map(|origin| format!("Origin: {origin}\r\n")).unwrap_or_default();
        server.get(path, host, &format!("{UPGRADE}{origin}")).status
    };
    let path = "/bridge?token=TOKEN";
    assert_eq!(status(path, &own, None), 101);
    assert_eq!(status(path, &own, Some(&format!("http://{own}"))), 101);
    assert_eq!(status(path, "localhost:9000", Some("http://localhost:9000")), 101, "a forwarded port");
    assert_eq!(status(path, &own, Some(DOCS_SITE)), 101);
    for wrong in ["/bridge", "/bridge?token=", "/bridge?token=TOKEN0", "/bridge?other=TOKEN"] {
        assert_eq!(status(wrong, &own, None), 401, "{wrong}");
    }
    for origin in ["https://example.org", "null", "http://127.0.0.1:1", "http://docs.example.org"] {
        assert_eq!(status(path, &own, Some(origin)), 403, "{origin}");
    }
    for path in [path, "/model?token=TOKEN", "/"] {
        assert_eq!(status(path, "example.org", Some("http://example.org")), 403, "{path}");
    }
}

#[test]
fn a_proxy_at_an_allowed_site_passes_and_still_needs_the_token() {
    let server = Server::start(&["--allow-origin", "http://hub.example.org:8000"]);
    let status =
        |path: &str, host: &str, origin: &str| server.get(path, host, &format!("{UPGRADE}Origin: {origin}\r\n")).status;
    let path = "/bridge?token=TOKEN";
    for host in ["docs.example.org", "Docs.Example.org:443"] {
        assert_eq!(status(path, host, DOCS_SITE), 101, "{host}");
    }
    assert_eq!(status(path, "hub.example.org:8000", "http://hub.example.org:8000"), 101);
    for wrong in ["/bridge", "/bridge?token=TOKEN0", "/model"] {
        assert_eq!(status(wrong, "docs.example.org", DOCS_SITE), 401, "{wrong}");
    }
    for host in ["", "docs.example.org:80", "hub.example.org", "a.docs.example.org", "docs.example.org.example.com"] {
        assert_eq!(status(path, host, DOCS_SITE), 403, "{host}");
    }
    for origin in ["http://docs.example.org", "https://example.org", "null"] {
        assert_eq!(status(path, "docs.example.org", origin), 403, "{origin}");
    }
}

#[cfg(unix)]
#[test]
fn under_jupyterhub_it_prints_the_address_through_the_proxy() {
    let mut command = crate::server::command(&["--port", "0", "--no-open"]);
    let server = Server::run(command.env("JUPYTERHUB_SERVICE_PREFIX", "/user/ada/"));
    let address = format!("{DOCS_SITE}/user/ada/proxy/{}/#token={}\n", server.port, server.token);
    assert!(server.interrupt().contains(&address));
}

#[test]
fn only_an_allowed_site_may_read_replies_and_no_path_reaches_a_file() {
    let server = Server::start(&[]);
    let head = |origin: &str| server.get("/bridge", "localhost", &format!("Origin: {origin}\r\n")).head;
    assert!(head(DOCS_SITE).contains(&format!("access-control-allow-origin: {DOCS_SITE}")));
    assert!(!head("https://example.org").contains("access-control"));
    for path in ["/../Cargo.toml", "/%2e%2e/Cargo.toml", "/Cargo.toml"] {
        assert_eq!(server.get(path, "localhost", "").status, 404, "{path}");
    }
}

#[test]
fn a_bad_message_ends_its_own_connection_and_no_other() {
    let server = Server::start(&[]);
    let mut bystander = server.connect();
    let reason_for = |message| {
        let mut client = server.connect();
        client.0.send(message).unwrap();
        client.closing_reason()
    };
    assert_eq!(reason_for(Message::text("{")).unwrap(), "not a request of this protocol");
    assert_eq!(reason_for(Message::binary(vec![0])).unwrap(), "requests are JSON text");
    let huge = json!({"id": 1, "call": {"reset": {"tear_down_only": true, "reason": "x".repeat(17 << 10)}}});
    // The unread rest of the message can make the system drop the reason.
    assert!(reason_for(Message::text(huge.to_string())).is_none_or(|reason| reason.contains("too large")));
    assert_eq!(bystander.ask(1, &json!("last_reset")), json!({"Ok": {"last_reset": null}}));
}

#[test]
fn probe_size_and_clients_are_capped() {
    let server = Server::start(&[]);
    let mut clients = Vec::from_iter((0..128).map(|_| server.connect()));
    let probe = json!({"probe": {"device": CPU, "sizes": [(256 << 20) + 1], "milliseconds": 1}});
    assert_eq!(clients[0].ask(1, &probe)["Err"]["kind"], "probe_limit");
    let status = || server.get("/bridge?token=TOKEN", "localhost", UPGRADE).status;
    assert_eq!(status(), 503);
    clients.pop();
    assert!((0..30).any(|_| (clients[0].next("figures"), status()).1 == 101), "a seat is given back");
}

#[test]
fn a_probe_ends_when_its_client_cancels_or_leaves() {
    let server = Server::start(&[]);
    let probe = |milliseconds| json!({"probe": {"device": CPU, "sizes": vec![4096; 16], "milliseconds": milliseconds}});
    let mut other = server.connect();
    for leaves in [false, true] {
        let mut first = server.connect();
        first.send(1, &probe(5_000));
        first.next("sample");
        assert_eq!(other.ask(1, &probe(1))["Err"]["kind"], "busy");
        if leaves {
            drop(first)
        } else {
            first.send(1, &json!("cancel"))
        }
        assert!((0..30).any(|id| (other.next("figures"), other.ask(id, &probe(1))).1["Ok"].is_object()));
    }
}
