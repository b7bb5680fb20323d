//! `nvidia-smi -L`: `GPU 0: model (UUID: …)`, with `MIG` lines below.

use crate::machine::listings::fault::{Fault, Reading};
use crate::machine::listings::marks::Marks;
use crate::machine::listings::roster::{self, Roster};
use crate::machine::listings::scan;
use crate::machine::snapshot::{Device, Host};

/// PyTorch's and vLLM's `collect_env` print the list under this heading, without the UUIDs.
const HEADING: &str = "GPU models and configuration:";

pub(in crate::machine::listings) fn read(text: &str, _marks: &mut Marks) -> Reading {
    let has_uuids = scan::find(text, "(UUID:").is_some();
    let Some(text) = (if has_uuids { Some(text) } else { scan::after(text, HEADING) }) else { return Ok(None) };
    let mut roster = Roster::default();
    // The GPU of the line above.
    let mut last = None;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let whole = line.split_once("(UUID:");
        if let Some((number, rest)) = gpu_line(whole.map_or(line, |it| it.0)) {
            let uuid = whole.map(|(_, uuid)| uuid.split_once(')').map(|it| it.0));
            if uuid == Some(None) || (uuid.is_none() && has_uuids && last.is_some()) {
                return Err(Fault::cut(line, format!("the line of GPU {} has no whole UUID", scan::head(number, 9))));
            }
            if uuid.is_some() || !has_uuids {
                let gpu = roster::gpu(*last.insert(scan::ordinal(number)?));
                let uuid = uuid.flatten().and_then(scan::known);
                roster.add_gpu(Device { model: scan::known(rest), uuid, ..gpu }, line)?;
            }
        } else if let Some((profile, index)) = mig_line(line) {
            if let Some(gpu) = last.and_then(|ordinal| roster.gpu_mut(ordinal)).filter(|gpu| gpu.mig.len() == index) {
                gpu.mig.extend(scan::known(profile));
            }
        } else if has_uuids {
            last = None;
        } else {
            break;
        }
    }
    roster.into_machine(Host::default())
}

/// The same list after someone has taken the UUIDs out.
pub(in crate::machine::listings) fn read_without_uuids(text: &str, _marks: &mut Marks) -> Reading {
    let mut roster = Roster::default();
    for line in text.lines().map(str::trim).filter(|line| line.starts_with("GPU ")) {
        if let Some((number, model)) = gpu_line(line).filter(|it| scan::is_gpu_model(it.1)) {
            let model = scan::known(scan::until(model, &['(', ',']));
            roster.add_gpu(Device { model, ..roster::gpu(scan::ordinal(number)?) }, line)?;
        }
    }
    roster.into_machine(Host::default())
}

fn gpu_line(line: &str) -> Option<(&str, &str)> {
    let (number, rest) = scan::digits(line.split_once("GPU ")?.1);
    Some((number, rest.strip_prefix(':')?)).filter(|_| !number.is_empty())
}

fn mig_line(line: &str) -> Option<(&str, usize)> {
    let (profile, index) = line.split_once("MIG ")?.1.split_once("Device")?;
    Some((profile, scan::leading_number(index)? as usize))
}
