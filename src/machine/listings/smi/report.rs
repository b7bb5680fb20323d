//! `nvidia-smi -q`, as XML (`-x`) or as text. GPUs come in the order of their index; `minor_number` is not it.

use super::{fabric, pcie_link};
use crate::base::wording::{bytes, counted};
use crate::machine::listings::fault::{Fault, Reading, Result};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::listings::xml::{self, Document, Element};
use crate::machine::snapshot::{Device, Host};

pub(in crate::machine::listings) fn read_xml(text: &str, marks: &mut Marks) -> Reading {
    let Some(start) = scan::find(text, "<nvidia_smi_log") else { return Ok(None) };
    let document = Document::parse(text, start)?;
    let log = document.root();
    marks.used_through(log.tag(), scan::head(scan::rest_from(text, &log.text()[log.text().len()..]), 4));
    let mut roster = Roster::default();
    for element in log.children("gpu") {
        roster.add_gpu(xml_gpu(element, roster.len() as u32)?, element.tag())?;
    }
    let [driver_version, cuda_version] = ["driver_version", "cuda_version"].map(|it| xml::value(log.text_at(it)));
    finish(roster, log.text_at("attached_gpus"), Host { driver_version, cuda_version, ..Host::default() }, marks)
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
        fabric: fabric(
            ["fabric/state", "fabric/status", "fabric/clusterUuid", "fabric/cliqueId"].map(|it| gpu.text_at(it)),
        ),
        mig,
        ..roster::gpu(ordinal)
    })
}

pub(in crate::machine::listings) fn read_text(text: &str, marks: &mut Marks) -> Reading {
    let Some(rest) = scan::after(text, "Attached GPUs") else { return Ok(None) };
    let (heading, rest) = (&text[..text.len() - rest.len()], own_lines(rest));
    let heading = scan::tail(heading, 400);
    marks.used_through(scan::after(heading, "Driver Version").unwrap_or(rest), rest);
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
            fabric: fabric(["State", "Status", "ClusterUUID", "CliqueId"].map(|it| field(section, &["Fabric\n", it]))),
            ..roster::gpu(roster.len() as u32)
        };
        if starts.peek().is_none() && is_cut(text, section, roster.gpu_mut(0).as_deref(), &gpu) {
            marks.doubt(Fault::maybe_cut(&rest[rest.len()..], format!("it ends inside GPU {}", gpu.ordinal())));
        }
        roster.add_gpu(gpu, section)?;
    }
    let [driver_version, cuda_version] =
        ["Driver Version", "CUDA Version"].map(|it| scan::known(field(heading, &[it])));
    finish(roster, field(rest, &[]), Host { driver_version, cuda_version, ..Host::default() }, marks)
}

/// The report up to its last `name : value`, before another report or a stretch of other text.
fn own_lines(rest: &str) -> &str {
    const MOST_STRAY_LINES: usize = 12;
    let (mut end, mut at, mut stray) = (0, 0, 0);
    for line in
        rest.split_inclusive('\n').take_while(|line| !line.contains("NVSMI LOG") && !line.contains("Driver Version"))
    {
        if at > 0 && line.contains("Attached GPUs") || stray > MOST_STRAY_LINES {
            break;
        }
        at += line.len();
        let is_last = at == rest.len() && !line.ends_with('\n') && line.starts_with([' ', '\t', 'G']);
        (end, stray) = if line.contains(" : ") || is_last { (at, 0) } else { (end, stray + 1) };
    }
    rest[..end].trim_ascii_end()
}

/// A report has no end mark. Its last GPU shows a cut by lacking what the first has, or by half a line.
fn is_cut(text: &str, section: &str, first: Option<&Device>, gpu: &Device) -> bool {
    let facts =
        |gpu: &Device| [gpu.model.is_some(), gpu.uuid.is_some(), gpu.pcie.is_some(), gpu.memory_bytes.is_some()];
    let line = section.rsplit('\n').next().unwrap_or(section);
    let is_half = gpu.memory_bytes.is_none() || !line.contains(" : ") || line.contains("Total") && !line.ends_with('B');
    first.is_some_and(|first| facts(first) != facts(gpu)) || scan::ends_text(text, section) && is_half
}

/// The value after the colon that follows these labels, found one after the other.
fn field<'a>(text: &'a str, labels: &[&str]) -> &'a str {
    let rest = labels.iter().try_fold(text, |text, label| scan::after(text, label));
    rest.and_then(|rest| scan::skip(rest, ":")).map_or("", |value| scan::until(value, &['\n']))
}

fn finish(roster: Roster, attached: &str, host: Host, marks: &mut Marks) -> Reading {
    let listed = roster.len();
    if listed == 0 {
        return Err(Fault::malformed(attached, "it describes no GPU"));
    }
    if let Some(count) = scan::leading_number(attached).filter(|&count| count as usize > listed) {
        let detail = format!("the machine has {}, but the report describes {listed}", counted(count, "GPU"));
        marks.doubt(Fault::maybe_cut(attached, detail).hint("run it without `-i`"));
    }
    roster.into_machine(host)
}
