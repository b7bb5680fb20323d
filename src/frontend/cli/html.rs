//! `--html`: the answer's view of the page, as one file.

use std::path::PathBuf;

use super::files;
use super::source::{Given, Opened};
use crate::api::detect::open_listings;
use crate::api::excerpt::{self, Excerpt};
use crate::base::diagnostic::Result;
use crate::live::page;
use crate::view::bundle::{self, Bundle, PAGE_FILES};
use crate::view::link::Params;
use crate::view::state::{JOB_MACHINE, State, Step, View};

#[derive(clap::Args)]
pub(super) struct HtmlFile {
    /// Also write the page, opened on this answer, as one file that needs no server. It holds no weights, and of a log no unread lines
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

/// What the file is to show, before its texts are cut down to what was read.
pub(super) struct Shown<'a> {
    link: Params,
    machines: [Option<&'a Opened>; 2],
}

impl<'a> Shown<'a> {
    pub(super) fn new(view: View) -> Self {
        Self { link: [("view", &*view.word())].into_iter().collect(), machines: [None; 2] }
    }

    pub(super) fn with(mut self, options: &impl serde::Serialize) -> Self {
        self.link.set_options(options);
        self
    }

    pub(super) fn on(mut self, machine: &'a Opened) -> Self {
        self.machines[0] = Some(machine);
        self.with(&machine.options)
    }

    /// For the machine that a job ran on.
    pub(super) fn beside_log(mut self, machine: &'a Opened) -> Self {
        self.link.set(JOB_MACHINE, Some("true"));
        self.on(machine)
    }

    pub(super) fn compared_with(mut self, other: Option<&'a Opened>) -> Self {
        self.machines[1] = other;
        self
    }

    pub(super) fn bundle(mut self) -> Result<Bundle<Vec<u8>>> {
        let mut listings = [None, None];
        for ((machine, key), listings) in self.machines.into_iter().zip(["source", "compare"]).zip(&mut listings) {
            match machine.map(|machine| (&machine.given, machine)) {
                Some((Given::Name(name), _)) => self.link.set(key, Some(name)),
                Some((Given::Live, machine)) => *listings = Some(excerpt::of_snapshot(&machine.snapshot)),
                Some((Given::Listings(files), _)) => *listings = Some(excerpt_of(files)?),
                None => {}
            }
        }
        let mut bundle = Bundle::of(&State::default().after(Step::Open { link: self.link, has_bridge: false }));
        let [machine, other] = listings;
        machine.into_iter().for_each(|listings| bundle.put_machine(listings));
        other.into_iter().for_each(|listings| bundle.put_other(listings));
        Ok(bundle)
    }
}

/// They are read again under their names alone, as the page would have them, so that no path is passed on.
fn excerpt_of(listings: &[(PathBuf, crate::api::Attachment)]) -> Result<Excerpt> {
    let names = Vec::from_iter(listings.iter().map(|(path, _)| files::name(path)));
    let names = excerpt::unique_names(names.iter().map(String::as_str));
    let named = Vec::from_iter(names.iter().zip(listings).map(|(name, (_, bytes))| (&**name, (**bytes).as_ref())));
    Ok(excerpt::of_snapshot(&open_listings(&named)?))
}

impl HtmlFile {
    pub(super) fn write(&self, bundle: impl FnOnce() -> Result<Bundle<Vec<u8>>>) -> Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        let (page, bundle) = (page::files()?, bundle()?);
        let content =
            |path| page.iter().find(|file| file.path == path).map(|file| &*file.content).ok_or_else(page::missing);
        let contents = PAGE_FILES.into_iter().map(content).chain(bundle.inputs.iter().map(|input| Ok(&**input)));
        files::write(path, bundle::write(&bundle.fragment(), &contents.collect::<Result<Vec<_>>>()?).as_bytes())
    }
}
