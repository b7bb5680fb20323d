use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use super::*;
use crate::machine::device::DeviceName;
use crate::machine::platform::{ProbeReport, ProbeRequest};

/// Counts its copies to the device, and lets `alter` spoil or refuse each by its number.
struct Faulty {
    copies: AtomicUsize,
    alter: fn(usize, &mut Vec<u8>) -> bool,
}

impl Transfers for Faulty {
    fn method(&self) -> String {
        "faulty".into()
    }

    fn copy_to_device(&self, data: &[u8]) -> Result<Box<dyn DeviceBuffer>> {
        let mut copy = data.to_vec();
        let accepted = (self.alter)(self.copies.fetch_add(1, SeqCst), &mut copy);
        if accepted { Ok(Box::new(copy)) } else { Err(Diagnostic::error("transfer", "refused")) }
    }
}

fn executor(alter: fn(usize, &mut Vec<u8>) -> bool) -> (Executor, Arc<Faulty>) {
    let transfers = Arc::new(Faulty { copies: AtomicUsize::new(0), alter });
    (Executor::new(transfers.clone()), transfers)
}

fn sound() -> Executor {
    Executor::new(Arc::new(HostTransfers::default()))
}

fn probe(executor: &Executor, answer: ControlFlow<()>) -> Result<ProbeReport> {
    let request = ProbeRequest { device: DeviceName::local("CPU", 0), sizes: vec![20_000], milliseconds: 0 };
    executor.probe(&request, &[Route::Queues], &mut |_| answer)
}

fn depth(executor: &Executor) -> u32 {
    executor.state().infeed.map_or(0, |queue| queue.depth)
}

fn take_bytes<const N: usize>(executor: &Executor) -> [u8; N] {
    let mut bytes = [0; N];
    executor.infeed().unwrap().queue.take().unwrap()[0].copy_to_host(&mut bytes).unwrap();
    bytes
}

#[test]
fn each_manager_is_created_once_and_on_its_own() {
    let executor = sound();
    assert_eq!(executor.state(), ExecutorState::default());
    let managers = thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| executor.infeed().unwrap())).map(|thread| thread.join().unwrap())
    });
    assert!(managers.iter().all(|manager| Arc::ptr_eq(manager, managers[0])));
    assert!(executor.state().infeed.is_some() && executor.state().outfeed.is_none());
}

#[test]
fn a_full_infeed_holds_producers_back_before_they_copy_and_keeps_their_order() {
    let (executor, transfers) = executor(|_, _| true);
    let infeed = executor.infeed().unwrap();
    thread::scope(|scope| {
        for producer in 0..4 {
            scope.spawn(move || (0..50).for_each(|turn| assert!(infeed.send(&[&[producer, turn]]).unwrap() <= 8)));
        }
        while depth(&executor) < 8 {
            thread::yield_now();
        }
        let mut next = [0; 4];
        for taken in 0..200 {
            assert!(transfers.copies.load(SeqCst) <= taken + 8);
            let [producer, turn] = take_bytes(&executor);
            assert_eq!(turn, next[usize::from(producer)]);
            next[usize::from(producer)] += 1;
        }
    });
    assert_eq!((depth(&executor), infeed.queue.state().transfers), (0, 200));
}

#[test]
fn a_failed_transfer_gives_its_slot_back() {
    let (executor, _) = executor(|copy, _| copy >= 20);
    let infeed = executor.infeed().unwrap();
    for _ in 0..20 {
        assert_eq!((infeed.send(&[b"x"]).unwrap_err().kind.as_str(), depth(&executor)), ("transfer", 0));
    }
    assert_eq!(infeed.send(&[b"x", b""]).unwrap_err().kind, "invalid_argument");
    assert_eq!(infeed.send(&[b"x"]), Ok(1));
}

#[test]
fn the_outfeed_has_no_bound_and_fills_every_leaf() {
    let executor = sound();
    let (infeed, outfeed) = (executor.infeed().unwrap().clone(), executor.outfeed().unwrap().clone());
    let leaves = || vec![Box::new(vec![0_u8; 1]) as HostBuffer, Box::new(vec![0_u8; 2])];
    let receipts = Vec::from_iter((0..30).map(|_| executor.outfeed().unwrap().request(leaves()).unwrap()));
    assert_eq!(executor.state().outfeed.unwrap().depth, 30);
    thread::spawn(move || feeds::echo(&infeed, &outfeed));
    for (turn, receipt) in (0..).zip(receipts) {
        executor.infeed().unwrap().send(&[&[turn], &[7, turn]]).unwrap();
        let filled = receipt.wait().unwrap();
        assert_eq!((&filled[0][..], &filled[1][..]), (&[turn][..], &[7, turn][..]));
    }
}

#[test]
fn closing_wakes_every_kind_of_waiter_with_the_reason() {
    let (full, empty, reason) = (sound(), sound(), Diagnostic::error("reset", "making room"));
    let (infeed, starved) = (full.infeed().unwrap(), empty.infeed().unwrap());
    (1..=8).for_each(|depth| assert_eq!(infeed.send(&[b"x"]), Ok(depth)));
    let receipt = full.outfeed().unwrap().request(Vec::new()).unwrap();
    thread::scope(|scope| {
        let waiters = [
            scope.spawn(|| infeed.send(&[b"x"]).err()),
            scope.spawn(|| starved.queue.take().err()),
            scope.spawn(|| receipt.wait().err()),
        ];
        // Long enough for them to block as a rule; the outcome is the same if they have not.
        thread::sleep(std::time::Duration::from_millis(20));
        assert!(waiters.iter().all(|waiter| !waiter.is_finished()));
        full.close(&reason);
        empty.close(&reason);
        waiters.into_iter().for_each(|waiter| assert_eq!(waiter.join().unwrap().as_ref(), Some(&reason)));
    });
    assert_eq!((depth(&full), empty.outfeed().err()), (0, Some(reason)));
}

#[test]
fn one_wrong_bit_or_two_swapped_pages_fail_the_check() {
    let verified = |alter| probe(&executor(alter).0, ControlFlow::Continue(())).unwrap().measurements[0].verified;
    assert!(verified(|_, _| true));
    assert!(!verified(|copy, bytes| {
        bytes[19_999] ^= u8::from(copy == 21);
        true
    }));
    assert!(!verified(|_, bytes| {
        bytes[4096..3 * 4096].rotate_left(4096);
        true
    }));
}

#[test]
fn a_probe_that_fails_or_is_stopped_leaves_the_executor_usable() {
    let (executor, _) = executor(|copy, _| copy != 5);
    assert_eq!(probe(&executor, ControlFlow::Continue(())).unwrap_err().kind, "transfer");
    assert_eq!(probe(&executor, ControlFlow::Break(())).unwrap_err().kind, "cancelled");
    assert_eq!(depth(&executor), 0);
    assert!(probe(&executor, ControlFlow::Continue(())).unwrap().measurements[0].verified);
}

#[test]
fn the_bare_route_makes_the_same_copies_without_the_queues() {
    let (executor, transfers) = executor(|_, _| true);
    let request = ProbeRequest { device: DeviceName::local("CPU", 0), sizes: vec![100], milliseconds: 0 };
    let report = executor.probe(&request, &[Route::Queues, Route::Bare], &mut |_| ControlFlow::Continue(())).unwrap();
    assert!(report.measurements.len() == 2 && report.measurements[1].verified);
    // A warm-up of 8, and for each route three rounds of 1 and 8.
    assert_eq!((executor.state().infeed.unwrap().transfers, transfers.copies.load(SeqCst)), (8 + 27, 8 + 2 * 27));
}
