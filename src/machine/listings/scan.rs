//! The small pieces of reading that the formats share.

use memchr::memmem;

use super::fault::{Fault, Result};
use crate::base::wording::{joined, quoted};
use crate::machine::device::{ComputeCapability, DeviceName};
use crate::machine::snapshot::MAX_MEMORY_BYTES;

/// What may surround a string in Python, JSON, or JSON inside a string.
pub(super) const QUOTES: [char; 5] = ['"', '\'', '\\', '`', ' '];

pub(super) fn find(text: &str, needle: &str) -> Option<usize> {
    memmem::find(text.as_bytes(), needle.as_bytes())
}

/// For each occurrence of `needle`, the text before it and the text after it.
pub(super) fn around<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    memmem::find_iter(text.as_bytes(), needle).map(move |at| (&text[..at], &text[at + needle.len()..]))
}

pub(super) fn after<'a>(text: &'a str, needle: &str) -> Option<&'a str> {
    find(text, needle).map(|at| &text[at + needle.len()..])
}

/// The text from the start of `piece`, which is a slice of it.
pub(super) fn rest_from<'a>(text: &'a str, piece: &str) -> &'a str {
    text.get(piece.as_ptr().addr().wrapping_sub(text.as_ptr().addr())..).unwrap_or(&text[text.len()..])
}

/// The whole line that `piece`, a slice of `text`, starts in.
pub(super) fn line_of<'a>(text: &'a str, piece: &str) -> &'a str {
    let at = text.len() - rest_from(text, piece).len();
    let start = memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1);
    text[start..].split('\n').next().unwrap_or_default()
}

/// Whether only blanks follow `piece`, a slice of `text`, and no line break.
pub(super) fn ends_text(text: &str, piece: &str) -> bool {
    rest_from(text, &piece[piece.len()..]).trim_start_matches([' ', '\t']).is_empty()
}

/// At most the first `length` bytes. Looking no further keeps a search from each of many places linear.
pub(super) fn head(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

pub(super) fn tail(text: &str, length: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}

/// The text up to the first of `ends`, trimmed.
pub(super) fn until<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text[..text.find(ends).unwrap_or(text.len())].trim()
}

/// The text after `words`, whatever blanks either has: a wrapped line loses or gains some.
pub(super) fn skip<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let rest = words.split(' ').try_fold(text, |text, word| text.trim_ascii_start().strip_prefix(word))?;
    Some(rest.trim_ascii_start())
}

/// The digits at the start, and what follows them.
pub(super) fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub(super) fn leading_number(text: &str) -> Option<u32> {
    digits(text.trim_ascii_start()).0.parse().ok()
}

/// A number that can be part of a device's name.
pub(super) fn ordinal(text: &str) -> Result<u32> {
    match text.parse::<i32>() {
        Ok(number @ 0..) => Ok(number as u32),
        _ if text.is_empty() || !digits(text).1.is_empty() => {
            Err(Fault::malformed(text, format!("expected a number, not {}", quoted(text))))
        }
        _ => Err(Fault::too_large(text, format!("the number {} is too large", quoted(text)))),
    }
}

/// Bytes from `81920 MiB`, or from a bare number of `1 << shift` bytes. `None` for a gap such as `[N/A]`.
pub(super) fn size(text: &str, shift: u32) -> Result<Option<u64>> {
    let (number, unit) = digits(text.trim());
    let shift = match unit.trim() {
        _ if number.is_empty() => return Ok(None),
        "" => shift,
        "KiB" | "KB" | "kB" => 10,
        // nvidia-smi and TensorFlow both write MB for MiB.
        "MiB" | "MB" => 20,
        "GiB" => 30,
        _ => return Err(Fault::malformed(text, format!("expected a size, not {}", quoted(text.trim())))),
    };
    let size = number.parse::<u64>().ok().filter(|&size| size <= MAX_MEMORY_BYTES >> shift);
    let too_large = || Fault::too_large(text, format!("the size {} is too large", quoted(text.trim())));
    size.map(|size| Some(size << shift)).ok_or_else(too_large)
}

/// The `8.6` at the start of the text.
pub(super) fn capability(text: &str) -> Option<ComputeCapability> {
    let (major, rest) = digits(text.trim_ascii_start());
    let minor = rest.strip_prefix('.')?.chars().next()?.to_digit(10)?;
    Some(ComputeCapability { major: major.parse().ok()?, minor })
}

/// The PCI address at the start of the text, in the form `0000:3b:00.0`.
pub(super) fn bus_id(text: &str) -> Option<String> {
    let (domain, rest) = head(text.trim_ascii_start(), 16).split_once(':')?;
    let (bus, rest) = rest.split_once(':')?;
    let (device, function) = rest.split_once('.')?;
    let hex = |part| u32::from_str_radix(part, 16).ok();
    let (domain, bus, device) = (hex(domain).filter(|_| domain.len() >= 4)?, hex(bus)?, hex(device)?);
    Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{}", hex(function.get(..1)?)?))
}

/// A value, unless it is empty or one of nvidia-smi's ways to say that there is none.
pub(super) fn known(text: &str) -> Option<String> {
    let text = text.trim();
    let is_gap = ["", "N/A", "ERR!", "Unknown Error", "<undefined>"].contains(&text)
        || (text.starts_with('[') && text.ends_with(']'));
    (!is_gap).then(|| head(text, 200).to_owned())
}

/// Whether this is how a GPU's model starts, for text that has no other sign of being a listing.
pub(super) fn is_gpu_model(text: &str) -> bool {
    let brands = ["NVIDIA ", "Tesla ", "GeForce ", "Quadro ", "TITAN ", "GRID ", "A100", "AMD "];
    brands.iter().any(|brand| text.trim_ascii_start().starts_with(brand))
}

/// The set bits of a mask such as `000000ff,ffff0000`, lowest first. hwloc writes `0x`, and nothing for a zero word.
pub(super) fn mask_bits(mask: &str) -> impl Iterator<Item = u32> {
    mask.rsplit(',').take(512).zip(0..).flat_map(|(word, index)| {
        let word = u32::from_str_radix(word.trim().trim_start_matches("0x"), 16).unwrap_or(0);
        (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * 32 + bit)
    })
}

/// A mask as a Linux CPU list, such as `0-15,32-47`.
pub(super) fn cpu_list(mask: &str) -> Option<String> {
    let cpus = Vec::from_iter(mask_bits(mask));
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    (!cpus.is_empty()).then(|| joined(cpus.chunk_by(|a, b| a + 1 == *b).map(range), ","))
}

/// A name as a framework prints it, completed to one of the local task.
pub(super) fn device_name(text: &str) -> Result<DeviceName> {
    // TensorFlow would keep the low 32 bits of these.
    for part in text.split([':', '/']).filter(|part| !part.is_empty() && digits(part).1.is_empty()) {
        ordinal(part)?;
    }
    let name: DeviceName =
        text.replace("/physical_device:", "/device:").parse().map_err(|problem| Fault::at(text, problem))?;
    if name.device_type.is_none() || name.id.is_none() {
        return Err(Fault::malformed(text, format!("{} has no type and id, so it is not one device", quoted(text))));
    }
    Ok(DeviceName::local("CPU", 0).overlaid_with(&name))
}

/// The arguments of a Python repr, given the text after its `(`, and the text after its `)`.
pub(super) fn arguments(text: &str) -> Result<(&str, &str)> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate().take(400) {
        match byte {
            b')' if depth == 0 => return Ok((&text[..at], &text[at + 1..])),
            b')' => depth -= 1,
            b'(' => depth += 1,
            _ => {}
        }
    }
    Err(Fault::cut(text, format!("the device at {} is never closed", quoted(head(text, 40)))))
}
