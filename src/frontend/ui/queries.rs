//! What the page asks of its worker.

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::options::spelling;
use crate::api::assign::AssignOptions;
use crate::api::browse::{CountCalls, DrawLevel, Inspect, Rows, Show};
use crate::api::cluster::ClusterOptions;
use crate::api::collective::CollectiveOptions;
use crate::api::detect::open_listings;
use crate::api::diagnose::{DiagnoseOptions, Logs};
use crate::api::excerpt::{self, Excerpt};
use crate::api::machine::{self, MachineOptions, Source};
use crate::api::mesh::MeshOptions;
use crate::api::place::without_weights;
use crate::api::program::{self, Program, ProgramOptions, Programs};
use crate::api::{self, Attachment, Query, Question, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::text::LinesRead;
use crate::machine::snapshot::Snapshot;
use crate::view::bundle;
use crate::view::intake::{Read, ReadTexts};
use crate::view::marked::Marked;
use crate::view::placement::{columns_of, tables};
use crate::view::state::{Machine, Model};
use crate::view::table::{Format, Table};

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
    ReadTexts(ReadTexts),
    TakeExcerpt(TakeExcerpt),
    MarkLines(MarkLines),
    WriteBundle(WriteBundle),
    OpenListings(OpenListings),
    Mesh(AboutMachine<MeshOptions>),
    Assign(AboutMachine<AssignOptions>),
    Cluster(AboutMachine<ClusterOptions>),
    Collective(AboutMachine<CollectiveOptions>),
    Diagnose(AboutLogs),
    OpenProgram(OpenProgram),
    Program(AboutProgram),
    ExcerptProgram(ExcerptProgram),
    Show(Show),
    Rows(Rows),
    ExportRows(ExportRows),
    Inspect(Inspect),
    DrawLevel(DrawLevel),
    CountCalls(CountCalls),
);

/// What may be passed on of a log, or of the listings of one machine.
#[derive(Serialize, Deserialize)]
pub(super) struct TakeExcerpt {
    pub names: Vec<String>,
    /// What to call it, if the files are a log.
    pub log: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MarkLines {
    pub names: Vec<String>,
    /// The files to show, and what was read of each. Without it, the first are shown as read whole.
    pub read: Option<Vec<LinesRead>>,
    pub is_brief: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ExportRows(pub Rows, pub Format);

/// The HTML file of a view.
#[derive(Serialize, Deserialize)]
pub(super) struct WriteBundle {
    pub fragment: String,
    /// Whether the last file is a model, which still has its weights.
    pub ends_in_model: bool,
}

/// Reads the files, all about one machine.
#[derive(Serialize, Deserialize)]
pub(super) struct OpenListings {
    /// What to call each file in messages.
    pub names: Vec<String>,
    pub options: MachineOptions,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AboutMachine<Q>(pub Sent, pub Q);

/// How a machine gets to the worker.
#[derive(Serialize, Deserialize)]
pub(super) enum Sent {
    Whole(Box<Snapshot>),
    /// For the worker to open, since copying thousands of hosts would hold up the page. Listings come as files.
    ToOpen(Machine, MachineOptions),
}

thread_local! {
    /// A view asks several questions of one machine.
    static LAST_OPENED: RefCell<Option<(Machine, MachineOptions, Rc<Snapshot>)>> = RefCell::default();
}

impl Sent {
    fn open(self, files: &[Attachment], session: &Session) -> Result<Rc<Snapshot>> {
        let (machine, options) = match self {
            Self::Whole(snapshot) => return Ok(snapshot.into()),
            Self::ToOpen(machine, options) => (machine, options),
        };
        let last = LAST_OPENED.take().filter(|last| (&last.0, &last.1) == (&machine, &options));
        let snapshot = match (last, &machine) {
            (Some(last), _) => last.2,
            (_, Machine::Named(name)) => machine::open(Source::Name(name), &options, session)?.into(),
            (_, Machine::Listed(texts)) => {
                machine::open(Source::Listings(&named(&texts.names(), files)), &options, session)?.into()
            }
        };
        LAST_OPENED.set(Some((machine, options, snapshot.clone())));
        Ok(snapshot)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct AboutLogs {
    /// Of the first files. Any others are the machine's.
    pub names: Vec<String>,
    pub machine: Option<Sent>,
    pub options: DiagnoseOptions,
}

/// Reads a program and keeps it, unless that has been done. It gives its count of slices, or `None` for want of files.
#[derive(Serialize, Deserialize)]
pub(super) struct OpenProgram {
    pub program: Model,
    pub names: Vec<String>,
}

/// About programs that are kept. Any files are the machine's.
#[derive(Serialize, Deserialize)]
pub(super) struct AboutProgram {
    pub programs: (Model, Option<Model>),
    pub machine: Option<Sent>,
    pub options: ProgramOptions,
}

/// What may be passed on of a program, as one text.
#[derive(Serialize, Deserialize)]
pub(super) struct ExcerptProgram {
    pub names: Vec<String>,
}

/// The two that are compared, and two that are being read to replace them.
const MOST_PROGRAMS: usize = 4;

thread_local! {
    /// The one that was last asked for is first.
    static PROGRAMS: RefCell<Vec<(Model, Rc<Program>)>> = RefCell::default();
}

fn kept_program(wanted: &Model) -> Option<Rc<Program>> {
    PROGRAMS.with_borrow_mut(|kept| {
        let found = kept.remove(kept.iter().position(|it| it.0 == *wanted)?);
        kept.insert(0, found);
        Some(kept[0].1.clone())
    })
}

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

fn contents(files: &[Attachment]) -> Vec<&[u8]> {
    files.iter().map(|file| (**file).as_ref()).collect()
}

fn named<'a>(names: &'a [String], files: &'a [Attachment]) -> Vec<(&'a str, &'a [u8])> {
    names.iter().map(String::as_str).zip(contents(files)).collect()
}

impl Query for ReadTexts {
    type Answer = Read;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<Read> {
        let mut read = self.read(&contents(files))?;
        let notes = read.machine.iter_mut().flat_map(|(_, snapshot)| &mut snapshot.notes);
        notes.chain(&mut read.left_out).for_each(|note| note.spell(spelling));
        Ok(read)
    }
}

impl Query for TakeExcerpt {
    type Answer = Excerpt;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<Excerpt> {
        let files = named(&self.names, files);
        match &self.log {
            Some(name) => Ok((name.clone(), excerpt::of_log(&files)?)),
            None => Ok(excerpt::of_snapshot(&open_listings(&files)?)),
        }
    }
}

impl Query for MarkLines {
    type Answer = Marked;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<Marked> {
        Marked::of(&named(&self.names, files), self.read.as_deref(), self.is_brief)
    }
}

impl Query for ExportRows {
    type Answer = String;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<String> {
        let columns = columns_of(&self.0.table).to_vec();
        let rows = self.0.answer(files, session)?.lines.iter().map(tables::row).collect();
        Ok(self.1.write(&Table { columns, rows, ..Table::default() }))
    }
}

impl Query for WriteBundle {
    type Answer = String;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<String> {
        let graph = files.last().filter(|_| self.ends_in_model).cloned().map(without_weights).transpose()?;
        let mut contents = contents(&files[..files.len() - usize::from(graph.is_some())]);
        contents.extend(graph.as_deref());
        Ok(bundle::write(&self.fragment, &contents))
    }
}

impl Query for OpenListings {
    type Answer = Snapshot;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Snapshot> {
        machine::open(Source::Listings(&named(&self.names, files)), &self.options, session)
    }
}

impl<Q: for<'a> Question<'a, Input = &'a Snapshot> + Serialize + 'static> Query for AboutMachine<Q> {
    type Answer = Json;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Json> {
        let machine = self.0.open(files, session)?;
        Json::of(api::run(&self.1, &machine, session)?)
    }
}

impl Query for AboutLogs {
    type Answer = Json;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Json> {
        let of_machine = files.get(self.names.len()..).unwrap_or_default();
        let machine = self.machine.map(|sent| sent.open(of_machine, session)).transpose()?;
        Json::of(api::run(&self.options, Logs::of(&named(&self.names, files), machine.as_deref()), session)?)
    }
}

impl Query for OpenProgram {
    type Answer = Option<u32>;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<Option<u32>> {
        if !files.is_empty() {
            let opened = Rc::new(program::open(&named(&self.names, files))?);
            PROGRAMS.with_borrow_mut(|kept| {
                kept.insert(0, (self.program.clone(), opened));
                kept.truncate(MOST_PROGRAMS);
            });
        }
        Ok(kept_program(&self.program).map(|program| program.slices))
    }
}

impl Query for AboutProgram {
    type Answer = program::Packed;

    fn answer(self, files: &[Attachment], session: &mut Session) -> Result<Self::Answer> {
        let kept = |wanted| kept_program(wanted).ok_or_else(|| garbled("the program is not kept"));
        let (program, against) = (kept(&self.programs.0)?, self.programs.1.as_ref().map(kept).transpose()?);
        let machine = self.machine.map(|sent| sent.open(files, session)).transpose()?;
        let input = Programs { program: &program, against: against.as_deref(), machine: machine.as_deref() };
        Ok(api::run(&self.options, input, session)?.pack())
    }
}

impl Query for ExcerptProgram {
    type Answer = String;

    fn answer(self, files: &[Attachment], _: &mut Session) -> Result<String> {
        program::excerpt(&named(&self.names, files))
    }
}
