//! Explains a pasted error or placement log.

use serde::{Deserialize, Serialize};

use super::detect::{Kind, explain_refusal};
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
        let file = session.attachment(0)?;
        let bytes = (*file).as_ref();
        diagnose(bytes, &*session.progress).map_err(|problem| explain_refusal(problem, Kind::Log, bytes))
    }
}
