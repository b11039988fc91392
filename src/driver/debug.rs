//! Runs a debugging session on a thread of its own, which holds the kernel's code.

use std::sync::mpsc;

use anyhow::{Context, Result};
use tokio::sync::oneshot;

use super::Runnable;
use super::staging::{LaunchChoice, Staged};
use super::test::CancelOnDrop;
use crate::debug::{Frame, Known, Note, Order, Rooms, Session, Start};
use crate::diagnostic::Diagnostic;
use crate::emulator::{Cancel, Executable, Fault, Outcome, Site};
use crate::gemm::Mismatch;
use crate::program::Code;
use crate::rules::running::{Findings, wrong_result};

const HAS_ENDED: &str = "the debugger has ended";

struct Call {
    orders: Vec<Order>,
    rooms: Rooms,
    cancel: Cancel,
    reply: oneshot::Sender<Frame>,
}

/// The session ends when the last copy of this is dropped.
#[derive(Clone, Debug)]
pub struct Debugger(mpsc::Sender<Call>);

impl Debugger {
    /// Dropping the future interrupts the order that runs, and drops those after it.
    pub async fn ask(&self, orders: Vec<Order>, rooms: Rooms) -> Result<Frame> {
        let guard = CancelOnDrop::default();
        let (reply, frame) = oneshot::channel();
        let call = Call {
            orders,
            rooms,
            cancel: guard.0.clone(),
            reply,
        };
        self.0.send(call).ok().context(HAS_ENDED)?;
        frame.await.context(HAS_ENDED)
    }
}

fn serve(session: &mut Session<'_>, calls: mpsc::Receiver<Call>) {
    for call in calls {
        for order in call.orders {
            if !call.cancel.is_set() {
                session.obey(order, &call.cancel);
            }
        }
        let _ = call.reply.send(session.frame(call.rooms, &call.cancel));
    }
}

impl Runnable {
    /// Returns once the launch has run whole, and the session is at its start.
    pub async fn debug(self, choice: LaunchChoice, start: Start) -> Result<Debugger> {
        let guard = CancelOnDrop::default();
        let cancel = guard.0.clone();
        let (sender, calls) = mpsc::channel();
        let (started, mut has_started) = tokio::sync::mpsc::unbounded_channel();
        std::thread::spawn(move || {
            let ended = self.with_code(|code, executable| {
                let mut staged = Staged::new(code, executable, &choice)?;
                staged.launch.cancel = cancel.clone();
                self.with_session(code, executable, staged, |session| {
                    session.start(start, &cancel);
                    let _ = started.send(Ok(()));
                    serve(session, calls);
                });
                Ok(())
            });
            let _ = started.send(ended);
        });
        has_started.recv().await.context(HAS_ENDED)??;
        Ok(Debugger(sender))
    }

    /// Runs the launch whole first, so that the session knows what goes wrong in it.
    fn with_session(
        &self,
        code: &Code<'_>,
        executable: &Executable<'_>,
        mut staged: Staged,
        work: impl FnOnce(&mut Session<'_>),
    ) {
        let initial_memory = staged.memory.clone();
        let outcome = staged.run(self, executable);
        let mut notes = self.notes_of(code, &outcome);
        let gemm = staged.gemm.as_ref().filter(|_| outcome.stop.is_none());
        let mismatch = gemm.and_then(|gemm| self.pool.install(|| gemm.mismatch(&staged.memory)));
        if let Some((gemm, mismatch)) = gemm.zip(mismatch.as_ref()) {
            let mut watching = staged.launch.clone();
            watching.watched_address = Some(mismatch.address);
            let mut memory = initial_memory.clone();
            let store = self
                .pool
                .install(|| watching.run(executable, &mut memory))
                .watched_store;
            notes.splice(
                0..0,
                self.note_of_mismatch(code, mismatch, store, gemm.is_group()),
            );
        }
        notes.sort_by_key(|note| !note.is_error);

        let right_value_at = |address| {
            let gemm = gemm.filter(|_| mismatch.is_some())?;
            gemm.right_value_at(&staged.memory, address)
        };
        let known = Known {
            flags: staged.flags(),
            is_gemm: staged.gemm.is_some(),
            executed: outcome.executed,
            notes,
            right_value_at: &right_value_at,
        };
        work(&mut Session::new(
            code,
            executable,
            &staged.launch,
            initial_memory,
            known,
        ));
    }

    /// There is none if the user's settings leave the finding out.
    fn note(&self, diagnostic: Diagnostic, site: Option<Site>) -> Option<Note> {
        let mut diagnostics = vec![diagnostic];
        self.finish(&mut diagnostics);
        let diagnostic = diagnostics.pop()?;
        Some(Note {
            rule: diagnostic.rule.to_string(),
            line: diagnostic.location.line,
            is_error: diagnostic.is_error(),
            message: diagnostic.message,
            site,
            element: None,
        })
    }

    fn note_of_mismatch(
        &self,
        code: &Code<'_>,
        mismatch: &Mismatch,
        store: Option<Site>,
        is_group: bool,
    ) -> Option<Note> {
        let mut note = self.note(
            wrong_result::finding(code, mismatch, store, is_group),
            store,
        )?;
        note.element = Some(mismatch.address);
        Some(note)
    }

    fn notes_of(&self, code: &Code<'_>, outcome: &Outcome) -> Vec<Note> {
        let findings = Findings::new(code);
        let mut notes = Vec::new();
        for finding in &outcome.findings {
            let Some(note) = self.note(findings.of_fault(finding), Some(finding.site)) else {
                continue;
            };
            let other_side = match &finding.fault {
                Fault::Race(race) => Some(Note {
                    rule: note.rule.clone(),
                    message: format!(
                        "this is the other access of the race at {}",
                        code.place(finding.site.index)
                    ),
                    site: Some(race.other),
                    ..note
                }),
                _ => None,
            };
            notes.push(note);
            notes.extend(other_side);
        }
        if let Some(stop) = &outcome.stop {
            notes.extend(self.note(findings.of_stop(stop), Some(stop.site)));
        }
        notes
    }
}
