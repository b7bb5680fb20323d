//! Finds out from its content what a drop or paste is. Nothing changes unless it can be read.

use web_sys::File;

use super::Notice;
use super::machine::{LISTING_SEPARATOR, Wanted};
use super::route::shows_model;
use crate::api::detect::{HEAD_BYTES, Kind, is_model};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::ui::context::Edit;
use crate::frontend::ui::engine::Engine;
use crate::frontend::ui::placement::model_options;
use crate::frontend::ui::queries::Detect;
use crate::frontend::ui::{browser, inputs};
use crate::machine::snapshot::Snapshot;
use crate::view::action::Action;
use crate::view::link::{MAX_UNPACKED_BYTES, Params};

pub(crate) struct Taken {
    pub(super) edit: Edit,
    pub(super) notice: Option<Notice>,
}

pub(super) async fn take_files(files: Vec<File>, params: &Params, engine: &Engine) -> Result<Taken> {
    let mut keys = Vec::new();
    for file in &files {
        if is_model(&browser::read(file, 0, HEAD_BYTES as u64).await?) {
            return Ok(take_model(file, params));
        }
        keys.push(key_of(file).await?);
    }
    if files.is_empty() {
        return Err(Diagnostic::error("no_model", "that folder holds no saved_model.pb or saved_model.pbtxt")
            .hint("drop the folder that `tf.saved_model.save` wrote, or one file"));
    }
    if let ([file], [key]) = (&files[..], &keys[..])
        && engine.ask_with(Detect, vec![file.clone().into()]).await.map_err(|it| it.about(file.name()))? == Kind::Log
    {
        return Ok(Taken { edit: Edit::new(&[("log", Some(key)), ("view", Some("diagnose"))], false), notice: None });
    }
    let listing = keys.join(LISTING_SEPARATOR);
    let snapshot = Wanted::only("listing", &listing).open(engine).await?;
    Ok(take_listing(&listing, &snapshot, params))
}

async fn key_of(file: &File) -> Result<String> {
    if file.size() > MAX_UNPACKED_BYTES as f64 {
        return Ok(inputs::hold(&file.name(), file.clone().into()));
    }
    Ok(inputs::key_of_text(&file.name(), &browser::read(file, 0, file.size() as u64).await?))
}

fn take_model(file: &File, params: &Params) -> Taken {
    let key = inputs::hold(&file.name(), file.clone().into());
    let view = if shows_model(params) { params.get("view") } else { Some("placement") };
    let action = Action::clearing(file.name(), &model_options()).with("model", Some(&key)).with("view", view);
    Taken { edit: Edit::of(&action), notice: None }
}

pub(super) async fn take_name(name: String, params: &Params, engine: &Engine) -> Result<Taken> {
    let wanted = Wanted::only("source", &name);
    if !wanted.is_local() {
        wanted.open(engine).await?;
    }
    let view = params.get("view").filter(|&view| view != "diagnose");
    Ok(Taken { edit: Edit::new_machine(&[("source", Some(&name)), ("view", view)]), notice: None })
}

fn take_listing(listing: &str, snapshot: &Snapshot, params: &Params) -> Taken {
    let is_wired = snapshot.tpu.is_some() || snapshot.hosts.iter().any(|host| !host.links.is_empty());
    let view = match params.get("view") {
        // Someone who has opened a model of their own wants it placed on what they paste.
        view if shows_model(params) && params.get("model").is_some() => view,
        _ if is_wired && (snapshot.tpu.is_some() || snapshot.hosts.len() == 1) => Some("topology"),
        _ => Some("devices"),
    };
    let notice = params.get("listing").filter(|&before| before != listing).map(|before| Notice {
        diagnostic: Diagnostic::note("replaced", "this replaced the listing before it; are both about one machine?"),
        combined: Some([before, listing].join(LISTING_SEPARATOR)),
    });
    Taken { edit: Edit::new_machine(&[("listing", Some(listing)), ("view", view), ("mesh", None)]), notice }
}
