//! What leaves the tab when a view is shared: of a listing its machine, of a log the lines that were read, of a model its graph without weights,
//! and of a program its text without the values of arrays.

use web_sys::Blob;

use crate::api::excerpt::{self, Excerpt};
use crate::api::place::PlaceOptions;
use crate::base::diagnostic::Result;
use crate::frontend::ui::context::Explorer;
use crate::frontend::ui::engine::Engine;
use crate::frontend::ui::queries::{ExcerptProgram, TakeExcerpt, WriteBundle};
use crate::frontend::ui::{browser, files, machines, models, programs};
use crate::view::bundle::{Bundle, PAGE_FILES};
use crate::view::state::{Input, Machine, Model, Place, State, Texts, View};

/// What the view shows, with each text replaced by its excerpt and the live machine by its snapshot.
pub(super) async fn state(explorer: &Explorer) -> Result<State> {
    let mut state = explorer.state.only_shown();
    for machine in [&mut state.machine.input].into_iter().chain(&mut state.other) {
        *machine = Machine::Listed(match machine.texts() {
            Some(texts) => excerpt_of(texts, false, explorer).await?,
            None if machine.is_local() => {
                held(&excerpt::of_snapshot(&machines::local(&explorer.live).transpose()?.unwrap_or_default()))
            }
            None => continue,
        });
    }
    if let Some(log) = &mut state.log.input {
        *log = excerpt_of(log, true, explorer).await?;
    }
    if state.view.shows_model() {
        // The address of the server's model holds the token, so it counts as a file of this tab.
        let (name, model) = explorer.model.clone();
        let is_served = state.model.input.is_none() && matches!(model, Model::Url(_));
        state.model.input = Some(if is_served { Model::Held(Input::new(&name, Place::Held(0))) } else { model });
    }
    if state.view == View::Program {
        (state.program.input, state.against) = (Some(explorer.programs.0.clone()), explorer.programs.1.clone());
    }
    Ok(state)
}

async fn excerpt_of(texts: &Texts, is_log: bool, explorer: &Explorer) -> Result<Texts> {
    let (paths, contents) = files::named(&texts.files)?;
    let query = TakeExcerpt { names: if is_log { paths } else { texts.names() }, log: is_log.then(|| texts.label()) };
    Ok(held(&explorer.engine.ask_with(query, contents).await?))
}

/// The example is part of the page, so it needs none.
async fn excerpt_of_program(program: Option<&Model>, engine: &Engine) -> Result<Option<(String, Blob)>> {
    let Some(program) = program.filter(|it| !matches!(it, Model::Example(_))) else { return Ok(None) };
    let (names, contents) = programs::files_of(program, engine).await?;
    Ok(Some((program.label(), engine.ask_for_file(ExcerptProgram { names }, contents).await?)))
}

fn held(excerpt: &Excerpt) -> Texts {
    Texts::new(vec![files::hold_text(&excerpt.0, browser::blob(&excerpt.1))], Some(excerpt))
}

/// `state` is what [`state`] gave.
pub(super) async fn html_file(state: &State, explorer: &Explorer) -> Result<Blob> {
    let (engine, mut bundle) = (&explorer.engine, Bundle::of(state));
    let named = |texts: &Texts| files::texts(&texts.files).map(|mut blobs| (texts.label(), blobs.swap_remove(0)));
    if let Some(texts) = state.machine.input.texts() {
        bundle.put_machine(named(texts)?);
    }
    if let Some(texts) = state.other.as_ref().and_then(Machine::texts) {
        bundle.put_other(named(texts)?);
    }
    if let Some(texts) = &state.log.input {
        bundle.put_log(named(texts)?);
    }
    if let Some(program) = excerpt_of_program(state.program.input.as_ref(), engine).await? {
        bundle.put_program(program);
    }
    if let Some(against) = excerpt_of_program(state.against.as_ref(), engine).await? {
        bundle.put_against(against);
    }
    let ends_in_model = state.model.input.as_ref().is_some_and(|model| !matches!(model, Model::Example(_)));
    if ends_in_model {
        let ((name, model), version) = (&explorer.model, explorer.options::<PlaceOptions>()?.version()?);
        let (graph, choice) = models::graph(model, version, engine).await?;
        bundle.put_model(name, choice.and_then(|it| it.version), graph);
    }
    let mut contents = Vec::new();
    for path in PAGE_FILES {
        contents.push(engine.asset(path).await?);
    }
    contents.append(&mut bundle.inputs);
    engine.ask_for_file(WriteBundle { fragment: bundle.fragment(), ends_in_model }, contents).await
}
