//! The one task that owns a live workspace's state, and starts and cancels its jobs.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{timeout, timeout_at};

use super::folder::{Folder, SETTLING_TIME};
use super::jobs::{JobKey, JobNumber, Jobs, Report};
use super::{Command, Listener, Scope, Update, recovery};
use crate::jobs::give_back_memory;
use crate::workspace::{DocumentId, Snapshot, Workspace};

/// After this long without a job, nobody is typing.
const QUIET_TIME: Duration = Duration::from_secs(2);

pub(super) enum Message {
    Command(Command),
    DiskChanged,
    RescanIsDue,
    Report(JobNumber, Box<Report>),
}

pub(super) struct Session {
    pub workspace: Workspace,
    listener: Listener,
    pub sender: UnboundedSender<Message>,
    pub jobs: Jobs,
    pub folder: Folder,
    /// The newest text of each document that waits for a quick check to end.
    pub waiting_drafts: HashMap<DocumentId, Snapshot>,
    /// The last build that was asked for. It runs again when one of its files changes.
    pub standing_build: Option<Scope>,
}

impl Session {
    pub fn new(workspace: Workspace, listener: Listener, sender: UnboundedSender<Message>) -> Self {
        Self {
            workspace,
            listener,
            jobs: Jobs::new(sender.clone()),
            sender,
            folder: Folder::default(),
            waiting_drafts: HashMap::new(),
            standing_build: None,
        }
    }

    pub async fn run(mut self, mut messages: UnboundedReceiver<Message>) {
        self.start_watching();
        self.start_rescan();
        let workspace = self.workspace.clone();
        self.jobs.start(JobKey::FindRecovered, |reporter| {
            recovery::offer_abandoned(workspace, reporter)
        });

        while let Some(message) = self.next_message(&mut messages).await {
            match message {
                Message::Command(command) => self.on_command(command).await,
                Message::DiskChanged => self.rescan_within(SETTLING_TIME),
                Message::RescanIsDue => self.start_rescan(),
                Message::Report(job, report) => self.on_report(job, *report),
            }
            self.start_waiting_drafts();
            self.start_waiting_kernels();
        }
    }

    pub fn update(&self, update: Update) {
        (self.listener)(update);
    }

    async fn next_message(&mut self, messages: &mut UnboundedReceiver<Message>) -> Option<Message> {
        if let Some(due) = self.folder.next_rescan
            && !self.jobs.is_running(&JobKey::Rescan)
        {
            let received = timeout_at(due, messages.recv()).await;
            return received.unwrap_or(Some(Message::RescanIsDue));
        }
        if self.jobs.is_idle() {
            match timeout(QUIET_TIME, messages.recv()).await {
                Ok(message) => return message,
                Err(_) => give_back_memory(),
            }
        }
        messages.recv().await
    }

    async fn on_command(&mut self, command: Command) {
        match command {
            Command::Open(path) => self.open(path),
            Command::Close(path) => self.close(path),
            Command::Add(path) => {
                if !self.workspace.roots.iter().any(|root| root.is_dir()) {
                    self.workspace.roots.push(path);
                }
                self.rescan_within(Duration::ZERO);
            }
            Command::Remove(path) => {
                self.workspace.roots.retain(|root| *root != path);
                self.rescan_within(Duration::ZERO);
            }
            Command::Check(snapshot) => self.check_draft(snapshot),
            Command::CancelCheck(document) => self.cancel_draft_check(document),
            Command::Save { snapshot, path } => self.save(snapshot, path).await,
            // `Live` hands these to a thread of their own, which outlasts the session.
            Command::Recovery(_) => {}
            Command::Request(id, request) => self.start_request(id, *request),
            Command::Cancel(id) => self.cancel_request(id),
            Command::Build(scope) => self.build(scope),
            Command::CancelBuild => self.cancel_build(),
            Command::Client(job) => self.start_client(job),
            Command::CancelClient => self.cancel_client(),
            Command::Rescan => self.rescan_within(Duration::ZERO),
        }
    }

    fn on_report(&mut self, job: JobNumber, report: Report) {
        if !self.jobs.is_current(job) {
            return;
        }
        match report {
            Report::Update(update) => self.update(update),
            Report::LastUpdate(update) => {
                self.jobs.remove_ended(job);
                self.update(update);
            }
            Report::Rescanned(rescan) => self.apply_rescan(rescan),
            Report::Includes(kernel, includes) => self.add_inputs(&kernel, includes),
            Report::Checked(kernel, checked) => self.add_result(kernel, checked),
            Report::Ended => self.jobs.remove_ended(job),
        }
    }
}
