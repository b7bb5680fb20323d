//! The wasm side of the JavaScript API. `www/api.js` loads it and turns files into bytes; `npm/types.d.ts` has the types.

mod options;

use std::rc::Rc;

use js_sys::{Array, Object, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use self::options::{Keys, spelling};
use crate::api::assign::AssignOptions;
use crate::api::cluster::ClusterOptions;
use crate::api::collective::CollectiveOptions;
use crate::api::devices::DevicesOptions;
use crate::api::diagnose::{DiagnoseOptions, Logs};
use crate::api::links::LinksOptions;
use crate::api::machine::{self, MachineOptions, Source};
use crate::api::mesh::MeshOptions;
use crate::api::place::{PlaceInput, PlaceOptions};
use crate::api::program::{self, Program, ProgramOptions, Programs};
use crate::api::topology::TopologyOptions;
use crate::api::{self, Attachment, Question, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::snapshot::Snapshot;

/// Keeps the registry between calls.
#[wasm_bindgen]
pub struct Api(Session);

#[wasm_bindgen]
impl Api {
    pub fn start() -> Self {
        Self(Session::new(spelling, |_| {}))
    }

    /// Gives an [`Outcome`] as JSON. `file` is the model or the registry.
    pub fn run(&mut self, command: &str, file: Option<Vec<u8>>, options: &Object) -> String {
        self.answer(command, file.unwrap_or_default(), &mut Keys::new(options))
            .unwrap_or_else(|refusal| Outcome::<()>::Refusal(refusal.spelled(spelling)).json())
    }
}

impl Api {
    fn answer(&mut self, command: &str, file: Vec<u8>, keys: &mut Keys) -> Result<String> {
        match command {
            "registry" => return self.0.load_registry(&file).map(|()| Outcome::Answer(()).json()),
            "diagnose" => return self.diagnose(keys),
            "program" => return self.program(keys),
            _ => {}
        }
        let missing = || Diagnostic::error("usage", "no machine was given").hint("give a name such as `cpu=1,gpu=2`");
        let machine = &self.open(keys.take("devices").ok_or_else(missing)?, &keys.options()?)?;
        match command {
            "devices" => self.ask::<DevicesOptions>(command, machine, keys),
            "topology" => self.ask::<TopologyOptions>(command, machine, keys),
            "links" => self.ask::<LinksOptions>(command, machine, keys),
            "cluster" => self.ask::<ClusterOptions>(command, machine, keys),
            "collective" => self.ask::<CollectiveOptions>(command, machine, keys),
            "mesh" => self.ask::<MeshOptions>(command, machine, keys),
            "assign" => self.ask::<AssignOptions>(command, machine, keys),
            _ => {
                let other =
                    keys.take("compare").map(|source| self.open(source, &MachineOptions::default())).transpose()?;
                self.ask::<PlaceOptions>(
                    command,
                    PlaceInput { model: (Rc::new(file) as Attachment).into(), machine, compare: other.as_ref() },
                    keys,
                )
            }
        }
    }

    fn diagnose(&mut self, keys: &mut Keys) -> Result<String> {
        let texts = contents(&keys.take("texts").unwrap_or_default());
        let name = |number| if texts.len() > 1 { format!("text {number}") } else { String::new() };
        let names = Vec::from_iter((1..=texts.len()).map(name));
        let machine = keys.take("devices").map(|source| self.open(source, &keys.options()?)).transpose()?;
        let files = Vec::from_iter(names.iter().map(String::as_str).zip(texts.iter().map(Vec::as_slice)));
        self.ask::<DiagnoseOptions>("diagnose", Logs::of(&files, machine.as_ref()), keys)
    }

    fn program(&mut self, keys: &mut Keys) -> Result<String> {
        let program = &open_program(&keys.take("files").unwrap_or_default())?;
        let against = keys.take("against").as_ref().map(open_program).transpose()?;
        let machine = keys.take("devices").map(|source| self.open(source, &keys.options()?)).transpose()?;
        self.ask::<ProgramOptions>(
            "program",
            Programs { program, against: against.as_ref(), machine: machine.as_ref() },
            keys,
        )
    }

    fn ask<'a, Q: Question<'a>>(&mut self, command: &str, input: Q::Input, keys: &mut Keys) -> Result<String> {
        let options = keys.options::<Q>()?;
        keys.refuse_unread(command)?;
        Ok(Outcome::Answer(api::run(&options, input, &mut self.0)?).json())
    }

    /// A source is a string, which may be a built-in name, or an array of listings as bytes.
    fn open(&self, source: JsValue, options: &MachineOptions) -> Result<Snapshot> {
        let listings = match source.as_string() {
            Some(name) if api::detect::is_built_in_name(&name) => {
                return machine::open(Source::Name(&name), options, &self.0);
            }
            Some(text) => vec![text.into_bytes()],
            None => contents(&source),
        };
        let labels = Vec::from_iter((1..=listings.len()).map(|number| format!("listing {number}")));
        let files = Vec::from_iter(labels.iter().map(String::as_str).zip(listings.iter().map(Vec::as_slice)));
        machine::open(Source::Listings(&files), options, &self.0)
    }
}

/// From an array of names and an array of byte arrays.
fn open_program(files: &JsValue) -> Result<Program> {
    let files = Array::from(files);
    let names = Vec::from_iter(Array::from(&files.get(0)).iter().map(|name| name.as_string().unwrap_or_default()));
    let contents = contents(&files.get(1));
    program::open(&Vec::from_iter(names.iter().map(String::as_str).zip(contents.iter().map(Vec::as_slice))))
}

/// Of an array of byte arrays.
fn contents(files: &JsValue) -> Vec<Vec<u8>> {
    Array::from(files).iter().map(|file| Uint8Array::new(&file).to_vec()).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome<R> {
    Answer(R),
    /// Where the command line would exit with status 2.
    Refusal(Diagnostic),
}

impl<R: Serialize> Outcome<R> {
    fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}
