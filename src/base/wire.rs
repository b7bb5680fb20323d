//! Protobuf's binary encoding, read in place. Copies nothing, and looks inside a field only when asked to.

use crate::base::diagnostic::Diagnostic;

/// Protobuf's own limit on messages within messages.
pub(crate) const MAX_NESTING: usize = 100;
pub(crate) const COPY_AGAIN: &str = "copy or download the file again, as binary";

/// A field's content. Which of protobuf's types it stands for is for the caller's schema to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    Varint(u64),
    Fixed64(u64),
    /// A string, a message or a packed list.
    Bytes(&'a [u8]),
    Fixed32(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WireError {
    /// A field runs past the end of its message.
    Truncated,
    /// No encoder writes these bytes.
    Malformed,
}

impl From<WireError> for Diagnostic {
    fn from(error: WireError) -> Self {
        let message = match error {
            WireError::Truncated => "the data is truncated or damaged: a field runs past the end of its message",
            WireError::Malformed => "the data is damaged: it is not valid protobuf",
        };
        Diagnostic::error("damaged", message).hint(COPY_AGAIN)
    }
}

/// The `(number, value)` of each field of a message, in order. Ends after the first error.
#[inline]
pub(crate) fn fields(message: &[u8]) -> Fields<'_> {
    Fields { rest: message }
}

#[derive(Clone)]
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
}

impl<'a> Fields<'a> {
    /// What has not been read yet.
    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline(always)]
    fn read(&mut self) -> Result<(u32, Value<'a>), WireError> {
        let rest = &mut self.rest;
        let tag = varint(rest)?;
        if !(8..=u64::from(u32::MAX)).contains(&tag) {
            return Err(WireError::Malformed);
        }
        let value = match tag & 7 {
            2 => {
                let length = usize::try_from(varint(rest)?).unwrap_or(usize::MAX);
                Value::Bytes(rest.split_off(..length).ok_or(WireError::Truncated)?)
            }
            0 => Value::Varint(varint(rest)?),
            1 => Value::Fixed64(u64::from_le_bytes(fixed(rest)?)),
            5 => Value::Fixed32(u32::from_le_bytes(fixed(rest)?)),
            // Groups (3 and 4) left protobuf before TensorFlow existed.
            _ => return Err(WireError::Malformed),
        };
        Ok(((tag >> 3) as u32, value))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u32, Value<'a>), WireError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let field = self.read();
        if field.is_err() {
            self.rest = &[];
        }
        Some(field)
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub(crate) fn bytes(self) -> Option<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// The items of a repeated integer, enum or bool field, be it packed or not. Ends after the first error.
    pub(crate) fn varints(self) -> impl Iterator<Item = Result<u64, WireError>> + 'a {
        let single = if let Self::Varint(value) = self { Some(Ok(value)) } else { None };
        let mut packed = self.bytes().unwrap_or_default();
        let items =
            std::iter::from_fn(move || (!packed.is_empty()).then(|| varint(&mut packed).inspect_err(|_| packed = &[])));
        single.into_iter().chain(items)
    }
}

/// Takes one varint off the front of `bytes`.
#[inline(always)]
pub(crate) fn varint(bytes: &mut &[u8]) -> Result<u64, WireError> {
    let (value, length) = match **bytes {
        [low, ..] if low < 0x80 => (u64::from(low), 1),
        [low, high, ..] if high < 0x80 => (u64::from(low & 0x7f) | u64::from(high) << 7, 2),
        _ => long_varint(bytes)?,
    };
    *bytes = &bytes[length..];
    Ok(value)
}

fn long_varint(bytes: &[u8]) -> Result<(u64, usize), WireError> {
    const LONGEST: usize = 10;
    let mut value = 0;
    for (index, byte) in bytes.iter().take(LONGEST).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if *byte < 0x80 {
            return Ok((value, index + 1));
        }
    }
    Err(if bytes.len() < LONGEST { WireError::Truncated } else { WireError::Malformed })
}

#[inline]
fn fixed<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], WireError> {
    let (value, rest) = bytes.split_first_chunk().ok_or(WireError::Truncated)?;
    *bytes = rest;
    Ok(*value)
}

pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends one field.
pub(crate) fn put(out: &mut Vec<u8>, number: u32, value: Value) {
    let tag = u64::from(number) << 3;
    match value {
        Value::Varint(value) => {
            put_varint(out, tag);
            put_varint(out, value);
        }
        Value::Fixed64(value) => {
            put_varint(out, tag | 1);
            out.extend(value.to_le_bytes());
        }
        Value::Bytes(bytes) => {
            put_varint(out, tag | 2);
            put_varint(out, bytes.len() as u64);
            out.extend_from_slice(bytes);
        }
        Value::Fixed32(value) => {
            put_varint(out, tag | 5);
            out.extend(value.to_le_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn what_is_written_is_read_back() {
        let written = [
            (1, Value::Varint(u64::MAX)),
            (2, Value::Bytes(&[7; 300])),
            (16, Value::Fixed32(5)),
            (536_870_911, Value::Fixed64(6)),
        ];
        let mut message = Vec::new();
        written.iter().for_each(|&(number, value)| put(&mut message, number, value));
        assert_eq!(fields(&message).collect::<Vec<_>>(), written.map(Ok));
    }

    #[test]
    fn an_error_ends_the_message() {
        assert_eq!(fields(b"\x0a\x05abc").collect::<Vec<_>>(), [Err(WireError::Truncated)]);
        assert_eq!(fields(b"\0\0\0\0").collect::<Vec<_>>(), [Err(WireError::Malformed)]);
        assert_eq!(fields(&[0xff; 11]).collect::<Vec<_>>(), [Err(WireError::Malformed)]);
    }

    #[test]
    fn lists_read_alike_packed_or_not() {
        assert_eq!(Value::Bytes(b"\x01\xac\x02").varints().collect::<Vec<_>>(), [Ok(1), Ok(300)]);
        assert_eq!(Value::Varint(9).varints().collect::<Vec<_>>(), [Ok(9)]);
        assert_eq!(Value::Bytes(b"\x80").varints().collect::<Vec<_>>(), [Err(WireError::Truncated)]);
    }
}
