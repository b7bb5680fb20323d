//! Attribute values, decoded on demand.

use super::DType;
use super::proto::{entries, integer, integers, part, parts};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wire::MAX_NESTING;

/// An encoded `AttrValue`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attr<'a>(pub &'a [u8]);

/// The size of each dimension; a negative one is not known.
pub(crate) type Shape = Vec<i64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    Type,
    Types,
    Integer,
    Bool,
    Text,
    Other,
}

/// An attribute's value, or one item of it. Types and bools are numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Number(i64),
    Text(String),
}

impl<'a> Attr<'a> {
    fn list(self) -> &'a [u8] {
        part(self.0, 1)
    }

    pub(crate) fn string(self) -> &'a [u8] {
        part(self.0, 2)
    }

    pub(crate) fn strings(self) -> impl Iterator<Item = &'a [u8]> {
        parts(self.list(), 2)
    }

    pub(crate) fn integer(self) -> i64 {
        integer(self.0, 3)
    }

    pub(crate) fn is_true(self) -> bool {
        integer(self.0, 5) != 0
    }

    /// The attribute of the enclosing function that this value stands for, if any.
    pub(crate) fn placeholder(self) -> Option<&'a [u8]> {
        parts(self.0, 9).next()
    }

    /// The encoded `NameAttrList` of each function that it names, alone or in a list.
    pub(crate) fn functions(self) -> impl Iterator<Item = &'a [u8]> {
        parts(self.0, 10).chain(parts(self.list(), 9))
    }

    /// `None` if the value cannot be read as that sort.
    pub(crate) fn items(self, sort: Sort) -> Option<Vec<Item>> {
        let number = |field| integers(self.0, field).last().map(|number| vec![Item::Number(number)]);
        match sort {
            // TensorFlow does not check this one, and reads any other value as the invalid type.
            Sort::Type => Some(vec![Item::Number(integer(self.0, 6))]),
            Sort::Integer => number(3),
            Sort::Bool => number(5),
            Sort::Text => Some(vec![Item::Text(String::from_utf8_lossy(self.string()).into_owned())]),
            Sort::Types => Some(integers(self.list(), 6).map(Item::Number).collect()),
            Sort::Other => None,
        }
    }

    /// The shape that it is, or that of the tensor that it is. Skips the tensor's content.
    pub(crate) fn shape(self) -> Option<Shape> {
        let of_tensor = || parts(self.0, 8).next().map(|tensor| parts(tensor, 2).next().unwrap_or_default());
        parts(self.0, 7).next().or_else(of_tensor).and_then(read_shape)
    }

    pub(crate) fn shape_at(self, index: usize) -> Option<Shape> {
        parts(self.list(), 7).nth(index).and_then(read_shape)
    }

    /// Refuses what TensorFlow's parser would: functions within the attributes of functions, too many times over.
    #[inline]
    pub(crate) fn check_nesting(self) -> Result<()> {
        // Each level takes at least two bytes.
        if self.0.len() < MAX_NESTING { Ok(()) } else { self.check_nesting_at(3) }
    }

    fn check_nesting_at(self, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        let mut inner = self.functions().flat_map(|function| entries(function, 2));
        inner.try_for_each(|(_, value)| Attr(value).check_nesting_at(depth + 3))
    }
}

impl Item {
    pub(crate) fn number(&self) -> i64 {
        if let Self::Number(number) = self { *number } else { 0 }
    }

    pub(crate) fn dtype(&self) -> DType {
        DType::from_number(self.number())
    }

    /// As a person writes it, given the sort of its attribute.
    pub(crate) fn shown(&self, sort: Sort) -> String {
        match (self, sort) {
            (Self::Text(text), _) => text.clone(),
            (_, Sort::Type | Sort::Types) => self.dtype().to_string(),
            (Self::Number(number), Sort::Bool) => (*number != 0).to_string(),
            (Self::Number(number), _) => number.to_string(),
        }
    }
}

fn too_deep() -> Diagnostic {
    Diagnostic::error("limit", format!("its messages are nested past the limit of {MAX_NESTING} levels"))
        .hint("TensorFlow cannot read this file either; export the model again")
}

fn read_shape(shape: &[u8]) -> Option<Shape> {
    let unknown_rank = integer(shape, 3) != 0;
    (!unknown_rank).then(|| parts(shape, 2).map(|dimension| integer(dimension, 1)).collect())
}

/// Which of a node's outputs its encoded `FullTypeDef` keeps in host memory. Mirrors `IsHostMemoryType`.
pub(crate) fn host_outputs(full_type: &[u8]) -> Result<Vec<bool>> {
    parts(full_type, 2).map(|output| is_host_type(output, 3)).collect()
}

fn is_host_type(full_type: &[u8], depth: usize) -> Result<bool> {
    const PRODUCT: i64 = 3;
    const STRING_DATASET_AND_LOCK: [i64; 3] = [214, 10102, 10202];
    const TENSOR_ARRAY_OPTIONAL_RAGGED_AND_ITERATOR: [i64; 5] = [1000, 1001, 1002, 10103, 10104];
    if depth > MAX_NESTING {
        return Err(too_deep());
    }
    let id = integer(full_type, 1);
    let counted =
        if id == PRODUCT { usize::MAX } else { TENSOR_ARRAY_OPTIONAL_RAGGED_AND_ITERATOR.contains(&id).into() };
    for argument in parts(full_type, 2).take(counted) {
        if is_host_type(argument, depth + 1)? {
            return Ok(true);
        }
    }
    Ok(STRING_DATASET_AND_LOCK.contains(&id))
}
