//! From files to a [`Program`].

use itertools::Itertools;

use super::dump::{self, Dump};
use super::groups::Devices;
use super::hlo::{Instruction, Module, Source, meshes_in};
use super::text::{self, GIVE_COMPILED, NOT_HLO};
use super::{Backend, Program, Scope, arrays, find, runs};
use crate::analysis::mesh::MeshAxis;
use crate::analysis::mesh::shape::MAX_AXES;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::{decode, parted};
use crate::base::wording::{counted, quoted};

pub(crate) const REPEATED_MODULE: &str = "repeated_module";

/// Parts of the names of custom calls that are known to work on one device alone, in lower case.
const LOCAL_CALLS: [&str; 27] = [
    "allocatebuffer",
    "annotate",
    "assumegather",
    "asynccollective",
    "bitcast",
    "blas",
    "cholesky",
    "cub_",
    "cub$",
    "cudnn",
    "ducc",
    "eigh",
    "gatherscatterindices",
    "lapack",
    "movetodevice",
    "movetohost",
    "onednn",
    "padtostatic",
    "qr",
    "sharding",
    "slicetodynamic",
    "solver",
    "sparse_",
    "threefry",
    "topk",
    "triangularsolve",
    "x64",
];

/// One text, or the files of a dump, each with its name.
pub(crate) fn open(files: &[(&str, &[u8])]) -> Result<Program> {
    let about = |name: &str, problem: Diagnostic| if name.is_empty() { problem } else { problem.about(name) };
    let unpacked = files.iter().map(|&(name, content)| text::unpacked(content).map_err(|problem| about(name, problem)));
    let unpacked = unpacked.collect::<Result<Vec<_>>>()?;
    let files = parted(&Vec::from_iter(files.iter().zip(&unpacked).map(|(file, content)| (file.0, &**content))));
    let dump = match Dump::of(&Vec::from_iter(files.iter().map(|(name, content)| (*name, content.len() as u64)))) {
        Some(dump) => dump,
        None if files.len() == 1 => Dump::default(),
        None => {
            let message = format!("none of the {} is named `…after_optimizations.txt`", counted(files.len(), "file"));
            return Err(
                Diagnostic::error(NOT_HLO, format!("{message}, as a dump's compiled HLO is")).hint(GIVE_COMPILED)
            );
        }
    };
    read(&files, &dump).map_err(|problem| about(files[dump.compiled].0, problem))
}

fn read(files: &[(&str, &[u8])], dump: &Dump) -> Result<Program> {
    let (file_name, content) = files[dump.compiled];
    let paste = text::cleaned(content)?;
    let (module, others) = largest_module(paste.text())?;
    if !module.header.is_set("is_scheduled") {
        let message = "the HLO module has not been compiled, so it lacks the collectives that XLA adds";
        let problem = Diagnostic::error("not_compiled", message).hint(GIVE_COMPILED);
        return Err(problem.hint("in a dump, the compiled module is the file that ends in `after_optimizations.txt`"));
    }
    let mut notes = Vec::from_iter(one_of_several(module.name, others + dump.others, dump.namesakes));
    let before = dump.original.map(|index| text::cleaned(files[index].1));
    let original = before.as_ref().map(|paste| Ok(largest_module(paste.as_ref().map_err(Clone::clone)?.text())?.0));
    let original = original.transpose().unwrap_or_else(|problem: Diagnostic| {
        let message = format!("`before_optimizations.txt` was left out, since {}", problem.message);
        notes.push(Diagnostic::warning("unread", message).hint("write the dump again"));
        None
    });

    let mut devices = Devices::of(&module)?;
    let (parameters, outputs) = arrays::read(&module, original.as_ref(), &mut devices)?;
    let runs = runs::of(&module);
    let mut collectives = find::collectives(&module, &runs, &mut devices)?;
    let (device_count, backend) = (devices.count(), dump::backend_in(file_name).or_else(|| backend_of(&module)));

    // A program for several slices counts the devices of one, but its shardings count all.
    let sharded_over = parameters.iter().filter_map(|it| it.array.tiling.as_ref()).map(|it| it.devices.len()).max();
    let crosses_slices = collectives.iter().any(|it| it.scope == Scope::Slices);
    let slices = (sharded_over.unwrap_or(0) as u32 / device_count).max(if crosses_slices { 2 } else { 1 });
    collectives.iter_mut().for_each(|it| it.count_sent_bytes(slices));

    let beside = |index: Option<usize>| index.map(|index| decode(files[index].1));
    let [replicas, partitions] = [devices.replicas, devices.partitions].map(|count| count as usize);
    let run = module.computations.iter().zip(&runs).filter(|(_, runs)| runs.is_reached);
    let mut meshes = original.iter().chain([&module]).map(|module| meshes_of(module, device_count * slices));
    Ok(Program {
        name: module.name.to_owned(),
        backend,
        device_count,
        slices,
        meshes: meshes.find(|it| !it.is_empty()).unwrap_or_default(),
        device_ids: beside(dump.options).and_then(|text| dump::device_ids(&text, replicas, partitions)),
        collectives,
        parameters,
        outputs,
        temp_bytes: beside(dump.buffers).and_then(|text| dump::temp_bytes(&text, backend)),
        custom_calls: custom_calls(&module, run.flat_map(|(computation, _)| &computation.instructions)),
        notes,
    })
}

/// Also gives how many others there are. Each must be whole, since a cut one may have been the largest.
fn largest_module(text: &str) -> Result<(Module<'_>, usize)> {
    let mut modules = text::modules(text)?;
    let largest = modules.swap_remove((0..modules.len()).max_by_key(|&index| modules[index].len()).unwrap_or(0));
    modules.iter().try_for_each(|other| Module::parse(text, other).map(drop))?;
    Ok((Module::parse(text, largest)?, modules.len()))
}

fn one_of_several(name: &str, others: usize, namesakes: usize) -> Option<Diagnostic> {
    const CHOOSE: &str = "to choose one, give its file that ends in `after_optimizations.txt`";
    if namesakes > 0 {
        let message = format!(
            "the dump has {} modules named {}, and the largest may not be the one that you mean",
            namesakes + 1,
            quoted(name)
        );
        let warning = Diagnostic::warning(REPEATED_MODULE, message);
        return Some(warning.hint("XLA keeps the files of earlier runs, so empty the folder before each").hint(CHOOSE));
    }
    let message =
        format!("{} is the largest of {}, and the only one read", quoted(name), counted(others + 1, "module"));
    (others > 0).then(|| Diagnostic::note("several_modules", message).hint(CHOOSE))
}

/// The text does not say so, but each compiler leaves marks that the others do not.
fn backend_of(module: &Module) -> Option<Backend> {
    let any = |marks: &[&str]| {
        let mut instructions = module.entry().instructions.iter().rev().take(1000);
        instructions.any(|it| marks.iter().any(|mark| it.attributes.0.contains(mark) || it.shape.contains(mark)))
    };
    if any(&[":T("]) {
        Some(Backend::Tpu)
    } else if module.header.0.contains("fingerprint_before_lhs")
        || any(&["operation_queue_id", "kind=kInput", "__cublas"])
    {
        Some(Backend::Gpu)
    } else {
        any(&["outer_dimension_partitions"]).then_some(Backend::Cpu)
    }
}

/// The user's distinct meshes of all the devices. The partitioner makes up others, with axes named like `axis_0`.
fn meshes_of(module: &Module, device_count: u32) -> Vec<Vec<MeshAxis>> {
    let parameters = module.entry().instructions.iter().filter(|it| it.opcode == "parameter");
    let places = parameters.chain([module.entry().root()]).map(|it| it.attributes).chain([module.header]);
    let meshes = places.flat_map(meshes_in).filter(|mesh| {
        let is_users = mesh.axes.iter().all(|axis| !axis.0.starts_with("axis_") && !axis.0.starts_with("_axis_"));
        let is_plain = mesh.device_ids.is_none() && (1..=MAX_AXES).contains(&mesh.axes.len());
        is_users && is_plain && mesh.device_count() == device_count
    });
    let axis = |(name, size)| MeshAxis { name, size, slices: 1 };
    meshes.map(|mesh| mesh.axes).unique().map(|axes| axes.into_iter().map(axis).collect()).collect()
}

fn custom_calls<'a>(
    module: &Module,
    instructions: impl Iterator<Item = &'a Instruction<'a>>,
) -> Vec<(String, Option<Source>)> {
    let calls = instructions.filter(|it| matches!(it.opcode, "custom-call" | "custom-call-start"));
    let targets = calls.filter_map(|call| Some((call.attributes.text("custom_call_target")?, call)));
    let is_local = |target: &str| LOCAL_CALLS.iter().any(|part| target.to_ascii_lowercase().contains(part));
    let unknown = targets.unique_by(|it| it.0.clone()).filter(|it| !is_local(&it.0));
    unknown.map(|(target, call)| (target, module.source(call))).collect()
}
