//! Queries: mesh.

queries!(Mesh:);
