//! From the parameters to a snapshot.

use yew::prelude::*;

use super::route::LOCAL;
use crate::api::machine::{self, MachineOptions, Source};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::frontend::ui::engine::Engine;
use crate::frontend::ui::hooks::{Awaited, use_task};
use crate::frontend::ui::inputs::Input;
use crate::frontend::ui::live::Live;
use crate::frontend::ui::options::{session, spelling};
use crate::frontend::ui::queries::OpenListings;
use crate::machine::snapshot::Snapshot;
use crate::view::link::Params;

/// Stands between the keys of several listings about one machine.
pub(super) const LISTING_SEPARATOR: &str = "|";

/// The parameters that decide the machine.
#[derive(Clone, PartialEq)]
pub(super) struct Wanted {
    source: Option<String>,
    listing: Option<String>,
    options: Result<MachineOptions>,
}

impl Wanted {
    pub(super) fn of(params: &Params) -> Self {
        let get = |key| params.get(key).map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned);
        let options = params.options().map_err(|problem| problem.spelled(spelling));
        Self { source: get("source"), listing: get("listing"), options }
    }

    /// `key` is `source` or `listing`.
    pub(super) fn only(key: &str, value: &str) -> Self {
        let mut params = Params::default();
        params.set(key, Some(value));
        Self::of(&params)
    }

    pub(super) fn is_local(&self) -> bool {
        self.listing.is_none() && self.source.as_deref().is_some_and(|source| source.eq_ignore_ascii_case(LOCAL))
    }

    pub(super) async fn open(self, engine: &Engine) -> Result<Snapshot> {
        let options = self.options?;
        let Some(listing) = self.listing else {
            return machine::open(Source::Name(&self.source.unwrap_or_default()), &options, &session());
        };
        let (mut names, mut files) = (Vec::new(), Vec::new());
        for input in listing.split(LISTING_SEPARATOR).map(Input::text) {
            files.push(input.load().await?);
            // Texts inside a link have no names of their own, and a file's name may become its host's.
            let is_taken = names.contains(&input.name);
            names.push(if is_taken { format!("{} {}", input.name, names.len() + 1) } else { input.name });
        }
        engine.ask_with(OpenListings { names, options }, files).await
    }
}

#[hook]
pub(super) fn use_machine(wanted: Wanted, engine: Engine, live: &Live, has_bridge: bool) -> Awaited<Snapshot> {
    let last_good = use_mut_ref(|| None);
    let is_local = wanted.is_local();
    let opened =
        use_task((!is_local).then_some(wanted), move |wanted| Box::pin(async move { wanted.open(&engine).await }));
    let machine = if is_local { local(live, has_bridge) } else { opened };
    let value = machine.value.or_else(|| last_good.take());
    last_good.replace(value.clone());
    Awaited { value, ..machine }
}

fn local(live: &Live, has_bridge: bool) -> Awaited<Snapshot> {
    let no_bridge = || {
        Diagnostic::error("no_bridge", "`local` needs a bridge to the machine, and this page has none")
            .hint("run `device-explorer` on that machine and open the address that it prints")
            .hint("or paste a listing, such as the output of `nvidia-smi topo -m`")
    };
    let value = live.snapshot.clone().map(|snapshot| snapshot.0);
    let error = if has_bridge { live.status.problem().cloned().filter(|_| value.is_none()) } else { Some(no_bridge()) };
    Awaited { pending: value.is_none() && error.is_none(), value, error }
}
