//! The files that `--xla_dump_to` writes, which are named `module_NNNN.NAME.[PLATFORM_]STAGE`.

use super::Backend;
use super::hlo::Cursor;

const COMPILED: &str = "after_optimizations.txt";
const ORIGINAL: &str = ".before_optimizations.txt";
const BUFFERS: &str = "after_optimizations-buffer-assignment.txt";
const OPTIONS: &str = ".execution_options.txt";

/// The files of one module, as indices.
#[derive(Default)]
pub(super) struct Dump {
    pub compiled: usize,
    pub original: Option<usize>,
    pub buffers: Option<usize>,
    pub options: Option<usize>,
    /// How many other modules were compiled.
    pub others: usize,
    /// How many of those have its name.
    pub namesakes: usize,
}

/// Takes a name or a path.
pub(crate) fn is_dump_file(name: &str) -> bool {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    name.strip_prefix("module_").is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

/// The indices of the few files that are needed, given the name and the size of each. There are none if it is no dump.
pub(crate) fn files_to_read(files: &[(&str, u64)]) -> Vec<usize> {
    let Some(dump) = Dump::of(files) else { return Vec::new() };
    [Some(dump.compiled), dump.original, dump.buffers, dump.options].into_iter().flatten().collect()
}

impl Dump {
    /// The module with the largest compiled text. A step is larger than the programs that set it up.
    pub(super) fn of(files: &[(&str, u64)]) -> Option<Self> {
        let name = |index: usize| files[index].0.strip_suffix(".gz").unwrap_or(files[index].0);
        let ending = |end: &'static str| (0..files.len()).filter(move |&index| name(index).ends_with(end));
        let compiled = ending(COMPILED).max_by_key(|&index| (files[index].1, name(index)))?;
        let beside = |end| ending(end).find(|&index| module_of(name(index)) == module_of(name(compiled)));
        let (original, buffers, options) = (beside(ORIGINAL), beside(BUFFERS), beside(OPTIONS));
        let own_name = |index| module_of(name(index)).rsplit_once('.').map(|it| it.1);
        let namesakes = ending(COMPILED).filter(|&index| own_name(index) == own_name(compiled)).count() - 1;
        Some(Self { compiled, original, buffers, options, others: ending(COMPILED).count() - 1, namesakes })
    }
}

/// The folder, the module's number and its name.
fn module_of(path: &str) -> &str {
    let start = path.rfind(['/', '\\']).unwrap_or(0);
    &path[..path[start..].match_indices('.').nth(1).map_or(start, |(at, _)| start + at)]
}

pub(super) fn backend_in(name: &str) -> Option<Backend> {
    [("cpu_after_", Backend::Cpu), ("gpu_after_", Backend::Gpu)]
        .into_iter()
        .find(|it| name.contains(it.0))
        .map(|it| it.1)
}

/// The temporaries of a buffer assignment that lie in the device's main memory.
pub(super) fn temp_bytes(text: &str, backend: Option<Backend>) -> Option<u64> {
    let mut allocations = text.lines().filter(|line| line.starts_with("allocation ")).peekable();
    allocations.peek().filter(|_| text.ends_with('\n'))?;
    // A TPU's other colours are its small, fast memories. A GPU's are in HBM, but for the host's.
    let is_elsewhere = |line: &str| line.contains(if backend == Some(Backend::Tpu) { "color " } else { "color 5," });
    let mut temporaries = allocations.filter(|line| line.contains("preallocated-temp") && !is_elsewhere(line));
    temporaries.try_fold(0u64, |sum, line| sum.checked_add(Cursor::new(line.split_once("size ")?.1).number()?))
}

/// The id at each position, from a TPU's options, which list them by partition and then by replica.
pub(super) fn device_ids(text: &str, replicas: usize, partitions: usize) -> Option<Vec<u32>> {
    let listed = text.split("replica_device_ids:").skip(1).map(|rest| Cursor::new(rest).number());
    let listed = listed.collect::<Option<Vec<u32>>>().filter(|ids| ids.len() == replicas * partitions)?;
    Some((0..listed.len()).map(|position| listed[position % partitions * replicas + position / partitions]).collect())
}
