use super::fitting::Wanted;
use super::selection::Selection;
use super::{parameters_table, picture, shares_table};
use crate::api::machine::{self, Source};
use crate::api::program::{self, GroupBy, Program, ProgramReport, Programs};
use crate::api::{self, Session};
use crate::base::wording::joined;
use crate::machine::snapshot::Snapshot;
use crate::view::link::{Params, key_of};
use crate::view::scene::Scene;

fn example() -> Program {
    program::open(&[("", include_bytes!("../../../www/examples/transformer-step.hlo.gz"))]).unwrap()
}

fn machine_of(link: &Params) -> Snapshot {
    machine::open(Source::Name(link.get("source").unwrap()), &link.options().unwrap(), &Session::default()).unwrap()
}

fn ask(program: &Program, link: &Params, machine: Option<&Snapshot>) -> ProgramReport {
    let options: program::ProgramOptions = link.options().unwrap();
    api::run(&options, Programs { program, against: None, machine }, &mut Session::default()).unwrap()
}

fn draw(report: &ProgramReport, machine: Option<&Snapshot>, key: &str) -> Scene {
    let machine = picture::drawn(report, machine);
    let traffic = Selection::new(report, machine, key).traffic;
    match machine.and_then(|machine| machine.tpu.clone()) {
        Some(topology) => Scene::clone(&picture::figure(topology.into(), report, traffic, false).draw().finish().scene),
        None => picture::scene(report, machine, &traffic),
    }
}

/// The link that each offer leads to, from a machine.
fn offers(program: &Program, source: &str) -> Vec<Params> {
    let open = Params::from_iter([("source", source)]);
    let wanted = Wanted { report: &ask(program, &open, None), slices: program.slices, is_shape_typed: false };
    let follow = |action: crate::view::action::Action| {
        let mut link = open.clone();
        action.changes.iter().for_each(|(name, value)| link.set(&key_of(name), value.as_deref()));
        link
    };
    wanted.machines(&machine_of(&open), true).into_iter().map(follow).collect()
}

#[test]
fn every_machine_on_offer_takes_the_program_and_draws_every_row() {
    let program = example();
    let links = [offers(&program, "v5e:2x2"), offers(&program, "dgx-1")[..1].to_vec()].concat();
    assert_eq!(links[0].fragment(), "source=v5e:2x2&slices=4&dcn-shape=4,1");
    for link in links {
        let machine = machine_of(&link);
        let report = ask(&program, &link, Some(&machine));
        assert!(report.layout.as_ref().is_some_and(|layout| !layout.links.is_empty()), "{}", link.fragment());
        let tables =
            GroupBy::ALL.map(|by| shares_table(&report, by, 2)).into_iter().chain([parameters_table(&report, 2)]);
        for row in tables.flat_map(|table| table.rows) {
            let scene = draw(&report, Some(&machine), &row.key);
            let is_in_group = |label: &&String| label.contains("\ngroup g") || label.contains(" [");
            let grouped = scene.targets().iter().map(|target| &target.label).filter(is_in_group).count();
            assert!(grouped >= 16, "{} on {}", row.key, link.fragment());
        }
    }
}

#[test]
fn a_device_says_in_words_what_its_colour_and_its_links_say() {
    let (program, key) = (example(), "line:example.py:63");
    let tooltip = |link: Option<&str>, target| {
        let link = link.map(Params::parse);
        let machine = link.as_ref().map(machine_of);
        let scene = draw(&ask(&program, &link.unwrap_or_default(), machine.as_ref()), machine.as_ref(), key);
        let lines = scene.target(target).unwrap().label.lines().skip_while(|line| !line.starts_with("group"));
        joined(lines, "; ")
    };
    assert_eq!(tooltip(Some("source=v5e:4x4"), "1"), "group g1; sends 2.93 GiB to device 5");
    assert_eq!(tooltip(Some("source=gpu=16"), "1"), "group g1; sends 2.93 GiB to its peers");
    assert_eq!(
        tooltip(Some("source=dgx-h100&hosts=2"), "0,1"),
        "group g1; sends 1.46 GiB to its peers; sends 1.46 GiB onto the network"
    );
    assert_eq!(tooltip(None, "1"), "group g1");
}

#[test]
fn a_key_that_the_report_lacks_selects_nothing() {
    let report = ask(&example(), &Params::default(), None);
    for key in ["", "line:gone.py:1", "parameter:999", "parameter:-1", "axis"] {
        assert!(Selection::new(&report, None, key).is_whole, "{key}");
    }
}
