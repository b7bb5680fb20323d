//! The short form in which Slurm, pdsh and ClusterShell write many host names.

use itertools::Itertools;

/// As in DNS.
pub(crate) const LONGEST_HOST_NAME: usize = 255;

/// The names in `a1,node[01-03,07]`. `None` if the text is not of that form, or stands for more than `most`.
pub(crate) fn expand_hosts(list: &str, most: usize) -> Option<Vec<String>> {
    let (mut names, mut is_inside) = (Vec::new(), false);
    let ends_pattern = |c: char| {
        is_inside = c == '[' || is_inside && c != ']';
        c == ',' && !is_inside
    };
    for pattern in list.split(ends_pattern) {
        let mut pieces = pattern.split('[');
        let mut stems = vec![pieces.next().filter(|_| !pattern.is_empty())?.to_owned()];
        for piece in pieces {
            let (ranges, end) = piece.split_once(']')?;
            let numbers = numbers(ranges, (most - names.len()) / stems.len())?;
            if stems[0].len() + numbers[0].len() + end.len() > LONGEST_HOST_NAME {
                return None;
            }
            stems = stems.iter().cartesian_product(&numbers).map(|(stem, it)| format!("{stem}{it}{end}")).collect();
        }
        names.extend(stems);
        if names.len() > most {
            return None;
        }
    }
    Some(names)
}

/// A range's numbers are as wide as its first.
fn numbers(ranges: &str, most: usize) -> Option<Vec<String>> {
    let mut numbers = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (width, first, last) = (first.len(), first.parse::<u32>().ok()?, last.parse::<u32>().ok()?);
        if width > 10 || last.checked_sub(first)? as usize >= most - numbers.len() {
            return None;
        }
        numbers.extend((first..=last).map(|number| format!("{number:0width$}")));
    }
    Some(numbers)
}
