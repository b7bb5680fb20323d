//! Mesh shapes as people write them: `4,8`, `4x8`, `(4, 8)`, `data=4,model=-1` or `{"data": 4}`.

use serde::{Deserialize, Serialize};

use crate::analysis::advice;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::wording::{counted, joined, list, quoted};

pub(crate) const MAX_AXES: usize = 16;
const TIMES: &str = "xX×*";

/// One axis of a whole mesh.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MeshAxis {
    pub name: String,
    pub size: u32,
    /// The factor of `size` that runs across slices.
    pub slices: u32,
}

impl MeshAxis {
    pub(crate) fn shape(axes: &[Self]) -> Vec<u32> {
        axes.iter().map(|axis| axis.size).collect()
    }

    pub(crate) fn slice_shape(axes: &[Self]) -> Vec<u32> {
        axes.iter().map(|axis| axis.size / axis.slices).collect()
    }

    pub(crate) fn dcn_shape(axes: &[Self]) -> Vec<u32> {
        axes.iter().map(|axis| axis.slices).collect()
    }

    /// The same axes with `slices` dealt to the earliest that can take them, since those carry the least traffic.
    pub(crate) fn across(axes: &[Self], mut slices: u32) -> Vec<Self> {
        let deal = |axis: &Self| {
            let share = (1..=slices).rfind(|&share| slices.is_multiple_of(share) && axis.size.is_multiple_of(share));
            slices /= share.unwrap_or(1);
            Self { slices: share.unwrap_or(1), ..axis.clone() }
        };
        axes.iter().map(deal).collect()
    }
}

/// A shape that has been read, but not yet held against any devices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// Empty if the axes have none.
    names: Vec<String>,
    /// `None` stands for -1.
    sizes: Vec<Option<u64>>,
}

impl Shape {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let refuse = |fault: String| {
            Diagnostic::error("bad_shape", format!("cannot read the shape {}: {fault}", quoted(text)))
                .hint("write it like `4,8` or `data=4,model=-1`; one size may be -1")
        };
        let mut shape = Self { names: Vec::new(), sizes: Vec::new() };
        let named = text.contains(['=', ':']);
        let mut words = split(text, if named { "=:" } else { TIMES }).map_err(refuse)?.into_iter();
        while let Some(mut word) = words.next() {
            if named {
                shape.add_name(word).map_err(refuse)?;
                word = words.next().ok_or_else(|| refuse("give every axis a name and a size".to_owned()))?;
            }
            shape.sizes.push(if matches!(word, "-1" | "−1") { None } else { Some(positive(word).map_err(refuse)?) });
            if shape.sizes.len() > MAX_AXES {
                return Err(refuse(format!("it goes past the limit of {MAX_AXES} axes")));
            }
        }
        match shape.sizes.iter().filter(|size| size.is_none()).count() {
            _ if shape.sizes.is_empty() => Err(refuse("it has no axes".to_owned())),
            0 | 1 => Ok(shape),
            _ => Err(refuse("only one size may be -1".to_owned())),
        }
    }

    pub(crate) fn of(axes: &[MeshAxis]) -> Self {
        let (names, sizes) = axes.iter().map(|axis| (axis.name.clone(), Some(u64::from(axis.size)))).unzip();
        Self { names, sizes }
    }

    fn add_name(&mut self, name: &str) -> Result<(), String> {
        if name.parse::<i64>().is_ok() {
            return Err("name every axis or none".to_owned());
        } else if !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
            return Err(format!("the name {} has more than letters, digits, `_`, `-` and `.`", quoted(name)));
        } else if self.names.iter().any(|taken| taken == name) {
            return Err(format!("two axes are named {}", quoted(name)));
        }
        self.names.push(name.to_owned());
        Ok(())
    }

    /// Makes the two shapes of a hybrid mesh equally long: by name if both have names, else with leading 1s as JAX does.
    pub(crate) fn align(&mut self, dcn: &mut Self) -> Result<()> {
        if !self.names.is_empty() && !dcn.names.is_empty() {
            if let Some(stranger) = dcn.names.iter().find(|name| !self.names.contains(name)) {
                let problem = Diagnostic::error("bad_shape", format!("the mesh has no axis {}", quoted(stranger)));
                let names = list(self.names.iter().map(|name| quoted(name)), "or");
                return Err(problem.hint(format!("name {names} in the DCN shape, or add `{stranger}=1` to the shape")));
            }
            let size_of = |name| dcn.names.iter().position(|own| own == name).map_or(Some(1), |at| dcn.sizes[at]);
            *dcn = Self { sizes: self.names.iter().map(size_of).collect(), names: self.names.clone() };
        }
        let rank = self.sizes.len().max(dcn.sizes.len());
        self.pad(rank);
        dcn.pad(rank);
        if self.names.is_empty() {
            self.names = dcn.names.clone();
        }
        Ok(())
    }

    fn pad(&mut self, rank: usize) {
        while self.sizes.len() < rank {
            self.sizes.insert(0, Some(1));
            if !self.names.is_empty() {
                let unused = (0..).map(|number| format!("dcn{number}")).find(|name| !self.names.contains(name));
                self.names.insert(0, unused.unwrap_or_default());
            }
        }
    }

    /// The sizes, with -1 as near as it can get to filling `count`.
    pub(crate) fn nearest_sizes(&self, count: usize) -> Vec<u64> {
        self.sizes.iter().map(|size| size.unwrap_or((count as u64 / self.fixed_product()).max(1))).collect()
    }

    fn fixed_product(&self) -> u64 {
        self.sizes.iter().flatten().fold(1, |product, &size| product.saturating_mul(size))
    }

    /// The sizes of a mesh of `count` devices, or why it cannot be one.
    pub(crate) fn fill_devices(&self, count: usize) -> Result<Vec<u32>> {
        self.fill(count, "device", advice::mesh_device_count)
    }

    pub(crate) fn fill_slices(&self, count: usize) -> Result<Vec<u32>> {
        self.fill(count, "slice", advice::mesh_slice_count)
    }

    fn fill(&self, count: usize, noun: &str, misfit: fn(u64, &[u64]) -> Diagnostic) -> Result<Vec<u32>> {
        let sizes = self.nearest_sizes(count);
        if sizes.iter().try_fold(1u64, |product, &size| product.checked_mul(size)) == Some(count as u64) {
            return Ok(sizes.into_iter().map(|size| size as u32).collect());
        }
        let mut problem = misfit(count as u64, &sizes);
        if self.sizes.contains(&None) {
            let (others, count) = (joined(self.sizes.iter().flatten(), "x"), counted(count, noun));
            problem.message = format!("no size fits in place of -1: {others} does not divide {count}");
        }
        Err(problem)
    }

    /// The whole mesh, from the sizes within a slice and, for a hybrid mesh, those across slices.
    pub(crate) fn axes(&self, sizes: &[u32], dcn: Option<&[u32]>) -> Vec<MeshAxis> {
        let axis = |(index, size): (usize, &u32)| {
            let slices = dcn.map_or(1, |dcn| dcn[index]);
            let name = self.names.get(index).cloned().unwrap_or_else(|| format!("axis{index}"));
            MeshAxis { name, size: size * slices, slices }
        };
        sizes.iter().enumerate().map(axis).collect()
    }

    pub(crate) fn is_named(&self) -> bool {
        !self.names.is_empty()
    }

    /// Other sizes for the same axes, written as the user wrote these.
    pub(crate) fn spell(&self, sizes: &[u32]) -> String {
        if self.names.is_empty() {
            return joined(sizes, ",");
        }
        joined(self.names.iter().zip(sizes).map(|(name, size)| format!("{name}={size}")), ",")
    }
}

/// A list of positive numbers that is not a mesh's shape, such as an array's. `what` names it in messages.
pub(crate) fn parse_sizes(text: &str, what: &str, example: &str) -> Result<Vec<u64>> {
    split(text, TIMES).and_then(|words| words.into_iter().map(positive).collect()).map_err(|fault| {
        Diagnostic::error("bad_shape", format!("cannot read the {what} {}: {fault}", quoted(text)))
            .hint(format!("write it like `{example}`"))
    })
}

/// The words of a list. Every comma and every one of `joints` must stand between two, but a comma may end the list.
fn split<'a>(text: &'a str, joints: &str) -> Result<Vec<&'a str>, String> {
    let is_padding = |c: char| c.is_whitespace() || "()[]{}'\"".contains(c);
    let separates = |c: char| ",;".contains(c) || joints.contains(c);
    if !brackets_match(text) {
        return Err("its brackets do not match".to_owned());
    }
    let text = text.trim_matches(is_padding);
    let text = text.strip_suffix([',', ';']).unwrap_or(text);
    let separators = Vec::from_iter(text.matches(separates));
    if let Some(gap) = text.split(separates).position(|part| part.chars().all(is_padding))
        && let Some(beside) = separators.get(gap).or(separators.last())
    {
        return Err(format!("something is missing next to `{beside}`"));
    } else if let Some(times) = separators.iter().find(|&&it| TIMES.contains(it)).filter(|_| text.contains(',')) {
        return Err(format!("it mixes `,` and `{times}`"));
    }
    Ok(text.split(|c| is_padding(c) || separates(c)).filter(|word| !word.is_empty()).collect())
}

pub(super) fn brackets_match(text: &str) -> bool {
    let mut open = Vec::new();
    let closes_in_turn = text.chars().all(|c| {
        open.extend("([{".find(c));
        ")]}".find(c).is_none_or(|kind| open.pop() == Some(kind))
    });
    closes_in_turn && open.is_empty()
}

fn positive(word: &str) -> Result<u64, String> {
    match word.parse() {
        // It is what a comma leaves of `1,024`.
        Ok(1..) if word.starts_with('0') => {
            Err(format!("{} starts with a zero; commas go only between sizes", quoted(word)))
        }
        Ok(size @ 1..) => Ok(size),
        Err(_) if word.bytes().all(|byte| byte.is_ascii_digit()) => Err(format!("{} is too large", quoted(word))),
        _ => Err(format!("{} is not a positive whole number", quoted(word))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    fn on_32(text: &str) -> String {
        let spelled = Shape::parse(text).and_then(|shape| Ok(shape.spell(&shape.fill_devices(32)?)));
        spelled.unwrap_or_else(|problem| problem.message)
    }

    #[test]
    fn shapes_are_read_however_they_are_written() {
        for text in ["4,8", "4x8", "4 X 8", "(4, 8)", "[4, 8,]", "4×-1", " -1,8\r\n"] {
            assert_eq!(on_32(text), "4,8", "{text}");
        }
        for text in ["x=4,max=-1", "{'x': 4, \"max\": 8}", "x = 4 max = 8"] {
            assert_eq!(on_32(text), "x=4,max=8", "{text}");
        }
    }

    #[test]
    fn a_bad_shape_names_its_fault() {
        for (text, fault) in [
            ("", "no axes"),
            ("4,0", "`0` is not a positive"),
            ("-1,-1", "only one"),
            ("32,x", "missing next to `x`"),
            ("32x", "missing next to `x`"),
            ("x32", "missing next to `x`"),
            ("4,,8", "missing"),
            ("2**16", "missing"),
            ("a==32", "missing"),
            ("2x2,8", "mixes `,` and `x`"),
            ("(4, 8", "brackets"),
            ("1,032", "starts with a zero"),
            ("a=4,8", "every axis or none"),
            ("a=4,a=8", "two axes"),
            ("a\\=32", "more than letters"),
            ("5,-1", "5 does not divide 32 devices"),
            ("99999999999999999999", "too large"),
            ("4294967296,4294967296,32", "more devices than can be counted"),
        ] {
            assert!(on_32(text).contains(fault), "{text}: {}", on_32(text));
        }
    }

    #[test]
    fn a_dcn_shape_lines_up_by_name_or_from_the_end() {
        for (dcn, expected) in [("data=2", [2, 1]), ("2", [1, 2])] {
            let (mut shape, mut dcn) = (Shape::parse("data=4,model=8").unwrap(), Shape::parse(dcn).unwrap());
            shape.align(&mut dcn).unwrap();
            assert_eq!(dcn.fill_slices(2).unwrap(), expected);
        }
    }
}
