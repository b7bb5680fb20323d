//! What does a compiled program send, over which links, and from which line?

mod excerpt;
mod lay;
mod options;
#[cfg(any(target_arch = "wasm32", test))]
mod packed;
mod report;
mod selection;
mod shape;
mod summary;
#[cfg(test)]
mod tests;

pub(crate) use self::excerpt::excerpt;
pub use self::options::ProgramOptions;
#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use self::packed::Packed;
pub(crate) use self::report::{Layout, NamedAxis, ProgramReport};
pub(crate) use self::selection::{groups_of, links_of, shards_of};
use super::detect::{Kind, explain_refusal};
use super::options::filled;
use super::{Question, Session};
pub(crate) use crate::analysis::collectives::{Link, LinkKind};
use crate::analysis::mesh::MeshAxis;
pub(crate) use crate::analysis::program::compare::Change;
pub(crate) use crate::analysis::program::shares::{GroupBy, Share};
use crate::analysis::program::{self, Memory, ProgramMesh, checks, compare, findings, shares};
pub(crate) use crate::analysis::program::{
    Array, Collective, Parameter, Program, files_to_read, is_dump_file, is_program,
};
use crate::base::diagnostic::{Result, Severity};
use crate::base::wording::parse_size;
use crate::machine::snapshot::Snapshot;

pub(crate) struct Programs<'a> {
    pub program: &'a Program,
    /// An older one to compare it with.
    pub against: Option<&'a Program>,
    pub machine: Option<&'a Snapshot>,
}

/// One text, or the files of a dump. A refusal says what was given instead.
pub(crate) fn open(files: &[(&str, &[u8])]) -> Result<Program> {
    program::open(files).map_err(|problem| match files {
        [(_, content)] => explain_refusal(problem, Kind::Program, content),
        _ => problem,
    })
}

impl<'a> Question<'a> for ProgramOptions {
    type Input = Programs<'a>;
    type Report = ProgramReport;

    fn answer(&self, Programs { program, against, machine }: Programs, _: &mut Session) -> Result<ProgramReport> {
        let (axes, mut notes) = shape::axes(self, program, machine)?;
        let mesh = ProgramMesh::new(axes, program);
        let (mut collectives, mut parameters, mut outputs) =
            (program.collectives.clone(), program.parameters.clone(), program.outputs.clone());
        mesh.name_axes(&mut collectives);
        mesh.name_specs(parameters.iter_mut().map(|it| &mut it.array).chain(&mut outputs));

        let rules = self.forbid.iter().filter(|rule| !rule.trim().is_empty());
        let mut checks = rules.map(|rule| checks::forbid(rule, &collectives, &mesh)).collect::<Result<Vec<_>>>()?;
        let most = filled(&self.max_bytes).map(|text| if text.trim() == "0" { Ok(0) } else { parse_size(text) });
        checks.extend(most.transpose()?.map(|most| checks::max_bytes(most, &collectives)));
        let changes = against
            .map(|old| compare::changes(&old.collectives, &collectives, old.device_count == program.device_count));
        checks.extend(changes.iter().zip(against).map(|(it, old)| compare::check(it, &old.collectives, &collectives)));

        // A check of the wrong module would pass unnoticed.
        let mut read = program.notes.iter().chain(against.iter().flat_map(|old| &old.notes));
        if let Some(doubt) = read.find(|note| note.kind == program::REPEATED_MODULE && !checks.is_empty()) {
            return Err(doubt.clone().with_severity(Severity::Error));
        }

        let landed = machine.map(|it| lay::lay(self, &mesh, program, it, &mut collectives)).transpose()?;
        let landed = landed.unwrap_or_default();
        let memory = Memory::of(&parameters, &outputs, program.temp_bytes, landed.device_bytes);
        let found = [
            findings::too_large(&memory),
            landed.finding,
            findings::replicated(&parameters, &mesh, program.device_count),
            findings::gathers_in_loops(&collectives),
            findings::not_donated(&parameters, &outputs),
        ];
        notes.extend(landed.notes.into_iter().chain(self.unused(machine.is_some())));
        notes.extend(findings::caveats(program, &mesh, landed.backend));
        let is_laid = machine.is_none() || landed.layout.is_some();
        let named = |axis: &MeshAxis| NamedAxis { name: axis.name.clone(), size: axis.size };
        let report = ProgramReport {
            ok: is_laid && memory.fits != Some(false) && checks.iter().all(|check| check.met),
            summary: String::new(),
            name: program.name.clone(),
            compiled_for: program.backend,
            device_count: program.device_count,
            mesh: mesh.is_known.then(|| mesh.axes.iter().map(named).collect()),
            device_ids: if machine.is_some() { landed.device_ids } else { program.device_ids.clone() },
            sent_bytes: shares::total_bytes(&collectives),
            collectives,
            parameters,
            outputs,
            memory,
            layout: landed.layout,
            checks,
            changes,
            findings: found.into_iter().flatten().collect(),
            notes,
            laid_axes: (mesh.axes, mesh.copies),
        };
        Ok(ProgramReport { summary: summary::summary(&report), ..report })
    }
}
