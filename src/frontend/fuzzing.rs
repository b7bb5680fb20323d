//! The fuzzers' way to a reader that only the page uses.

use crate::api::links::LinksOptions;
use crate::api::mesh::MeshOptions;
use crate::api::place::PlaceOptions;
use crate::api::topology::TopologyOptions;
use crate::frontend::library::{Machine, ask};
use crate::view::link::{self, Params};
use crate::view::state::{State, Step};

/// Larger machines would spend the fuzzer's time on the answers, and not on the reading.
const MOST_DEVICES: usize = 128;

/// Reads all that a link can carry, and asks the questions about its machine.
pub fn open_link(fragment: &str) {
    let params = Params::parse(fragment);
    assert_eq!(Params::parse(&params.fragment()), params);
    params.pairs().for_each(|(_, value)| _ = link::unpack(value));
    let open = |link| State::default().after(Step::Open { link, has_bridge: false }).link();
    assert_eq!(open(open(params.clone())).pairs().count(), open(params.clone()).pairs().count());
    let _ = (params.embed_code(""), params.options::<PlaceOptions>());
    let machine = params.options().and_then(|options| Machine::built_in(params.get("source").unwrap_or(""), &options));
    let Some(Machine(machine)) = machine.ok().filter(|it| it.0.devices().count() <= MOST_DEVICES) else { return };
    let _ = params.options::<MeshOptions>().and_then(|options| ask(&options, &machine));
    let _ = params.options::<LinksOptions>().and_then(|options| ask(&options, &machine));
    let _ = params.options::<TopologyOptions>().and_then(|options| ask(&options, &machine));
}
