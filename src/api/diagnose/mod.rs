//! Explains a pasted error or placement log.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Query, Session};
use crate::analysis::diagnose::{Diagnosis, diagnose};
use crate::base::diagnostic::Result;

queries!(Diagnose: DiagnoseText);

/// Reads the first attachment. Fails if it holds no error and no placement log; a machine listing is neither.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DiagnoseText;

impl Query for DiagnoseText {
    type Answer = Diagnosis;

    fn answer(self, session: &mut Session) -> Result<Diagnosis> {
        diagnose((*session.attachment(0)?).as_ref(), &*session.progress)
    }
}

/// What `diagnose --json` prints.
pub(crate) fn json(diagnosis: &Diagnosis) -> Value {
    let findings = diagnosis.findings.iter().filter_map(|finding| serde_json::from_str(&finding.json).ok());
    let placements = diagnosis.placements.iter().map(|on| (on.device.to_string(), on.count.into()));
    json!({ "findings": findings.collect::<Vec<Value>>(), "placements": placements.collect::<Map<_, _>>() })
}
