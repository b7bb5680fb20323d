//! Where in the user's Python an instruction comes from.

use std::fmt;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cursor::{Attributes, Cursor, unquoted};

const TABLES: [&str; 4] = ["FileNames", "FunctionNames", "FileLocations", "StackFrames"];

/// A line of Python.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SourceLine")]
pub(crate) struct Source {
    pub file: String,
    pub line: u32,
    /// The text of older releases of JAX does not tell it.
    pub function: Option<String>,
}

/// The rows of each of [`TABLES`], by their ids.
#[derive(Default)]
pub(super) struct Frames<'a>([FxHashMap<u32, &'a str>; 4]);

impl<'a> Frames<'a> {
    /// Reads the tables that follow the header, if there are any. One that is not known is passed over.
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Self {
        let (mut frames, mut table) = (Self::default(), None);
        loop {
            cursor.skip_blank_lines();
            let mut ahead = *cursor;
            let line = ahead.line().trim_end();
            if !line.is_empty() && line.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                table = TABLES.iter().position(|&name| name == line);
            } else if let Some((Ok(id), row)) = line.split_once(' ').map(|(id, row)| (id.parse(), row)) {
                table.into_iter().for_each(|table| _ = frames.0[table].insert(id, row.trim_matches(['{', '}'])));
            } else {
                return frames;
            }
            *cursor = ahead;
        }
    }

    pub(super) fn source(&self, metadata: Attributes) -> Option<Source> {
        if let Some(file) = metadata.text("source_file") {
            return Some(Source { file, line: metadata.number("source_line").unwrap_or(0), function: None });
        }
        let [files, functions, locations, frames] = &self.0;
        let row = |table: &FxHashMap<u32, &'a str>, from: Attributes, key| table.get(&from.number(key)?).copied();
        let frame = Attributes(row(frames, metadata, "stack_frame_id")?);
        let location = Attributes(row(locations, frame, "file_location_id")?);
        let name = |table, key| Cursor::new(row(table, location, key)?).string().map(unquoted);
        let function = name(functions, "function_name_id");
        Some(Source { file: name(files, "file_name_id")?, line: location.number("line")?, function })
    }
}

impl Source {
    pub(crate) fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// Without the file's folder.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file_name(), self.line)
    }
}
