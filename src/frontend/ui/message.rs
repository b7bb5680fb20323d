//! What the element and the views tell the shell, which alone holds the state.

use web_sys::File;

use super::live::BridgeAddress;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::view::link::Params;
use crate::view::state::{Changes, Input, Machine, State, Step, Texts};

pub(crate) enum Message {
    /// The address now says this. After Back or a reload, it comes with the state that it was written from.
    Show(Params, Option<Box<State>>),
    /// The names of the attributes that changed, and all of them as they are now.
    Attributes(Vec<String>, Params),
    /// What Back undoes as one, and what there is to say about it.
    Go(Vec<Step>, Vec<Diagnostic>),
    /// A step that Back skips, as while typing.
    Adjust(Step),
    /// An input that has yet to be read.
    Receive(Arrival),
    /// The steps that put the oldest arrival in use, and its notices. If it could not be read, nothing changes.
    Read(Purpose, Result<(Vec<Step>, Vec<Diagnostic>)>),
    Dismiss,
    Dialog(Option<Dialog>),
    Look {
        dark: bool,
        compact: bool,
    },
    Connect(BridgeAddress),
}

impl Message {
    pub(crate) fn go(step: Step) -> Self {
        Self::Go(vec![step], Vec::new())
    }

    pub(crate) fn receive(content: Content, purpose: Purpose) -> Self {
        Self::Receive(Arrival { content, purpose, then: Vec::new() })
    }
}

#[derive(Clone)]
pub(crate) struct Arrival {
    pub content: Content,
    pub purpose: Purpose,
    /// To be set once it has taken effect.
    pub then: Changes,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// A file without a name is a text that was pasted or typed.
    Files(Vec<File>),
    Machine(Machine),
    /// Listings that the tab already has.
    Listings(Vec<Input>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its content says what it is.
    Any,
    Machine,
    /// One more listing of the open machine.
    Add,
    Compare,
    /// The older program to compare the open one with.
    Against,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Dialog {
    Share,
    /// Asks for a machine or a program, and then makes the changes.
    Ask(Purpose, Changes),
    /// Shows which lines of a machine's listings were read, starting with one of them.
    Listings(Texts, usize),
}
