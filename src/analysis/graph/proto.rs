//! Single fields of a protobuf message. A damaged message reads as if it ended at the damage.

use std::borrow::Cow;

use crate::base::wire::{self, Value};

fn values(message: &[u8], number: u32) -> impl Iterator<Item = Value<'_>> {
    wire::fields(message).map_while(Result::ok).filter(move |field| field.0 == number).map(|field| field.1)
}

/// The items of a repeated string or message field.
pub(crate) fn parts(message: &[u8], number: u32) -> impl Iterator<Item = &[u8]> {
    values(message, number).filter_map(Value::bytes)
}

/// A string or message field. It is empty if it is not set.
pub(crate) fn part(message: &[u8], number: u32) -> &[u8] {
    parts(message, number).last().unwrap_or_default()
}

pub(crate) fn text(message: &[u8], number: u32) -> Cow<'_, str> {
    String::from_utf8_lossy(part(message, number))
}

/// The items of a repeated integer, enum or bool field.
pub(crate) fn integers(message: &[u8], number: u32) -> impl Iterator<Item = i64> {
    values(message, number).flat_map(Value::varints).map_while(Result::ok).map(|value| value as i64)
}

/// An integer, enum or bool field. It is 0 if it is not set.
pub(crate) fn integer(message: &[u8], number: u32) -> i64 {
    integers(message, number).last().unwrap_or(0)
}

/// The keys and values of a map from strings.
pub(crate) fn entries(message: &[u8], number: u32) -> impl Iterator<Item = (&[u8], &[u8])> {
    parts(message, number).map(entry)
}

#[inline]
pub(crate) fn entry(entry: &[u8]) -> (&[u8], &[u8]) {
    // Nearly every entry is a short key and then a short value.
    if let [0x0a, key_length @ ..0x80, rest @ ..] = entry
        && let Some((key, [0x12, value_length @ ..0x80, value @ ..])) = rest.split_at_checked(usize::from(*key_length))
        && value.len() == usize::from(*value_length)
    {
        return (key, value);
    }
    (part(entry, 1), part(entry, 2))
}

pub(crate) fn lookup<'a>(message: &'a [u8], number: u32, key: &[u8]) -> Option<&'a [u8]> {
    entries(message, number).filter(|entry| entry.0 == key).last().map(|entry| entry.1)
}
