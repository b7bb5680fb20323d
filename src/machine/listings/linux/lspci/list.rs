//! lspci's list: `3b:00.0 class: vendor and device (rev a1)`, with the details of `-v` below each line.

use super::function::{self, Address, Function, Functions, Kind, NVIDIA, hex};
use crate::machine::interconnect::pcie_generation;
use crate::machine::listings::fault::{Fault, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::scan;
use crate::machine::listings::wiring::ATI;

const CLASSES: [(&str, u32); 9] = [
    ("Ethernet controller", 0x0200),
    ("Infiniband controller", 0x0207),
    ("Network controller", 0x0280),
    ("VGA compatible controller", 0x0300),
    ("3D controller", 0x0302),
    ("Display controller", 0x0380),
    ("Host bridge", 0x0600),
    ("InfiniBand", 0x0c06),
    ("Processing accelerators", 0x1200),
];
/// Details that say nothing of use, but belong to the listing even where they have lost their indentation.
const IDLE_DETAILS: [&str; 5] = ["Subsystem:", "Flags:", "Capabilities:", "Kernel driver in use:", "Kernel modules:"];
/// A terminal breaks a line here, in mid-word.
const TERMINAL_WIDTH: usize = 80;

/// A line's address, class and description.
pub(super) fn heading(line: &str) -> Option<(&str, &str, &str)> {
    let line =
        Some(scan::head(line.trim_ascii(), 600)).filter(|line| line.starts_with(|c: char| c.is_ascii_hexdigit()))?;
    let (place, rest) = line.split_once([' ', '\t'])?;
    address(scan::until(place, &['/']))?;
    let (class, description) = rest.trim_ascii_start().split_once(": ")?;
    let is_class = class.starts_with(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit()) && class.len() < 60;
    is_class.then_some((place, class, description.trim_ascii_start()))
}

/// `-PP` puts the bridges before an address, and the domain before the first of them.
fn address(place: &str) -> Option<Address> {
    let parts = |step: &str| step.rsplit_once(':').and_then(|(bus, slot)| function::bus(bus).zip(function::slot(slot)));
    let ((domain, _), _) = parts(place.split('/').next()?)?;
    let ((_, bus), (device, function)) = parts(place.rsplit('/').next()?)?;
    Some(Address { domain: domain.unwrap_or(0), bus, device, function })
}

/// A function that does not answer has all ones for a class.
fn class_code(class: &str) -> Option<u32> {
    let number = class.rsplit(' ').next().and_then(|word| hex(word.trim_matches(['[', ']']), 4..=4));
    let code = number.or_else(|| Some(CLASSES.iter().find(|(name, _)| *name == class)?.1));
    Some(code.unwrap_or(0)).filter(|&code| code != 0xffff)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

pub(super) fn read<'a>(text: &'a str, functions: &mut Functions<'a>, marks: &mut Marks) -> Result<()> {
    // The function whose details may follow, and whether all the lines since its own were such.
    let (mut current, mut is_unbroken) = (None::<Function>, false);
    let mut last = None;
    let mut lines = text.lines().filter(|line| !line.trim_ascii().is_empty()).peekable();
    while let Some(line) = lines.next() {
        let is_end = lines.peek().is_none() && !text.ends_with('\n');
        if let Some((place, class, description)) = heading(line) {
            current.take().map(|function| functions.add(function)).transpose()?;
            let unknown = || Fault::malformed(line, "its paths give no bus numbers, as with `-P`");
            let address = address(place).ok_or_else(unknown)?;
            functions.listing += u64::from(last.replace(address).is_none_or(|last| address <= last));
            let wrapped = lines.next_if(|next| continues(description, next));
            let gap = if line.len() == TERMINAL_WIDTH { "" } else { " " };
            let description =
                wrapped.map_or(description.to_owned(), |rest| [description, gap, rest.trim_ascii()].concat());
            let function = Function { class: class_code(class), ..Function::new(line, address, &description) };
            // Only NVIDIA's GPUs are sure to have a revision.
            let lacks_revision =
                function.vendor == Some(NVIDIA) && function.kind() == Kind::Gpu && !description.contains("(rev");
            let lacks_name =
                function.vendor == Some(ATI) && function.name.is_some() && !description.ends_with([')', ']']);
            if is_end && (lacks_revision || lacks_name || function::is_unfinished(&description)) {
                marks.doubt(Fault::cut(line, format!("it ends inside the line of {address}")));
            }
            marks.used_through(line, wrapped.unwrap_or(line));
            (current, is_unbroken) = (Some(function), true);
        } else if is_end && last.is_some() && starts_heading(line.trim_ascii()) {
            marks.doubt(Fault::cut(line, "it ends inside the line of a device"));
            marks.used(line);
        } else if line.contains("lspci") || line.trim_ascii() == "--" {
            current.take().map(|function| functions.add(function)).transpose()?;
        } else if let Some(function) = &mut current {
            let detail = line.trim_ascii();
            let is_cut = is_end && is_unfinished(detail);
            let is_known = is_cut || read_detail(detail, function);
            if is_cut {
                marks.doubt(Fault::cut(line, format!("it ends inside the details of {}", function.address)));
            }
            is_unbroken = is_known || is_unbroken && indentation(line) > indentation(function.line);
            function.is_verbose |= is_known;
            if is_unbroken {
                marks.used(line);
            }
        }
    }
    current.map_or(Ok(()), |function| functions.add(function))
}

/// Whether the next line is the rest of a description that mail or a terminal has wrapped.
fn continues(description: &str, next: &str) -> bool {
    let next = next.trim_ascii();
    let is_rest = next.contains("(rev ") || next.ends_with([']', ')']) && function::is_unfinished(description);
    is_rest && !description.ends_with(')') && next.len() < 200 && !next.contains(": ") && !next.contains("-[")
}

/// Whether more text could make a heading of it.
fn starts_heading(line: &str) -> bool {
    let (place, class) = line.split_once(' ').unwrap_or((line, ""));
    let completed = |whole: &str| address(&format!("{place}{}", whole.get(place.len()..)?));
    match class {
        "" => place.len() <= 12 && ["00:00.0", "0000:00:00.0"].into_iter().any(|whole| completed(whole).is_some()),
        _ => address(place).is_some(),
    }
}

/// Returns whether the line is a detail. The first of each kind counts, because a filter may have dropped a heading.
fn read_detail(detail: &str, function: &mut Function) -> bool {
    let generation = || pcie_generation(scan::until(scan::after(detail, "Speed ")?, &['G']).parse().ok()?);
    let link = &mut function.pcie;
    if detail.starts_with("LnkCap:") {
        (link.max_generation, link.max_width) =
            (link.max_generation.or_else(generation), link.max_width.or(width(detail)));
    } else if detail.starts_with("LnkSta:") {
        (link.generation, link.width) = (link.generation.or_else(generation), link.width.or(width(detail)));
    } else if detail.starts_with("!!! Unknown header type 7f") {
        function.is_lost = true;
    } else if let Some(node) =
        detail.strip_prefix("NUMA node:").or_else(|| scan::after(detail.strip_prefix("Flags:")?, "NUMA node"))
    {
        function.numa_node = function.numa_node.or(scan::leading_number(node));
    } else {
        return IDLE_DETAILS.iter().any(|start| detail.starts_with(start));
    }
    true
}

/// Whether a detail at the very end of the text lacks its value, or may lack a part of it, as `x1` may of `x16`.
fn is_unfinished(detail: &str) -> bool {
    let is_link = ["LnkCap:", "LnkSta:"].iter().any(|start| detail.starts_with(start));
    is_link && (detail.ends_with("x1") || width(detail).is_none())
        || ["LnkCap:", "LnkSta:", "NUMA node:", "!!! Unknown header type 7"].iter().any(|it| it.starts_with(detail))
}

fn width(detail: &str) -> Option<u32> {
    scan::leading_number(scan::after(detail, "Width x")?).filter(|width| (1..=32).contains(width))
}
