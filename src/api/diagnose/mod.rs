//! Queries: diagnose.

queries!(Diagnose:);
