//! The element type of a tensor.

use std::fmt;

/// A value of TensorFlow's `DataType`. A reference to a variable is its element's type plus 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DType(pub u8);

const REFERENCE: u8 = 100;

/// Name and bits, by number. No bits means no fixed size.
#[rustfmt::skip]
const TYPES: [(&str, u8); 34] = [
    ("unknown", 0), ("float32", 32), ("float64", 64), ("int32", 32), ("uint8", 8), ("int16", 16), ("int8", 8),
    ("string", 0), ("complex64", 64), ("int64", 64), ("bool", 8), ("qint8", 8), ("quint8", 8), ("qint32", 32),
    ("bfloat16", 16), ("qint16", 16), ("quint16", 16), ("uint16", 16), ("complex128", 128), ("float16", 16),
    ("resource", 0), ("variant", 0), ("uint32", 32), ("uint64", 64), ("float8_e5m2", 8), ("float8_e4m3fn", 8),
    ("float8_e4m3fnuz", 8), ("float8_e4m3b11fnuz", 8), ("float8_e5m2fnuz", 8), ("int4", 8), ("uint4", 8),
    ("int2", 8), ("uint2", 8), ("float4_e2m1fn", 8),
];

impl DType {
    pub(crate) const UNKNOWN: Self = Self(0);
    pub(crate) const INT32: Self = Self(3);
    pub(crate) const STRING: Self = Self(7);
    pub(crate) const BOOL: Self = Self(10);
    pub(crate) const RESOURCE: Self = Self(20);
    pub(crate) const VARIANT: Self = Self(21);

    pub(crate) fn from_number(number: i64) -> Self {
        u8::try_from(number).ok().filter(|&number| number < 2 * REFERENCE).map_or(Self::UNKNOWN, Self)
    }

    pub(crate) fn is_reference(self) -> bool {
        self.0 > REFERENCE
    }

    pub(crate) fn reference(self) -> Self {
        Self(self.base().0 + REFERENCE)
    }

    pub(crate) fn base(self) -> Self {
        Self(self.0 % REFERENCE)
    }

    /// Whether a value of this type is state that stays on its device: a resource or a reference.
    pub(crate) fn is_handle(self) -> bool {
        self == Self::RESOURCE || self.is_reference()
    }

    /// Whether an input declared with this type takes a value of type `given`.
    pub(crate) fn accepts(self, given: Self) -> bool {
        self == given || self == given.base() || self == Self::UNKNOWN || given == Self::UNKNOWN
    }

    /// The size of one element, if it has a fixed one.
    pub(crate) fn bytes(self) -> Option<u64> {
        TYPES.get(usize::from(self.base().0)).map(|&(_, bits)| u64::from(bits) / 8).filter(|&bytes| bytes > 0)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match TYPES.get(usize::from(self.base().0)) {
            Some((name, _)) => f.write_str(name)?,
            None => write!(f, "type {}", self.base().0)?,
        }
        f.write_str(if self.is_reference() { "_ref" } else { "" })
    }
}
