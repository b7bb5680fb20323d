//! Turns a SOURCE into a snapshot, and a snapshot into the forms that users keep.

mod write;

use serde::{Deserialize, Serialize};

pub(crate) use self::write::{Form, WriteMachine};
use super::detect;
use super::{Query, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::presets;
use crate::machine::snapshot::Snapshot;
use crate::machine::topology::Generation;

queries!(Machine: OpenMachine, WriteMachine);

/// Reads a built-in name, or the attached listings, all about one machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OpenMachine {
    /// A built-in name such as `v5p-128` or `cpu=1,gpu=2`.
    pub name: Option<String>,
    /// What to call each attachment in messages.
    pub files: Vec<String>,
    pub slices: Option<u32>,
    /// The TPU generation, for a listing that does not tell it.
    pub generation: Option<String>,
}

impl Query for OpenMachine {
    type Answer = Snapshot;

    fn answer(self, session: &mut Session) -> Result<Snapshot> {
        let snapshot = match (&self.name, session.attachments.as_slice()) {
            (Some(name), []) => presets::open(name, self.slices)?,
            (Some(_), _) => {
                let problem = Diagnostic::error("usage", "a built-in machine cannot be combined with listings");
                return Err(problem.hint("give the listings alone"));
            }
            (None, attachments) => {
                let label = |index: usize| self.files.get(index).map_or("the input", String::as_str);
                let files = attachments.iter().enumerate().map(|(index, file)| (label(index), (**file).as_ref()));
                let files = Vec::from_iter(files);
                detect::open_listings(&files)?
            }
        };
        self.apply_to(snapshot)
    }
}

impl OpenMachine {
    /// Gives the snapshot its generation, and checks that it has the slices that were asked for.
    pub(crate) fn apply_to(&self, mut snapshot: Snapshot) -> Result<Snapshot> {
        let listed = snapshot.tpu.as_ref().map(|tpu| tpu.slices);
        if let Some(slices) = self.slices.filter(|&slices| slices != listed.unwrap_or(1)) {
            let message = match listed {
                Some(listed) => {
                    format!("the source lists {}, not {slices}", crate::base::wording::counted(listed, "slice"))
                }
                None => "the source is not a TPU slice, so it cannot have several".to_owned(),
            };
            return Err(Diagnostic::error("usage", message).hint("`--slices` goes with a name such as `v5e:4x4`"));
        }
        if let Some(generation) = &self.generation {
            snapshot.set_generation(generation.parse::<Generation>()?)?;
        }
        Ok(snapshot)
    }
}
