//! A progress line on standard error, shown only on a terminal and only once work has proved slow.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::base::progress::Progress;
use crate::base::wording::number;

const QUIET_START: Duration = Duration::from_millis(300);
static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

thread_local! {
    static BAR: RefCell<Option<ProgressBar>> = const { RefCell::new(None) };
}

pub(super) fn draw(progress: Progress) {
    if STARTED.elapsed() < QUIET_START {
        return;
    }
    let Progress { stage, done, total } = progress;
    let message = match total {
        Some(total) => format!("{stage}: {} of {}", number(done), number(total)),
        None if done > 0 => format!("{stage}: {}", number(done)),
        None => stage,
    };
    BAR.with_borrow_mut(|bar| bar.get_or_insert_with(ProgressBar::new_spinner).set_message(message));
}

pub(super) fn clear() {
    if let Some(bar) = BAR.take() {
        bar.finish_and_clear();
    }
}
