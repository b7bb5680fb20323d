//! Asks the worker about the program, on the open machine if it can be laid there.

use std::rc::Rc;

use yew::prelude::*;

use crate::api::machine::MachineOptions;
use crate::api::program::{ProgramOptions, ProgramReport};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::engine::CANCELLED;
use crate::frontend::ui::hooks::{Awaited, send, use_task};
use crate::frontend::ui::options::STYLE;
use crate::frontend::ui::queries::{AboutProgram, Sent};
use crate::frontend::ui::same::Same;
use crate::frontend::ui::{machines, programs};
use crate::machine::snapshot::Snapshot;
use crate::view::document::{Block, Document, Say};
use crate::view::program::{phrases, picture};
use crate::view::state::{EXAMPLE_MACHINE, Machine};

/// A report with the machine that it was made for, so that it is never drawn on another.
pub(super) struct Answer {
    pub report: ProgramReport,
    pub document: Document,
    pub machine: Option<Rc<Snapshot>>,
    /// Why that is not the open machine, if it is not.
    pub misfit: Option<Diagnostic>,
    /// How many the program was compiled for.
    pub slices: u32,
}

impl Answer {
    pub(super) fn drawn(&self) -> Option<&Snapshot> {
        picture::drawn(&self.report, self.machine.as_deref())
    }
}

/// A higher `attempt` asks again.
#[hook]
pub(super) fn use_answer(explorer: &Explorer, attempt: u32) -> Awaited<Answer> {
    let (asker, open) = (explorer.clone(), &explorer.state.machine.input);
    // The page starts on one of these, and the example is to have an answer there too.
    let may_stand_in = explorer.state.program.input.is_none() && (open.is_local() || *open == Machine::default());
    let key = (explorer.programs.clone(), Same(explorer.snapshot.clone()), explorer.options(), may_stand_in, attempt);
    use_task(Some(key), move |(_, _, options, ..)| Box::pin(ask(asker, options, may_stand_in)))
}

async fn ask(explorer: Explorer, options: Result<ProgramOptions>, may_stand_in: bool) -> Result<Answer> {
    let Explorer { engine, snapshot, programs, .. } = &explorer;
    let slices = programs::open(&programs.0, engine).await?;
    if let Some(against) = &programs.1 {
        programs::open(against, engine).await?;
    }
    let options = options?;
    let ask_on = async |machine, files| {
        engine.ask_with(AboutProgram { programs: programs.clone(), machine, options: options.clone() }, files).await
    };
    let (sent, files) = send(&explorer, snapshot)?;
    // A refusal that does not come again without the open machine is about that machine.
    let (packed, machine, misfit) = match ask_on(Some(sent), files).await {
        Ok(packed) => (packed, Some(snapshot.clone()), None),
        Err(problem) if [CANCELLED, "worker_died"].contains(&&*problem.kind) => return Err(problem),
        Err(misfit) if may_stand_in => {
            let name = Machine::Named(EXAMPLE_MACHINE.to_owned());
            let machine = machines::open(&name, MachineOptions::default(), engine).await?;
            let sent = Sent::ToOpen(name, MachineOptions::default());
            (ask_on(Some(sent), Vec::new()).await?, Some(machine), Some(misfit))
        }
        Err(misfit) => (ask_on(None, Vec::new()).await?, None, Some(misfit)),
    };
    let report = packed.unpack()?;
    let mut document = Document { headline: phrases::headline(&report), ..report.document(STYLE) };
    // The changes are what someone who compares came for.
    document.lead.extend(document.body.extract_if(.., |block| matches!(block, Block::Table(_))));
    Ok(Answer { document, report, machine, misfit, slices })
}
