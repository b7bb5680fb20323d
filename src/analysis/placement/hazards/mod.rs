//! What the placer lets pass, but what fails or strays when the model is first called. Changes no device.

mod functions;
mod variables;

use self::variables::Variable;
use super::problem::Problems;
use super::{DeviceId, Placement, Problem};
use crate::base::diagnostic::Result;
use crate::base::progress::Reporter;

#[derive(Default)]
pub(super) struct Hazards {
    failures: Vec<Problem>,
    /// Those that are not where the placement takes them to be.
    variables: Vec<Variable>,
}

impl Placement {
    pub(super) fn find_hazards(&mut self, report: Reporter) -> Result<()> {
        self.hazards = Hazards { failures: functions::failures(self, report)?, variables: self.pinned_variables() };
        Ok(())
    }

    /// As warnings. `matters` is asked about each variable that is pinned elsewhere, with its name and its device.
    pub(crate) fn hazards(&self, mut matters: impl FnMut(&str, DeviceId) -> bool) -> Vec<Problem> {
        let mut found = Problems::default();
        self.hazards.failures.iter().for_each(|failure| _ = found.push(failure));
        for variable in &self.hazards.variables {
            if variable.device.is_none_or(|device| matters(&variable.name, device)) {
                let likeness = (variable.request, variable.device);
                found.add(likeness, || Some(variable.name.clone()), || variable.warning(&self.cx));
            }
        }
        found.list
    }
}
