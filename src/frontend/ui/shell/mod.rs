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
use self::intake::{Received, Taken};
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
#[derive(PartialEq, Properties)]
struct FrameProps {
    params: Rc<Params>,
    host: Host,
    engine: Engine,
    send: Callback<Message>,
    dark: bool,
    compact: bool,
    bridge: Option<BridgeAddress>,
    notice: Option<Notice>,
    taking_in: bool,
}

pub(super) struct Shell {
    params: Option<Rc<Params>>,
    dark: bool,
    compact: bool,
    bridge: Option<BridgeAddress>,
    notice: Option<Notice>,
    /// The number of the latest drop or paste, and whether it is still being read.
    intake: (u32, bool),
    engine: Engine,
    board: StatusBoard,
    send: Callback<Message>,
}

impl Component for Shell {
    type Message = Message;
    type Properties = ShellProps;

    fn create(context: &Context<Self>) -> Self {
        let host = &context.props().host;
        Self {
            params: None,
            dark: false,
            compact: false,
            bridge: None,
            notice: None,
            intake: (0, false),
            engine: Engine::new(host.clone()),
            board: StatusBoard::new(host.clone()),
            send: context.link().callback(|message| message),
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let host = &context.props().host;
        match message {
            Message::Show(params) => self.show(params, host, true),
            Message::Edit(edit) => self.edit(&edit, host),
            Message::Look { dark, compact } => (self.dark, self.compact) = (dark, compact),
            Message::Connect(address) => self.bridge = Some(address),
            Message::Receive(files) => self.take_in(Received::Files(files), context),
            Message::Name(name) => self.take_in(Received::Name(name), context),
            Message::Taken(number, _) if number != self.intake.0 => return false,
            Message::Taken(_, taken) => {
                self.intake.1 = false;
                self.notice = match taken {
                    Ok(Taken { edit, notice }) => {
                        self.edit(&edit, host);
                        notice
                    }
                    Err(diagnostic) => Some(Notice { diagnostic, combined: None }),
                };
            }
            Message::Dismiss => self.notice = None,
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let Some(params) = self.params.clone() else { return Html::default() };
        html! {
            <ContextProvider<StatusBoard> context={self.board.clone()}>
                <Frame {params} host={context.props().host.clone()} engine={self.engine.clone()} send={self.send.clone()}
                    dark={self.dark} compact={self.compact} bridge={self.bridge.clone()} notice={self.notice.clone()}
                    taking_in={self.intake.1} />
            </ContextProvider<StatusBoard>>
        }
    }
}

impl Shell {
    fn edit(&mut self, edit: &Edit, host: &Host) {
        let mut params = self.params.as_deref().cloned().unwrap_or_default();
        for (key, value) in &edit.changes {
            params.set(key, value.as_deref());
        }
        if !edit.replace {
            self.notice = None;
        }
        self.show(params, host, edit.replace);
    }

    fn show(&mut self, params: Params, host: &Host, replace: bool) {
        let params = route::with_defaults(params, self.bridge.is_some());
        let selection = |params: &Params| ["selected", "node"].map(|key| params.get(key).map(str::to_owned));
        let [devices, node] = selection(&params);
        if self.params.as_deref().is_some_and(|before| selection(before) != selection(&params)) {
            host.announce_selection(
                devices.unwrap_or_default().split_terminator(',').map(str::to_owned).collect(),
                node,
            );
        }
        if route::shows_model(&params) {
            host.warm();
        }
        host.navigate(&params.fragment(), replace);
        self.params = Some(Rc::new(params));
    }

    fn take_in(&mut self, received: Received, context: &Context<Self>) {
        self.intake = (self.intake.0 + 1, true);
        let (number, engine, params) = (self.intake.0, self.engine.clone(), self.params.clone().unwrap_or_default());
        context
            .link()
            .send_future(async move { Message::Taken(number, intake::take(received, &params, &engine).await) });
    }
}
