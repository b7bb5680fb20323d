//! Queries: browse.

queries!(Browse:);

#[derive(Default)]
pub(super) struct State {}
