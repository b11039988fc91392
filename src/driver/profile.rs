//! Profiles one launch of a kernel.

use anyhow::Result;

use super::Runnable;
use super::staging::{LaunchChoice, Staged};
use super::test::CancelOnDrop;
use crate::analysis::profile::{Profile, Trace};
use crate::diagnostic::Diagnostic;
use crate::emulator::{Cancel, Executable, Stop};
use crate::jobs::blocking;
use crate::program::Code;
use crate::rules::running::wrong_result;

#[derive(Debug)]
pub struct Profiled {
    pub profile: Profile,
    pub trace: Option<Trace>,
    /// The sanitizer is off, so these are only stray accesses, a stop and a wrong result.
    pub diagnostics: Vec<Diagnostic>,
    /// If the launch ended early, the profile is of the part that ran.
    pub stop: Option<Stop>,
}

impl Runnable {
    pub async fn profile(self, choice: LaunchChoice, has_trace: bool) -> Result<Profiled> {
        let guard = CancelOnDrop::default();
        let cancel = guard.0.clone();
        blocking(move || {
            self.with_code(|code, executable| {
                self.profile_code(code, executable, &choice, has_trace, cancel)
            })
        })
        .await
    }

    fn profile_code(
        &self,
        code: &Code<'_>,
        executable: &Executable<'_>,
        choice: &LaunchChoice,
        has_trace: bool,
        cancel: Cancel,
    ) -> Result<Profiled> {
        let mut staged = Staged::new(code, executable, choice)?;
        staged.launch.cancel = cancel;
        staged.launch.sanitizes = false;
        staged.launch.is_profiled = true;
        let outcome = staged.run(self, executable);

        let mut diagnostics = self.diagnostics_of(code, &outcome);
        if outcome.stop.is_none()
            && let Some(gemm) = &staged.gemm
            && let Some(mismatch) = self.pool.install(|| gemm.mismatch(&staged.memory))
        {
            diagnostics.push(wrong_result::of_kernel(code, &mismatch, gemm.is_group()));
        }
        self.finish(&mut diagnostics);
        Ok(Profiled {
            profile: Profile::new(code, &staged.launch, &outcome, staged.flags()),
            trace: has_trace.then(|| Trace::new(code, &staged.launch, &outcome)),
            diagnostics,
            stop: outcome.stop,
        })
    }
}
