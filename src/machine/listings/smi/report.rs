//! `nvidia-smi -q`, as XML (`-x`) or as text. GPUs come in the order of their index; `minor_number` is not it.

use super::pcie_link;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::{bytes, counted};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::listings::xml::{self, Document, Element};
use crate::machine::snapshot::{Device, Host};

pub(in crate::machine::listings) fn read_xml(text: &str, _marks: &mut Marks) -> Reading {
    let Some(start) = scan::find(text, "<nvidia_smi_log") else { return Ok(None) };
    let document = Document::parse(text, start)?;
    let log = document.root();
    let mut roster = Roster::default();
    for element in log.children("gpu") {
        roster.add_gpu(xml_gpu(element, roster.len() as u32)?, element.tag())?;
    }
    let [driver_version, cuda_version] = ["driver_version", "cuda_version"].map(|it| xml::value(log.text_at(it)));
    finish(roster, log.text_at("attached_gpus"), Host { driver_version, cuda_version, ..Host::default() })
}

fn xml_gpu(gpu: Element, ordinal: u32) -> Result<Device> {
    let memory = |element: Element| scan::size(element.text_at("fb_memory_usage/total"), 20);
    let mut mig = Vec::new();
    for instance in gpu.descendants("mig_device") {
        mig.extend(memory(instance)?.map(bytes));
    }
    let link = ["current_link_gen", "current_link_width", "max_link_gen", "max_link_width"];
    Ok(Device {
        model: xml::value(gpu.text_at("product_name")),
        memory_bytes: memory(gpu)?,
        uuid: xml::value(gpu.text_at("uuid")),
        bus_id: scan::bus_id(gpu.attribute("id")).or_else(|| scan::bus_id(gpu.text_at("pci/pci_bus_id"))),
        pcie: pcie_link(link.map(|name| gpu.descendants(name).next().map_or("", Element::text))),
        mig,
        ..roster::gpu(ordinal)
    })
}

pub(in crate::machine::listings) fn read_text(text: &str, _marks: &mut Marks) -> Reading {
    let Some(rest) = scan::after(text, "Attached GPUs") else { return Ok(None) };
    let rest = &rest[..scan::find(rest, "Attached GPUs").unwrap_or(rest.len())];
    let mut roster = Roster::default();
    let starts = scan::around(rest, "GPU ").filter(|(_, after)| scan::bus_id(after).is_some());
    let mut starts = starts.map(|(_, after)| after).peekable();
    while let Some(start) = starts.next() {
        let section = &start[..start.len() - starts.peek().map_or(0, |next| next.len())];
        // The sections of MIG instances come first, and have memory too.
        let own = scan::after(section, "Accounting Mode").unwrap_or(section);
        let link = [("PCIe Generation", "Current"), ("Link Width", "Current"), ("PCIe Generation", "Max")];
        let [generation, width, most] = link.map(|(group, name)| field(own, &[group, name]));
        let gpu = Device {
            model: scan::known(field(section, &["Product Name"])),
            memory_bytes: scan::size(field(own, &["FB Memory Usage", "Total"]), 20)?,
            uuid: scan::known(field(section, &["GPU UUID"])),
            bus_id: scan::bus_id(section),
            pcie: pcie_link([generation, width, most, field(own, &["Link Width", "Max"])]),
            ..roster::gpu(roster.len() as u32)
        };
        roster.add_gpu(gpu, section)?;
    }
    let [driver_version, cuda_version] = ["Driver Version", "CUDA Version"].map(|it| scan::known(field(text, &[it])));
    finish(roster, field(rest, &[]), Host { driver_version, cuda_version, ..Host::default() })
}

/// The value after the colon that follows these labels, found one after the other.
fn field<'a>(text: &'a str, labels: &[&str]) -> &'a str {
    let rest = labels.iter().try_fold(text, |text, label| scan::after(text, label));
    rest.and_then(|rest| scan::skip(rest, ":")).map_or("", |value| scan::until(value, &['\n']))
}

fn finish(mut roster: Roster, attached: &str, host: Host) -> Reading {
    let listed = roster.len();
    if listed == 0 {
        return Err(Fault::malformed(attached, "it describes no GPU"));
    }
    if let Some(attached) = scan::leading_number(attached).filter(|&attached| attached as usize > listed) {
        let message = format!("the machine has {}, but the report describes {listed}", counted(attached, "GPU"));
        roster.notes.push(Diagnostic::warning("maybe_cut", message).hint("paste all of it, and run it without `-i`"));
    }
    roster.into_machine(host)
}
