//! Keeps a copy of each unsaved text, and finds those that an earlier run left.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Instant;

use super::{Listener, Update};
use crate::jobs::blocking;
use crate::settings::state_dir;
use crate::store::describe;
use crate::store::recovery::{self, RecoveryFolder, whole_path};
use crate::text::Page;
use crate::workspace::{Document, Snapshot, Workspace};

pub enum Order {
    Keep(Snapshot),
    Forget(PathBuf),
    /// A record of an earlier run, by its file.
    Discard(PathBuf),
}

/// Dropping it waits until all is written.
pub struct Keeper(Option<(mpsc::Sender<Order>, JoinHandle<()>)>);

fn shelves() -> io::Result<PathBuf> {
    Ok(state_dir()
        .ok_or_else(|| io::Error::other("there is no home folder"))?
        .join("unsaved"))
}

impl Keeper {
    pub fn start(listener: Listener) -> Self {
        let (sender, orders) = mpsc::channel();
        Self(Some((
            sender,
            std::thread::spawn(move || serve(&orders, &listener)),
        )))
    }

    pub fn order(&self, order: Order) {
        if let Some((sender, _)) = &self.0 {
            let _ = sender.send(order);
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self
            .0
            .take()
            .map(|(_, thread)| thread)
            .map(JoinHandle::join);
    }
}

fn serve(orders: &mpsc::Receiver<Order>, listener: &Listener) {
    let (mut shelf, mut has_failed) = (None, false);
    while let Ok(first) = orders.recv() {
        let (mut newest, mut discarded, started) = (HashMap::new(), Vec::new(), Instant::now());
        for order in std::iter::once(first).chain(orders.try_iter()) {
            match order {
                Order::Keep(snapshot) => {
                    _ = newest.insert(
                        snapshot.path.clone(),
                        Some(snapshot).filter(|kept| kept.is_modified),
                    )
                }
                Order::Forget(path) => _ = newest.insert(path, None),
                Order::Discard(file) => discarded.push(file),
            }
        }
        match newest
            .iter()
            .try_for_each(|(path, snapshot)| write(&mut shelf, path, snapshot.as_ref()))
        {
            // Only now, since a restored text must be in one place or the other.
            Ok(()) => discarded.iter().for_each(|file| recovery::discard(file)),
            Err(_) if std::mem::replace(&mut has_failed, true) => {}
            Err(error) => listener(Update::Trouble(format!(
                "unsaved edits will not outlive a kill: {}; set WAVEBENCH_STATE_DIR",
                describe(&error)
            ))),
        }
        // A text of megabytes is not written again for each key.
        std::thread::sleep((started.elapsed() * 20).min(std::time::Duration::from_millis(250)));
    }
}

fn write(
    shelf: &mut Option<RecoveryFolder>,
    path: &Path,
    snapshot: Option<&Snapshot>,
) -> io::Result<()> {
    match (&shelf, snapshot) {
        (Some(shelf), Some(snapshot)) => {
            return shelf.put(path, snapshot.base, &snapshot.text.text());
        }
        (Some(shelf), None) => shelf.remove(path),
        (None, Some(_)) => {
            *shelf = Some(RecoveryFolder::create(&shelves()?)?);
            return write(shelf, path, snapshot);
        }
        (None, None) => {}
    }
    Ok(())
}

/// Unsaved text from an earlier run.
#[derive(Debug)]
pub struct Recovered {
    pub file: PathBuf,
    pub on_disk: Arc<Document>,
    pub text: String,
    pub is_outdated: bool,
    pub difference: Page,
}

/// Those about the kernels under the workspace's paths, whether or not they still exist.
pub async fn recovered(workspace: &Workspace) -> Vec<Update> {
    let mut updates = Vec::new();
    for record in blocking(|| {
        shelves()
            .map(|folder| recovery::abandoned(&folder))
            .unwrap_or_default()
    })
    .await
    {
        let record = match record {
            Ok(record) => record,
            Err(file) => {
                updates.push(Update::Trouble(format!(
                    "{} holds unsaved text that this wavebench cannot read",
                    file.display()
                )));
                continue;
            }
        };
        let below = |root: &PathBuf| match root.is_dir() {
            true => Some(root.join(record.kernel.strip_prefix(root.canonicalize().ok()?).ok()?)),
            false => (whole_path(root) == record.kernel).then(|| root.clone()),
        };
        let Some(path) = workspace.roots.iter().find_map(below) else {
            continue;
        };
        let loaded = workspace.driver.load(&crate::store::as_listed(&path)).await;
        let offer = blocking(move || {
            let mut difference = Page::default();
            difference.add_difference(loaded.kernel.text(), &record.text);
            if loaded.kernel.text() == record.text {
                recovery::discard(&record.file);
                return None;
            }
            let (is_outdated, on_disk) = (
                loaded.hash.hex() != record.base,
                Arc::new(Document::new(loaded, None)),
            );
            Some(Update::Recovered(Recovered {
                file: record.file,
                on_disk,
                text: record.text,
                is_outdated,
                difference,
            }))
        });
        updates.extend(offer.await);
    }
    updates
}
