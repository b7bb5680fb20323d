//! The fixes that belong to each kind of failure, shared by `place`, `mesh` and `diagnose`.
