//! Stable sorts that share their machine code on wasm, where each use of the standard ones costs over a kilobyte of
//! download. Natively they are the standard ones.

use std::cmp::Ordering;

pub(crate) trait Ordered<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Ordered<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if cfg!(target_arch = "wasm32") { order_through_indices(self, compare) } else { self.sort_by(compare) }
    }
}

fn order_through_indices<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let sources = sorted_indices(items.len(), &|a, b| compare(&items[a], &items[b]));
    permute(sources, &mut |a, b| items.swap(a, b));
}

#[inline(never)]
fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..count);
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}

/// Brings the item at `sources[i]` to `i`, one cycle at a time.
#[inline(never)]
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        while sources[at] != start {
            let source = std::mem::replace(&mut sources[at], at);
            swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_through_indices_equals_a_stable_sort() {
        let mut random = fastrand::Rng::with_seed(3);
        for length in 0..200 {
            let mut ours = Vec::from_iter((0..length).map(|position| (random.u8(..9), position)));
            let mut standard = ours.clone();
            order_through_indices(&mut ours, |a, b| a.0.cmp(&b.0));
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
        }
    }
}
