//! Gets a compiled program to the worker, which keeps it.

use web_sys::Blob;

use super::engine::Engine;
use super::queries::OpenProgram;
use super::{browser, files};
use crate::base::diagnostic::Result;
use crate::view::state::Model;

/// Gives the count of slices that it was compiled for. Its files are read only if the worker does not have it.
pub(crate) async fn open(program: &Model, engine: &Engine) -> Result<u32> {
    let query = |names| OpenProgram { program: program.clone(), names };
    if let Some(count) = engine.ask(query(Vec::new())).await? {
        return Ok(count);
    }
    let (names, contents) = files_of(program, engine).await?;
    Ok(engine.ask_with(query(names), contents).await?.unwrap_or_default())
}

/// The name and the content of each.
pub(crate) async fn files_of(program: &Model, engine: &Engine) -> Result<(Vec<String>, Vec<Blob>)> {
    let content = match program {
        Model::Example(file) => engine.asset(&format!("examples/{file}")).await?,
        Model::Url(url) => browser::fetch(url).await?,
        Model::Held(input) => return files::named(std::slice::from_ref(input)),
    };
    Ok((vec![program.label()], vec![content]))
}
