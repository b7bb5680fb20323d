//! The inputs that the user gave, by name: to look into, to add to and to remove.

use std::rc::Rc;

use yew::prelude::*;

use super::FrameProps;
use crate::api::machine::MachineOptions;
use crate::base::text::LinesRead;
use crate::frontend::ui::hooks::use_task;
use crate::frontend::ui::lines::Lines;
use crate::frontend::ui::message::{Content, Dialog, Message, Purpose};
use crate::frontend::ui::widgets::{Failure, button, close_button, select};
use crate::frontend::ui::{files, machines};
use crate::view::state::{Machine, Model, Step, Texts, View};

/// More listings than this go under one name.
const MOST_NAMED: usize = 4;

fn sender(props: &FrameProps, message: impl Fn() -> Message + 'static) -> impl Fn() + 'static {
    let send = props.send.clone();
    move || send.emit(message())
}

pub(super) fn draw(props: &FrameProps) -> Option<Html> {
    let state = &props.state;
    let chip = |name: String, open: Box<dyn Fn() -> Message>, extra: Html, remove: Box<dyn Fn() -> Message>| {
        let (label, remove) = (format!("Remove {name}"), props.send.reform(move |()| remove()));
        html! { <span class="input">{button("link", name, sender(props, open))}{extra}{close_button(&label, remove)}</span> }
    };
    let step = |step: Step| Box::new(move || Message::go(step.clone())) as Box<dyn Fn() -> Message>;
    let dialog = |dialog: Dialog| Box::new(move || Message::Dialog(Some(dialog.clone()))) as Box<dyn Fn() -> Message>;
    let look_into = |texts: &Texts, file| dialog(Dialog::Listings(texts.clone(), file));
    let none = Html::default;

    let mut listings = Vec::new();
    if let Some(texts) = state.machine.input.texts() {
        let file = |index: usize| {
            let rest = texts.clone();
            chip(
                texts.files[index].name.clone(),
                look_into(texts, index),
                none(),
                Box::new(move || without(&rest, index)),
            )
        };
        match texts.files.len() {
            count @ ..=MOST_NAMED => listings.extend((0..count).map(file)),
            _ => {
                listings.push(chip(texts.label(), look_into(texts, 0), none(), step(Step::Machine(Machine::default()))))
            }
        }
        listings.push(button("quiet", "Add a listing…", sender(props, dialog(Dialog::Ask(Purpose::Add, Vec::new())))));
    }
    let earlier = state.earlier.iter().map(|texts| {
        let files = texts.files.clone();
        let combine = sender(props, move || Message::receive(Content::Listings(files.clone()), Purpose::Add));
        let combine = if listings.is_empty() { none() } else { button("chip", "Combine", combine) };
        chip(texts.label(), look_into(texts, 0), combine, step(Step::Forget(texts.clone())))
    });
    let earlier = Vec::from_iter(earlier);
    let file = |file: Option<&Model>, view: View, remove: Step| {
        Vec::from_iter(file.map(|file| {
            let is_gone = matches!(file, Model::Held(input) if files::all_of(input).is_err());
            let gone = html! { if is_gone { <span class="muted">{"(drop it again)"}</span> } };
            chip(file.label(), step(Step::View(view)), gone, step(remove))
        }))
    };
    let [model, program] =
        [&state.model, &state.program].map(|it| it.input.as_ref().filter(|it| !matches!(it, Model::Example(_))));
    let other = state.other.iter().filter_map(Machine::texts);
    let other = other.map(|it| chip(it.label(), look_into(it, 0), none(), step(Step::Compare(None))));
    let log = state
        .log
        .input
        .iter()
        .map(|it| chip(it.label(), step(Step::View(View::Diagnose)), none(), step(Step::Log(None))));
    let groups = [
        ("Listings", listings),
        ("Model", file(model, View::Placement, Step::Model(None))),
        ("Compared with", other.collect()),
        ("Program", file(program, View::Program, Step::Program(None))),
        ("Older program", file(state.against.as_ref(), View::Program, Step::Against(None))),
        ("Error or log", log.collect()),
        ("Not in use", earlier),
    ];
    let group = |(title, chips): (&'static str, Vec<Html>)| {
        html! { <div key={title} class="actions" role="group" aria-label={title}><span class="muted">{title}</span>{for chips}</div> }
    };
    let groups = Vec::from_iter(groups.into_iter().filter(|(_, chips)| !chips.is_empty()).map(group));
    (!groups.is_empty()).then(|| html! { <div class="bar in-use">{for groups}</div> })
}

/// The other listings are read again, since they may not make a machine by themselves.
fn without(texts: &Texts, index: usize) -> Message {
    let mut rest = texts.files.clone();
    rest.remove(index);
    if rest.is_empty() {
        return Message::go(Step::Machine(Machine::default()));
    }
    Message::receive(Content::Listings(rest), Purpose::Machine)
}

#[derive(PartialEq, Properties)]
pub(super) struct ListingsProps {
    pub frame: FrameProps,
    pub texts: Texts,
    pub first: usize,
}

/// The lines of each listing of a machine.
#[function_component]
pub(super) fn Listings(ListingsProps { frame, texts, first }: &ListingsProps) -> Html {
    let (chosen, engine, machine) = (use_state(|| *first), frame.engine.clone(), Machine::Listed(texts.clone()));
    let opened = use_task(Some(machine.clone()), move |machine| {
        Box::pin(async move { machines::open(&machine, MachineOptions::default(), &engine).await })
    });
    let Some(snapshot) = opened.value else { return html! { <Failure error={opened.error} /> } };
    let (names, index, choose) = (texts.names(), *chosen, chosen.setter());
    let read = snapshot.read.iter().find(|read| read.file.as_ref().is_none_or(|file| *file == names[index]));
    let said = match read {
        Some(read) => read.sentence().unwrap_or_else(|| "Every line was used.".to_owned()),
        None => "It is a binary file, or it could not be read.".to_owned(),
    };
    let numbers = Vec::from_iter((0..names.len()).map(|index| index.to_string()));
    let options = Vec::from_iter(numbers.iter().zip(&names).map(|(number, name)| (&**number, &**name)));
    let on_choose = Callback::from(move |number: String| choose.set(number.parse().unwrap_or(0)));
    let texts = texts.clone();
    let text = texts.files[index].clone();
    let action = match machine == frame.state.machine.input {
        true => button("", "Remove this listing", sender(frame, move || without(&texts, index))),
        false => {
            let open = move || Message::receive(Content::Machine(machine.clone()), Purpose::Any);
            button("", "Open this machine", sender(frame, open))
        }
    };
    html! {
        <>
            <div class="toolbar">{select("Listing", &numbers[index], &options, on_choose)}{action}</div>
            <p role="status">{said}{" A link or a saved file holds only the machine that they describe."}</p>
            <Lines engine={frame.engine.clone()} texts={vec![text]} read={Rc::from([LinesRead { file: None, ..read.cloned().unwrap_or_default() }])} />
        </>
    }
}
