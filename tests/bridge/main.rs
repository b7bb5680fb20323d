//! `serve`, as its users and their browsers meet it.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;
mod guards;
mod load;
mod server;
mod strangers;

use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use server::{CPU, Server, command};

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/www/examples/saved_model.pb");

#[test]
fn the_bridge_opens_with_its_version_and_this_machine_then_streams_figures() {
    let server = Server::start(&[]);
    let mut client = server.connect();
    let hello = client.next("hello");
    assert_eq!(hello, serde_json::json!({"protocol": 1, "version": env!("CARGO_PKG_VERSION"), "model": null}));
    let cpu = &client.next("snapshot")["hosts"][0]["devices"][0];
    assert_eq!((&cpu["name"], &cpu["origin"]), (&CPU.into(), &"measured".into()));
    assert_eq!(client.next("figures")["Ok"][0]["device"], CPU);
    assert_eq!(server.get("/model?token=TOKEN", "localhost", "").status, 404);
}

#[test]
fn a_model_is_served_as_its_graph_alone_and_only_with_the_token() {
    let (graph, folder) = (fs::read(MODEL).unwrap(), tempfile::tempdir().unwrap());
    let (saved, packed) = (folder.path().join("classifier"), folder.path().join("model.pb.gz"));
    fs::create_dir(&saved).unwrap();
    fs::write(saved.join("saved_model.pb"), &graph).unwrap();
    GzEncoder::new(fs::File::create(&packed).unwrap(), Default::default()).write_all(&graph).unwrap();
    for (path, name) in [(saved, "classifier"), (packed, "model.pb.gz")] {
        let server = Server::start(&[path.to_str().unwrap()]);
        assert_eq!(server.connect().next("hello")["model"], name);
        assert!(server.get("/model?token=TOKEN", "localhost", "").body == graph);
        assert_eq!(server.get("/model", "localhost", "").status, 401);
    }
}

#[test]
fn unusable_arguments_are_refused_before_anything_is_served() {
    let refused = |args: &[&str], cause| common::finish(&mut command(args), b"").assert_refused(cause);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    refused(&["--port", &taken.local_addr().unwrap().port().to_string()], "cannot listen on port");
    refused(&[concat!(env!("CARGO_MANIFEST_DIR"), "/LICENSE")], "LICENSE");
    refused(&["missing/model.pb"], "no such file");
    refused(&["--allow-origin", "*"], "not the address of one site");
    refused(&["--port", "0", "--pjrt-plugin", "missing/plugin.so"], "plugin.so");
    refused(&["--port", "0", "--slice", "v99-8"], "v99");
    common::finish(command(&[]).env("DEVICE_EXPLORER_TOKEN", "short"), b"").assert_refused("16 to 256");
    common::run(&["devcies"]).assert_refused("did you mean `device-explorer devices`?");
    common::run(&["v5p-128"]).assert_refused("`device-explorer devices v5p-128`");
}

#[test]
fn a_busy_default_port_gives_way_and_each_run_has_its_own_token() {
    let [first, second] = [(); 2].map(|()| Server::run(&mut command(&["--no-open"])));
    assert_ne!(first.port, second.port);
    assert_ne!(first.token, second.token);
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_gets_a_private_file_rather_than_the_token_and_only_where_there_is_a_screen() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let folder = tempfile::tempdir().unwrap();
    let (launcher, record) = (folder.path().join("xdg-open"), folder.path().join("xdg-open.arguments"));
    fs::write(&launcher, "#!/bin/sh\nprintf %s \"$*\" > \"$0.arguments\"\n").unwrap();
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o700)).unwrap();
    let start = |variable| Server::run(command(&["--port", "0"]).env("PATH", folder.path()).env(variable, "set"));

    let remote = start("SSH_CONNECTION");
    remote.connect().next("figures");
    let recipe = format!("ssh -N -L {0}:127.0.0.1:{0} ", remote.port);
    assert!(remote.interrupt().contains(&recipe) && !record.exists());

    let local = start("DISPLAY");
    let (mut client, token) = (local.connect(), local.token.clone());
    let wait = |_| (client.next("figures"), fs::read_to_string(&record).ok().filter(|text| !text.is_empty())).1;
    let file = (0..30).find_map(wait).expect("a browser is launched");
    assert!(!file.contains(&token) && fs::read_to_string(&file).unwrap().contains(&token));
    assert_eq!(fs::metadata(&file).unwrap().mode() & 0o077, 0);
    assert!(!local.interrupt().contains(&token) && !fs::exists(&file).unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_that_cannot_print_its_address_stops() {
    let full = fs::File::create("/dev/full").unwrap();
    let output = command(&["--port", "0", "--no-open"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}
