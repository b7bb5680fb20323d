//! Finds the graph in a model file, whatever its container.
