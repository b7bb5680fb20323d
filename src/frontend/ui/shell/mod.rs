//! The frame around the views: it owns the parameters, opens the machine, and takes in what is dropped or pasted.

mod activity;
mod frame;
mod header;
mod intake;
mod machine;
mod route;

use std::rc::Rc;

use web_sys::File;
use yew::prelude::*;

use self::frame::Frame;
use self::intake::{Taken, take_files, take_name};
use super::context::Edit;
use super::engine::Engine;
use super::hooks::StatusBoard;
use super::host::Host;
use super::live::BridgeAddress;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::view::link::Params;

#[derive(PartialEq, Properties)]
pub(super) struct ShellProps {
    pub host: Host,
}

pub(super) enum Message {
    /// The URL or the attributes now say this.
    Show(Params),
    Edit(Edit),
    Look {
        dark: bool,
        compact: bool,
    },
    Connect(BridgeAddress),
    Receive(Vec<File>),
    /// A built-in name was typed.
    Name(String),
    Taken(u32, Result<Taken>),
    Dismiss,
}

/// What the last drop or paste left to say.
#[derive(Clone, PartialEq)]
struct Notice {
    diagnostic: Diagnostic,
    /// The `listing` that would combine the new paste with the one before.
    combined: Option<String>,
}

/// What the shell hands to the frame and the header.
#[derive(Clone, PartialEq, Properties)]
struct FrameProps {
    /// Empty until the first [`Message::Show`].
    params: Rc<Params>,
    host: Host,
    engine: Engine,
    send: Callback<Message>,
    dark: bool,
    compact: bool,
    bridge: Option<BridgeAddress>,
    notice: Option<Notice>,
    /// Whether the latest drop or paste is still being read.
    taking_in: bool,
}

pub(super) struct Shell {
    frame: FrameProps,
    /// The number of the latest drop or paste.
    intake: u32,
    board: StatusBoard,
}

impl Component for Shell {
    type Message = Message;
    type Properties = ShellProps;

    fn create(context: &Context<Self>) -> Self {
        let host = &context.props().host;
        let frame = FrameProps {
            params: Rc::default(),
            host: host.clone(),
            engine: Engine::new(host.clone()),
            send: context.link().callback(|message| message),
            dark: false,
            compact: false,
            bridge: None,
            notice: None,
            taking_in: false,
        };
        Self { frame, intake: 0, board: StatusBoard::new(host.clone()) }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Show(params) => self.show(params, true),
            Message::Edit(edit) => self.edit(&edit),
            Message::Look { dark, compact } => (self.frame.dark, self.frame.compact) = (dark, compact),
            Message::Connect(address) => self.frame.bridge = Some(address),
            Message::Receive(files) => self.take_in(context, files, take_files),
            Message::Name(name) => self.take_in(context, name, take_name),
            Message::Taken(number, _) if number != self.intake => return false,
            Message::Taken(_, taken) => {
                self.frame.taking_in = false;
                self.frame.notice = match taken {
                    Ok(Taken { edit, notice }) => {
                        self.edit(&edit);
                        notice
                    }
                    Err(diagnostic) => Some(Notice { diagnostic, combined: None }),
                };
            }
            Message::Dismiss => self.frame.notice = None,
        }
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html! {
            <ContextProvider<StatusBoard> context={self.board.clone()}>
                if self.has_started() { <Frame ..self.frame.clone() /> }
            </ContextProvider<StatusBoard>>
        }
    }
}

impl Shell {
    fn has_started(&self) -> bool {
        self.frame.params.get("view").is_some()
    }

    fn edit(&mut self, edit: &Edit) {
        let mut params = Params::clone(&self.frame.params);
        for (key, value) in &edit.changes {
            params.set(key, value.as_deref());
        }
        if !edit.replace {
            self.frame.notice = None;
        }
        self.show(params, edit.replace);
    }

    fn show(&mut self, params: Params, replace: bool) {
        let (params, host) = (route::with_defaults(params, self.frame.bridge.is_some()), &self.frame.host);
        let selection = |params: &Params| ["selected", "node"].map(|key| params.get(key).map(str::to_owned));
        let [devices, node] = selection(&params);
        if self.has_started() && selection(&self.frame.params) != selection(&params) {
            host.announce_selection(
                devices.unwrap_or_default().split_terminator(',').map(str::to_owned).collect(),
                node,
            );
        }
        if route::shows_model(&params) {
            host.warm();
        }
        host.navigate(&params.fragment(), replace);
        self.frame.params = Rc::new(params);
    }

    fn take_in<T: 'static>(
        &mut self,
        context: &Context<Self>,
        received: T,
        take: impl AsyncFnOnce(T, &Params, &Engine) -> Result<Taken> + 'static,
    ) {
        self.intake += 1;
        self.frame.taking_in = true;
        let (number, engine, params) = (self.intake, self.frame.engine.clone(), self.frame.params.clone());
        context.link().send_future(async move { Message::Taken(number, take(received, &params, &engine).await) });
    }
}
