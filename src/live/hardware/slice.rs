//! The TPU slice that this host is part of, from `--slice` or the variables that libtpu reads. Asks no metadata server.

use super::Options;
use super::back_end::Findings;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::wording::{counted, joined, quoted};
use crate::machine::topology::{Generation, TpuTopology};

/// The slice, if anything names one, and what is doubtful about it. `chips` are those on this host's PCI bus.
///
/// A bad `--slice` is an error. A bad variable is only a warning, because the user may not have set it.
pub(super) fn find(options: &Options, chips: Option<(Generation, u32)>) -> Result<Findings> {
    let mut findings = Findings::default();
    let flag = options.slice.clone().map(|name| ("--slice", name));
    let Some((origin, name)) = flag.or_else(|| name_in_environment(options, chips.map(|(generation, _)| generation)))
    else {
        let unknown =
            Diagnostic::note("no_slice", "the shape of the TPU slice is unknown, because sysfs does not tell it");
        findings.notes.extend(chips.map(|_| unknown.hint("give `--slice NAME`, or set TPU_ACCELERATOR_TYPE")));
        return Ok(findings);
    };
    match read(&name, options, chips).map_err(|problem| problem.about(origin)) {
        Ok(mut slice) => {
            divide_among_hosts(&mut slice, options, chips);
            findings.notes.extend(locate_host(&mut slice, options));
            findings.tpu = Some(slice);
        }
        Err(problem) if options.slice.is_some() => return Err(problem),
        Err(problem) => findings.notes.push(problem.with_severity(Severity::Warning)),
    }
    Ok(findings)
}

/// A shape wins over an accelerator type, which stands for only the usual shape of its size.
fn name_in_environment(options: &Options, seen: Option<Generation>) -> Option<(&'static str, String)> {
    let accelerator = options.variable("TPU_ACCELERATOR_TYPE");
    let named = accelerator.as_deref().and_then(|name| TpuTopology::from_name(name, 1)?.ok()?.generation);
    let hosts = triple(options, ["TPU_PROCESS_BOUNDS", "TPU_HOST_BOUNDS"]).zip(chips_per_host(options));
    let from_bounds =
        hosts.map(|(hosts, chips)| joined((0..3).map(|axis| hosts[axis].saturating_mul(chips[axis])), "x"));
    let shape = from_bounds.map(|shape| ("TPU_HOST_BOUNDS", shape));
    let shape = shape.or_else(|| Some(("TPU_TOPOLOGY", options.variable("TPU_TOPOLOGY")?)));
    match named.or(seen).zip(shape) {
        Some((generation, (origin, shape))) => {
            let is_flat = generation.spec().pod_side.is_some() && shape.matches('x').count() == 2;
            let shape = shape.strip_suffix("x1").filter(|_| is_flat).unwrap_or(&shape);
            Some((origin, format!("{generation}:{shape}")))
        }
        None => Some(("TPU_ACCELERATOR_TYPE", accelerator?)),
    }
}

fn read(name: &str, options: &Options, chips: Option<(Generation, u32)>) -> Result<TpuTopology> {
    let slice =
        TpuTopology::from_name(name, number(options, "MEGASCALE_NUM_SLICES").unwrap_or(1)).unwrap_or_else(|| {
            let message = format!("{} is not a TPU slice", quoted(name));
            Err(Diagnostic::error("slice", message)
                .hint("write an accelerator type or a shape, such as v5p-128 or v5e:4x4"))
        })?;
    match chips {
        Some((generation, _)) if slice.generation != Some(generation) => {
            let message = format!("this host has {generation} chips, so it is not part of {}", quoted(name));
            Err(Diagnostic::error("slice", message).hint(format!("name a {generation} slice with `--slice`")))
        }
        _ => Ok(slice),
    }
}

/// A name stands for hosts of four chips, but a host may also have eight.
fn divide_among_hosts(slice: &mut TpuTopology, options: &Options, chips: Option<(Generation, u32)>) {
    let bounds = slice.bounds;
    let has_all = chips.is_some_and(|(_, count)| count == bounds.iter().product::<u32>());
    let fits = |tray: &[u32; 3]| (0..3).all(|axis| bounds[axis].is_multiple_of(tray[axis]));
    // A slice's name gives only its usual hosts, so what this host holds counts for more.
    let of_four = chips.filter(|&(_, count)| count == 4).map(|_| [2, 2, 1]).filter(fits);
    let Some(tray) = has_all.then_some(bounds).or(chips_per_host(options).filter(fits)).or(of_four) else { return };
    let [across, down, deep] = [0, 1, 2].map(|axis| bounds[axis] / tray[axis]);
    for device in &mut slice.devices {
        let [x, y, z] = device.host_coords(tray);
        device.process_index = x + across * (y + down * (z + deep * device.slice_index));
    }
}

/// Sets the local process, and tells how sure that is.
fn locate_host(slice: &mut TpuTopology, options: &Options) -> Option<Diagnostic> {
    let hosts = slice.host_count() as u32 / slice.slices;
    let worker =
        number(options, "CLOUD_TPU_TASK_ID").or(number(options, "TPU_WORKER_ID")).or((hosts == 1).then_some(0));
    let slice_index = number(options, "MEGASCALE_SLICE_ID").or((slice.slices == 1).then_some(0));
    let Some((worker, slice_index)) = worker.zip(slice_index) else {
        let hint = "set TPU_WORKER_ID, and with several slices MEGASCALE_SLICE_ID";
        return Some(Diagnostic::note("no_worker_id", "this host's place in the TPU slice is unknown").hint(hint));
    };
    if worker >= hosts || slice_index >= slice.slices {
        let size = format!("{} of {}", counted(slice.slices, "slice"), counted(hosts, "host"));
        let message = format!("there is no worker {worker} of slice {slice_index} in {size}");
        return Some(Diagnostic::warning("no_worker_id", message).hint("check TPU_WORKER_ID and MEGASCALE_SLICE_ID"));
    }
    slice.local_process = Some(slice_index * hosts + worker);
    (hosts > 1).then(|| {
        Diagnostic::note(
            "assumed_place",
            "this host's place in the slice assumes that its worker id is its process index",
        )
        .hint("`--pjrt-plugin` with libtpu tells the real place")
    })
}

fn chips_per_host(options: &Options) -> Option<[u32; 3]> {
    triple(options, ["TPU_CHIPS_PER_PROCESS_BOUNDS", "TPU_CHIPS_PER_HOST_BOUNDS"])
}

/// Bounds such as `2,2,1`, from the first of the two variables that is set.
fn triple(options: &Options, names: [&str; 2]) -> Option<[u32; 3]> {
    let text = names.iter().find_map(|name| options.variable(name))?;
    let sizes: Option<Vec<u32>> =
        text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect();
    sizes?.try_into().ok()
}

fn number(options: &Options, name: &str) -> Option<u32> {
    options.variable(name)?.parse().ok()
}
