//! Checks and saves the text of documents. A quick check takes milliseconds and follows each key.
//! The full check follows once the typing pauses, and then the test.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::Update;
use super::jobs::{JobKey, Reporter};
use super::session::Session;
use crate::driver::{Driver, Loaded};
use crate::ide::{Index, MachineCode};
use crate::jobs::{blocking, urgently};
use crate::store::{self, Key, SaveError};
use crate::workspace::{DocumentId, DraftResult, Parsed, Snapshot, Version};

const TYPING_PAUSE: Duration = Duration::from_millis(120);
/// More edited lines than this are no quicker to check than the whole file.
const MAX_QUICK_LINES: usize = 2000;

/// How a save ended.
#[derive(Debug)]
pub struct Saved {
    pub document: DocumentId,
    pub version: Version,
    /// The file that was to be written. It is a new one if the save was to rename the kernel.
    pub path: PathBuf,
    /// The hash of what was written.
    pub result: Result<Key, SaveError>,
}

/// A check of one version of a document.
struct DraftCheck {
    driver: Arc<Driver>,
    reporter: Reporter,
    snapshot: Arc<Snapshot>,
}

fn is_worth_checking_alone(edited: &[Range<usize>], parsed: &Parsed) -> bool {
    let is_config = |line: &usize| parsed.config_lines.iter().any(|lines| lines.contains(line));
    let assembly_lines = edited
        .iter()
        .cloned()
        .flatten()
        .filter(|line| !is_config(line));
    let count = assembly_lines.take(MAX_QUICK_LINES + 1).count();
    (1..=MAX_QUICK_LINES).contains(&count)
}

impl DraftCheck {
    fn report(&self, result: DraftResult) {
        self.reporter.update(Update::Draft {
            document: self.snapshot.document,
            version: self.snapshot.version,
            result,
        });
    }

    async fn run_quick(self, done: oneshot::Sender<Arc<Loaded>>) {
        let snapshot = self.snapshot.clone();
        let driver = self.driver.clone();
        let parsed = urgently(move || snapshot.parse(&driver)).await;
        self.report(DraftResult::Parsed(parsed.clone()));

        let edited = &self.snapshot.edited;
        let mut found = Vec::new();
        if is_worth_checking_alone(edited, &parsed) {
            found = self.driver.check_lines(&parsed.loaded, edited).await;
        }
        self.report(DraftResult::LinesChecked(found));
        let _ = done.send(parsed.loaded.clone());
    }

    async fn run_full(self, quick_check: oneshot::Receiver<Arc<Loaded>>) {
        let Ok(loaded) = quick_check.await else {
            return;
        };
        tokio::time::sleep(TYPING_PAUSE).await;
        self.index(loaded.clone()).await;
        let has_code = match self.snapshot.has_code {
            Some(known) => known,
            None => self.check(&loaded).await,
        };
        let code = if has_code {
            self.decode_and_analyze(&loaded).await
        } else {
            None
        };
        let can_run = code.is_some();
        self.report(DraftResult::Finished(code));
        if can_run && let Some(verdict) = self.driver.test(&loaded).await.into_iter().next() {
            self.report(DraftResult::Tested(verdict.into()));
        }
    }

    async fn index(&self, loaded: Arc<Loaded>) {
        let index =
            blocking(move || Index::new(&loaded.kernel.source, &loaded.includes.sources)).await;
        self.report(DraftResult::Indexed(index.into()));
    }

    /// Returns whether the text assembles.
    async fn check(&self, loaded: &Arc<Loaded>) -> bool {
        let observer = self.reporter.observer();
        let checked = self.driver.check_and_link(loaded, &observer).await;
        let has_code = checked.code_bytes.is_some();
        self.reporter
            .watch_includes(loaded.path(), checked.included.clone());
        self.report(DraftResult::Checked(checked.without(&loaded.diagnostics)));
        has_code
    }

    async fn decode_and_analyze(&self, loaded: &Arc<Loaded>) -> Option<Arc<MachineCode>> {
        let (decoded, loaded) = self.driver.decode_kernel(loaded).await.ok()?;
        // The first index knew only the included files that the text spells out.
        if !loaded.includes.sources.is_empty() {
            self.index(loaded.clone()).await;
        }
        let code = Arc::new(blocking(move || MachineCode::new(decoded)).await?);
        let shared = code.clone();
        let analyze = move || {
            let analyses = loaded.analyze(loaded.targets.first()?, &shared.decoded);
            analyses.into_iter().next()
        };
        if let Some(analysis) = blocking(analyze).await {
            self.report(DraftResult::Analyzed(analysis.into()));
        }
        Some(code)
    }
}

impl Session {
    /// A quick check is never cancelled, since that would cost its warm assembler. The newest text
    /// waits for it.
    pub fn check_draft(&mut self, snapshot: Snapshot) {
        self.cancel_draft_check(snapshot.document);
        self.waiting_drafts.insert(snapshot.document, snapshot);
    }

    pub fn cancel_draft_check(&mut self, document: DocumentId) {
        self.jobs.cancel(&JobKey::FullCheck(document));
        self.waiting_drafts.remove(&document);
    }

    pub fn start_waiting_drafts(&mut self) {
        for (document, snapshot) in std::mem::take(&mut self.waiting_drafts) {
            if self.jobs.is_running(&JobKey::QuickCheck(document)) {
                self.waiting_drafts.insert(document, snapshot);
                continue;
            }
            let snapshot = Arc::new(snapshot);
            let check = |reporter| DraftCheck {
                driver: self.workspace.driver.clone(),
                reporter,
                snapshot: snapshot.clone(),
            };
            let (done, quick_check) = oneshot::channel();
            self.jobs.start(JobKey::QuickCheck(document), |reporter| {
                check(reporter).run_quick(done)
            });
            self.jobs.start(JobKey::FullCheck(document), |reporter| {
                check(reporter).run_full(quick_check)
            });
        }
    }

    /// The session waits for a save, so that it never reports our own write as another's, nor a
    /// renamed file as gone.
    pub async fn save(&mut self, snapshot: Snapshot, path: PathBuf) {
        let old_path = snapshot.path.clone();
        let was_opening = self.jobs.cancel(&JobKey::Open(old_path.clone()));
        let saved = blocking(move || Saved {
            document: snapshot.document,
            version: snapshot.version,
            result: write(&snapshot, &path),
            path,
        })
        .await;
        if saved.result.is_ok() && saved.path != old_path {
            self.follow_rename(&old_path, &saved.path);
        } else if was_opening {
            self.open(old_path);
        }
        self.update(Update::Saved(saved));
        self.rescan_within(Duration::ZERO);
    }
}

/// Returns the hash of what was written.
fn write(snapshot: &Snapshot, path: &Path) -> Result<Key, SaveError> {
    let text = snapshot.text.text();
    if path == snapshot.path {
        store::save(path, Some(snapshot.base), text.as_bytes())?;
    } else {
        store::save_as(&snapshot.path, path, snapshot.base, text.as_bytes())?;
    }
    Ok(Key::of_bytes(text.as_bytes()))
}
