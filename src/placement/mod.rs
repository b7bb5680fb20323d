//! Where TensorFlow puts each op, and why.
