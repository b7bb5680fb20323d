//! The frame around the views. It holds the state, opens its inputs, and reads new ones before they take effect.

mod activity;
mod ask;
mod dialog;
mod dumps;
mod frame;
mod header;
mod in_use;
mod intake;
mod opening;
mod share;
mod shared;

use std::rc::Rc;

use yew::prelude::*;

use self::frame::Frame;
use super::engine::Engine;
use super::files;
use super::hooks::StatusBoard;
use super::host::Host;
use super::live::BridgeAddress;
use super::message::{Arrival, Dialog, Message, Purpose};
use super::same::Same;
use crate::base::diagnostic::Diagnostic;
use crate::view::state::{State, Step, View};

#[derive(PartialEq, Properties)]
pub(super) struct ShellProps {
    pub host: Host,
}

/// What the shell hands to the frame and the header.
#[derive(Clone, PartialEq, Properties)]
struct FrameProps {
    state: Rc<State>,
    host: Host,
    engine: Engine,
    send: Callback<Message>,
    dark: bool,
    compact: bool,
    bridge: Option<BridgeAddress>,
    /// The input that is being read, and those that wait for it.
    arrivals: Vec<Same<Arrival>>,
    dialog: Option<Dialog>,
    /// What the last input left to say, and what that input was for.
    notices: (Purpose, Vec<Diagnostic>),
    refusals: u32,
}

pub(super) struct Shell {
    frame: FrameProps,
    /// Nothing is drawn until the first [`Message::Show`].
    has_started: bool,
    board: StatusBoard,
}

impl Component for Shell {
    type Message = Message;
    type Properties = ShellProps;

    fn create(context: &Context<Self>) -> Self {
        let host = &context.props().host;
        let frame = FrameProps {
            state: Rc::default(),
            host: host.clone(),
            engine: Engine::new(host.clone()),
            send: context.link().callback(|message| message),
            dark: false,
            compact: false,
            bridge: None,
            arrivals: Vec::new(),
            dialog: None,
            notices: (Purpose::Any, Vec::new()),
            refusals: 0,
        };
        Self { frame, has_started: false, board: StatusBoard::new(host.clone()) }
    }

    fn update(&mut self, _: &Context<Self>, message: Message) -> bool {
        let (state, frame) = (State::clone(&self.frame.state), &mut self.frame);
        let has_bridge = frame.bridge.is_some();
        match message {
            Message::Show(link, saved) => {
                // The address may have been edited since, or written by another release.
                let saved = saved.filter(|saved| saved.link() == link);
                let saved = saved.map(|saved| saved.without_lost_files(|number| files::held(number).is_some()));
                (frame.arrivals, frame.dialog, frame.notices.1) = (Vec::new(), None, Vec::new());
                self.show(saved.unwrap_or_else(|| state.after(Step::Open { link, has_bridge })), true);
            }
            Message::Attributes(changed, now) => {
                self.show(state.after(Step::Attributes { changed, now, has_bridge }), true);
            }
            Message::Go(steps, notices) => {
                (frame.dialog, frame.notices) = (None, (Purpose::Any, notices));
                self.go(steps);
            }
            Message::Adjust(step) => self.show(state.after(step), true),
            Message::Receive(mut arrival) => {
                if let Some(Dialog::Ask(purpose, then)) = &frame.dialog {
                    (arrival.purpose, arrival.then) = (*purpose, then.clone());
                }
                frame.notices.1.clear();
                frame.arrivals.push(Same(Rc::new(arrival)));
            }
            Message::Read(_, _) if frame.arrivals.is_empty() => return false,
            Message::Read(purpose, outcome) => {
                frame.arrivals.remove(0);
                match outcome {
                    Ok((steps, notices)) => {
                        (frame.dialog, frame.notices.0) = (None, Purpose::Any);
                        frame.notices.1.extend(notices);
                        self.go(steps);
                    }
                    Err(problem) => {
                        (frame.notices.0, frame.refusals) = (purpose, frame.refusals + 1);
                        frame.notices.1.push(problem);
                    }
                }
            }
            Message::Dismiss => frame.notices.1.clear(),
            Message::Dialog(dialog) => (frame.dialog, frame.notices.1) = (dialog, Vec::new()),
            Message::Look { dark, compact } => (frame.dark, frame.compact) = (dark, compact),
            Message::Connect(address) => frame.bridge = Some(address),
        }
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html! {
            <ContextProvider<StatusBoard> context={self.board.clone()}>
                if self.has_started { <Frame ..self.frame.clone() /> }
            </ContextProvider<StatusBoard>>
        }
    }
}

impl Shell {
    fn go(&mut self, steps: Vec<Step>) {
        let next = steps.into_iter().fold(State::clone(&self.frame.state), State::after);
        if next != *self.frame.state {
            self.show(next, false);
        }
    }

    /// `replace` is whether Back skips the change.
    fn show(&mut self, state: State, replace: bool) {
        let host = &self.frame.host;
        let selection = |state: &State| ["selected", "node"].map(|key| state.settings().get(key).map(str::to_owned));
        if self.has_started && selection(&self.frame.state) != selection(&state) {
            let [devices, node] = selection(&state);
            let devices = devices.unwrap_or_default().split_terminator(',').map(str::to_owned).collect();
            host.announce_selection(devices, node);
        }
        if state.view.shows_model() || state.view == View::Program {
            host.warm();
        }
        host.navigate(&state.link().fragment(), postcard::to_allocvec(&state).unwrap_or_default(), replace);
        (self.frame.state, self.has_started) = (Rc::new(state), true);
    }
}
