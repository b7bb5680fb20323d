//! Gets a model's graph to the worker, and placed. Its weights are never read.

use std::cell::{Cell, RefCell};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Blob;

use super::engine::Engine;
use super::options::spelling;
use super::{browser, files};
use crate::api::browse::{Overview, Scenario, Show, Showing};
use crate::api::detect::HEAD_BYTES;
use crate::api::place::{Choice, check_size, choose_graph, zip};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::snapshot::Snapshot;
use crate::view::state::Model;

const REGISTRY: &str = "data/registry.txt.gz";
/// The first read in a zip archive. Each further one is twice as long, so that a huge directory takes few.
const FIRST_PIECE_BYTES: u64 = 1 << 18;

/// A model and its version, with what was chosen once it has been read.
type Known = ((Model, Option<u64>), Option<Choice>);

thread_local! {
    static LAST_TICKET: Cell<u32> = const { Cell::new(0) };
    /// A model's number in the worker is its place here.
    static MODELS: RefCell<Vec<Known>> = const { RefCell::new(Vec::new()) };
}

/// Makes it the placement that the worker answers about. If that fails, the one before stays.
pub(crate) async fn show(
    (name, model): (&str, &Model),
    snapshot: &Snapshot,
    scenario: Scenario,
    engine: &Engine,
) -> Result<(Overview, Option<Choice>)> {
    let ticket = LAST_TICKET.with(|last| last.replace(last.get() + 1));
    let wanted = (model.clone(), scenario.options.version().map_err(|problem| problem.spelled(spelling))?);
    let number = MODELS.with_borrow_mut(|models| {
        models.iter().position(|known| known.0 == wanted).unwrap_or_else(|| {
            models.push((wanted.clone(), None));
            models.len() - 1
        })
    });
    let mut files = Vec::new();
    loop {
        let (snapshot, scenario) = (snapshot.clone(), scenario.clone());
        let query = Show { ticket, model: number as u32, name: name.to_owned(), snapshot, scenario };
        let needs_registry = match engine.ask_with(query, files).await? {
            Showing::Ready(overview) => return Ok((*overview, MODELS.with_borrow(|models| models[number].1.clone()))),
            Showing::Needs { registry } => registry,
        };
        let registry = async { if needs_registry { Some(engine.asset(REGISTRY).await) } else { None } };
        let (graph, registry) = futures::join!(graph(model, wanted.1, engine), registry);
        let (graph, choice) = graph.map_err(|problem| problem.about(name))?;
        MODELS.with_borrow_mut(|models| models[number].1 = choice);
        files = [Some(graph), registry.transpose()?].into_iter().flatten().collect();
    }
}

/// The file that holds the graph and, if there were others, how it was chosen.
pub(crate) async fn graph(model: &Model, version: Option<u64>, engine: &Engine) -> Result<(Blob, Option<Choice>)> {
    let mut files = match model {
        Model::Example(file) => vec![(file.clone(), engine.asset(&format!("examples/{file}")).await?)],
        Model::Url(url) => vec![(model.label(), browser::fetch(url).await?)],
        Model::Held(input) => files::all_of(input)?,
    };
    let choose = async {
        let choice = choose_graph(&Vec::from_iter(files.iter().map(|file| &*file.0)), version)?;
        let (graph, member) =
            in_archive(files.swap_remove(choice.as_ref().map_or(0, |it| it.index)).1, version).await?;
        Ok((graph, member.or(choice)))
    };
    choose.await.map_err(|problem: Diagnostic| problem.spelled(spelling))
}

/// The file itself, unless it is a zip archive. The rest of an archive, which may be gigabytes, is not read.
async fn in_archive(file: Blob, version: Option<u64>) -> Result<(Blob, Option<Choice>)> {
    let length = file.size() as u64;
    let mut pieces = vec![(0, browser::read(&file, 0, HEAD_BYTES as u64).await?)];
    if !zip::is_zip(&pieces[0].1) {
        return check_size(length).map(|()| (file, None));
    }
    let member = loop {
        let at_hand: Vec<_> = pieces.iter().map(|(offset, bytes)| (*offset, &bytes[..])).collect();
        match zip::search(length, &at_hand, version)? {
            zip::Search::Found(member) => break member,
            zip::Search::Needs(offset) => {
                let size = FIRST_PIECE_BYTES << (pieces.len() - 1);
                check_size(size)?;
                pieces.push((offset, browser::read(&file, offset, offset + size).await?));
            }
        }
    };
    check_size(member.range.end - member.range.start)?;
    let data = file.slice_with_f64_and_f64(member.range.start as f64, member.range.end as f64).unwrap_throw();
    let [before, after] = [member.before, member.after].map(|bytes| Uint8Array::from(&bytes[..]));
    Ok((Blob::new_with_blob_sequence(&Array::of3(&before, &data, &after)).unwrap_throw(), Some(member.choice)))
}
