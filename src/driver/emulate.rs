//! Runs one kernel of a source or a built file in the emulator, on arguments that the user gives.

use std::path::PathBuf;

use anyhow::Result;

use super::Runnable;
use super::staging::{LaunchChoice, Staged};
use super::test::CancelOnDrop;
use crate::debug::{PrintRequest, Prints};
use crate::diagnostic::Diagnostic;
use crate::emulator::Stop;
use crate::isa::Target;
use crate::jobs::blocking;
use crate::store::Array;

pub struct Emulated {
    pub name: String,
    pub target: Target,
    pub instructions: u64,
    pub diagnostics: Vec<Diagnostic>,
    /// This is set if the launch ended early.
    pub stop: Option<Stop>,
    /// The buffers as the kernel left them, each with the file that it came from.
    pub arrays: Vec<(PathBuf, Array)>,
}

impl Runnable {
    /// Runs the launch only to print registers.
    pub async fn print(self, choice: LaunchChoice, request: PrintRequest) -> Result<Prints> {
        let guard = CancelOnDrop::default();
        let cancel = guard.0.clone();
        blocking(move || {
            self.with_code(|code, executable| {
                let mut staged = Staged::new(code, executable, &choice)?;
                staged.launch.cancel = cancel;
                staged.launch.sanitizes = false;
                request.run(code, executable, &staged.launch, staged.memory)
            })
        })
        .await
    }

    pub async fn emulate(self, choice: LaunchChoice) -> Result<Emulated> {
        let guard = CancelOnDrop::default();
        let cancel = guard.0.clone();
        blocking(move || {
            self.with_code(|code, executable| {
                let mut staged = Staged::new(code, executable, &choice)?;
                staged.launch.cancel = cancel;
                let outcome = staged.run(&self, executable);
                let mut diagnostics = self.diagnostics_of(code, &outcome);
                self.finish(&mut diagnostics);
                Ok(Emulated {
                    name: code.entry.name.clone(),
                    target: code.target.clone(),
                    instructions: outcome.instructions(),
                    diagnostics,
                    stop: outcome.stop,
                    arrays: staged.into_arrays(),
                })
            })
        })
        .await
    }
}
