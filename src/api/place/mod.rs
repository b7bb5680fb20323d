//! Queries: place.

queries!(Place:);

#[derive(Default)]
pub(super) struct State {}
