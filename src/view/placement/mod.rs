//! What the Placement and Calls views draw, as plain data: the graph picture and the answer sentences.

mod layers;
mod picture;
mod sentence;

pub(crate) use picture::{overlay, paint_of, scene, tally_text};
pub(crate) use sentence::{Phrase, calls_sentence, placement_sentence, with_short_names};
