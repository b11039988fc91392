//! The session's background jobs, and their way back to it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use tokio::task::AbortHandle;

use super::rescan::{Inputs, Rescan};
use super::session::Message;
use super::{RequestId, Update};
use crate::driver::{Checked, Event, Observer};
use crate::workspace::DocumentId;

/// At most one job runs for each of these. Starting another cancels it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum JobKey {
    Rescan,
    FindRecovered,
    /// Reads or checks a file of the folder.
    Kernel(PathBuf),
    Open(PathBuf),
    QuickCheck(DocumentId),
    FullCheck(DocumentId),
    Request(RequestId),
    Build,
    Client,
}

/// Tells a job from the earlier ones that had its key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct JobNumber(u64);

pub(super) enum Report {
    /// This is for the front.
    Update(Update),
    /// This is for the front too, and ends the job, so that cancelling it now does nothing.
    LastUpdate(Update),
    Rescanned(Rescan),
    Includes(PathBuf, Inputs),
    Checked(PathBuf, Checked),
    Ended,
}

#[derive(Clone)]
pub(super) struct Reporter {
    job: JobNumber,
    session: UnboundedSender<Message>,
}

impl Reporter {
    pub fn send(&self, report: Report) {
        let _ = self.session.send(Message::Report(self.job, report.into()));
    }

    pub fn update(&self, update: Update) {
        self.send(Report::Update(update));
    }

    /// Has the session watch the files that a kernel includes.
    pub fn watch_includes(&self, kernel: &Path, files: Inputs) {
        self.send(Report::Includes(kernel.to_owned(), files));
    }

    pub fn observer(&self) -> Observer {
        let reporter = self.clone();
        Arc::new(move |event| match event {
            Event::Included { kernel, files } => reporter.watch_includes(&kernel, files),
            event => reporter.update(Update::Progress(event)),
        })
    }
}

struct RunningJob {
    number: JobNumber,
    task: AbortHandle,
}

pub(super) struct Jobs {
    running: HashMap<JobKey, RunningJob>,
    started_so_far: u64,
    session: UnboundedSender<Message>,
}

impl Jobs {
    pub fn new(session: UnboundedSender<Message>) -> Self {
        Self {
            running: HashMap::new(),
            started_so_far: 0,
            session,
        }
    }

    pub fn start<Job: Future<Output = ()> + Send + 'static>(
        &mut self,
        key: JobKey,
        job: impl FnOnce(Reporter) -> Job,
    ) {
        self.cancel(&key);
        self.started_so_far += 1;
        let number = JobNumber(self.started_so_far);
        let reporter = Reporter {
            job: number,
            session: self.session.clone(),
        };
        let job = job(reporter.clone());
        let task = tokio::spawn(async move {
            job.await;
            reporter.send(Report::Ended);
        });
        let task = task.abort_handle();
        self.running.insert(key, RunningJob { number, task });
    }

    /// Returns whether such a job was running.
    pub fn cancel(&mut self, key: &JobKey) -> bool {
        let Some(job) = self.running.remove(key) else {
            return false;
        };
        job.task.abort();
        true
    }

    pub fn remove_ended(&mut self, number: JobNumber) {
        self.running.retain(|_, job| job.number != number);
    }

    /// A job that was cancelled may still have reports on their way.
    pub fn is_current(&self, number: JobNumber) -> bool {
        self.running.values().any(|job| job.number == number)
    }

    pub fn is_running(&self, key: &JobKey) -> bool {
        self.running.contains_key(key)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub fn running_kernels(&self) -> usize {
        let keys = self.running.keys();
        keys.filter(|key| matches!(key, JobKey::Kernel(_))).count()
    }
}
