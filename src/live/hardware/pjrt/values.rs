//! `PJRT_NamedValue`, the form of both options and attributes.

use std::marker::PhantomData;

use super::api::{Headed, Span};

const TEXT: u32 = 0;
const INTEGER: u32 = 1;
const INTEGERS: u32 = 2;
const FLAG: u32 = 4;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct NamedValue<'a>(Headed<Fields>, PhantomData<&'a [u8]>);

#[derive(Clone, Copy)]
#[repr(C)]
struct Fields {
    name: Span<u8>,
    kind: u32,
    value: Payload,
    count: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
union Payload {
    text: *const u8,
    integer: i64,
    integers: *const i64,
    flag: bool,
}

impl<'a> NamedValue<'a> {
    pub(super) fn text(name: &'a str, text: &'a str) -> Self {
        Self::new(name, TEXT, Payload { text: text.as_ptr() }, text.len())
    }

    pub(super) fn integer(name: &'a str, integer: i64) -> Self {
        Self::new(name, INTEGER, Payload { integer }, 1)
    }

    pub(super) fn integers(name: &'a str, integers: &'a [i64]) -> Self {
        Self::new(name, INTEGERS, Payload { integers: integers.as_ptr() }, integers.len())
    }

    pub(super) fn flag(name: &'a str, flag: bool) -> Self {
        Self::new(name, FLAG, Payload { flag }, 1)
    }

    fn new(name: &'a str, kind: u32, value: Payload, count: usize) -> Self {
        Self(Headed::new(Fields { name: Span::of(name.as_bytes()), kind, value, count }), PhantomData)
    }
}

/// A device's attributes, copied out of the plugin.
#[derive(Default)]
pub(super) struct Attributes {
    numbers: Vec<(String, Vec<i64>)>,
    texts: Vec<(String, String)>,
}

impl Attributes {
    pub(super) fn copy(values: &[NamedValue]) -> Self {
        let mut attributes = Self::default();
        for &NamedValue(Headed { fields: Fields { name, kind, value, count }, .. }, _) in values {
            // SAFETY: what a named value points to lives as long as it does, and `kind` tells which payload is set.
            unsafe {
                let string = |span: Span<u8>| String::from_utf8_lossy(&span.to_vec()).into_owned();
                match kind {
                    TEXT => attributes.texts.push((string(name), string(Span(value.text, count)))),
                    INTEGER => attributes.numbers.push((string(name), vec![value.integer])),
                    INTEGERS => attributes.numbers.push((string(name), Span(value.integers, count).to_vec())),
                    _ => {}
                }
            }
        }
        attributes
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.texts.iter().find(|(key, _)| key == name).map(|(_, text)| text.as_str())
    }

    /// One of a list of numbers. A single number is a list of one.
    pub(super) fn number<T: TryFrom<i64>>(&self, name: &str, index: usize) -> Option<T> {
        T::try_from(*self.numbers.iter().find(|(key, _)| key == name)?.1.get(index)?).ok()
    }
}
