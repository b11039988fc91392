//! Checks and saves the text of documents. A quick check takes milliseconds and follows each key.
//! The code's findings and the analysis come next, by a shortcut. The full check follows once the
//! typing pauses, and then the test.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::Update;
use super::jobs::{JobKey, Reporter};
use super::session::Session;
use crate::diagnostic::Diagnostic;
use crate::driver::{Assembly, Driver, Loaded, Prepared, Shortcut};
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

/// What the quick check hands to the full one.
struct QuickResult {
    loaded: Arc<Loaded>,
    /// This is there if the shortcut is worth trying.
    preparing: Option<JoinHandle<Option<Prepared>>>,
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

    async fn run_quick(self, done: oneshot::Sender<QuickResult>) {
        let snapshot = self.snapshot.clone();
        let driver = self.driver.clone();
        let parsed = urgently(move || snapshot.parse(&driver)).await;
        self.report(DraftResult::Parsed(parsed.clone()));

        let mut preparing = None;
        if let Some(shortcut) = self.snapshot.shortcut.clone()
            && self.snapshot.has_code.is_none()
        {
            let loaded = parsed.loaded.clone();
            preparing = Some(tokio::spawn(blocking(move || shortcut.prepare(loaded))));
        }
        let edited = &self.snapshot.edited;
        let mut found = Vec::new();
        if is_worth_checking_alone(edited, &parsed) {
            found = self.driver.check_lines(&parsed.loaded, edited).await;
        }
        if found.iter().any(Diagnostic::is_error) {
            preparing = None;
        }
        self.report(DraftResult::LinesChecked(found));
        let loaded = parsed.loaded.clone();
        let _ = done.send(QuickResult { loaded, preparing });
    }

    async fn run_full(self, quick_check: oneshot::Receiver<QuickResult>) {
        let Ok(QuickResult { loaded, preparing }) = quick_check.await else {
            return;
        };
        let mut early = None;
        if let Some(preparing) = preparing
            && let Ok(Some(prepared)) = preparing.await
        {
            early = self.check_by_shortcut(prepared).await;
        }
        tokio::time::sleep(TYPING_PAUSE).await;
        self.index(loaded.clone()).await;
        let has_code = match self.snapshot.has_code {
            Some(known) => known,
            None => self.check(&loaded).await,
        };
        let code = if has_code {
            self.decode_and_analyze(&loaded, early).await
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

    async fn check_by_shortcut(&self, prepared: Prepared) -> Option<Assembly> {
        let driver = self.driver.clone();
        // A task of its own outlasts the next key, which would otherwise cost the warm assembler.
        let assembling = tokio::spawn(async move { driver.assemble_prepared(prepared).await });
        let assembly = assembling.await.ok()??;
        self.report(DraftResult::Assembled(assembly.clone()));
        let check = async { self.report(DraftResult::CodeChecked(assembly.code_findings().await)) };
        tokio::join!(check, self.analyze(assembly.clone()));
        Some(assembly)
    }

    async fn analyze(&self, Assembly { loaded, decoded }: Assembly) {
        let analyses = blocking(move || loaded.analyze(&loaded.targets[0], &decoded)).await;
        if let Some(analysis) = analyses.into_iter().next() {
            self.report(DraftResult::Analyzed(analysis.into()));
        }
    }

    /// `early` is what the shortcut gave, whose analysis has been reported.
    async fn decode_and_analyze(
        &self,
        loaded: &Arc<Loaded>,
        early: Option<Assembly>,
    ) -> Option<Arc<MachineCode>> {
        let assembly = match early {
            Some(early) if self.driver.confirms(&early).await => early,
            _ => {
                let assembly = self.driver.assembly_of(loaded).await.ok()?;
                self.report(DraftResult::Assembled(assembly.clone()));
                self.analyze(assembly.clone()).await;
                assembly
            }
        };
        // The first index knew only the included files that the text spells out.
        if !assembly.loaded.includes.sources.is_empty() {
            self.index(assembly.loaded.clone()).await;
        }
        let decoded = assembly.decoded.clone();
        let (shortcut, code) = tokio::join!(
            blocking(move || Shortcut::new(&assembly)),
            blocking(move || MachineCode::new(decoded)),
        );
        self.report(DraftResult::Shortcut(shortcut.map(Arc::new)));
        code.map(Arc::new)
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
