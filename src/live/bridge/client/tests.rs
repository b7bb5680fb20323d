//! The client against a scripted server and a clock that the test moves.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures::FutureExt;
use futures::channel::{mpsc, oneshot};
use futures::future::{LocalBoxFuture, ready};

use super::{BridgeClient, Connection, Status, Transport};
use crate::base::testing::test;
use crate::live::bridge::protocol::{Answer, Message, PROTOCOL, encode};
use crate::machine::platform::{BackEnd, BackEndState, NOT_FOUND, Platform};

thread_local! {
    static TIMERS: RefCell<Vec<(u32, oneshot::Sender<()>)>> = const { RefCell::new(Vec::new()) };
}

fn sleep(milliseconds: u32) -> LocalBoxFuture<'static, ()> {
    let (timer, rung) = oneshot::channel();
    TIMERS.with_borrow_mut(|timers| timers.push((milliseconds, timer)));
    Box::pin(rung.map(drop))
}

/// Rings the longest timer that is still set, and says how long it was.
fn ring_longest() -> u32 {
    TIMERS.with_borrow_mut(|timers| {
        timers.retain(|timer| !timer.1.is_canceled());
        timers.sort_by_key(|timer| timer.0);
        timers.pop().expect("a timer is set").0
    })
}

#[derive(Default)]
struct Script {
    /// One for each connection that will succeed.
    connections: RefCell<VecDeque<mpsc::UnboundedReceiver<String>>>,
    http_status: Cell<Option<u16>>,
    requests: Rc<RefCell<Vec<String>>>,
}

impl Script {
    fn accept(&self, protocol: u32) -> impl Fn(Message) + use<> {
        let (server, received) = mpsc::unbounded();
        self.connections.borrow_mut().push_back(received);
        let say = move |message| server.unbounded_send(encode(&message)).unwrap();
        say(Message::Hello { protocol, version: "9.9.9".into(), model: Some("net.pb".into()) });
        say(Message::Snapshot(Rc::default()));
        say
    }
}

impl Transport for Script {
    fn connect(&self) -> Connection {
        let requests = self.requests.clone();
        let received = self.connections.borrow_mut().pop_front().unwrap_or_else(|| mpsc::unbounded().1);
        Connection { send: Box::new(move |text| requests.borrow_mut().push(text)), received }
    }

    fn http_status(&self) -> LocalBoxFuture<'_, Option<u16>> {
        Box::pin(ready(self.http_status.get()))
    }
}

/// Runs a future as far as it can go.
fn step<T>(future: &mut LocalBoxFuture<'_, T>) -> Option<T> {
    future.now_or_never()
}

/// The server's voice, and the running client.
fn connect<'a>(client: &'a BridgeClient, script: &'a Script) -> (impl Fn(Message) + use<>, LocalBoxFuture<'a, ()>) {
    let (say, mut run) = (script.accept(PROTOCOL), client.run(script).boxed_local());
    step(&mut run);
    (say, run)
}

fn problem(client: &BridgeClient) -> String {
    client.status().problem().expect("something is wrong").message.clone()
}

#[test]
fn replies_find_their_calls_in_any_order() {
    let (client, script) = (BridgeClient::new(sleep), Script::default());
    let (say, mut run) = connect(&client, &script);
    assert_eq!((client.status(), client.model_name().as_deref()), (Status::Connected, Some("net.pb")));
    let mut calls = [client.back_ends(), client.back_ends()];
    assert_eq!(calls.each_mut().map(step), [None, None]);
    for id in [2, 1] {
        say(Message::Reply(id, Ok(Answer::BackEnds(vec![BackEnd::new("", BackEndState::Working, id.to_string())]))));
    }
    step(&mut run);
    assert_eq!(calls.each_mut().map(|call| step(call).unwrap().unwrap().remove(0).detail), ["1", "2"]);
    assert_eq!(script.requests.borrow().len(), 2, "an answered call is not cancelled");
}

#[test]
fn a_call_that_times_out_is_cancelled() {
    let (client, script) = (BridgeClient::new(sleep), Script::default());
    let (_server, _run) = connect(&client, &script);
    let mut call = client.last_reset();
    step(&mut call);
    ring_longest();
    assert_eq!(step(&mut call).unwrap().unwrap_err().kind, "timeout");
    assert_eq!(*script.requests.borrow(), [r#"{"id":1,"call":"last_reset"}"#, r#"{"id":1,"call":"cancel"}"#]);
}

#[test]
fn a_lost_server_fails_calls_keeps_the_snapshot_and_is_tried_ever_more_slowly() {
    let (client, script) = (BridgeClient::new(sleep), Script::default());
    let (server, mut run) = connect(&client, &script);
    let (snapshot, mut call, mut figures) =
        (client.last_snapshot().unwrap(), client.last_reset(), client.utilisation());
    assert_eq!((step(&mut call), step(&mut figures)), (None, None));
    drop(server);
    step(&mut run);
    assert_eq!(step(&mut call).unwrap().unwrap_err().kind, "disconnected");
    assert_eq!(step(&mut figures).unwrap().unwrap_err().kind, "disconnected");
    let mut next_pause = || (step(&mut run), ring_longest()).1;
    assert_eq!([(); 7].map(|()| next_pause()), [250, 500, 1000, 2000, 4000, 5000, 5000]);

    drop(script.accept(PROTOCOL));
    assert_eq!(next_pause(), 250, "a connection starts the back-off again");
    assert!(Rc::ptr_eq(&step(&mut client.snapshot()).unwrap().unwrap(), &snapshot));
}

#[test]
fn silence_counts_as_a_lost_server() {
    let (client, script) = (BridgeClient::new(sleep), Script::default());
    let (_server, mut run) = connect(&client, &script);
    ring_longest();
    step(&mut run);
    assert_eq!(problem(&client), "the server has stopped answering");
}

#[test]
fn only_a_refusal_ends_the_attempts() {
    let (client, script) = (BridgeClient::new(sleep), Script::default());
    script.http_status.set(Some(503));
    assert_eq!(step(&mut client.run(&script).boxed_local()), None);
    assert_eq!(step(&mut client.initialise()).unwrap().unwrap_err().kind, NOT_FOUND);

    script.http_status.set(Some(401));
    assert_eq!(step(&mut client.run(&script).boxed_local()), Some(()));
    assert_eq!(step(&mut client.initialise()).unwrap().unwrap_err().kind, "token");

    let _server = script.accept(PROTOCOL + 1);
    assert_eq!(step(&mut client.run(&script).boxed_local()), Some(()));
    assert!(problem(&client).contains("a server of version `9.9.9`"));
}
