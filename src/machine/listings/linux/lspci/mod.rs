//! `lspci`, as a list, as a tree or as both. It shows what is on the bus, whether or not a driver or a program has it.

mod function;
mod list;
mod tree;

use itertools::Itertools;

use self::function::{Function, Functions, Kind, NVIDIA};
use self::tree::Bridges;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{list, quoted};
use crate::machine::interconnect::NO_GPUS_LISTED;
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::wiring::{self, Tree};
use crate::machine::listings::{roster, scan};
use crate::machine::snapshot::{Device, Host, MAX_PARTS, Nic, PcieLink};

const LOST: &str = "fell off the bus, or is powered down";
/// How many devices a note names.
const NAMED: usize = 8;

pub(super) fn read(text: &str, marks: &mut Marks) -> Reading {
    let Some((functions, bridges)) = scan_text(text, marks)? else { return Ok(None) };
    let cards = Vec::from_iter(functions.of_kind(Kind::Gpu));
    let Some(last) = cards.last() else { return Ok(None) };
    roster::check_gpu_count(cards.len(), last.line)?;
    let (mut host, mut gpus) = (host(&functions)?, Vec::from_iter(cards.iter().zip(0..).map(gpu)));
    let mut notes = notes(&functions, &cards);
    notes.extend(gpus.iter().filter_map(slow_link));
    let mut snapshot = if cards.iter().all(|card| card.parent.is_some()) {
        let mut tree = Tree::default();
        let mut parent_of = |card: &Function| tree.insert(bridges.above(card), card.vendor, card.numa_node);
        gpus.iter_mut().zip(&cards).for_each(|(gpu, card)| gpu.pci_parent = parent_of(card));
        host.nics.iter_mut().zip(functions.of_kind(Kind::Nic)).for_each(|(nic, card)| nic.pci_parent = parent_of(card));
        notes.extend(wiring::no_nvlinks(&gpus, "lspci sees only PCIe"));
        tree.into_machine(host, gpus, &[])?
    } else {
        roster::machine(gpus, host)
    };
    snapshot.notes.extend(notes);
    Ok(Some(snapshot))
}

/// A listing without GPUs may have been filtered for something else, so it must not contradict one that has some.
pub(super) fn read_without_gpus(text: &str, marks: &mut Marks) -> Reading {
    let Some((functions, _)) = scan_text(text, marks)? else { return Ok(None) };
    let is_sure =
        |it: &Function| it.class > Some(0) || it.kind() == Kind::Nic || it.parent.is_some() && it.name.is_some();
    if functions.of_kind(Kind::Gpu).next().is_some() || !functions.all.values().any(is_sure) {
        return Ok(None);
    }
    let mut snapshot = roster::machine(Vec::new(), host(&functions)?);
    let hint = "if it was filtered, give all of it: a GPU may be a `3D controller` or under `Processing accelerators`";
    snapshot.notes.push(Diagnostic::note(NO_GPUS_LISTED, "lspci shows no GPU of NVIDIA or AMD").hint(hint));
    snapshot.notes.extend(notes(&functions, &[]));
    Ok(Some(snapshot))
}

fn scan_text<'a>(text: &'a str, marks: &mut Marks) -> Result<Option<(Functions<'a>, Bridges)>> {
    let is_entry = |(before, _): (&str, &str)| {
        matches!(before.as_bytes(), [.., b':' | b'-', _, _]) && {
            let start = before.len() - scan::tail(before, 400).rsplit('\n').next().map_or(0, str::len);
            let line = scan::until(scan::head(&text[start..], 600), &['\n']);
            list::heading(line).is_some() || tree::row(line).is_some()
        }
    };
    if !scan::around(text, ".0 ").any(is_entry) {
        return Ok(None);
    }
    let mut functions = Functions::default();
    list::read(text, &mut functions, marks)?;
    let bridges = tree::read(text, &mut functions, marks)?;
    Ok(Some((functions, bridges)))
}

fn bus_id(card: &Function) -> Option<String> {
    (!card.is_guessed).then(|| card.address.to_string())
}

fn gpu((card, ordinal): (&&Function, u32)) -> Device {
    let is_nvidia = card.vendor == Some(NVIDIA);
    Device {
        model: card.name.as_ref().map(|name| format!("{} {name}", if is_nvidia { "NVIDIA" } else { "AMD" })),
        bus_id: bus_id(card),
        numa_node: card.numa_node,
        // An AMD GPU's link ends at a bridge on its own card.
        pcie: Some(card.pcie).filter(|link| is_nvidia && !card.is_lost && *link != PcieLink::default()),
        problem: card.is_lost.then(|| LOST.to_owned()),
        ..roster::gpu(ordinal)
    }
}

fn host(functions: &Functions) -> Result<Host> {
    let nic = |(count, card): (usize, &Function)| {
        Fault::check_limit(card.line, count + 1, MAX_PARTS, "network card")?;
        let (name, problem) = (bus_id(card).unwrap_or(format!("NIC{count}")), card.is_lost.then(|| LOST.to_owned()));
        Ok(Nic { name, bus_id: bus_id(card), numa_node: card.numa_node, problem, ..Nic::default() })
    };
    Ok(Host {
        nics: functions.of_kind(Kind::Nic).enumerate().map(nic).collect::<Result<_>>()?,
        nvswitch_count: Some(functions.of_kind(Kind::NvSwitch).count() as u32).filter(|&count| count > 0),
        ..Host::default()
    })
}

fn notes(functions: &Functions, gpus: &[&Function]) -> Vec<Diagnostic> {
    let named = |mut items: Vec<String>| {
        let more = (items.len() > NAMED).then(|| "more".to_owned());
        items.truncate(NAMED);
        (!items.is_empty()).then(|| list(items.into_iter().chain(more), "and"))
    };
    let mut notes = Vec::new();
    if !gpus.iter().map(|gpu| gpu.listings).all_equal() {
        let message = "the text holds lspci listings with different GPUs, and all are shown as those of one host";
        notes.push(Diagnostic::warning("several_listings", message).hint(roster::LABEL_HOSTS));
    }
    let others = [Kind::Nic, Kind::NvSwitch].into_iter().flat_map(|kind| functions.of_kind(kind));
    if let Some(cards) = named(gpus.iter().copied().chain(others).filter(|it| it.is_lost).filter_map(bus_id).collect())
    {
        let message = format!("no answer comes from {cards} on the PCI bus");
        notes.push(Diagnostic::warning("off_the_bus", message).hint("`dmesg | grep -iE 'xid|aer'` tells why"));
    }
    let unnamed = gpus.iter().filter(|gpu| gpu.name.is_none());
    if let Some(ids) =
        named(unnamed.filter_map(|it| Some(format!("{:04x}:{:04x}", it.vendor?, it.id?))).unique().collect())
    {
        let is_guessed = gpus.iter().any(|gpu| gpu.name.is_none() && gpu.class.is_none());
        let result = if is_guessed { "it is only taken for a GPU" } else { "the model is unknown" };
        let note = Diagnostic::note("unnamed_device", format!("lspci has no name for {ids}, so {result}"));
        notes.push(note.hint("`update-pciids` fetches the current names"));
    }
    let label = |it: &Function| it.name.as_deref().map_or(it.address.to_string(), quoted);
    if let Some(cards) = named(functions.of_kind(Kind::LeftOut).map(label).unique().collect()) {
        let message = format!("only NVIDIA's GPUs and AMD's separate cards are counted, which leaves out {cards}");
        notes.push(Diagnostic::note("not_counted", message));
    }
    notes
}

/// lspci tells what the card can do, but not what its slot can.
fn slow_link(gpu: &Device) -> Option<Diagnostic> {
    let (link, name) = (gpu.pcie?, format!("the GPU at {}", gpu.bus_id.as_ref()?));
    let less = |now: Option<u32>, most: Option<u32>| now.zip(most).filter(|(now, most)| now < most);
    if let Some((now, most)) = less(link.width, link.max_width) {
        let hint = "its slot or riser has fewer lanes, or the card is badly seated";
        return Some(
            Diagnostic::warning("narrow_link", format!("{name} has {now} of its {most} PCIe lanes")).hint(hint),
        );
    }
    let (now, most) = less(link.generation, link.max_generation)?;
    let message = format!("{name} runs at PCIe {now}.0, and rates are given for the {most}.0 that it can do");
    Some(
        Diagnostic::note("slow_link", message)
            .hint("an idle GPU slows its link; under load, lspci shows what the slot can do"),
    )
}
