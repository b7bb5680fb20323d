//! Queries: links.

queries!(Links:);
