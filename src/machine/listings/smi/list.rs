//! `nvidia-smi -L`: `GPU 0: model (UUID: …)`, with `MIG` lines below. `nvidia-smi nvlink -s` has `Link` lines instead.

use itertools::Itertools;

use super::nvlinks::LinkStates;
use crate::base::wording::quoted;
use crate::machine::listings::fault::{Fault, Reading};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

/// PyTorch's and vLLM's `collect_env` print the list under this heading, without the UUIDs.
const HEADING: &str = "GPU models and configuration:";
const AFTER_HEADING: &str = "Nvidia driver version";
/// The words that start an entry.
const WORDS: [&str; 3] = ["GPU ", "MIG ", "Link "];

pub(in crate::machine::listings) fn read(text: &str, marks: &mut Marks) -> Reading {
    let Some(first) = scan::after(text, "(UUID:") else {
        let Some(rest) = scan::after(text, HEADING) else { return Ok(None) };
        marks.used(scan::line_of(text, rest));
        let list = entries(rest).filter(|entry| !entry.is_empty()).take_while(|entry| gpu_entry(entry).is_some());
        return read_bare(text, list, marks);
    };
    let (mut roster, mut links) = (Roster::default(), LinkStates::default());
    // The GPU that the entries are about.
    let mut last = None;
    for entry in entries(scan::rest_from(text, scan::line_of(text, first))).filter(|entry| !entry.is_empty()) {
        if let Some((number, rest)) = gpu_entry(entry).filter(|it| last.is_some() || it.1.contains("(UUID:")) {
            let gpu = roster::gpu(*last.insert(scan::ordinal(number)?));
            if roster.contains(&gpu.name) {
                break;
            }
            let whole = rest.split_once("(UUID:").and_then(|(model, rest)| Some((model, rest.split_once(')')?.0)));
            let (model, uuid) = whole
                .ok_or_else(|| Fault::cut(entry, format!("the line of GPU {} has no whole UUID", gpu.ordinal())))?;
            roster.add_gpu(Device { model: scan::known(model), uuid: scan::known(uuid), ..gpu }, entry)?;
        } else if let Some(gpu) = last.and_then(|ordinal| roster.gpu_mut(ordinal)) {
            if let Some((profile, index)) =
                mig_entry(entry).filter(|_| entry.ends_with(')') || !scan::ends_text(text, entry))
            {
                let is_next = gpu.mig.len() == index;
                gpu.mig.extend(scan::known(profile).filter(|_| is_next));
            } else if !links.add(gpu.ordinal(), entry) {
                if scan::ends_text(text, entry) && WORDS.iter().any(|it| it.starts_with(entry) || entry.starts_with(it))
                {
                    marks.doubt(Fault::cut(entry, format!("it ends in {}", quoted(entry))));
                }
                last = None;
                continue;
            }
        } else {
            continue;
        }
        marks.used(entry);
    }
    links.judge(&mut roster);
    roster.into_machine(Host::default())
}

/// The same list after someone has taken the UUIDs out.
pub(in crate::machine::listings) fn read_without_uuids(text: &str, marks: &mut Marks) -> Reading {
    let lines = text.lines().filter(|line| line.trim_ascii_start().starts_with("GPU "));
    let list = lines.flat_map(entries).filter(|entry| gpu_entry(entry).is_some_and(|it| scan::is_gpu_model(it.1)));
    read_bare(text, list, marks)
}

fn read_bare<'a>(text: &str, list: impl Iterator<Item = &'a str>, marks: &mut Marks) -> Reading {
    let (mut roster, mut above) = (Roster::default(), None);
    for (entry, (number, rest)) in list.filter_map(|entry| Some((entry, gpu_entry(entry)?))) {
        let gpu = roster::gpu(scan::ordinal(number)?);
        if roster.contains(&gpu.name) {
            break;
        }
        let model = scan::until(rest.split(AFTER_HEADING).next().unwrap_or(rest), &['(', ',']);
        // Nothing closes a name, so only a line break or an equal name above shows that it is whole.
        if scan::ends_text(text, entry) && !rest.contains(AFTER_HEADING) && (above != Some(model) || rest.contains('('))
        {
            marks.doubt(Fault::maybe_cut(entry, format!("it ends in {}, with no UUID", quoted(entry))));
        }
        roster.add_gpu(Device { model: scan::known(model), ..gpu }, entry)?;
        marks.used(entry);
        above = Some(model);
    }
    roster.into_machine(Host::default())
}

/// The lines, each cut where a further entry starts: a form's field for one line joins them all.
fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| {
        let starts = memchr::memchr3_iter(b'G', b'M', b'L', line.as_bytes()).filter(|&at| {
            let rest = WORDS.iter().find_map(|word| line[at..].strip_prefix(word));
            let after_number = rest.map(scan::digits).filter(|(number, _)| !number.is_empty());
            after_number.is_some_and(|(_, rest)| rest.starts_with([':', 'g', 'c']))
        });
        let mut starts = starts.peekable();
        let whole_line = starts.peek().is_none().then_some(0);
        whole_line
            .into_iter()
            .chain(starts)
            .chain([line.len()])
            .tuple_windows()
            .map(|(start, end)| line[start..end].trim())
    })
}

fn gpu_entry(entry: &str) -> Option<(&str, &str)> {
    let (number, rest) = scan::digits(entry.strip_prefix("GPU ")?);
    Some((number, rest.strip_prefix(':')?)).filter(|_| !number.is_empty())
}

fn mig_entry(entry: &str) -> Option<(&str, usize)> {
    let (profile, index) = entry.strip_prefix("MIG ")?.split_once("Device")?;
    Some((profile, scan::leading_number(index)? as usize))
}
