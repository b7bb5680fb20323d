//! The page, in Yew. Draws what `api` answers and `view` lays out; computes nothing itself.
//!
//! Yew pairs children up from the last one, so a part that comes and goes would rebuild its elder siblings, and they
//! would lose the focus and their scroll position. Such a part stands in a fragment of its own: `<>{optional}</>`.

mod browser;
mod collectives;
mod context;
mod devices;
mod diagnose;
mod document;
mod drawing;
mod element;
mod engine;
mod files;
mod gpu;
mod hooks;
mod host;
mod lines;
mod live;
mod machines;
mod message;
mod models;
mod options;
mod outdated;
mod pickers;
mod picture;
mod placement;
mod program;
mod programs;
mod queries;
mod same;
mod shell;
#[cfg(test)]
mod testing;
mod torus;
mod widgets;
mod worker;
