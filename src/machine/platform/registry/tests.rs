use std::cell::Cell;

use futures::FutureExt;
use futures::future::ready;

use super::*;
use crate::base::testing::test;
use crate::machine::device::DeviceName;
use crate::machine::platform::{
    BackEnd, ExecutorState, Pending, ProbeReport, ProbeRequest, ProbeSample, Reset, RuntimeVersion, Utilisation,
};
use crate::machine::snapshot::Snapshot;

/// Fails to initialise with each of these kinds of error in turn, and then succeeds.
struct Scripted {
    name: &'static str,
    failures: &'static [&'static str],
    initialised: Cell<usize>,
}

/// The registry may ask for nothing but the name and initialisation.
macro_rules! never_asked {
    ($($method:ident($($argument:ty),*) -> $answer:ty;)*) => {
        $(fn $method(&self, $(_: $argument),*) -> Pending<'_, $answer> { unreachable!() })*
    };
}

impl Platform for Scripted {
    fn name(&self) -> &str {
        self.name
    }

    fn initialise(&self) -> Pending<'_, ()> {
        let failure = self.failures.get(self.initialised.replace(self.initialised.get() + 1));
        Box::pin(ready(failure.map_or(Ok(()), |kind| Err(Diagnostic::error(kind, self.name)))))
    }

    fn executor<'a>(&'a self, _: &'a DeviceName) -> Pending<'a, ExecutorState> {
        unreachable!()
    }

    fn probe<'a>(&'a self, _: ProbeRequest, _: &'a dyn Fn(ProbeSample)) -> Pending<'a, ProbeReport> {
        unreachable!()
    }

    never_asked! {
        snapshot() -> Rc<Snapshot>;
        reset(Reset) -> ();
        last_reset() -> Option<Reset>;
        back_ends() -> Vec<BackEnd>;
        runtime_version() -> RuntimeVersion;
        utilisation() -> Vec<Utilisation>;
    }
}

fn add(registry: &Registry, name: &'static str, failures: &'static [&'static str]) -> Rc<Scripted> {
    let platform = Rc::new(Scripted { name, failures, initialised: Cell::new(0) });
    registry.register(platform.clone()).unwrap();
    platform
}

/// The name chosen or the kind of error, and the delays that five tries took.
fn choose(registry: &Registry, initialise: bool) -> (String, u32) {
    let delays = Cell::new(0);
    let delay = || {
        delays.set(delays.get() + 1);
        ready(()).boxed_local()
    };
    let outcome = registry.choose(initialise, 5, &delay).now_or_never().unwrap();
    (outcome.map_or_else(|problem| problem.kind, |choice| choice.platform.name().to_owned()), delays.get())
}

#[test]
fn the_preferred_name_wins_in_any_case_and_alone_is_initialised() {
    let registry = Registry::preferring("TPU", "it is best");
    let (other, tpu) = (add(&registry, "other", &[]), add(&registry, "tpu", &[]));
    assert_eq!(choose(&registry, true), ("tpu".into(), 0));
    assert_eq!((other.initialised.get(), tpu.initialised.get()), (0, 1));
    assert_eq!(registry.register(tpu).unwrap_err().kind, "platform_exists");
}

#[test]
fn otherwise_all_are_initialised_and_the_first_is_taken_with_a_warning() {
    let registry = Registry::preferring("TPU", "it is best");
    add(&registry, "TPU", &[NOT_FOUND]);
    let others = [add(&registry, "b", &[]), add(&registry, "a", &[])];
    let choice = registry.choose(true, 1, &|| unreachable!()).now_or_never().unwrap().unwrap();
    assert_eq!((choice.platform.name(), others.map(|other| other.initialised.get())), ("b", [1, 1]));
    let why = "the platform b, the first of 2, was chosen because the preferred one, TPU, was not found in 1 try";
    assert_eq!(choice.warning.unwrap().message, why);
}

#[test]
fn the_preferred_one_gets_every_try_unless_it_is_absent() {
    for (failures, name, delays, reason) in [
        (&[NOT_FOUND; 4][..], "TPU", 4, "it is best; it was found on try 5"),
        (&[NOT_FOUND; 5], "other", 4, "the preferred one, TPU, was not found in 5 tries"),
        (&[ABSENT], "other", 0, "the preferred one, TPU, was not found in 1 try"),
    ] {
        let registry = Registry::preferring("TPU", "it is best");
        add(&registry, "other", &[]);
        add(&registry, "TPU", failures);
        assert_eq!(choose(&registry, true), (name.into(), delays));
        let kept = registry.choose(false, 1, &|| unreachable!()).now_or_never().unwrap().unwrap();
        assert_eq!((kept.reason.as_str(), kept.warning.is_some()), (reason, name == "other"));
    }
}

#[test]
fn only_not_found_is_tried_again() {
    let outcome = |failures| {
        let registry = Registry::preferring("TPU", "it is best");
        add(&registry, "TPU", failures);
        choose(&registry, true)
    };
    assert_eq!(outcome(&[NOT_FOUND, NOT_FOUND]), ("TPU".into(), 2));
    assert_eq!(outcome(&[NOT_FOUND, "denied"]), ("denied".into(), 1));
    assert_eq!(outcome(&[NOT_FOUND; 5]), (NOT_FOUND.into(), 4));
}

#[test]
fn the_first_outcome_is_kept_until_initialisation_is_first_asked_for() {
    let registry = Registry::preferring("TPU", "it is best");
    assert_eq!(choose(&registry, false), (NOT_FOUND.into(), 4));
    let late = add(&registry, "late", &[]);
    assert_eq!(choose(&registry, false), (NOT_FOUND.into(), 0));
    assert_eq!(choose(&registry, true), ("late".into(), 0));
    add(&registry, "TPU", &[]);
    assert_eq!((choose(&registry, true).0, late.initialised.get()), ("late".into(), 1));
}
