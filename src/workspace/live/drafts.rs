//! The session's work on unsaved text: first what takes milliseconds, and the rest once the typing pauses.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::session::{Session, Slot};
use super::{Query, Update, queries};
use crate::driver::Loaded;
use crate::ide::{Index, MachineCode};
use crate::isa::Target;
use crate::jobs::{blocking, urgently};
use crate::store::{self, Key, SaveError};
use crate::workspace::{Document, Insight, Snapshot};

const PAUSE: Duration = Duration::from_millis(120);
/// More edited lines than this are no quicker than the whole run.
const MAX_VERDICT_LINES: usize = 2000;

async fn index(loaded: Arc<Loaded>) -> Insight {
    let index = blocking(move || Index::new(&loaded.kernel.source, &loaded.includes.sources)).await;
    Insight::Indexed(index.into())
}

impl Session {
    pub(super) fn follow(&mut self, snapshot: Snapshot) {
        self.cancel(&Slot::Study);
        self.next_glance = Some(snapshot);
    }

    /// A glance is never cancelled, which would cost its warm worker. The newest text waits for it.
    pub(super) fn start_waiting_draft(&mut self) {
        if self.is_running(&Slot::Glance) {
            return;
        }
        let Some(snapshot) = self.next_glance.take() else {
            return;
        };
        let (path, version, mut has_code) =
            (snapshot.path.clone(), snapshot.version, snapshot.has_code);
        let told = move |insight: Insight| Update::Insight(path.clone(), version, insight);
        let (glanced, glance) = tokio::sync::oneshot::channel::<Arc<Document>>();
        let tell = told.clone();
        self.start(Slot::Glance, |workspace, reporter| async move {
            let (
                driver,
                Snapshot {
                    path,
                    text,
                    edited,
                    document,
                    ..
                },
            ) = (workspace.driver.clone(), snapshot);
            let read = move || {
                Arc::new(Document::new(
                    driver.load_text(&path, text.text()),
                    Some(text),
                ))
            };
            let document = urgently(move || document.unwrap_or_else(read)).await;
            reporter.tell(tell(Insight::Read(document.clone())));
            let in_config = |line: &usize| {
                document
                    .config_lines
                    .iter()
                    .any(|lines| lines.contains(line))
            };
            let lines = edited
                .iter()
                .cloned()
                .flatten()
                .take(MAX_VERDICT_LINES + 1)
                .filter(|line| !in_config(line))
                .count();
            let verdict = match lines {
                1..=MAX_VERDICT_LINES => {
                    workspace
                        .driver
                        .check_lines(&document.loaded, &edited)
                        .await
                }
                _ => Vec::new(),
            };
            reporter.tell(tell(Insight::Verdict(verdict)));
            let _ = glanced.send(document);
        });
        self.start(Slot::Study, |workspace, reporter| async move {
            let Ok(document) = glance.await else { return };
            tokio::time::sleep(PAUSE).await;
            let driver = &workspace.driver;
            let mut loaded = document.loaded.clone();
            reporter.tell(told(index(loaded.clone()).await));
            if has_code.is_none() {
                let checked = driver.check_and_link(&loaded, &reporter.observer()).await;
                has_code = Some(checked.code_bytes.is_some());
                reporter.watch_includes(loaded.path(), checked.included.clone());
                reporter.tell(told(Insight::Checked(checked.without(&loaded.diagnostics))));
            }

            let mut code = None;
            if has_code == Some(true)
                && let Ok((decoded, as_assembled)) = driver.decode_kernel(&loaded).await
            {
                loaded = as_assembled;
                // The first index knew only the included files that the text spells out.
                if !loaded.includes.sources.is_empty() {
                    reporter.tell(told(index(loaded.clone()).await));
                }
                code = blocking(move || MachineCode::new(decoded).map(Arc::new)).await;
            }
            let analysed = code.clone();
            let analyse = move || {
                loaded
                    .analyze(loaded.targets.first()?, &analysed?.decoded)
                    .into_iter()
                    .next()
            };
            if let Some(analysis) = blocking(analyse).await {
                reporter.tell(told(Insight::Analysed(analysis.into())));
            }
            reporter.tell(told(Insight::Decoded(code)));
        });
    }

    pub(super) fn ask(&mut self, snapshot: Snapshot, query: Query) {
        self.start(Slot::Query, |workspace, reporter| {
            blocking(move || {
                let (path, version) = (snapshot.path.clone(), snapshot.version);
                reporter.tell(Update::Replied(
                    path,
                    version,
                    queries::reply(&workspace.driver, snapshot, query),
                ));
            })
        });
    }

    /// Makes the first keystroke as quick as the others.
    pub(super) fn prepare(&mut self, document: Arc<Document>, target: Target) {
        self.start(Slot::Prepare, |workspace, reporter| async move {
            workspace.driver.check_lines(&document.loaded, &[]).await;
            let mnemonics = workspace.driver.mnemonics(&target).await;
            reporter.tell(Update::Mnemonics(target, mnemonics));
        });
    }

    /// The session waits for it, so that it never reports our own write as another's, nor a renamed file as gone.
    pub(super) async fn save(&mut self, snapshot: Snapshot, new_path: Option<PathBuf>) {
        let path = snapshot.path.clone();
        let version = snapshot.version;
        let was_opening = self.cancel(&Slot::Open);
        let destination = new_path.clone();
        let saved = blocking(move || write(&snapshot, destination.as_deref())).await;
        match (saved, new_path) {
            (Ok(revision), Some(to)) => {
                (self.listener)(Update::SavedAs {
                    from: path.clone(),
                    to: to.clone(),
                    version,
                    revision,
                });
                self.follow_rename(&path, &to);
            }
            (saved, _) => (self.listener)(Update::Saved(path, version, saved)),
        }
        if was_opening && let Some(open) = self.open.clone() {
            self.open(open);
        }
        self.survey_within(Duration::ZERO);
    }
}

/// Returns the hash of what was written.
fn write(snapshot: &Snapshot, new_path: Option<&Path>) -> Result<Key, SaveError> {
    let text = snapshot.text.text();
    match new_path {
        Some(to) => store::save_as(&snapshot.path, to, snapshot.base, text.as_bytes())?,
        None => store::save(&snapshot.path, Some(snapshot.base), text.as_bytes())?,
    }
    Ok(Key::of_bytes(text.as_bytes()))
}
