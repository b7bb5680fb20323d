//! A PCI function as lspci names it, and the functions of one host.

use std::collections::BTreeMap;
use std::fmt;

use crate::base::wording::quoted;
use crate::machine::listings::facts::same_model;
use crate::machine::listings::fault::{Fault, Result};
use crate::machine::listings::wiring::ATI;
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::PcieLink;

pub(super) const NVIDIA: u32 = 0x10de;
const MELLANOX: u32 = 0x15b3;
/// A whole PCI domain.
pub(super) const MAX_FUNCTIONS: usize = 1 << 16;

/// As the editions of `pci.ids` spell them.
const VENDORS: [(&str, u32); 8] = [
    ("NVIDIA Corporation", NVIDIA),
    ("nVidia Corporation", NVIDIA),
    ("NVIDIA", NVIDIA),
    ("Advanced Micro Devices, Inc. [AMD/ATI]", ATI),
    ("Advanced Micro Devices [AMD] nee ATI", ATI),
    ("ATI Technologies Inc", ATI),
    ("Mellanox Technologies", MELLANOX),
    ("Mellanox", MELLANOX),
];
const NVSWITCH_IDS: [u32; 3] = [0x1ac2, 0x1af1, 0x22a3];
/// What the names of AMD's cards hold, and those of its integrated and console graphics do not.
const AMD_CARDS: [&str; 11] = [
    "Instinct",
    "Arcturus",
    "Aldebaran",
    "Aqua",
    "Navi",
    "Vega 10 ",
    "Vega 20",
    "Radeon RX",
    "Radeon Pro",
    "Radeon PRO",
    "Radeon R9",
];

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Address {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

#[derive(Default)]
pub(super) struct Function<'a> {
    pub line: &'a str,
    pub address: Address,
    /// Whether the address rests on lines that are missing.
    pub is_guessed: bool,
    /// Such as `0x0302`, and zero for one that is of no interest. A tree gives none.
    pub class: Option<u32>,
    pub vendor: Option<u32>,
    pub id: Option<u32>,
    /// Without the vendor. `None` where `pci.ids` is older than the device.
    pub name: Option<String>,
    /// Whether its configuration reads as all ones.
    pub is_lost: bool,
    pub is_verbose: bool,
    pub numa_node: Option<u32>,
    pub pcie: PcieLink,
    /// The index of its bridge in a tree that is whole.
    pub parent: Option<usize>,
    /// The first listing that describes it, and the sum of those that do so in brief. One host's GPUs agree on both.
    pub listings: (Option<u64>, u64),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Gpu,
    NvSwitch,
    /// A card that can do RDMA.
    Nic,
    /// Might be taken for a GPU.
    LeftOut,
    Other,
}

#[derive(Default)]
pub(super) struct Functions<'a> {
    pub all: BTreeMap<Address, Function<'a>>,
    /// Counts the listings in the text.
    pub listing: u64,
}

/// A number of just so many hexadecimal digits.
pub(super) fn hex(text: &str, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
    let is_hex = digits.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit());
    is_hex.then(|| u32::from_str_radix(text, 16).ok())?
}

/// The device and function in `1f.3`.
pub(super) fn slot(text: &str) -> Option<(u32, u32)> {
    let (device, function) = text.split_once('.')?;
    Some((hex(device, 2..=2).filter(|&device| device < 32)?, hex(function, 1..=1).filter(|&function| function < 8)?))
}

/// The domain and bus in `3b` or `0000:3b`.
pub(super) fn bus(text: &str) -> Option<(Option<u32>, u32)> {
    match text.split_once(':') {
        Some((domain, bus)) => Some((Some(hex(domain, 4..=8)?), hex(bus, 2..=2)?)),
        None => Some((None, hex(text, 2..=2)?)),
    }
}

fn ids(text: &str) -> Option<(u32, u32)> {
    let (vendor, device) = text.split_once(':')?;
    hex(vendor, 4..=4).zip(hex(device, 4..=4))
}

/// Whether a description at the very end of the text stops where none does.
pub(super) fn is_unfinished(description: &str) -> bool {
    let is_open = |pair: [char; 2]| description.matches(pair[0]).count() > description.matches(pair[1]).count();
    let after_vendor = VENDORS.iter().find_map(|(vendor, _)| description.strip_prefix(vendor)).map(str::trim);
    let is_id = |rest: &str| "Device".starts_with(rest) || rest.strip_prefix("Device ").is_some_and(|id| id.len() < 4);
    // NVIDIA's names are a chip and then a product in brackets.
    let is_chip = |rest: &str| rest.len() <= "GA102GL".len() && !rest.contains(' ');
    description.strip_prefix("NVIDIA Corporation ").is_some_and(|rest| is_chip(rest.trim_end()))
        || is_open(['[', ']'])
        || is_open(['(', ')'])
        || VENDORS.iter().any(|(vendor, _)| vendor.starts_with(description))
        || after_vendor.is_some_and(is_id)
}

impl<'a> Function<'a> {
    /// From a description such as `NVIDIA Corporation GA100 [A100 SXM4 40GB] [10de:20b0] (rev a1)`.
    pub(super) fn new(line: &'a str, address: Address, description: &str) -> Self {
        // People write remarks after it.
        let ends = ["(rev", "(prog-if", "  ", " # ", " <-"].into_iter().filter_map(|end| description.find(end));
        let text = description[..ends.min().unwrap_or(description.len())].trim();
        let (before, last) = text.rsplit_once(' ').unwrap_or(("", text));
        let ids = ids(last.trim_matches(['[', ']']));
        let text = if ids.is_some() { before } else { text };
        let known = VENDORS.iter().find_map(|&(vendor, id)| Some((id, text.strip_prefix(vendor)?.trim_start())));
        let name = known.map_or(text, |it| it.1);
        let unnamed = ["Device", "Unknown device"].iter().find_map(|start| name.strip_prefix(start));
        Self {
            line,
            address,
            vendor: ids.map(|it| it.0).or(known.map(|it| it.0)),
            id: ids.map(|it| it.1).or_else(|| hex(unnamed?.trim(), 4..=4)),
            name: scan::known(name).filter(|_| unnamed.is_none()),
            is_lost: description.replace(' ', "").contains("(revff)"),
            ..Self::default()
        }
    }

    pub(super) fn name_holds(&self, parts: &[&str]) -> bool {
        self.name.as_ref().is_some_and(|name| parts.iter().any(|part| name.contains(part)))
    }

    pub(super) fn kind(&self) -> Kind {
        // Without a class, a card's other functions cannot always be told from its GPU.
        let may_draw = self.class.map_or(self.address.function == 0 && !self.name_holds(&["Audio"]), |it| it >> 8 == 3);
        let is_chip = |name: &String| name.contains('[') || ["G", "TU", "AD"].iter().any(|it| name.starts_with(it));
        // AMD's processors number their graphics below 0x2000.
        let is_card =
            self.name.as_ref().map_or(matches!(self.id, Some(0x6600..0x7600)), |_| self.name_holds(&AMD_CARDS));
        match (self.vendor, self.class) {
            (Some(NVIDIA), _)
                if self.name_holds(&["NVSwitch"]) || NVSWITCH_IDS.iter().any(|&id| self.id == Some(id)) =>
            {
                Kind::NvSwitch
            }
            (Some(NVIDIA), class) if may_draw && (class.is_some() || self.name.as_ref().is_none_or(is_chip)) => {
                Kind::Gpu
            }
            (Some(ATI), class) if class == Some(0x1200) || may_draw && is_card => Kind::Gpu,
            (Some(ATI), class) if may_draw && (class.is_some() || self.name_holds(&["Radeon"])) => Kind::LeftOut,
            (_, Some(0x1200)) => Kind::LeftOut,
            (_, Some(0x0207 | 0x0c06)) => Kind::Nic,
            (Some(MELLANOX), None | Some(0x0200 | 0x0280)) if !self.name_holds(&["Management"]) => Kind::Nic,
            _ if self.name_holds(&["Elastic Fabric Adapter"]) => Kind::Nic,
            _ => Kind::Other,
        }
    }
}

impl<'a> Functions<'a> {
    /// Adds a function, or what a further listing tells of one.
    pub(super) fn add(&mut self, new: Function<'a>) -> Result<()> {
        Fault::check_limit(new.line, self.all.len(), MAX_FUNCTIONS, "PCI function")?;
        let Function { line, address, is_guessed, .. } = new;
        let known =
            self.all.entry(address).or_insert_with(|| Function { line, address, is_guessed, ..Function::default() });
        let differs = |a: Option<u32>, b: Option<u32>| a.zip(b).is_some_and(|(a, b)| a != b);
        let is_renamed = known.name.as_ref().zip(new.name.as_ref()).is_some_and(|(a, b)| !same_model(a, b));
        let is_other = is_renamed || differs(known.vendor, new.vendor) || differs(known.id, new.id);
        if is_other && [known.kind(), new.kind()].contains(&Kind::Gpu) {
            let message = format!("{address} is another device here than in {}", quoted(known.line.trim()));
            return Err(Fault::contradiction(line, message).hint(roster::LABEL_HOSTS));
        }
        if new.name.is_some() || new.vendor.is_some() {
            known.listings.0.get_or_insert(self.listing);
            known.listings.1 += if new.is_verbose { 0 } else { self.listing };
        }
        known.class = known.class.or(new.class);
        known.vendor = known.vendor.or(new.vendor);
        known.id = known.id.or(new.id);
        known.name = known.name.take().or(new.name);
        known.numa_node = known.numa_node.or(new.numa_node);
        known.parent = known.parent.or(new.parent);
        known.is_lost |= new.is_lost;
        known.is_guessed &= is_guessed;
        if known.pcie == PcieLink::default() {
            known.pcie = new.pcie;
        }
        Ok(())
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Function<'a>> {
        self.all
            .values()
            .filter(move |function| function.kind() == kind && (kind != Kind::Gpu || !self.is_virtual(function)))
    }

    /// Whether it is a further function of the GPU that comes first on its bus. Those of SR-IOV run on into other slots.
    fn is_virtual(&self, gpu: &Function) -> bool {
        let first = Address { device: 0, function: 0, ..gpu.address };
        let Some(card) = self.all.get(&first).filter(|it| first != gpu.address && it.kind() == Kind::Gpu) else {
            return false;
        };
        let mut others = self.all.range(Address { function: 1, ..first }..Address { device: 1, ..first });
        gpu.name_holds(&[" VF", "MxGPU"])
            || gpu.address.device == 0
            || others.any(|(_, other)| (&other.name, other.id) == (&card.name, card.id))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04x}:{:02x}:{:02x}.{}", self.domain, self.bus, self.device, self.function)
    }
}
