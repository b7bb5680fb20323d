//! Work that can be done a little at a time, so that building a large scene never holds up the page.
//!
//! It is written as an `async` function, which keeps its place between steps. It waits for nothing but [`pause_if`].

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

const ITEMS_PER_STEP: usize = 256;

pub(crate) struct Work<T>(Pin<Box<dyn Future<Output = T>>>);

impl<T> Work<T> {
    pub(crate) fn new(work: impl Future<Output = T> + 'static) -> Self {
        Self(Box::pin(work))
    }

    /// Goes on until it is done, or until a pause at which `has_time` says no.
    pub(crate) fn advance(&mut self, mut has_time: impl FnMut() -> bool) -> Option<T> {
        loop {
            match self.0.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(result) => return Some(result),
                Poll::Pending if has_time() => {}
                Poll::Pending => return None,
            }
        }
    }

    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub(crate) fn finish(mut self) -> T {
        self.advance(|| true).expect("work that always has time comes to its end")
    }
}

pub(crate) fn pause_if(mut wanted: bool) -> impl Future<Output = ()> {
    std::future::poll_fn(move |_| if std::mem::take(&mut wanted) { Poll::Pending } else { Poll::Ready(()) })
}

/// For each turn of a loop. A short loop never pauses.
pub(crate) fn pace(index: usize) -> impl Future<Output = ()> {
    pause_if(index > 0 && index.is_multiple_of(ITEMS_PER_STEP))
}
