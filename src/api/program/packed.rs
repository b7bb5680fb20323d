//! A report on its way from the worker. Its JSON writes out the groups of every collective, which on a pod is too much.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::ProgramReport;
use crate::analysis::mesh::MeshAxis;
use crate::analysis::program::Members;
use crate::base::diagnostic::{Diagnostic, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Packed {
    /// Its groups and pairs are empty.
    json: String,
    distinct: Vec<Members>,
    /// For each collective that has groups or pairs, an index into those.
    members: Vec<usize>,
    laid_axes: (Vec<MeshAxis>, u32),
}

impl ProgramReport {
    pub(crate) fn pack(mut self) -> Packed {
        let mut distinct = IndexMap::<_, _, FxBuildHasher>::default();
        let index = |members: &mut Members| distinct.insert_full(Rc::as_ptr(members), std::mem::take(members)).0;
        let members = self.members().map(index).collect();
        let json = serde_json::to_string(&self).unwrap_or_default();
        Packed { json, distinct: distinct.into_values().collect(), members, laid_axes: self.laid_axes }
    }

    fn members(&mut self) -> impl Iterator<Item = &mut Members> {
        self.collectives.iter_mut().filter_map(|it| it.groups.as_mut().or(it.pairs.as_mut()))
    }
}

impl Packed {
    pub(crate) fn unpack(self) -> Result<ProgramReport> {
        let report =
            serde_json::from_str(&self.json).map_err(|error| Diagnostic::error("internal", error.to_string()))?;
        let mut report = ProgramReport { laid_axes: self.laid_axes, ..report };
        report.members().zip(self.members).for_each(|(members, index)| *members = self.distinct[index].clone());
        Ok(report)
    }
}
