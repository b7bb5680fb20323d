//! Questions about a compiled program.

use serde_json::Value;

use super::{Machine, ask};
use crate::api::program::{self, ProgramOptions, Programs};
use crate::base::diagnostic::Diagnostic;

/// A program that XLA has compiled.
pub struct Program(program::Program);

impl Program {
    /// Reads the text of `compiled.as_text()`, or the files of a dump, each with its name. They may be gzipped.
    ///
    /// # Errors
    ///
    /// Fails if the text is cut, is no HLO, has not been compiled or is past a limit.
    pub fn read(files: &[(&str, &[u8])]) -> Result<Self, Diagnostic> {
        program::open(files).map(Self)
    }

    /// What `program --json` prints, with `--devices` if there is a `machine` and `--against` if there is an `old` one.
    ///
    /// # Errors
    ///
    /// Fails if the mesh or the machine has another count of devices than the program.
    ///
    /// # Example
    ///
    /// ```
    /// use device_explorer::{Program, ProgramOptions};
    ///
    /// let text = "HloModule step, is_scheduled=true, num_partitions=2
    /// ENTRY main {
    ///   x = f32[8] parameter(0)
    ///   ROOT all = f32[16] all-gather(x), channel_id=1, replica_groups={}, dimensions={0}
    /// }";
    /// let report = Program::read(&[("step.hlo", text.as_bytes())])?.report(None, None, &ProgramOptions::default())?;
    /// assert_eq!(report["sent_bytes"], 32);
    /// # Ok::<(), device_explorer::Diagnostic>(())
    /// ```
    pub fn report(
        &self,
        machine: Option<&Machine>,
        old: Option<&Self>,
        options: &ProgramOptions,
    ) -> Result<Value, Diagnostic> {
        ask(options, Programs { program: &self.0, against: old.map(|it| &it.0), machine: machine.map(|it| &it.0) })
    }
}
