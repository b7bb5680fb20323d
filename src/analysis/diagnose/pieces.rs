//! Cuts a text at the phrases that open a message or one of its parts. Each reader sees only its own pieces, so the
//! work is linear whatever the text holds.

use super::cursor::{Cursor, phrase_length};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Opening {
    CannotAssign,
    ExplicitlyAssigned,
    ExplicitSpecification,
    EagerSpecification,
    UnknownDevice,
    NoOpKernel,
    NoDeviceForNode,
    NoRegisteredKernel,
    ResourcesMoved,
    CannotColocate,
    CannotMerge,
    ResourceEdge,
    ResourceAccess,
    UnsupportedOperations,
    DumpHeading,
    DumpRoot,
    DeviceCount,
    SliceCount,
    NoAxisAssignment,
    NotCuboid,
    Hole,
    IncompatibleDevices,
    BufferElsewhere,
}

const OPENINGS: [(&str, Opening); 27] = [
    ("Cannot assign a device", Opening::CannotAssign),
    ("was explicitly assigned to", Opening::ExplicitlyAssigned),
    ("Could not satisfy explicit device specification", Opening::ExplicitSpecification),
    ("Could not satisfy device specification", Opening::EagerSpecification),
    ("unknown device", Opening::UnknownDevice),
    ("No OpKernel was registered to support Op", Opening::NoOpKernel),
    ("Could not find device for node", Opening::NoDeviceForNode),
    ("Could not find valid device for node", Opening::NoDeviceForNode),
    ("No registered '", Opening::NoRegisteredKernel),
    ("Failed to place the graph without changing the devices", Opening::ResourcesMoved),
    ("Cannot colocate nodes", Opening::CannotColocate),
    ("Cannot merge devices with incompatible", Opening::CannotMerge),
    ("reference or resource edge connects colocation groups", Opening::ResourceEdge),
    ("Trying to access resource", Opening::ResourceAccess),
    ("Detected unsupported operations when trying to compile", Opening::UnsupportedOperations),
    ("Colocation group had the following types", Opening::DumpHeading),
    ("Root Member(", Opening::DumpRoot),
    ("Number of devices", Opening::DeviceCount),
    ("Number of slices", Opening::SliceCount),
    ("Failed to find assignment for logical_axis_index", Opening::NoAxisAssignment),
    ("jax_devices=[", Opening::NotCuboid),
    ("are not a contiguous cuboid:", Opening::Hole),
    ("Received incompatible devices", Opening::IncompatibleDevices),
    ("inputs and outputs should be the same", Opening::IncompatibleDevices),
    ("should have the same set of devices", Opening::IncompatibleDevices),
    ("is addressed by device", Opening::BufferElsewhere),
    ("Colocation Debug Info", Opening::DumpHeading),
];

/// An opening phrase and the text up to the next one.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub opening: Opening,
    /// The text since the phrase before.
    pub lead: &'a str,
    pub body: Cursor<'a>,
    /// Where the phrase starts in the text.
    pub offset: usize,
}

pub(super) struct Pieces<'a> {
    text: &'a str,
    /// For each of the first three bytes of a phrase and each byte value, one bit for each phrase that allows it there.
    allowed: [[u32; 256]; 3],
    lead_start: usize,
    next: Option<(Opening, usize, usize)>,
}

impl<'a> Pieces<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut allowed = [[0; 256]; 3];
        for (index, (phrase, _)) in OPENINGS.iter().enumerate() {
            let letters: Vec<u8> = phrase.bytes().filter(|&byte| byte != b' ').take(3).collect();
            // A blank in second place moves the second letter to third place.
            for (place, bytes) in [&letters[..1], &[letters[1], b' ', b'\n'], &[letters[1], letters[2], b' ', b'\n']]
                .into_iter()
                .enumerate()
            {
                for byte in bytes {
                    allowed[place][usize::from(byte.to_ascii_lowercase())] |= 1 << index;
                    allowed[place][usize::from(byte.to_ascii_uppercase())] |= 1 << index;
                }
            }
        }
        let mut pieces = Self { text, allowed, lead_start: 0, next: None };
        pieces.next = pieces.opening_from(0);
        pieces
    }

    /// The next piece, if it opens this way.
    pub(super) fn next_if(&mut self, opening: Opening) -> Option<Piece<'a>> {
        if self.peek()? == opening { self.next() } else { None }
    }

    pub(super) fn peek(&self) -> Option<Opening> {
        Some(self.next?.0)
    }

    fn opening_from(&self, from: usize) -> Option<(Opening, usize, usize)> {
        let bytes = self.text.as_bytes();
        let [first, second, third] = &self.allowed;
        for (start, three) in (from..).zip(bytes[from..].windows(3)) {
            let mut phrases =
                first[usize::from(three[0])] & second[usize::from(three[1])] & third[usize::from(three[2])];
            while phrases != 0 {
                let (phrase, opening) = OPENINGS[phrases.trailing_zeros() as usize];
                if let Some(length) = phrase_length(&bytes[start..], phrase) {
                    return Some((opening, start, start + length));
                }
                phrases &= phrases - 1;
            }
        }
        None
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let (opening, offset, body_start) = self.next?;
        self.next = self.opening_from(body_start);
        let end = self.next.map_or(self.text.len(), |(_, start, _)| start);
        let lead = &self.text[std::mem::replace(&mut self.lead_start, body_start)..offset];
        Some(Piece { opening, lead, body: Cursor(&self.text[body_start..end]), offset })
    }
}
