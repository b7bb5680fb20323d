//! What the page asks of its worker.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::options::spelling;
use crate::api::assign::AssignOptions;
use crate::api::browse::{CountCalls, DrawLevel, Inspect, Rows, Show};
use crate::api::detect::{Kind, detect};
use crate::api::diagnose::DiagnoseOptions;
use crate::api::machine::{self, MachineOptions, Source};
use crate::api::mesh::MeshOptions;
use crate::api::{self, Attachment, Query, Question, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::snapshot::Snapshot;

/// A query that is listed in [`Request`].
pub(crate) trait Routed: Query {
    fn into_request(self) -> Request;
}

macro_rules! requests {
    ($($variant:ident($query:ty)),* $(,)?) => {
        #[derive(Serialize, Deserialize)]
        pub(crate) enum Request { $($variant(Box<$query>)),* }

        impl Request {
            /// The query's `Result`, as postcard.
            pub(super) fn answer(self, files: &[Attachment], session: &mut Session) -> postcard::Result<Vec<u8>> {
                match self {
                    $(Self::$variant(query) => {
                        postcard::to_allocvec(&query.answer(files, session).map_err(|problem| problem.spelled(spelling)))
                    })*
                }
            }
        }

        $(impl Routed for $query {
            fn into_request(self) -> Request {
                Request::$variant(Box::new(self))
            }
        })*
    };
}

requests!(
    Detect(Detect),
    OpenListings(OpenListings),
    Mesh(AboutMachine<MeshOptions>),
    Assign(AboutMachine<AssignOptions>),
    Diagnose(AboutFile<DiagnoseOptions>),
    Show(Show),
    Rows(Rows),
    Inspect(Inspect),
    DrawLevel(DrawLevel),
    CountCalls(CountCalls),
);

/// What is the file?
#[derive(Serialize, Deserialize)]
pub(super) struct Detect;

/// Reads the files, all about one machine.
#[derive(Serialize, Deserialize)]
pub(super) struct OpenListings {
    /// What to call each file in messages.
    pub names: Vec<String>,
    pub options: MachineOptions,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AboutMachine<Q>(pub Snapshot, pub Q);

#[derive(Serialize, Deserialize)]
pub(super) struct AboutFile<Q>(pub Q);

/// A report as its JSON, since postcard cannot carry keys that come and go.
#[derive(Serialize, Deserialize)]
pub(super) struct Json(pub String);

impl Json {
    fn of(report: impl Serialize) -> Result<Self> {
        serde_json::to_string(&report).map(Self).map_err(garbled)
    }

    pub(super) fn read<R: DeserializeOwned>(&self) -> Result<R> {
        serde_json::from_str(&self.0).map_err(garbled)
    }
}

pub(super) fn garbled(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("internal", format!("a message was garbled: {error}"))
}

fn only(files: &[Attachment]) -> Result<&[u8]> {
    files.first().map(|file| (**file).as_ref()).ok_or_else(|| garbled("it came without its file"))
}

impl Query for Detect {
    type Answer = Kind;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<Kind> {
        detect(only(files)?)
    }
}

impl Query for OpenListings {
    type Answer = Snapshot;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Snapshot> {
        let listings = Vec::from_iter(self.names.iter().zip(files).map(|(name, file)| (&**name, (**file).as_ref())));
        machine::open(Source::Listings(&listings), &self.options, session)
    }
}

impl<Q: for<'a> Question<'a, Input = &'a Snapshot> + Serialize + 'static> Query for AboutMachine<Q> {
    type Answer = Json;

    fn answer(self, _: &[Attachment], session: &mut Session) -> Result<Json> {
        Json::of(api::run(&self.1, &self.0, session)?)
    }
}

impl<Q: for<'a> Question<'a, Input = &'a [u8]> + Serialize + 'static> Query for AboutFile<Q> {
    type Answer = Json;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Json> {
        Json::of(api::run(&self.0, only(files)?, session)?)
    }
}
