//! The spellings of lists of devices. A compact one is written out only once its size has been checked.

use super::cursor::{Cursor, unquoted};
use crate::analysis::mesh::odometer;

/// As many as the largest machine that can be described.
pub(crate) const MAX_DEVICES: u32 = 500_000;
const MAX_DIMENSIONS: usize = 128;

/// `mesh['a'=2,'b'=4]`, perhaps with `, device_ids=(…)`.
pub(crate) struct NamedMesh {
    pub axes: Vec<(String, u32)>,
    /// Without them, the devices are in order.
    pub device_ids: Option<Vec<u32>>,
}

/// A part of a mesh as [`odometer`] counts through it: its size and its stride.
pub(super) type Digit = (u32, usize);

/// `{{0,4},{1,5}}`.
pub(crate) fn read_lists(cursor: &mut Cursor) -> Option<Vec<Vec<u32>>> {
    cursor.expect("{")?;
    cursor.list("}", |cursor| cursor.numbers("{", "}"))
}

/// `replica_groups` in any spelling. It is refused if it has more than `most` members.
pub(crate) fn read_groups(cursor: &mut Cursor, most: u32) -> Option<Vec<Vec<u32>>> {
    let (members, size) = match cursor.peek()? {
        b'{' => return read_lists(cursor),
        b'[' => {
            let (sizes, members) = read_array(cursor, most)?;
            (members, *sizes.last()?)
        }
        _ => {
            let mesh = NamedMesh::read(cursor, most)?;
            let within = mesh.read_parts(cursor)?;
            (mesh.arrange(&[], &within)?, product(within.iter().map(|digit| digit.0), most)?)
        }
    };
    Some(members.chunks(size as usize).map(<[u32]>::to_vec).collect())
}

/// `[4,2]<=[2,4]T(1,0)` or `[2,1]1,0`: the sizes of an array, and the devices in it.
pub(super) fn read_array(cursor: &mut Cursor, most: u32) -> Option<(Vec<u32>, Vec<u32>)> {
    let sizes = cursor.numbers("[", "]")?;
    let count = product(sizes.iter().copied(), most)?;
    cursor.eat("<=");
    Some((sizes, read_order(cursor, count)?))
}

/// `count` numbers, listed or as `[2,4]T(1,0)`.
fn read_order(cursor: &mut Cursor, count: u32) -> Option<Vec<u32>> {
    if cursor.peek()? != b'[' {
        return (0..count).map(|index| if index == 0 || cursor.eat(",") { cursor.number() } else { None }).collect();
    }
    let sizes: Vec<u32> = cursor.numbers("[", "]")?;
    if product(sizes.iter().copied(), count)? != count || sizes.len() > MAX_DIMENSIONS {
        return None;
    }
    let order = if cursor.eat("T") { cursor.numbers("(", ")")? } else { Vec::from_iter(0..sizes.len()) };
    if order.len() != sizes.len() || !(0..sizes.len()).all(|dimension| order.contains(&dimension)) {
        return None;
    }
    let digit = |&dimension: &usize| (sizes[dimension], sizes[dimension + 1..].iter().product::<u32>() as usize);
    Some(odometer(&Vec::from_iter(order.iter().map(digit))).into_iter().map(|device| device as u32).collect())
}

pub(super) fn product(sizes: impl IntoIterator<Item = u32>, most: u32) -> Option<u32> {
    sizes.into_iter().try_fold(1u32, |product, size| product.checked_mul(size).filter(|it| (1..=most).contains(it)))
}

impl NamedMesh {
    pub(super) fn read(cursor: &mut Cursor, most: u32) -> Option<Self> {
        cursor.expect("mesh")?;
        cursor.eat("<");
        cursor.expect("[")?;
        let axes =
            cursor.list("]", |cursor| Some((unquoted(cursor.string()?), cursor.expect("=").and(cursor.number())?)))?;
        let count = product(axes.iter().map(|axis| axis.1), most).filter(|_| axes.len() <= MAX_DIMENSIONS)?;
        let mut ahead = *cursor;
        if !(ahead.eat(",") && ahead.eat("device_ids=")) {
            return Some(Self { axes, device_ids: None });
        }
        let device_ids = ahead.expect("(").and(read_order(&mut ahead, count))?;
        ahead.expect(")")?;
        *cursor = ahead;
        Some(Self { axes, device_ids: Some(device_ids) })
    }

    pub(crate) fn device_count(&self) -> u32 {
        self.axes.iter().map(|axis| axis.1).product()
    }

    /// `{'a','b':(3)2}`. The second sees `b` as 3 × 2 × the rest, and takes the 2.
    pub(super) fn read_parts(&self, cursor: &mut Cursor) -> Option<Vec<Digit>> {
        cursor.expect("{")?;
        cursor.list("}", |cursor| {
            let name = unquoted(cursor.string()?);
            let axis = self.axes.iter().position(|axis| axis.0 == name)?;
            let (whole, stride) = (self.axes[axis].1, self.axes[axis + 1..].iter().map(|it| it.1).product::<u32>());
            let (before, size) = if cursor.eat(":(") {
                (cursor.number()?, cursor.expect(")").and(cursor.number())?)
            } else {
                (1, whole)
            };
            let outer = product([before, size], whole).filter(|&outer| whole.is_multiple_of(outer))?;
            Some((size, (stride * (whole / outer)) as usize))
        })
    }

    /// All devices, with the `first` parts varying slowest, the `last` fastest, and the rest of the mesh between them.
    pub(super) fn arrange(&self, first: &[Digit], last: &[Digit]) -> Option<Vec<u32>> {
        let mut taken = Vec::from_iter(first.iter().chain(last).filter(|digit| digit.0 > 1));
        let (mut digits, mut left) = (first.to_vec(), self.device_count() as usize);
        while let Some(outermost) = (0..taken.len()).max_by_key(|&index| taken[index].1) {
            let &(size, stride) = taken.swap_remove(outermost);
            let span = size as usize * stride;
            digits.push((left.is_multiple_of(span).then_some((left / span) as u32)?, span));
            left = stride;
        }
        let positions = odometer(&[&digits[..], &[(left as u32, 1)], last].concat()).into_iter();
        Some(positions.map(|at| self.device_ids.as_ref().map_or(at as u32, |ids| ids[at])).collect())
    }
}
