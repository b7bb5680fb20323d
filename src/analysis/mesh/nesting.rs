//! Layouts of GPUs, each a reshape and a transpose of their order, and the one that keeps heavy axes in NVLink domains.

use itertools::Itertools;

use super::MeshAxis;
use super::grid::odometer;
use super::plain::PlainDevices;
use crate::analysis::collectives::Operation;
use crate::base::sort::{Sort as _, Sorted as _};

/// Names that are given to the axis of tensor parallelism, which has collectives in every layer.
const HEAVY_NAMES: [&str; 4] = ["model", "tensor", "tp", "mp"];
/// A smaller change of an estimate is no reason to leave JAX's layout.
const WORTH: f64 = 1.05;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Nesting {
    /// The hosts in the order in which they are taken, unless that is their own. They have equally many GPUs.
    pub hosts: Option<Vec<usize>>,
    /// The devices in order are an array with these dimensions, each a part of a mesh axis: its index and its size.
    pub parts: Vec<(usize, u32)>,
}

/// How far an axis reaches, and how long its all-reduce takes.
type Score = (u32, Option<f64>);

impl Nesting {
    /// JAX's own: device order, or with a DCN shape that of a hybrid mesh.
    pub(crate) fn of_jax(axes: &[MeshAxis]) -> Self {
        Self::new(axes, &Vec::from_iter(0..axes.len()), &MeshAxis::slice_shape(axes))
    }

    /// `order` has the axes from the outermost in. `inner` is the part of each that lies within a block of devices.
    fn new(axes: &[MeshAxis], order: &[usize], inner: &[u32]) -> Self {
        let outer = order.iter().map(|&axis| (axis, axes[axis].size / inner[axis]));
        let parts = outer.chain(order.iter().map(|&axis| (axis, inner[axis]))).filter(|part| part.1 > 1);
        let parts = parts.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 * b.1)) } else { Err((a, b)) });
        Self { hosts: None, parts: parts.collect() }
    }

    /// Never worse than JAX's. `heaviest` has each axis once, and an earlier one counts for more than all later ones.
    pub(crate) fn best(plain: &PlainDevices, axes: &[MeshAxis], heaviest: &[usize], size: u64) -> Self {
        let jax = Self::of_jax(axes);
        let shape = MeshAxis::shape(axes);
        let scores = |nesting: &Self| {
            let ids = nesting.ids();
            let traffic = heaviest.iter().filter_map(|&axis| plain.traffic(&shape, &ids, axis));
            Vec::from_iter(traffic.map(|it| (it.domains(), it.time(Operation::AllReduce, size).seconds)))
        };
        let candidates = Self::candidates(plain, axes, heaviest).into_iter().filter(|it| *it != jax);
        let scored = [jax.clone()].into_iter().chain(candidates).map(|it| (scores(&it), it));
        scored.reduce(|best, next| if beats(&next.0, &best.0) { next } else { best }).map_or(jax.clone(), |best| best.1)
    }

    /// The layouts that may serve these weights best. There are none for CPUs.
    pub(crate) fn candidates(plain: &PlainDevices, axes: &[MeshAxis], heaviest: &[usize]) -> Vec<Self> {
        let Some((cluster, seats)) = &plain.cluster else { return Vec::new() };
        let (shape, order) = (MeshAxis::shape(axes), Vec::from_iter(heaviest.iter().rev().copied()));
        let domains = Vec::from_iter(seats.chunk_by(|a, b| a.member == b.member).map(|host| cluster.domain(host[0])));
        let by_domain = Vec::from_iter((0..domains.len()).small_sorted_by_key(|&host| domains[host]));
        let hosts = (!domains.is_sorted() && plain.host_sizes().iter().all_equal()).then_some(by_domain);

        // The largest block that divides every domain is filled with the heaviest axes.
        let mut sizes = vec![0; cluster.members.len()];
        seats.iter().for_each(|&seat| sizes[cluster.domain(seat) as usize] += 1);
        let (mut room, mut inner) = (sizes.into_iter().fold(0, common_divisor), shape.clone());
        for &axis in heaviest {
            inner[axis] = common_divisor(room, shape[axis]);
            room /= inner[axis];
        }
        let candidates = [Self::of_jax(axes), Self::new(axes, &order, &shape), Self::new(axes, &order, &inner)];
        candidates.into_iter().map(|it| Self { hosts: hosts.clone(), ..it }).collect()
    }

    /// The parts in the order of the mesh's axes, which is the transpose.
    pub(crate) fn transpose(&self) -> Vec<usize> {
        (0..self.parts.len()).small_sorted_by_key(|&part| self.parts[part].0).collect()
    }

    /// The device at each position of the mesh.
    pub(crate) fn ids(&self) -> Vec<usize> {
        let stride = |part: usize| self.parts[part + 1..].iter().map(|it| it.1 as usize).product();
        let mut ids = odometer(&Vec::from_iter(self.transpose().into_iter().map(|it| (self.parts[it].1, stride(it)))));
        if let Some(hosts) = &self.hosts {
            let each = ids.len() / hosts.len();
            ids.iter_mut().for_each(|id| *id = hosts[*id / each] * each + *id % each);
        }
        ids
    }
}

/// The axes from the heaviest down: those in `named`, then any with a name for tensor parallelism, then from the last.
pub(crate) fn by_weight(axes: &[MeshAxis], named: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..axes.len()).rev());
    order.small_sort_by_key(|&axis| {
        let place = named.iter().position(|&it| it == axis).unwrap_or(named.len());
        (place, !HEAVY_NAMES.contains(&&*axes[axis].name.to_ascii_lowercase()))
    });
    order
}

/// The first axis on which the two differ decides.
fn beats(new: &[Score], old: &[Score]) -> bool {
    let verdict = |pair: (&Score, &Score)| match pair {
        (&(new, _), &(old, _)) if (new == 1) != (old == 1) => Some(new == 1),
        (&(_, Some(new)), &(_, Some(old))) => (new * WORTH < old || old * WORTH < new).then_some(new < old),
        (&(new, _), &(old, _)) => (new != old).then_some(new < old),
    };
    new.iter().zip(old).find_map(verdict).unwrap_or(false)
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
