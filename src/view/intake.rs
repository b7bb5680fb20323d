//! Reads the texts of a drop or a paste, and gives the inputs that they make. It changes nothing.

use serde::{Deserialize, Serialize};

use super::state::{Input, PASTED, Texts};
use crate::api::detect::{Kind, detect, open_listings};
use crate::api::excerpt;
use crate::base::diagnostic::{Diagnostic, Result, Severity};
use crate::base::sort::{Sort as _, natural_key};
use crate::base::text::{is_binary, is_gzip};
use crate::machine::snapshot::Snapshot;

/// Past this, a text is read for a link only when the user asks to share it.
const MOST_EXCERPTED_BYTES: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct ReadTexts {
    /// A paste has the empty name.
    pub files: Vec<Input>,
    /// Whether all of them must be listings of one machine. Otherwise their content says what they are.
    pub are_listings: bool,
    /// The names that other inputs have.
    pub taken_names: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Read {
    pub machine: Option<(Texts, Snapshot)>,
    pub log: Option<Texts>,
    /// Why each of the other files is not used.
    pub left_out: Vec<Diagnostic>,
}

type File<'a> = (Input, &'a [u8]);

impl ReadTexts {
    /// # Errors
    /// Fails if nothing can be used, if listings contradict each other, or if one that must be a listing is none.
    pub(crate) fn read(self, contents: &[&[u8]]) -> Result<Read> {
        let (mut read, mut listings, mut names) = (Read::default(), Vec::new(), Vec::new());
        let (mut logs, mut has_log, mut unknown) = (Vec::new(), false, Vec::new());
        for (mut input, &content) in self.files.into_iter().zip(contents) {
            let kind = if self.are_listings { Ok(Kind::Machine) } else { detect(content) };
            if input.name.is_empty() {
                let alone = (kind == Ok(Kind::Machine)).then(|| open_listings(&[("", content)]).ok()).flatten();
                let name = alone.map_or(PASTED.to_owned(), |it| format!("pasted {}", it.title));
                let is_listing = kind == Ok(Kind::Machine);
                input =
                    Input::new(&excerpt::unique(&name, if is_listing { &self.taken_names } else { &[] }), input.place);
            }
            match kind {
                Ok(Kind::Machine) => {
                    input.name = excerpt::unique(&input.name, &names);
                    names.push(input.name.clone());
                    listings.push((input, content));
                }
                Ok(Kind::Log) => {
                    logs.push((input, content));
                    has_log = true;
                }
                Ok(Kind::Model | Kind::Program) => read.left_out.push(one_at_a_time().about(input.name)),
                Err(problem) if is_binary(content) => read.left_out.push(problem.about(input.name)),
                // Beside a log, it is the output of another rank, which may have no line that means anything alone.
                Err(problem) => {
                    unknown.push(problem.about(&input.name));
                    logs.push((input, content));
                }
            }
        }
        if has_log {
            read.log = Some(log(logs));
        } else {
            read.left_out.splice(0..0, unknown);
        }
        while !listings.is_empty() && read.machine.is_none() {
            match machine(&listings, self.are_listings) {
                Ok(machine) => read.machine = Some(machine),
                Err(problem) => {
                    let broken = listings.iter().position(|(input, _)| problem.subject.as_ref() == Some(&input.name));
                    listings.remove(broken.filter(|_| !self.are_listings).ok_or_else(|| problem.clone())?);
                    read.left_out.push(problem);
                }
            }
        }
        if read.machine.is_none() && read.log.is_none() && !read.left_out.is_empty() {
            return Err(read.left_out.swap_remove(0));
        }
        Ok(read)
    }
}

fn one_at_a_time() -> Diagnostic {
    Diagnostic::error("usage", "only one model can be open at a time").hint("give it by itself")
}

fn log(mut logs: Vec<File>) -> Texts {
    logs.small_sort_by_key(|(input, _)| natural_key(&input.name));
    let mut texts = Texts::new(logs.iter().map(|(input, _)| input.clone()).collect(), None);
    let names = texts.names();
    texts.files.iter_mut().zip(&names).for_each(|(input, name)| input.name.clone_from(name));
    let files = Vec::from_iter(names.iter().zip(&logs).map(|(name, (_, content))| (&**name, *content)));
    // Gzip packs a log about twentyfold.
    let size = files.iter().map(|file| file.1.len() as u64 * if is_gzip(file.1) { 20 } else { 1 }).sum::<u64>();
    let excerpt = (size <= MOST_EXCERPTED_BYTES as u64).then(|| excerpt::of_log(&files).ok()).flatten();
    Texts::new(texts.files.clone(), excerpt.map(|excerpt| (texts.label(), excerpt)).as_ref())
}

fn machine(listings: &[File], needs_all: bool) -> Result<(Texts, Snapshot)> {
    let files = Vec::from_iter(listings.iter().map(|(input, content)| (&*input.name, *content)));
    let snapshot = open_listings(&files)?;
    // Among many hosts a broken file costs only a warning, but one that is being added has to work.
    let is_about_last = |note: &&Diagnostic| note.subject.as_deref() == files.last().map(|file| file.0);
    let is_last_read = snapshot.read.iter().any(|read| read.file.as_deref() == files.last().map(|file| file.0));
    if let Some(note) = snapshot.notes.iter().find(is_about_last).filter(|_| needs_all && !is_last_read) {
        return Err(note.clone().with_severity(Severity::Error));
    }
    let is_short = files.iter().map(|file| file.1.len()).sum::<usize>() <= MOST_EXCERPTED_BYTES;
    let excerpt = is_short.then(|| excerpt::of_snapshot(&snapshot));
    Ok((Texts::new(listings.iter().map(|(input, _)| input.clone()).collect(), excerpt.as_ref()), snapshot))
}
