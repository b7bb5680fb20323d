//! One request type, one response type and one handler behind the command line, the worker and the JavaScript API.
//! Does no I/O: hosts hand it bytes.
//!
//! Requests and responses cross to the worker as postcard, which is not self-describing. So a type that derives
//! `Deserialize` here uses none of serde's `flatten`, `tag`, `untagged` and `skip_serializing_if`.

/// Declares the queries of one area: its `Request` and `Response`, and the way from each query to its answer.
macro_rules! queries {
    ($area:ident: $($query:ident),* $(,)?) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        #[allow(clippy::enum_variant_names)]
        pub(crate) enum Request { $($query(Box<$query>)),* }

        #[derive(serde::Serialize, serde::Deserialize)]
        #[allow(clippy::enum_variant_names)]
        pub(crate) enum Response { $($query(Box<<$query as $crate::api::Query>::Answer>)),* }

        pub(super) fn handle(request: Request, session: &mut $crate::api::Session) -> $crate::base::diagnostic::Result<Response> {
            match request {
                $(Request::$query(query) => Ok(Response::$query(Box::new($crate::api::Query::answer(*query, session)?)))),*
            }
        }

        $(impl $crate::api::Routed for $query {
            fn into_request(self) -> $crate::api::Request {
                $crate::api::Request::$area(Request::$query(Box::new(self)))
            }

            fn read_response(response: $crate::api::Response) -> Option<Self::Answer> {
                match response {
                    $crate::api::Response::$area(Response::$query(answer)) => Some(*answer),
                    _ => None,
                }
            }
        })*
    };
}

pub(crate) mod browse;
pub(crate) mod detect;
pub(crate) mod diagnose;
pub(crate) mod links;
pub(crate) mod machine;
pub(crate) mod mesh;
pub(crate) mod place;

use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::Progress;

/// A question with a typed answer. An `Err` means unusable input; "this cannot work" is an answer.
pub(crate) trait Query: Serialize + DeserializeOwned + 'static {
    type Answer: Serialize + DeserializeOwned + 'static;

    fn answer(self, session: &mut Session) -> Result<Self::Answer>;
}

/// A query that is listed in `queries!`, and so can travel as a [`Request`].
pub(crate) trait Routed: Query {
    fn into_request(self) -> Request;
    fn read_response(response: Response) -> Option<Self::Answer>;

    fn answer_from(response: Response) -> Result<Self::Answer> {
        Self::read_response(response).ok_or_else(|| Diagnostic::error("internal", "the answer is to another question"))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Browse(browse::Request),
    Detect(detect::Request),
    Diagnose(diagnose::Request),
    Machine(machine::Request),
    Mesh(mesh::Request),
    Place(place::Request),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Response {
    Browse(browse::Response),
    Detect(detect::Response),
    Diagnose(diagnose::Response),
    Machine(machine::Response),
    Mesh(mesh::Response),
    Place(place::Response),
}

/// The bytes of a file. They travel beside a request, not in it, so that a large one is never copied.
pub(crate) type Attachment = Rc<dyn AsRef<[u8]>>;

/// Answers requests, and keeps the results that are too large to send whole.
pub(crate) struct Session {
    /// The files that came with the request being handled.
    attachments: Vec<Attachment>,
    progress: Rc<dyn Fn(Progress)>,
    placements: place::State,
    browsing: browse::State,
}

impl Session {
    pub(crate) fn new(progress: impl Fn(Progress) + 'static) -> Self {
        Self {
            attachments: Vec::new(),
            progress: Rc::new(progress),
            placements: Default::default(),
            browsing: Default::default(),
        }
    }

    pub(crate) fn handle(&mut self, request: Request, attachments: Vec<Attachment>) -> Result<Response> {
        self.attachments = attachments;
        let response = match request {
            Request::Browse(request) => browse::handle(request, self).map(Response::Browse),
            Request::Detect(request) => detect::handle(request, self).map(Response::Detect),
            Request::Diagnose(request) => diagnose::handle(request, self).map(Response::Diagnose),
            Request::Machine(request) => machine::handle(request, self).map(Response::Machine),
            Request::Mesh(request) => mesh::handle(request, self).map(Response::Mesh),
            Request::Place(request) => place::handle(request, self).map(Response::Place),
        };
        self.attachments.clear();
        response
    }

    pub(crate) fn ask<Q: Routed>(&mut self, query: Q) -> Result<Q::Answer> {
        self.ask_with(query, Vec::new())
    }

    pub(crate) fn ask_with<Q: Routed>(&mut self, query: Q, attachments: Vec<Attachment>) -> Result<Q::Answer> {
        Q::answer_from(self.handle(query.into_request(), attachments)?)
    }

    /// File `index` of the request being handled.
    fn attachment(&self, index: usize) -> Result<Attachment> {
        let missing = || Diagnostic::error("internal", "the request came without its file");
        self.attachments.get(index).cloned().ok_or_else(missing)
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new(|_| {})
    }
}
