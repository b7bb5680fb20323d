//! What any answer says about the text that it rests on.

use super::document::Block;
use crate::base::text::LinesRead;
use crate::base::wording::counted;

/// A cluster may come as a file for each host.
const MOST_FILES: usize = 3;

/// Which lines were used, of each file that has others too.
pub(crate) fn lines_read(files: &[LinesRead]) -> Vec<Block> {
    let mut sentences = Vec::from_iter(files.iter().filter_map(LinesRead::sentence));
    if sentences.len() > MOST_FILES {
        let more = counted(sentences.split_off(MOST_FILES - 1).len(), "more file");
        sentences.push(format!("So it is with {more}; the JSON has their lines under `read`."));
    }
    sentences.into_iter().map(Block::Aside).collect()
}
