//! Which part of an array each device of a mesh holds, by the rules of JAX's `NamedSharding`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shape::parse_sizes;
use super::{MeshAxis, mesh_index, spec};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{bytes, counted, joined, list, number, quoted};

/// NumPy's own limit.
const MAX_DIMENSIONS: usize = 64;

/// NumPy's name, XLA's name, and the bits of one element.
const DTYPES: [(&str, &str, u64); 22] = [
    ("bfloat16", "bf16", 16),
    ("float32", "f32", 32),
    ("float16", "f16", 16),
    ("float64", "f64", 64),
    ("float8_e4m3fn", "f8e4m3fn", 8),
    ("float8_e5m2", "f8e5m2", 8),
    ("float8", "f8", 8),
    ("float4_e2m1fn", "f4e2m1fn", 4),
    ("float4", "f4", 4),
    ("int4", "s4", 4),
    ("int8", "s8", 8),
    ("int16", "s16", 16),
    ("int32", "s32", 32),
    ("int64", "s64", 64),
    ("uint4", "u4", 4),
    ("uint8", "u8", 8),
    ("uint16", "u16", 16),
    ("uint32", "u32", 32),
    ("uint64", "u64", 64),
    ("bool", "pred", 8),
    ("complex64", "c64", 64),
    ("complex128", "c128", 128),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Sharding {
    pub summary: String,
    /// Why it cannot work: a dimension does not divide, or a shard is larger than a device's memory.
    pub error: Option<Diagnostic>,
    pub dtype: String,
    pub shape: Vec<u64>,
    pub shard_shape: Vec<u64>,
    /// Without the padding that XLA adds to fill its tiles.
    pub shard_bytes: u64,
    /// What a program may use on the smallest device, if that is known for all of them.
    pub memory_bytes: Option<u64>,
    /// For each shard, in the array's row-major order, its start and end in each dimension.
    pub shards: Vec<Vec<[u64; 2]>>,
    /// The shard of each of `device_ids`.
    pub device_shards: Vec<u32>,
}

pub(crate) fn dtype_names() -> impl Iterator<Item = &'static str> {
    DTYPES.iter().map(|(name, ..)| *name)
}

impl Sharding {
    /// `array` is like `8192,4096` or `bf16[8192,4096]`. An empty `dtype` is the one in `array`, or float32.
    pub(crate) fn new(
        axes: &[MeshAxis],
        array: &str,
        dtype: &str,
        spec: &str,
        memory_bytes: Option<u64>,
    ) -> Result<Self> {
        let (own_dtype, sizes) = array.split_at(array.find('[').unwrap_or(0));
        let mut named = ["float32", own_dtype, dtype].map(str::trim).into_iter().filter(|name| !name.is_empty());
        let (dtype, bits) = named.try_fold(("", 0), |_, name| read_dtype(name))?;
        let shape = parse_sizes(sizes, "array shape", "bf16[8192,4096]")?;
        if shape.len() > MAX_DIMENSIONS
            || shape.iter().try_fold(bits, |product, &size| product.checked_mul(size)).is_none()
        {
            let message = format!("the array goes past the limit of {MAX_DIMENSIONS} dimensions or 2 EiB");
            return Err(Diagnostic::error("too_large", message).hint("check its shape"));
        }
        let spec = spec::read(spec, axes, shape.len())?;
        let mesh_shape = MeshAxis::shape(axes);
        let cuts: Vec<u32> =
            spec.iter().map(|cutting| cutting.iter().map(|&axis| mesh_shape[axis]).product()).collect();
        let shard_shape: Vec<u64> = shape.iter().zip(&cuts).map(|(size, &cuts)| size.div_ceil(cuts.into())).collect();
        let shard_bytes = (shard_shape.iter().product::<u64>() * bits).div_ceil(8);
        let shard_count: u32 = cuts.iter().product();
        let copies = mesh_shape.iter().product::<u32>() / shard_count;
        let share = memory_bytes.map_or_else(
            || "; its memory is not known".to_owned(),
            |memory| {
                let percent = 100.0 * shard_bytes as f64 / memory as f64;
                let percent = if percent < 0.1 { "under 0.1".to_owned() } else { format!("{percent:.1}") };
                format!(", {percent}% of its {}", bytes(memory))
            },
        );
        let summary = format!(
            "Each device holds {dtype}[{}]: {}{share}. The array has {}, on {}{}.",
            joined(&shard_shape, ", "),
            bytes(shard_bytes),
            counted(shard_count, "shard"),
            counted(copies, "device"),
            if shard_count > 1 { " each" } else { "" }
        );
        let (summary, error) = match uneven(&shape, &cuts) {
            Some(problem) => (refusal(&problem), Some(problem)),
            None => (summary, memory_bytes.and_then(|memory| over_memory(shard_bytes, memory))),
        };
        let range = |(dimension, index): (usize, u32)| {
            [index, index + 1].map(|edge| (u64::from(edge) * shard_shape[dimension]).min(shape[dimension]))
        };
        let ranges = |shard| mesh_index(&cuts, shard).into_iter().enumerate().map(range).collect();
        let shard_at = |position| {
            let index = mesh_index(&mesh_shape, position);
            spec.iter().flatten().fold(0, |shard, &axis| shard * mesh_shape[axis] + index[axis])
        };
        let shards = (0..shard_count as usize).map(ranges).collect();
        let device_shards = (0..(shard_count * copies) as usize).map(shard_at).collect();
        let dtype = dtype.to_owned();
        Ok(Self { summary, error, dtype, shape, shard_shape, shard_bytes, memory_bytes, shards, device_shards })
    }

    /// Why it cannot work, as a sentence.
    pub(crate) fn refusal(&self) -> Option<String> {
        self.error.as_ref().map(refusal)
    }

    /// A shard as NumPy would slice it out, such as `[0:2048, :]`.
    pub(crate) fn label(&self, shard: u32) -> String {
        let slice = |(&[start, end], &size): (&[u64; 2], &u64)| {
            if [start, end] == [0, size] { ":".to_owned() } else { format!("{start}:{end}") }
        };
        format!("[{}]", joined(self.shards[shard as usize].iter().zip(&self.shape).map(slice), ", "))
    }
}

fn refusal(problem: &Diagnostic) -> String {
    format!("The array cannot be sharded this way: {}.", problem.message)
}

fn uneven(shape: &[u64], cuts: &[u32]) -> Option<Diagnostic> {
    let dimension = (0..shape.len()).find(|&dimension| !shape[dimension].is_multiple_of(cuts[dimension].into()))?;
    let (size, cuts) = (shape[dimension], u64::from(cuts[dimension]));
    let message = format!(
        "dimension {dimension} has {}, which JAX cannot cut into {cuts} equal shards",
        counted(size, "element")
    );
    Some(
        Diagnostic::error("uneven_shards", message)
            .hint(format!("pad it to {}, or shard it over other axes", number(size.next_multiple_of(cuts)))),
    )
}

fn over_memory(shard_bytes: u64, memory: u64) -> Option<Diagnostic> {
    (shard_bytes > memory).then(|| {
        let message = format!("a shard of {} does not fit in a device's {}", bytes(shard_bytes), bytes(memory));
        Diagnostic::error("shard_too_large", message).hint("shard it over more axes, or use a narrower dtype")
    })
}

fn read_dtype(text: &str) -> Result<(&'static str, u64)> {
    let name = text.rsplit('.').next().unwrap_or(text).to_ascii_lowercase().replace("fp", "f");
    let name = if name.starts_with('i') && !name.starts_with("int") { name.replacen('i', "s", 1) } else { name };
    DTYPES
        .iter()
        .find(|(long, short, _)| name == *long || name == *short)
        .map(|&(long, _, bits)| (long, bits))
        .ok_or_else(|| {
            Diagnostic::error("bad_dtype", format!("{} is not a dtype", quoted(text)))
                .hint(format!("use {}", list(dtype_names(), "or")))
        })
}
