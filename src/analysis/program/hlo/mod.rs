//! Reads the text of an HLO module. It borrows from the text, and leaves each attribute unread until it is asked for.

mod cursor;
mod devices;
mod frames;
mod module;
mod parse;
mod shape;
mod sharding;

pub(super) use self::cursor::{Cursor, unquoted};
pub(super) use self::devices::{MAX_DEVICES, read_groups, read_lists};
pub(crate) use self::frames::Source;
pub(super) use self::module::{Computation, Instruction, Module, Operand, Role};
pub(super) use self::shape::{ArrayShape, arrays, elements};
pub(super) use self::sharding::{Tiling, meshes_in};
