//! What a format is: its reader, what that is shown, and what it can vouch for.

use super::fault::Reading;
use super::marks::Marks;

pub(super) type Reader = fn(&str, &mut Marks) -> Reading;

pub(super) struct Format {
    pub name: &'static str,
    /// What prints it whole.
    pub command: &'static str,
    pub role: Role,
    pub read: Reader,
    pub input: Input,
}

/// What a reader is shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    Lines,
    /// The lines as one, because terminals wrap the format in mid-word.
    Joined,
    /// The same without the lines that are source code, in which a name is a wish and not a device.
    JoinedOutput,
}

/// What a listing can vouch for. Where two give one fact, the earlier role's stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Saved,
    /// A whole host as the driver sees it.
    Driver,
    /// A whole host whose link classes are worked out from its PCI tree.
    Tree,
    /// The cards on a host's PCI bus, whether or not a driver has them.
    Bus,
    /// Many hosts, as a scheduler counts their cards.
    Inventory,
    /// Which pairs of a host's GPUs have peer access. Its links have no real class.
    Peers,
    /// A host's network cards, and nothing of its GPUs.
    Network,
    /// The devices that one program sees, in its own numbering.
    Program,
    /// Exactly these devices.
    Names,
    Cluster,
}

pub(super) const fn format(name: &'static str, command: &'static str, role: Role, read: Reader) -> Format {
    Format { name, command, role, read, input: Input::Lines }
}
