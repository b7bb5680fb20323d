//! Reads what was dropped, pasted or chosen, and gives the steps that put it in use. Nothing changes before that.

use std::rc::Rc;

use web_sys::{Blob, File};

use super::dumps::{self, Given};
use crate::api::browse::Scenario;
use crate::api::detect::{HEAD_BYTES, is_built_in_name, is_model};
use crate::api::machine::MachineOptions;
use crate::api::place::choose_graph;
use crate::api::program::is_program;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::sort::{Sort as _, natural_key};
use crate::base::text::{decode, is_binary, is_gzip};
use crate::base::wording::{bytes, counted};
use crate::frontend::ui::engine::{CANCELLED, Engine};
use crate::frontend::ui::live::Live;
use crate::frontend::ui::message::{Arrival, Content, Purpose};
use crate::frontend::ui::{browser, files, machines, models, programs};
use crate::machine::snapshot::Snapshot;
use crate::view::intake::ReadTexts;
use crate::view::state::{Input, JOB_MACHINE, Machine, Model, State, Step, View};

const MOST_NAMED: usize = 3;
/// More files that are no dump are a job's logs or listings, and it takes long to look for a program in each.
const MOST_PROGRAM_FILES: usize = 64;
const OLDER: [&str; 4] = ["old", "older", "before", "baseline"];
/// The worker holds the texts whole, and has 4 GiB. `www/lib/intake.js` stops one file later.
const MOST_FILES: usize = 40_000;
const MOST_BYTES: u64 = 2 << 30;

/// One reading, with what it has found so far.
pub(super) struct Intake {
    state: Rc<State>,
    snapshot: Option<Rc<Snapshot>>,
    engine: Engine,
    live: Live,
    purpose: Purpose,
    steps: Vec<Step>,
    left_out: Vec<Diagnostic>,
}

impl Intake {
    pub(super) fn new(state: Rc<State>, snapshot: Option<Rc<Snapshot>>, engine: Engine, live: Live) -> Self {
        Self { state, snapshot, engine, live, purpose: Purpose::Any, steps: Vec::new(), left_out: Vec::new() }
    }

    pub(super) async fn read(
        mut self,
        Arrival { content, purpose, then }: Arrival,
    ) -> Result<(Vec<Step>, Vec<Diagnostic>)> {
        self.purpose = purpose;
        match content {
            Content::Files(files) => self.files(files).await?,
            Content::Machine(machine) => self.machine(machine).await?,
            Content::Listings(inputs) => self.texts(inputs).await?,
        }
        browser::next_task().await;
        self.steps.push(Step::Set(then));
        let rest = self.left_out.split_off(self.left_out.len().min(MOST_NAMED));
        let warning = |problem: Diagnostic| {
            problem.with_severity(Severity::Warning).amended(|it| it.message.insert_str(0, "the file is left out: "))
        };
        let more = Diagnostic::warning("left_out", format!("{} left out too", counted(rest.len(), "more file")));
        let notices = self.left_out.into_iter().map(warning).chain((!rest.is_empty()).then_some(more));
        Ok((self.steps, notices.collect()))
    }

    async fn files(&mut self, mut files: Vec<File>) -> Result<()> {
        if files.len() > MOST_FILES {
            return Err(too_much());
        }
        let (is_against, is_any) = (self.purpose == Purpose::Against, self.purpose == Purpose::Any);
        let may_hold_logs = is_any && self.state.view == View::Diagnose;
        let mut programs = if is_any || is_against { dumps::take(&mut files, may_hold_logs) } else { Vec::new() };
        let (heads, mut others) = (self.engine.read_heads(&files, HEAD_BYTES as u64).await?, Vec::new());
        let may_be_programs = is_any && files.len() <= MOST_PROGRAM_FILES;
        for (file, head) in files.into_iter().zip(heads) {
            // Whatever is given as the older program is read as one, which says why it is none.
            if is_against || may_be_programs && is_program(&head) {
                let name = Some(file.name()).filter(|name| !name.is_empty()).unwrap_or("pasted program".to_owned());
                programs.push((name, vec![(String::new(), file.into())]));
            } else {
                others.push((file, head));
            }
        }
        if programs.is_empty() {
            return self.other_files(others).await;
        }
        if !others.is_empty()
            && let Err(problem) = self.other_files(others).await
        {
            self.left_out.push(problem);
        }
        let has_log = self.steps.iter().any(|step| matches!(step, Step::Log(_)));
        self.programs(programs).await?;
        self.steps.extend((!may_hold_logs || !has_log).then_some(Step::View(View::Program)));
        Ok(())
    }

    /// Two that are given together are compared. The older is the one whose name says so, or else comes first.
    async fn programs(&mut self, mut given: Vec<Given>) -> Result<()> {
        let is_against = self.purpose == Purpose::Against;
        given.small_sort_by_key(|(name, _)| {
            (!name.split(|c: char| !c.is_alphabetic()).any(|word| OLDER.contains(&word)), natural_key(name))
        });
        let mut opened = Vec::new();
        for (name, files) in given {
            let size = files.iter().map(|file| file.1.size()).sum::<f64>();
            let program = Model::Held(files::hold(&name, files));
            let outcome = match opened.len() + usize::from(is_against) {
                2 => Err(Diagnostic::error("usage", "only two programs can be open at a time")),
                _ if size > MOST_BYTES as f64 => Err(too_much()),
                _ => programs::open(&program, &self.engine).await,
            };
            match outcome {
                Ok(_) => opened.push(program),
                Err(problem) if problem.kind == CANCELLED => return Err(problem),
                Err(problem) => self.left_out.push(problem.about(name)),
            }
        }
        let Some(newest) = opened.pop() else { return Err(self.left_out.pop().unwrap_or_else(too_much)) };
        match is_against {
            true => self.steps.push(Step::Against(Some(newest))),
            false => self.steps.extend([Step::Program(Some(newest)), Step::Against(opened.pop())]),
        }
        Ok(())
    }

    /// Models, listings and logs, each with its first bytes.
    async fn other_files(&mut self, files: Vec<(File, Vec<u8>)>) -> Result<()> {
        let (mut models, mut others) = (files::Files::new(), Vec::new());
        let is_folder = files.iter().all(|(file, _)| file.name().contains('/'));
        for (file, head) in files {
            let name = file.name();
            if name.is_empty() && is_built_in_name(&decode(&head)) && self.purpose != Purpose::Add {
                return self.machine(Machine::Named(decode(&head).trim().to_owned())).await;
            }
            // A folder of logs may hold checkpoints too.
            let in_folder = name.rsplit_once('/').map(|(_, name)| name);
            if self.purpose == Purpose::Any
                && in_folder.map_or_else(|| is_model(&head), |name| name.starts_with("saved_model.pb"))
            {
                models.push((name, file.into()));
            } else if in_folder.is_none() || !is_model(&head) && (is_gzip(&head) || !is_binary(&head)) {
                others.push((files::hold_text(&name, file.into()), is_binary(&head)));
            }
        }
        if models.is_empty() {
            let is_empty = others.is_empty();
            let outcome = self.texts(others.into_iter().map(|(input, _)| input).collect()).await;
            if is_folder && (is_empty || outcome.as_ref().is_err_and(|problem| problem.kind == "unknown_format")) {
                return Err(Diagnostic::error(
                    "no_model",
                    "that folder holds no saved_model.pb or saved_model.pbtxt, no listing and no log, and no compiled program",
                )
                .hint(
                    "drop the folder that `tf.saved_model.save` wrote, that of `--xla_dump_to` or of a job's logs, or the files themselves",
                ));
            }
            return outcome;
        }
        // The binary files beside a model are its weights.
        let texts = Vec::from_iter(others.into_iter().filter(|(_, is_binary)| !is_binary).map(|(input, _)| input));
        if !texts.is_empty()
            && let Err(problem) = self.texts(texts).await
        {
            self.left_out.push(problem);
        }
        self.model(models).await
    }

    /// The only sure way to tell that a model is whole is to place it. The view then finds that work done.
    async fn model(&mut self, files: files::Files) -> Result<()> {
        let chosen = choose_graph(&Vec::from_iter(files.iter().map(|file| &*file.0)), None)?.map_or(0, |it| it.index);
        let name =
            files[chosen].0.split('/').next().filter(|name| !name.is_empty()).unwrap_or("pasted graph").to_owned();
        let model = Model::Held(files::hold(&name, files));
        self.steps.push(Step::Model(Some(model.clone())));
        let next = self.steps.iter().cloned().fold(State::clone(&self.state), State::after);
        let scenario = Scenario { options: next.settings().options().unwrap_or_default(), ..Scenario::default() };
        let snapshot = match self.snapshot.clone() {
            Some(snapshot) => snapshot,
            None => machines::open(&Machine::default(), MachineOptions::default(), &self.engine).await?,
        };
        match models::show((&name, &model), &snapshot, scenario, &self.engine).await {
            Err(problem) if problem.kind != "malformed_device" && problem.kind != "no_devices" => {
                return Err(problem.about(name));
            }
            _ => {}
        }
        self.steps.push(Step::View(if self.state.view == View::Calls { View::Calls } else { View::Placement }));
        Ok(())
    }

    async fn texts(&mut self, mut inputs: Vec<Input>) -> Result<()> {
        if let (Purpose::Add, Some(open)) = (self.purpose, self.state.machine.input.texts()) {
            inputs.splice(0..0, open.files.iter().cloned());
        }
        let (contents, are_listings) = (files::texts(&inputs)?, self.purpose != Purpose::Any);
        if contents.iter().map(Blob::size).sum::<f64>() > MOST_BYTES as f64 {
            return Err(too_much());
        }
        let query = ReadTexts { files: inputs, are_listings, taken_names: self.state.names_of_texts() };
        let read = self.engine.ask_with(query, contents).await?;
        self.left_out = read.left_out;
        let has_machine = read.machine.is_some();
        if let Some((texts, snapshot)) = read.machine {
            let machine = Machine::Listed(texts);
            let snapshot = machines::keep(&machine, snapshot);
            self.put(machine, Some(snapshot));
        }
        if let Some(mut log) = read.log {
            // As one input, so that the address does not name a file for each rank.
            if log.files.len() > 1 {
                let (names, contents) = files::named(&log.files)?;
                log.files = vec![files::hold(&log.label(), names.into_iter().zip(contents).collect())];
            }
            self.steps.extend([Step::Log(Some(log)), Step::View(View::Diagnose)]);
            self.steps.extend(has_machine.then(|| Step::Set(vec![(JOB_MACHINE.to_owned(), Some("true".to_owned()))])));
        }
        Ok(())
    }

    async fn machine(&mut self, machine: Machine) -> Result<()> {
        browser::next_task().await;
        let snapshot = match machine.is_local() {
            true => machines::local(&self.live).transpose()?,
            false => Some(machines::open(&machine, MachineOptions::default(), &self.engine).await?),
        };
        self.put(machine, snapshot);
        Ok(())
    }

    fn put(&mut self, machine: Machine, snapshot: Option<Rc<Snapshot>>) {
        if self.purpose == Purpose::Compare {
            return self.steps.push(Step::Compare(Some(machine)));
        }
        if self.purpose == Purpose::Any || self.state.view == View::Diagnose {
            self.steps.push(Step::View(self.state.view_for(&machine, &snapshot.clone().unwrap_or_default())));
        }
        self.steps.push(Step::Machine(machine));
        self.snapshot = snapshot;
    }
}

fn too_much() -> Diagnostic {
    let (files, size) = (counted(MOST_FILES, "file"), bytes(MOST_BYTES));
    Diagnostic::error("limit", format!("the page reads at most {files} and {size} of text at a time"))
        .hint("give fewer files, gzip the logs, or use `device-explorer diagnose`")
}
