use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;

use super::keys::SETTINGS;
use super::*;
use crate::base::diagnostic::Result;
use crate::base::testing::cases;
use crate::view::intake::ReadTexts;
use crate::view::link::unpack;

const SECRET: &str = "abc123";

/// Each has a word that no other has.
const LISTINGS: [(&str, &str); 3] = [
    ("PHB", "export HUB_TOKEN=abc123\n\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tPHB\t X \n"),
    ("Tesla", "GPU 0: Tesla T4 (UUID: GPU-1)\nGPU 1: Tesla T4 (UUID: GPU-2)\npassword abc123\n"),
    ("NV4", "\tGPU0\tGPU1\tGPU2\nGPU0\t X \tNV4\tSYS\nGPU1\tNV4\t X \tSYS\nGPU2\tSYS\tSYS\t X \n"),
];
const ERROR: (&str, &str) =
    ("mesh_shape", "key abc123\nValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)\n");
const MISTAKES: [&str; 3] = ["dear diary\nabc123", "\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tSYS\t X \n", ""];

/// What a user does.
#[derive(Clone, Debug)]
enum Act {
    Paste(&'static str),
    Add(&'static str),
    Compare(&'static str),
    /// A setting gets a value that no other step gives.
    Set(&'static str),
    Step(Step),
    Reload,
}

#[derive(Default)]
struct Tab {
    state: State,
    held: Vec<&'static str>,
}

impl Tab {
    /// Reads a text as the page does, and gives the step that puts it in use.
    fn read(&mut self, act: &Act, text: &'static str) -> Result<Step> {
        let open = self.state.machine.input.texts().filter(|_| matches!(act, Act::Add(_)));
        let mut files = open.map(|open| open.files.clone()).unwrap_or_default();
        files.push(Input::new("", Place::Held(self.held.len() as u64)));
        self.held.push(text);
        let contents = Vec::from_iter(files.iter().map(|file| self.content(file)));
        let query =
            ReadTexts { files, are_listings: !matches!(act, Act::Paste(_)), taken_names: self.state.names_of_texts() };
        let read = query.read(&Vec::from_iter(contents.iter().map(Vec::as_slice)))?;
        Ok(match (read.machine, act) {
            (Some((texts, _)), Act::Compare(_)) => Step::Compare(Some(Machine::Listed(texts))),
            (Some((texts, _)), _) => Step::Machine(Machine::Listed(texts)),
            (None, _) => Step::Log(read.log),
        })
    }

    fn content(&self, file: &Input) -> Vec<u8> {
        match &file.place {
            Place::Held(number) => self.held[*number as usize].into(),
            Place::Packed(packed) => unpack(packed).unwrap(),
        }
    }

    fn act(&mut self, act: &Act, value: &str) -> Result<()> {
        let step = match act {
            Act::Paste(text) | Act::Add(text) | Act::Compare(text) => self.read(act, text)?,
            Act::Set(key) => set(&[(key, Some(value))]),
            Act::Step(step) => step.clone(),
            Act::Reload => {
                let saved: State = postcard::from_bytes(&postcard::to_allocvec(&self.state).unwrap()).unwrap();
                self.state = saved.without_lost_files(|_| false);
                return Ok(());
            }
        };
        self.state = self.state.clone().after(step);
        Ok(())
    }

    fn text_of<'a>(&self, files: impl IntoIterator<Item = &'a Input>) -> String {
        String::from_utf8(files.into_iter().flat_map(|file| self.content(file)).collect()).unwrap()
    }
}

fn set(changes: &[(&str, Option<&str>)]) -> Step {
    Step::Set(changes.iter().map(|&(key, value)| (key.to_owned(), value.map(str::to_owned))).collect())
}

fn open(fragment: &str) -> Step {
    Step::Open { link: Params::parse(fragment), has_bridge: false }
}

fn opened(fragment: &str) -> State {
    State::default().after(open(fragment))
}

fn acts() -> impl Strategy<Value = Act> {
    let texts = || select(Vec::from_iter(LISTINGS.iter().map(|it| it.1).chain([ERROR.1]).chain(MISTAKES)));
    let named = |name: &str| Machine::Named(name.to_owned());
    let steps = [
        Step::Machine(named("dgx-1")),
        Step::Machine(named("v5e-4")),
        Step::Compare(Some(named("dgx-1"))),
        Step::Compare(None),
        Step::Model(Some(Model::Example("towers.pb".to_owned()))),
        Step::Model(Some(Model::Held(Input::new("mine.pb", Place::Held(u64::MAX))))),
        Step::Model(None),
        Step::Program(Some(Model::Held(Input::new("step.hlo", Place::Held(u64::MAX))))),
        Step::Program(None),
        Step::Against(Some(Model::Url("old.hlo".to_owned()))),
        Step::Against(None),
        open("program=new.hlo&mesh=2,4"),
        Step::Log(None),
        open("source=v5p-128&view=topology"),
        open("view=diagnose&unknown=1"),
    ];
    prop_oneof![
        2 => texts().prop_map(Act::Paste),
        2 => texts().prop_map(Act::Add),
        1 => texts().prop_map(Act::Compare),
        8 => select(Vec::from_iter(SETTINGS.iter().flat_map(|it| it.2).copied())).prop_map(Act::Set),
        3 => select(View::ALL.to_vec()).prop_map(|view| Act::Step(Step::View(view))),
        3 => select(steps.to_vec()).prop_map(Act::Step),
        1 => Just(Act::Reload),
    ]
}

/// What a setting is about, worked out without the code under test.
fn subject(state: &State, key: &str) -> String {
    let settings = state.settings();
    let values = |keys: &[&str]| Vec::from_iter(keys.iter().map(|key| settings.get(key)));
    let (machine, model) = (state.machine.input.value(), &state.model.input);
    let program = || format!("{:?}", state.program.input);
    match key {
        "forbid" | "max-bytes" | "group-by" | "row" => program(),
        "mesh" | "dcn-shape" | "split-physical-axes" | "contiguous-submeshes" | "optimize"
            if state.view == View::Program =>
        {
            program()
        }
        "finding" | "communicator" | "channel" | "job-host" => {
            format!("{:?}", state.log.input.as_ref().map(Texts::value))
        }
        "job-machine" => format!("{machine} {}", subject(state, "finding")),
        "model-version" | "soft" | "expect-on" | "allow" => format!("{model:?}"),
        "signature" | "function" | "main-graph" => format!("{model:?} {:?}", values(&["model-version"])),
        "caller-device" => format!("{machine} {}", subject(state, "call")),
        "inside" | "call" | "policy" | "call-depth" => {
            format!("{model:?} {:?}", values(&["model-version", "signature", "function", "main-graph"]))
        }
        "node" | "scope" | "search" | "op-sort" | "call-search" => {
            format!("{} {:?}", subject(state, "call"), values(&["inside"]))
        }
        _ => machine,
    }
}

fn check_link(tab: &Tab) {
    let (state, link) = (&tab.state, tab.state.link());
    let elsewhere = opened(&link.fragment());
    assert_eq!((&elsewhere.view, elsewhere.link()), (&state.view, link.clone()));
    assert_eq!(elsewhere.settings().pairs().count(), state.shown_settings().pairs().count());

    let carried = tab.text_of(elsewhere.clone().texts().flat_map(|texts| &texts.files));
    let shown = match state.view {
        View::Diagnose => {
            Vec::from_iter(state.log.input.iter().chain(state.machine.input.texts().filter(|_| state.shows_machine())))
        }
        View::Devices | View::Topology | View::Collectives | View::Program => {
            Vec::from_iter(state.machine.input.texts())
        }
        _ => [&state.machine.input].into_iter().chain(&state.other).filter_map(Machine::texts).collect(),
    };
    let shown = tab.text_of(shown.into_iter().flat_map(|texts| &texts.files));
    for (word, _) in LISTINGS.into_iter().chain([ERROR]) {
        assert_eq!(carried.contains(word), shown.contains(word), "{word} in {carried}");
    }
    assert!(!carried.contains(SECRET), "{carried}");
    let has_own_model = state.view.shows_model() && matches!(state.model.input, Some(Model::Held(_)));
    let has_own_program = state.view == View::Program && matches!(state.program.input, Some(Model::Held(_)));
    let beyond = has_own_model.then_some("mine.pb").or(has_own_program.then_some("step.hlo"));
    assert_eq!(state.beyond_a_link(), Vec::from_iter(beyond));
    assert_eq!(link.get("against").is_some(), state.view == View::Program && state.against.is_some());
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn any_order_of_acts_and_mistakes_keeps_the_rules(acts in prop::collection::vec(acts(), 120)) {
        let (mut tab, mut subjects) = (Tab::default(), BTreeMap::new());
        for (index, act) in acts.iter().enumerate() {
            let (before, value) = (tab.state.clone(), format!("value {index}"));
            let outcome = tab.act(act, &value);
            let is_mistake = matches!(act, Act::Paste(text) | Act::Add(text) | Act::Compare(text) if MISTAKES.contains(text));
            prop_assert!(outcome.is_err() || !is_mistake, "{act:?} was taken");
            prop_assert!(outcome.is_ok() || tab.state == before);
            if let Act::Set(key) = act {
                prop_assert_eq!(tab.state.settings().get(key).map(str::to_owned), Some(value.clone()));
                subjects.insert(value, subject(&tab.state, key));
            }
            for (key, value) in tab.state.settings().pairs().filter(|(_, value)| value.starts_with("value")) {
                prop_assert_eq!(&subject(&tab.state, key), &subjects[value], "{} outlived its owner", key);
            }
            check_link(&tab);
        }
    }
}

#[test]
fn what_is_named_decides_the_first_view() {
    let first = |link, has_bridge| {
        State::default().after(Step::Open { link: Params::parse(link), has_bridge }).link().fragment()
    };
    assert_eq!(first("", false), "source=cpu=1,gpu=2&view=placement");
    assert_eq!(first("", true), "source=local&view=devices");
    assert_eq!(first("mesh=8,8", false), "source=v5p-128&view=topology&mesh=8,8");
    assert_eq!(first("program=a.hlo&mesh=4,4", false), "source=v5e:4x4&view=program&program=a.hlo&mesh=4,4");
    assert_eq!(first("source=dgx-1&view=Topology&token=x", true), "source=dgx-1&view=topology");
}

#[test]
fn every_option_of_a_view_has_an_owner() {
    use crate::api::options::fields;
    use crate::api::{assign, links, machine, mesh, place, program, topology};

    let all = [
        fields::<machine::MachineOptions>(),
        fields::<mesh::MeshOptions>(),
        fields::<assign::AssignOptions>(),
        fields::<topology::TopologyOptions>(),
        fields::<links::LinksOptions>(),
        fields::<place::PlaceOptions>(),
        fields::<program::ProgramOptions>(),
    ];
    let owner = |name| keys::owner(&crate::view::link::key_of(name), &View::default());
    let orphans = all.iter().flatten().filter(|field| owner(&field.name).is_none());
    // The page has no JSON to shorten.
    assert_eq!(Vec::from_iter(orphans.map(|field| &*field.name)), ["summary"]);
}

#[test]
fn a_failed_combination_does_not_spoil_the_next() {
    let mut tab = Tab::default();
    tab.act(&Act::Paste(LISTINGS[1].1), "").unwrap();
    assert!(tab.act(&Act::Add(LISTINGS[2].1), "").is_err());
    tab.act(&Act::Add(LISTINGS[0].1), "").unwrap();
    assert_eq!(tab.state.machine.input.label(), "pasted nvidia-smi list and pasted nvidia-smi matrix");
    assert_eq!(tab.state.earlier, []);
}

#[test]
fn a_replaced_paste_stays_within_reach_and_out_of_the_link() {
    let mut tab = Tab::default();
    [LISTINGS[0].1, LISTINGS[2].1].into_iter().for_each(|text| tab.act(&Act::Paste(text), "").unwrap());
    let labels = [tab.state.earlier[0].label(), tab.state.machine.input.label()];
    assert_eq!(labels, ["pasted nvidia-smi matrix", "pasted nvidia-smi matrix 2"]);
    check_link(&tab);
}

#[test]
fn a_what_if_stays_while_the_graph_of_its_call_is_open() {
    let go = |state: State, inside| state.after(set(&[("inside", inside)]));
    let deeper = go(opened("view=calls&inside=a&call=b&policy=default&node=b"), Some("a|b"));
    assert_eq!(deeper.settings().fragment(), "inside=a%7Cb&call=b&policy=default&call-depth=1");
    let back = go(deeper, Some("a"));
    assert_eq!(back.settings().fragment(), "inside=a&call=b&policy=default");
    assert_eq!(go(back, None).settings().fragment(), "");
}

#[test]
fn attributes_that_stand_outlast_a_new_source_unless_they_describe_the_old() {
    let change = |state: State, name: &str, now| {
        state.after(Step::Attributes { changed: vec![name.to_owned()], now: Params::parse(now), has_bridge: false })
    };
    let state = opened("source=v5e-16&slices=2&mesh=4,4").after(set(&[("size", Some("1MiB"))]));
    let state = change(state, "source", "source=v6e-16&slices=2&mesh=4,4");
    assert_eq!(state.link().fragment(), "source=v6e-16&view=topology&mesh=4,4");
    assert_eq!(change(state, "mesh", "source=v6e-16").link().fragment(), "source=v6e-16&view=topology");
}

#[test]
fn a_program_and_a_machine_each_keep_their_own_mesh() {
    let state = opened("source=v5e-16&mesh=16").after(Step::View(View::Program)).after(set(&[("mesh", Some("4,4"))]));
    assert_eq!(state.clone().after(Step::View(View::Topology)).settings().fragment(), "mesh=16");
    let state = state.after(Step::Machine(Machine::Named("v4-32".to_owned())));
    assert_eq!(state.link().fragment(), "source=v4-32&view=program&mesh=4,4");

    let now = Params::parse("view=program&mesh=16");
    let step = Step::Attributes { changed: vec!["view".to_owned()], now, has_bridge: false };
    assert_eq!(opened("mesh=16").after(step).settings().fragment(), "mesh=16");
}

#[test]
fn the_older_program_is_swapped_with_the_newer_and_goes_with_it() {
    let state = opened("source=v4-32&view=program&against=a.hlo&mesh=4,4&row=x").after(Step::Swap);
    assert_eq!(
        state.link().fragment(),
        "source=v4-32&view=program&program=a.hlo&against=example:transformer-step.hlo.gz&mesh=4,4"
    );
    assert_eq!(state.after(Step::Program(None)).after(Step::Swap).link().fragment(), "source=v4-32&view=program");
}

#[test]
fn an_elements_job_runs_on_its_new_source() {
    let now = Params::parse("source=dgx-b200&view=diagnose&job-machine=true");
    let step = Step::Attributes { changed: vec!["source".to_owned()], now, has_bridge: false };
    assert!(opened("source=dgx-h100&view=diagnose&job-machine=true").after(step).shows_machine());
}

#[test]
fn no_key_looks_like_an_attribute_of_html() {
    // The element does not pass these on, and sanitizers remove the event handlers.
    for key in SETTINGS.iter().flat_map(|(.., keys)| *keys) {
        assert!(!["on", "aria-", "data-"].iter().any(|start| key.starts_with(start)), "{key}");
    }
}
