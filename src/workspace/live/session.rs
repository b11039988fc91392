//! The one task that owns a live workspace's state, and starts and cancels its jobs.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout_at};

use super::survey::{Inputs, Seen, Survey, survey};
use super::{Command, Listener, Scope, Update, keeper, queries};
use crate::driver::FolderResults as Results;
use crate::driver::{BuildRequest, Event, Observer};
use crate::driver::{Checked, Summary};
use crate::jobs::{blocking, give_back_memory};
use crate::store::Watch;
use crate::workspace::{Document, Snapshot, Workspace};

/// An editor's save is several events, and a file that is being written is not yet worth reading.
const SETTLING_TIME: Duration = Duration::from_millis(40);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// After so long without a job, nobody is typing.
const QUIET_TIME: Duration = Duration::from_secs(2);

pub enum Message {
    Command(Command),
    DiskChanged,
    /// From the job with this number. It is dropped if that job has been replaced.
    Report(u64, Box<Report>),
}

pub enum Report {
    Tell(Update),
    Surveyed(Survey),
    Includes(PathBuf, Inputs),
    Checked(PathBuf, Checked),
    Ended,
}

/// At most one job runs for each of these. Starting another cancels it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Survey,
    Open,
    Search,
    Recover,
    Glance,
    Study,
    Query,
    Prepare,
    Build,
    Client,
    Kernel(PathBuf),
    Errand(super::ErrandKind),
}

/// A job's way back to the session.
#[derive(Clone)]
pub(super) struct Reporter(u64, UnboundedSender<Message>);

impl Reporter {
    fn send(&self, report: Report) {
        let _ = self.1.send(Message::Report(self.0, report.into()));
    }

    pub(super) fn tell(&self, update: Update) {
        self.send(Report::Tell(update));
    }

    /// Has the session watch the files that a kernel includes.
    pub(super) fn watch_includes(&self, kernel: &Path, files: Inputs) {
        self.send(Report::Includes(kernel.to_owned(), files));
    }

    pub(super) fn observer(&self) -> Observer {
        let reporter = self.clone();
        Arc::new(move |event| match event {
            Event::Included { kernel, files } => reporter.watch_includes(&kernel, files),
            event => reporter.tell(Update::Progress(event)),
        })
    }
}

pub(super) struct Session {
    workspace: Workspace,
    pub(super) listener: Listener,
    sender: UnboundedSender<Message>,
    jobs: HashMap<Slot, (u64, AbortHandle)>,
    jobs_started: u64,
    seen: Option<Seen>,
    /// Absent when polling.
    watch: Option<Watch>,
    next_survey: Option<Instant>,
    /// Every config is validated before the first assembler runs, so that the list fills quickly.
    unread: VecDeque<PathBuf>,
    unchecked: VecDeque<PathBuf>,
    pub(super) open: Option<PathBuf>,
    standing_build: Option<Scope>,
    results: Results,
    pub(super) next_glance: Option<Snapshot>,
}

pub async fn run(
    workspace: Workspace,
    listener: Listener,
    sender: UnboundedSender<Message>,
    mut messages: UnboundedReceiver<Message>,
) {
    let mut session = Session {
        workspace,
        listener,
        sender: sender.clone(),
        jobs: HashMap::new(),
        jobs_started: 0,
        seen: None,
        watch: None,
        next_survey: None,
        unread: VecDeque::new(),
        unchecked: VecDeque::new(),
        open: None,
        standing_build: None,
        results: Results::default(),
        next_glance: None,
    };
    if !session.workspace.settings().poll {
        match Watch::new(move || _ = sender.send(Message::DiskChanged)) {
            Ok(watch) => session.watch = Some(watch),
            Err(error) => session.fall_back_to_polling(&error),
        }
    }
    session.start_survey();
    session.start(Slot::Recover, |workspace, reporter| async move {
        keeper::recovered(&workspace)
            .await
            .into_iter()
            .for_each(|update| reporter.tell(update));
    });
    loop {
        let message = match session
            .next_survey
            .filter(|_| !session.jobs.contains_key(&Slot::Survey))
        {
            Some(due) => timeout_at(due, messages.recv()).await,
            None if session.jobs.is_empty() => Ok(rest(&mut messages).await),
            None => Ok(messages.recv().await),
        };
        match message {
            Ok(Some(Message::Command(command))) => session.obey(command).await,
            Ok(Some(Message::DiskChanged)) => session.survey_within(SETTLING_TIME),
            Ok(Some(Message::Report(number, report))) => session.hear(number, *report),
            Ok(None) => return,
            Err(_) => session.start_survey(),
        }
        session.start_waiting_draft();
        session.start_waiting_kernels();
    }
}

async fn rest(messages: &mut UnboundedReceiver<Message>) -> Option<Message> {
    if let Ok(message) = tokio::time::timeout(QUIET_TIME, messages.recv()).await {
        return message;
    }
    give_back_memory();
    messages.recv().await
}

impl Session {
    pub(super) fn start<Job: Future<Output = ()> + Send + 'static>(
        &mut self,
        slot: Slot,
        job: impl FnOnce(Workspace, Reporter) -> Job,
    ) {
        self.cancel(&slot);
        self.jobs_started += 1;
        let reporter = Reporter(self.jobs_started, self.sender.clone());
        let job = job(self.workspace.clone(), reporter.clone());
        let task = tokio::spawn(async move {
            job.await;
            reporter.send(Report::Ended);
        });
        self.jobs
            .insert(slot, (self.jobs_started, task.abort_handle()));
    }

    pub(super) fn cancel(&mut self, slot: &Slot) -> bool {
        self.jobs
            .remove(slot)
            .map(|(_, task)| task.abort())
            .is_some()
    }

    pub(super) fn is_running(&self, slot: &Slot) -> bool {
        self.jobs.contains_key(slot)
    }

    pub(super) fn kernels(&self) -> &[PathBuf] {
        self.seen.as_ref().map_or(&[], |seen| &seen.kernels)
    }

    /// After a rename of our own, which the next survey is not to report again.
    pub(super) fn follow_rename(&mut self, from: &Path, to: &Path) {
        for root in &mut self.workspace.roots {
            if crate::store::as_listed(root) == from {
                *root = to.to_owned();
            }
        }
        if let Some(seen) = &mut self.seen {
            seen.inputs.remove(from);
        }
        if self.standing_build == Some(Scope::Kernel(from.to_owned())) {
            self.standing_build = Some(Scope::Kernel(to.to_owned()));
        }
        self.start_survey();
    }

    async fn obey(&mut self, command: Command) {
        match command {
            Command::Open(path) => self.open(path),
            Command::Build(scope) => self.build(scope),
            Command::CancelBuild => {
                self.standing_build = None;
                if self.cancel(&Slot::Build) {
                    (self.listener)(Update::BuildEnded(None));
                }
            }
            Command::Search(snapshot, query) => self.start(Slot::Search, |_, reporter| {
                blocking(move || {
                    queries::search(&snapshot, query)
                        .into_iter()
                        .for_each(|found| reporter.tell(Update::Found(snapshot.version, found)))
                })
            }),
            Command::Follow(snapshot) => self.follow(snapshot),
            Command::Ask(snapshot, query) => self.ask(snapshot, query),
            Command::Prepare(document, target) => self.prepare(document, target),
            Command::Save(snapshot) => self.save(snapshot, None).await,
            Command::SaveAs(snapshot, to) => self.save(snapshot, Some(to)).await,
            Command::Run(ticket, errand) => self.run_errand(ticket, *errand),
            Command::Client(job) => self.start_client(job),
            Command::CancelClient => _ = self.cancel(&Slot::Client),
            Command::Refresh => self.survey_within(Duration::ZERO),
        }
    }

    fn hear(&mut self, number: u64, report: Report) {
        let Some(slot) = self
            .jobs
            .iter()
            .find(|(_, (running, _))| *running == number)
            .map(|(slot, _)| slot.clone())
        else {
            return;
        };
        match report {
            Report::Tell(update) => (self.listener)(update),
            Report::Surveyed(survey) => self.take_in(survey),
            Report::Includes(kernel, includes) => self.add_inputs(&kernel, includes),
            Report::Checked(kernel, checked) => {
                let changed = self.results.insert(kernel, checked);
                self.tell_results(changed);
            }
            Report::Ended => _ = self.jobs.remove(&slot),
        }
    }

    /// A file that is known already keeps its older stamp, so that no change goes unseen.
    fn add_inputs(&mut self, kernel: &Path, includes: Inputs) {
        let Some(inputs) = self
            .seen
            .as_mut()
            .and_then(|seen| seen.inputs.get_mut(kernel))
        else {
            return;
        };
        let known = inputs.len();
        for (path, stamp) in includes {
            if inputs.iter().all(|(other, _)| *other != path) {
                inputs.push((path, stamp));
            }
        }
        if inputs.len() > known {
            // Their folders may need watching.
            self.survey_within(SETTLING_TIME);
        }
    }

    fn tell_results(&self, changed: Vec<(PathBuf, Checked)>) {
        changed
            .into_iter()
            .for_each(|(path, checked)| (self.listener)(Update::Checked(path, checked)));
    }

    pub(super) fn survey_within(&mut self, wait: Duration) {
        let due = Instant::now() + wait;
        self.next_survey = Some(self.next_survey.map_or(due, |planned| planned.min(due)));
    }

    fn start_survey(&mut self) {
        self.next_survey = None;
        let seen = self.seen.clone();
        self.start(Slot::Survey, |workspace, reporter| {
            blocking(move || reporter.send(Report::Surveyed(survey(&workspace, seen.as_ref()))))
        });
    }

    fn fall_back_to_polling(&mut self, error: &notify::Error) {
        self.watch = None;
        (self.listener)(Update::Trouble(format!(
            "cannot watch for changes ({error}); looking every second instead"
        )));
    }

    fn take_in(&mut self, survey: Survey) {
        let Survey {
            kernels,
            names,
            changed,
            with_changed_includes,
            renamed,
            settings_files,
            folders,
            troubles,
            needs_restart,
        } = survey;
        if needs_restart {
            (self.listener)(Update::Trouble(
                "restart to use the new out, embed, toolchain, jobs, theme or poll".into(),
            ));
        }
        let is_first = self.seen.is_none();
        let mut inputs = self.seen.take().map(|seen| seen.inputs).unwrap_or_default();
        for (from, to) in renamed {
            if self.standing_build == Some(Scope::Kernel(from.clone())) {
                self.standing_build = Some(Scope::Kernel(to.clone()));
            }
            (self.listener)(Update::Renamed { from, to });
        }
        let list_changed = names.is_some();
        if let Some(names) = names {
            let present: std::collections::HashSet<&PathBuf> = kernels.iter().collect();
            inputs.retain(|path, _| present.contains(path));
            (self.listener)(Update::Listed(kernels.iter().cloned().zip(names).collect()));
        }
        for (path, stamp) in &changed {
            inputs.insert(path.clone(), vec![(path.clone(), *stamp)]);
            self.cancel(&Slot::Kernel(path.clone()));
        }
        for path in with_changed_includes {
            (self.listener)(Update::IncludesChanged(path));
        }
        let is_changed: std::collections::HashSet<&Path> =
            changed.iter().map(|(path, _)| path.as_path()).collect();
        for queue in [&mut self.unread, &mut self.unchecked] {
            queue.retain(|path| inputs.contains_key(path) && !is_changed.contains(path.as_path()));
            queue.extend(changed.iter().map(|(path, _)| path.clone()));
        }
        let affected = self
            .results
            .retain(|path| inputs.contains_key(path) && !is_changed.contains(path));
        self.tell_results(affected);
        self.seen = Some(Seen {
            kernels,
            inputs,
            settings_files,
        });

        if let Some(open) = self
            .open
            .clone()
            .filter(|open| is_changed.contains(open.as_path()))
        {
            self.open(open);
        }
        match self.standing_build.clone() {
            Some(Scope::All) if list_changed || !changed.is_empty() => self.build(Scope::All),
            Some(Scope::Kernel(path)) if is_changed.contains(path.as_path()) => {
                self.build(Scope::Kernel(path))
            }
            _ => {}
        }
        match self.watch.as_mut().map(|watch| watch.set_folders(folders)) {
            Some(Ok(true)) => self.survey_within(SETTLING_TIME),
            Some(Err(error)) => self.fall_back_to_polling(&error),
            _ => {}
        }
        if self.watch.is_none() {
            self.survey_within(POLL_INTERVAL);
        }
        troubles
            .into_iter()
            .filter(|_| is_first)
            .for_each(|trouble| (self.listener)(Update::Trouble(trouble)));
    }

    pub(super) fn open(&mut self, path: PathBuf) {
        self.open = Some(path.clone());
        self.start(Slot::Open, |workspace, reporter| async move {
            let loaded = workspace.driver.load(&path).await;
            reporter.tell(Update::Opened(Arc::new(
                blocking(move || Document::new(loaded, None)).await,
            )));
        });
    }

    fn build(&mut self, scope: Scope) {
        self.standing_build = Some(scope.clone());
        let kernels = match (&scope, &self.seen) {
            (Scope::Kernel(path), _) => vec![path.clone()],
            (Scope::All, Some(seen)) => seen.kernels.clone(),
            (Scope::All, None) => return,
        };
        let request = BuildRequest {
            kernels,
            out: self.workspace.out_folder(),
            alone: scope != Scope::All,
            retarget: Vec::new(),
        };
        (self.listener)(Update::BuildStarted(scope));
        self.start(Slot::Build, |workspace, reporter| async move {
            let built = workspace.driver.build(request, reporter.observer()).await;
            reporter.tell(Update::BuildEnded(built.as_ref().ok().cloned()));
            if let Err(error) = built {
                reporter.tell(Update::Trouble(format!("{error:#}")));
            }
        });
    }

    fn start_waiting_kernels(&mut self) {
        let running = |session: &Self| {
            session
                .jobs
                .keys()
                .filter(|slot| matches!(slot, Slot::Kernel(_)))
                .count()
        };
        let limit = self.workspace.settings().jobs;
        // One more for the open kernel, so that it need not wait behind the others.
        if let Some(open) = self
            .open
            .clone()
            .filter(|open| running(self) <= limit && self.unchecked.contains(open))
        {
            self.unread.retain(|path| *path != open);
            self.unchecked.retain(|path| *path != open);
            self.start_kernel(open, true);
        }
        while running(self) < limit {
            let is_idle = |path: &PathBuf| !self.jobs.contains_key(&Slot::Kernel(path.clone()));
            // A build is doing the same work, and leaves it in the cache.
            let may_check = !self.jobs.contains_key(&Slot::Build);
            match self.unread.pop_front() {
                Some(path) => self.start_kernel(path, false),
                None => match self
                    .unchecked
                    .pop_front_if(|path| may_check && is_idle(path))
                {
                    Some(path) => self.start_kernel(path, true),
                    None => break,
                },
            }
        }
    }

    fn start_kernel(&mut self, path: PathBuf, check: bool) {
        self.start(
            Slot::Kernel(path.clone()),
            |workspace, reporter| async move {
                let driver = &workspace.driver;
                let loaded = driver.load(&path).await;
                reporter.tell(Update::Summarized(Summary::of(&loaded)));
                if check {
                    reporter.tell(Update::Checking(path.clone()));
                    if let Ok(results) = crate::driver::results_of(&path) {
                        reporter.tell(Update::Measured {
                            kernel: path.clone(),
                            results: results.into(),
                            is_new: false,
                        });
                    }
                    if let Some(target) = loaded.targets.first()
                        && let Some(toolchain) =
                            driver.toolchains.for_target(&target.as_checked()).await
                    {
                        reporter.tell(Update::Toolchain(toolchain.label.clone()));
                    }
                    let checked = driver.check_and_link(&loaded, &reporter.observer()).await;
                    reporter.watch_includes(&path, checked.included.clone());
                    reporter.send(Report::Checked(path, checked));
                }
            },
        );
    }
}
