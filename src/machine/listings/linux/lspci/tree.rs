//! `lspci -t`. It is read by its forks and bars, not by its columns, which pasting often spoils.

use indexmap::IndexMap;

use super::function::{self, Address, Function, Functions, Kind, MAX_FUNCTIONS};
use crate::machine::listings::fault::{Fault, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::scan;
use crate::machine::listings::wiring::{self, Bridge};
use crate::machine::snapshot::PciKind;

/// More bridges above a card than the deepest tree that a snapshot takes has.
const MAX_DEPTH: usize = 80;

/// By whether it is a host bridge, and its address.
#[derive(Default)]
pub(super) struct Bridges(IndexMap<(bool, Address), Node>);

#[derive(Default)]
struct Node {
    parent: Option<usize>,
    first_device: Option<u32>,
    fans_out: bool,
}

pub(super) struct Row<'a> {
    /// How many forks pass it by.
    bars: usize,
    /// `+` or `\` for a fork's further and last branch, and `-` for the top.
    lead: char,
    tokens: Vec<Token>,
    description: &'a str,
    /// Whether it stops where no row does.
    is_broken: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Fork,
    /// After a device, the bus behind that bridge.
    Bus(Option<u32>, u32),
    Device(u32, u32),
}

/// A place in the tree: the last address on the way there, and the bridge above it.
#[derive(Clone, Copy, Default)]
struct Place {
    address: Address,
    parent: Option<usize>,
}

#[derive(Default)]
struct Reader<'a> {
    bridges: Bridges,
    /// Those that have more branches to come, each with its latest.
    forks: Vec<Place>,
    /// Those of the tree being read.
    leaves: Vec<Function<'a>>,
    /// The first row that shows that others of this tree are missing.
    gap: Option<&'a str>,
}

pub(super) fn row(line: &str) -> Option<Row<'_>> {
    let rest = line.trim_start_matches([' ', '\t', '|']);
    let lead = ["+-", "\\-", "-"].iter().find(|lead| rest.starts_with(**lead))?.chars().next()?;
    let body = scan::head(&rest[1..], 2048).trim_ascii_end();
    let (mut path, description) = body.split_once([' ', '\t']).unwrap_or((body, ""));
    // A bridge with nothing behind it ends in two dashes, and a host bridge in one.
    let is_open = path.ends_with(['-', '+']) && !path.ends_with("--") && !path.ends_with("]-");
    let mut tokens = Vec::new();
    while let Some((token, rest)) = token(path.trim_start_matches('-')) {
        tokens.push(token);
        path = rest;
    }
    let is_broken = is_open || !path.trim_start_matches('-').is_empty();
    let bars = line[..line.len() - rest.len()].matches('|').count();
    let row = Row { bars, lead, tokens, description: description.trim_ascii_start(), is_broken };
    (bars < MAX_DEPTH && row.tokens.iter().any(|&token| token != Token::Fork)).then_some(row)
}

fn token(path: &str) -> Option<(Token, &str)> {
    if let Some(rest) = path.strip_prefix('+') {
        Some((Token::Fork, rest))
    } else if let Some(rest) = path.strip_prefix('[') {
        let (buses, rest) = rest.split_once(']')?;
        function::bus(scan::until(buses, &['-'])).map(|(domain, bus)| (Token::Bus(domain, bus), rest))
    } else {
        let (slot, rest) = path.split_at_checked(4)?;
        function::slot(slot).map(|(device, function)| (Token::Device(device, function), rest))
    }
}

/// Adds the devices of each tree in the text. One with missing lines gives no bridges, and only what no list has given.
pub(super) fn read<'a>(text: &'a str, functions: &mut Functions<'a>, marks: &mut Marks) -> Result<Bridges> {
    let is_listed = functions.of_kind(Kind::Gpu).next().is_some();
    let (mut reader, mut gap, mut last) = (Reader::default(), None, None);
    let mut finish = |reader: &mut Reader<'a>, functions: &mut Functions<'a>| {
        let is_whole = reader.gap.is_none();
        gap = gap.or(reader.gap);
        reader.leaves.drain(..).filter(|_| is_whole || !is_listed).try_for_each(|leaf| {
            functions.add(if is_whole {
                Function { is_guessed: false, ..leaf }
            } else {
                Function { parent: None, ..leaf }
            })
        })
    };
    functions.listing += 1;
    for (line, row) in text.lines().filter_map(|line| Some((line, row(line)?))) {
        let root = reader.root_of(&row);
        let is_plain =
            row.tokens.len() == 1 && Function::new(line, Address::default(), row.description).vendor.is_none();
        if is_plain && reader.forks.is_empty() {
            // Other text has lines such as `+-10.0 ms`.
            continue;
        }
        if let Some(root) = root {
            reader.gap = reader.gap.or(last.filter(|_| !reader.forks.is_empty()));
            finish(&mut reader, functions)?;
            functions.listing += u64::from(reader.bridges.0.contains_key(&(true, root)));
            (reader.gap, reader.forks) = (None, Vec::new());
        }
        reader.follow(line, &row, root.is_some());
        Fault::check_limit(line, reader.leaves.len().max(reader.bridges.0.len()), MAX_FUNCTIONS, "PCI function")?;
        marks.used(line);
        last = Some(line);
        // Without `-v`, no row has a description.
        let is_named = !row.description.is_empty() || reader.leaves.iter().take(4).any(|leaf| leaf.name.is_some());
        let is_end = scan::ends_text(text, line);
        let is_empty_bridge =
            line.ends_with("]--") && matches!(row.tokens[..], [.., Token::Device(..), Token::Bus(..)]);
        if is_end && is_named && !is_empty_bridge && function::is_unfinished(row.description) {
            reader.gap.get_or_insert(line);
        }
        if reader.forks.is_empty() {
            finish(&mut reader, functions)?;
        }
    }
    reader.gap = reader.gap.or(last.filter(|_| !reader.forks.is_empty()));
    finish(&mut reader, functions)?;
    if let Some(line) = gap {
        marks.doubt(Fault::cut(line, "lines of the tree are missing, so its links are unknown and it may lack cards"));
    }
    Ok(reader.bridges)
}

impl<'a> Reader<'a> {
    /// The first host bridge of the tree that starts with this row. Markdown makes `-` of the `\-` of any last branch.
    fn root_of(&self, row: &Row) -> Option<Address> {
        let expects_root = self.forks.last().is_some_and(|fork| fork.parent.is_none());
        let (domain, bus) = match row.tokens[..] {
            [Token::Fork, Token::Bus(domain, bus), ..] => (domain, bus),
            [Token::Bus(domain, bus), ..] if !expects_root => (domain, bus),
            _ => return None,
        };
        (row.lead == '-' && row.bars == 0).then(|| Address { domain: domain.unwrap_or(0), bus, ..Address::default() })
    }

    fn follow(&mut self, line: &'a str, row: &Row, is_top: bool) {
        let mut fits = !row.is_broken;
        let mut place = Place::default();
        if !is_top {
            fits &= self.forks.len() == row.bars + 1;
            self.forks.resize(row.bars + 1, Place::default());
            let fork = &mut self.forks[row.bars];
            if let Token::Device(device, function) = row.tokens[0] {
                fits &= (device, function) > (fork.address.device, fork.address.function);
                (fork.address.device, fork.address.function) = (device, function);
            }
            place = *fork;
            self.forks.truncate(row.bars + usize::from(row.lead == '+'));
        }
        // Whether the row itself shows the domain and the bus, and whether a device was the token before.
        let (mut shows_domain, mut shows_bus, mut is_device) = (false, false, false);
        for (at, &token) in row.tokens.iter().enumerate() {
            match token {
                Token::Fork => {
                    let (device, function) = match row.tokens.get(at + 1) {
                        Some(&Token::Device(device, function)) => (device, function),
                        _ => (0, 0),
                    };
                    self.forks.push(Place { address: Address { device, function, ..place.address }, ..place });
                }
                Token::Device(device, function) => {
                    place.address = Address { device, function, ..place.address };
                    let is_virtual = at + 1 == row.tokens.len() && row.description.contains("Virtual");
                    self.bridges.add_device(place.parent.filter(|_| function == 0 && !is_virtual), device);
                }
                Token::Bus(domain, bus) => {
                    let address = Address { domain: domain.unwrap_or(place.address.domain), bus, ..Address::default() };
                    let parent = match place.parent {
                        parent if is_device => Some(self.bridges.add((false, place.address), parent)),
                        None => Some(self.bridges.add((true, address), None)),
                        parent => parent,
                    };
                    place = Place { address, parent };
                    (shows_domain, shows_bus) = (shows_domain || domain.is_some(), true);
                }
            }
            is_device = matches!(token, Token::Device(..));
        }
        if !fits {
            self.gap.get_or_insert(line);
        }
        if is_device {
            let is_guessed = !(shows_bus && shows_domain);
            self.leaves.push(Function {
                parent: place.parent,
                is_guessed,
                ..Function::new(line, place.address, row.description)
            });
        }
    }
}

impl Bridges {
    fn add(&mut self, key: (bool, Address), parent: Option<usize>) -> usize {
        let entry = self.0.entry(key);
        let index = entry.index();
        entry.or_insert(Node { parent, ..Node::default() });
        index
    }

    fn add_device(&mut self, bridge: Option<usize>, device: u32) {
        if let Some(node) = bridge.map(|index| &mut self.0[index]) {
            node.fans_out |= *node.first_device.get_or_insert(device) != device;
        }
    }

    /// The switches and the host bridge above a function, nearest first. A tree does not name its bridges.
    pub(super) fn above(&self, function: &Function) -> Vec<Bridge> {
        let bridge = |key: usize| {
            let (&(is_host, address), node) = self.0.get_index(key)?;
            let kind = if is_host { PciKind::HostBridge } else { PciKind::Switch };
            Some((Bridge { key, kind, bus_id: (!is_host).then(|| address.to_string()), vendor: None }, node.fans_out))
        };
        let keys = std::iter::successors(function.parent, |&key| self.0[key].parent);
        wiring::without_ports(keys.take(MAX_DEPTH).filter_map(bridge).collect())
    }
}
