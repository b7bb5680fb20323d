//! Slice names: `v5e:4x4`, `v5p:4x4x8_twisted`, and Cloud's accelerator types such as `v5p-128`.

use super::named::{Named, bad_shape, read_bounds, read_shape};
use super::{Generation, TpuTopology, gke};
use crate::base::diagnostic::{Diagnostic, Result, option};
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
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "the native back ends use it"))]
    pub(crate) fn from_name(name: &str, slices: u32) -> Option<Result<Self>> {
        Some(Self::from_name_with_doubt(name, slices)?.map(|(topology, _)| topology))
    }

    /// The same, with a warning if the name can mean something else. A count of slices in the name wins.
    pub(crate) fn from_name_with_doubt(name: &str, slices: u32) -> Option<Result<(Self, Option<Diagnostic>)>> {
        let lower = name.trim().to_ascii_lowercase().replace('×', "x");
        if lower.contains(['/', '\\', '.']) {
            return None;
        }
        let named = gke::read(&lower).or_else(|| read(lower.strip_prefix("tpu-").unwrap_or(&lower)))?;
        let built = named.and_then(|named| named.build(slices));
        Some(built.map_err(|problem| problem.about(quoted(name).replace('`', ""))))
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
        let is_as_sold = !is_sold_as_one_host(self.generation?, self.bounds) || self.chips_per_host() == 8;
        aliases().filter(|(_, slice)| *slice == name && is_as_sold).map(|(alias, _)| alias).last()
    }
}

/// `v5e-8` and `v6e-8` are one VM. Every larger type has VMs of four chips.
fn is_sold_as_one_host(generation: Generation, bounds: [u32; 3]) -> bool {
    matches!(generation, Generation::V5e | Generation::V6e) && bounds == [2, 4, 1]
}

fn read(name: &str) -> Option<Result<Named>> {
    let (family, size) = name.split_once([':', '-']).unwrap_or((name, ""));
    let numbered = |prefix| family.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_numeric));
    let looks_like = Generation::from_kind(family).is_some() || numbered("v") || numbered("tpu");
    let read = if name.contains(':') { read_shape } else { read_after_dash };
    looks_like.then(|| read(family.parse()?, size.trim()))
}

/// An accelerator type, a type times a number of slices (`v6e-256x2`), or a shape.
fn read_after_dash(generation: Generation, text: &str) -> Result<Named> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let of_type = |count: &str, suffix: &str| -> Result<Named> {
        let named = read_shape(generation, &[resolve_alias(generation, count)?, suffix].concat())?;
        Ok(Named { is_one_host: is_sold_as_one_host(generation, named.bounds), ..named })
    };
    let (size, suffix) = text.split_at(text.find('_').unwrap_or(text.len()));
    if is_number(size) {
        return of_type(size, suffix);
    }
    let is_sold = |x: &str, y: &str| aliases().any(|(_, slice)| slice == format!("{generation}:{x}x{y}"));
    let pair = size.split_once('x').map(|(count, times)| (count.trim(), times.trim()));
    let pair =
        pair.filter(|&(count, times)| count != "1" && is_number(count) && is_number(times) && !is_sold(count, times));
    match pair.filter(|(count, _)| resolve_alias(generation, count).is_ok()) {
        // It is a shape on sale with its sides exchanged.
        Some((count, times)) if is_sold(times, count) => {
            let message = format!("the name is read as one slice of {count}x{times} chips");
            let hint = format!("for several slices, name `{generation}-{count}` with {{}}");
            let doubt =
                Diagnostic::warning("ambiguous_name", message).hint_naming(&hint, &[option("slices").set_to(times)]);
            Ok(Named { doubt: Some(doubt), ..read_shape(generation, text)? })
        }
        Some((count, times)) => {
            Ok(Named { slices: Some(times.parse().unwrap_or(u32::MAX)), ..of_type(count, suffix)? })
        }
        None => read_shape(generation, text),
    }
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
