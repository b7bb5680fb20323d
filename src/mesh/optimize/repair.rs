use super::problem::{Place, Problem};
pub(super) fn improve(_: &Problem, layout: Vec<Place>, _: u64) -> Vec<Place> {
    layout
}
