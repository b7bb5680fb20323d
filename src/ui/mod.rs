//! The page, in Yew. Draws what `api` answers and `view` lays out; computes nothing itself.

mod browser;
mod context;
mod devices;
mod diagnose;
mod element;
mod engine;
mod gpu;
mod hooks;
mod host;
mod inputs;
mod live;
mod picture;
mod placement;
mod shell;
#[cfg(test)]
mod testing;
mod torus;
mod widgets;
mod worker;
