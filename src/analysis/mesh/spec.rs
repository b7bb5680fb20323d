//! A `PartitionSpec` as people write it: `data,None`, `P(("data", "fsdp"), None)` or `[null, "model"]`.

use super::MeshAxis;
use super::shape::brackets_match;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::{counted, joined, list, quoted};

const QUOTES: [char; 2] = ['\'', '"'];

/// For each dimension of an array, the mesh axes that cut it. An axis may be given by its number.
pub(super) fn read(text: &str, axes: &[MeshAxis], rank: usize) -> Result<Vec<Vec<usize>>> {
    let refuse = |fault: String| {
        let names = list(axes.iter().map(|axis| quoted(&axis.name)), "or");
        Diagnostic::error("bad_spec", format!("cannot use the PartitionSpec {}: {fault}", quoted(text)))
            .hint(format!("give each dimension `None`, one of the axes ({names}), or several in brackets"))
    };
    if !brackets_match(text) {
        return Err(refuse("its brackets do not match".to_owned()));
    }
    let mut spec = Vec::new();
    for entry in entries(text, axes) {
        spec.push(Vec::new());
        let words = members(entry);
        for &word in &words {
            let numbered = || word.parse().ok().filter(|&axis| axis < axes.len());
            match axes.iter().position(|axis| axis.name == word).or_else(numbered) {
                Some(axis) if spec.iter().flatten().any(|&used| used == axis) => {
                    return Err(refuse(format!("it uses {} twice", quoted(word))));
                }
                Some(axis) => spec.last_mut().into_iter().for_each(|cutting| cutting.push(axis)),
                None if is_none(word, axes) && words.len() == 1 => {}
                None if is_none(word, axes) => {
                    return Err(refuse(format!("the group {} may hold only axes", quoted(entry))));
                }
                None => return Err(refuse(format!("the mesh has no axis {}", quoted(word)))),
            }
        }
    }
    if spec.len() > rank {
        let (entries, dimensions) = (counted(spec.len(), "entry"), counted(rank, "dimension"));
        return Err(refuse(format!("it has {entries}, but the array has {dimensions}")));
    }
    spec.resize(rank, Vec::new());
    Ok(spec)
}

/// `(data, model)` is read as one group of axes, but may be meant as one axis for each dimension.
pub(crate) fn doubt(text: &str, axes: &[MeshAxis], rank: usize) -> Option<Diagnostic> {
    let group = split(unbracketed(text.trim())?);
    (entries(text, axes).len() == 1 && (2..=rank).contains(&group.len())).then(|| {
        let message = format!("{} is read as one group of axes, which all cut the first dimension", quoted(text));
        let each = joined(group.iter().map(|word| word.trim_matches(QUOTES)), ",");
        Diagnostic::warning("ambiguous_spec", message)
            .hint_naming("for one axis on each dimension, give {}", &[option("spec").set_to(each)])
    })
}

/// The part for each dimension. Brackets around all are the spec's own if they hold what no group of axes can.
fn entries<'a>(text: &'a str, axes: &[MeshAxis]) -> Vec<&'a str> {
    let text = text.trim();
    let (callee, arguments) = text.split_at(text.find('(').unwrap_or(0));
    if matches!(callee.trim().rsplit('.').next(), Some("P" | "PartitionSpec")) {
        return split(unbracketed(arguments).unwrap_or(text));
    }
    let is_no_axis = |part: &&str| unbracketed(part).is_some() || is_none(part.trim_matches(QUOTES), axes);
    let inside = unbracketed(text).map(split);
    inside.filter(|parts| parts.is_empty() || parts.iter().any(is_no_axis)).unwrap_or_else(|| split(text))
}

/// The words of `data`, `data+fsdp` or `("data", "fsdp")`.
fn members(entry: &str) -> Vec<&str> {
    let parts = unbracketed(entry).map_or_else(|| vec![entry], split);
    parts.into_iter().flat_map(|part| part.split('+')).map(|word| word.trim().trim_matches(QUOTES)).collect()
}

/// A JavaScript array gives the empty word for `null`.
fn is_none(word: &str, axes: &[MeshAxis]) -> bool {
    let is_spelled = ["none", "null", "_", ""].iter().any(|none| word.eq_ignore_ascii_case(none));
    is_spelled && axes.iter().all(|axis| axis.name != word)
}

/// What is inside, if one pair of brackets is around all of it.
fn unbracketed(text: &str) -> Option<&str> {
    text.strip_prefix(['(', '['])?.strip_suffix([')', ']']).filter(|inside| brackets_match(inside))
}

/// At the commas outside all brackets. One may follow the last part.
fn split(text: &str) -> Vec<&str> {
    let mut depth = 0i64;
    let parts = text.split(|c| {
        depth += i64::from(matches!(c, '(' | '[')) - i64::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    });
    let mut parts = Vec::from_iter(parts.map(str::trim));
    parts.pop_if(|last| last.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    fn axes() -> [MeshAxis; 3] {
        ["a", "b", "c"].map(|name| MeshAxis { name: name.to_owned(), size: 2, slices: 1 })
    }

    #[test]
    fn outer_brackets_are_the_specs_own_unless_they_could_be_a_group() {
        for (texts, expected) in [
            (&["None,b", "(None,'b')", "[None, 'b']", "[null, \"b\"]", ",b", "jax.P(None, 1)"][..], "[[], [1]]"),
            (&["(a,b),c", "(('a','b'),'c')", "[[a, b], c]", "P(('a', 'b'), 'c',)", "a+b,c"], "[[0, 1], [2]]"),
            (&["(a,b)", "[[a,b]]", "P((a,b))", "(a, b),"], "[[0, 1], []]"),
            (&["P(a,b)", "(a),(b)", "(a,),[b]"], "[[0], [1]]"),
            (&["", "P()", "()", "(None,)", "[None, None]"], "[[], []]"),
        ] {
            for text in texts {
                assert_eq!(format!("{:?}", read(text, &axes(), 2).unwrap()), expected, "{text}");
                assert_eq!(doubt(text, &axes(), 2).is_some(), *text == "(a,b)", "{text}");
            }
        }
        assert_eq!(doubt("(a,b)", &axes(), 1), None);
    }

    #[test]
    fn a_spec_is_read_whole_or_refused() {
        for text in
            ["(None,a),b", "P((None,a))", "a b", "a+", "(a,b]", ")a(", "P(a)b", "(a)(b)", "((a,(b)),c)", "(a,,b),c"]
        {
            assert!(read(text, &axes(), 3).is_err(), "{text}");
        }
    }
}
