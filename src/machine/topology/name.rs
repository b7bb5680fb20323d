//! Slice names: `v5e:4x4`, `v5p:4x4x8_twisted`, and Cloud's accelerator types such as `v5p-128`.

use super::{Generation, TpuTopology};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{joined, list, quoted};

const ALIASES: &str = include_str!("aliases.tsv");

/// Every accelerator type with the slice that it stands for, such as `("v5p-128", "v5p:4x4x4")`.
pub(crate) fn aliases() -> impl Iterator<Item = (&'static str, &'static str)> {
    ALIASES.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let mut columns = line.split('\t');
        Some((columns.next()?, columns.next()?))
    })
}

impl TpuTopology {
    /// The slices that a name describes, or `None` if it does not look like a TPU's name.
    pub(crate) fn from_name(name: &str, slices: u32) -> Option<Result<Self>> {
        let lower = name.trim().to_ascii_lowercase().replace('×', "x");
        let lower = lower.strip_prefix("tpu-").unwrap_or(&lower);
        let (family, size) = lower.split_once([':', '-']).unwrap_or((lower, ""));
        let numbered = |prefix| family.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_numeric));
        let looks_like = Generation::from_kind(family).is_some() || numbered("v") || numbered("tpu");
        (looks_like && !lower.contains(['/', '\\', '.'])).then(|| {
            read(family, size.trim(), !lower.contains(':'), slices)
                .map_err(|problem| problem.about(quoted(name).replace('`', "")))
        })
    }

    /// Such as `v5p:4x4x4`, or `2 slices of v5e:4x4`.
    pub(crate) fn name_with_slices(&self) -> String {
        if self.slices == 1 { self.name() } else { format!("{} slices of {}", self.slices, self.name()) }
    }

    /// What to call it: `v5p:4x4x4`, or `4x4x4` while the generation is unknown.
    pub(crate) fn name(&self) -> String {
        let flat = self.bounds[2] == 1 && self.generation.is_none_or(|known| known.spec().pod_side.is_some());
        let shape = joined(&self.bounds[..if flat { 2 } else { 3 }], "x");
        let twist = if self.twisted { "_twisted" } else { "" };
        self.generation.map_or_else(|| shape.clone(), |generation| format!("{generation}:{shape}{twist}"))
    }

    /// The name of a slice on sale that has this many devices.
    pub(crate) fn sold_with(generation: Generation, devices: u64) -> Option<&'static str> {
        aliases().map(|(_, slice)| slice).find(|slice| {
            let shape = slice.strip_prefix(generation.name()).and_then(|rest| rest.strip_prefix(':'));
            let bounds = shape.and_then(|shape| read_bounds(generation, shape).ok());
            bounds.is_some_and(|[x, y, z]| u64::from(x * y * z * generation.spec().devices_per_chip) == devices)
        })
    }

    /// Cloud's accelerator type for one such slice, if it has one.
    pub(crate) fn alias(&self) -> Option<&'static str> {
        let name = self.name();
        aliases().filter(|(_, slice)| *slice == name).map(|(alias, _)| alias).last()
    }
}

fn read(family: &str, size: &str, may_be_alias: bool, slices: u32) -> Result<TpuTopology> {
    let generation: Generation = family.parse()?;
    let (size, twisted) = match size.strip_suffix("_twisted") {
        Some(size) => (size, true),
        None => (size.strip_suffix("_untwisted").unwrap_or(size), false),
    };
    let is_alias = may_be_alias && !size.is_empty() && size.bytes().all(|byte| byte.is_ascii_digit());
    let size = if is_alias { resolve_alias(generation, size)? } else { size };
    let bounds = read_bounds(generation, size)?;
    if twisted && !generation.twisted_shapes().contains(&bounds) {
        let shapes = generation.twisted_shapes().iter().map(|shape| joined(shape, "x"));
        let problem = Diagnostic::error("bad_slice", format!("{generation} has no twisted torus of shape {size}"));
        return Err(match list(shapes, "or") {
            none if none.is_empty() => problem.hint("leave out `_twisted`"),
            shapes => problem.hint(format!("leave out `_twisted`, or use {shapes}")),
        });
    }
    Ok(TpuTopology { twisted, ..TpuTopology::whole(generation, bounds, slices)? })
}

fn read_bounds(generation: Generation, text: &str) -> Result<[u32; 3]> {
    let mut bounds = [1; 3];
    let sizes: Vec<&str> = text.split('x').map(str::trim).collect();
    if !(2..=3).contains(&sizes.len()) {
        return Err(bad_shape(generation, "a slice's shape is two or three numbers joined by `x`"));
    }
    for (bound, size) in bounds.iter_mut().zip(sizes) {
        if size.is_empty() || !size.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(bad_shape(generation, &format!("{} is not a number of chips", quoted(size))));
        }
        // Whatever overflows is far past the limit, which is then what gets reported.
        *bound = size.parse().unwrap_or(u32::MAX - 1);
    }
    if bounds.contains(&0) {
        return Err(bad_shape(generation, "a slice has at least one chip along each axis"));
    }
    if (bounds[0] % 2 == 1 || bounds[1] % 2 == 1) && bounds != [1, 1, 1] && bounds != [1, 2, 1] {
        return Err(bad_shape(generation, "x and y must be even, because a host holds 2x2 chips"));
    }
    Ok(bounds)
}

fn bad_shape(generation: Generation, message: &str) -> Diagnostic {
    let example = if generation.spec().pod_side.is_some() { "4x4" } else { "4x4x4" };
    Diagnostic::error("bad_slice", message).hint(format!("name a slice such as `{generation}:{example}`"))
}

/// The shape behind an accelerator type such as `v5p-128`.
fn resolve_alias(generation: Generation, count: &str) -> Result<&'static str> {
    let wanted: u64 = count.parse().unwrap_or(u64::MAX);
    let mut sold = aliases().filter_map(|(alias, slice)| {
        let count: u64 = alias.strip_prefix(generation.name())?.strip_prefix('-')?.parse().ok()?;
        Some((count, alias, slice.split_once(':')?.1))
    });
    let mut below = None;
    let above = sold.find(|&(count, alias, _)| {
        below = if count < wanted { Some(alias) } else { below };
        count >= wanted
    });
    match above {
        Some((count, _, shape)) if count == wanted => Ok(shape),
        _ => {
            let nearest = below.into_iter().chain(above.map(|(_, alias, _)| alias)).map(quoted);
            let mut problem = bad_shape(generation, "there is no such accelerator type");
            problem.hints.insert(0, format!("try {}", list(nearest, "or")));
            Err(problem)
        }
    }
}
