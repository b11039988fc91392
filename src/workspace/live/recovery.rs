//! Keeps a copy of each unsaved text on disk, and finds the copies that an earlier run left.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::jobs::Reporter;
use super::{Listener, Update};
use crate::driver::Loaded;
use crate::jobs::blocking;
use crate::settings::state_dir;
use crate::store::recovery::{self, Record, RecoveryFolder, whole_path};
use crate::store::{as_listed, describe};
use crate::text::Page;
use crate::workspace::{Parsed, Snapshot, Workspace};

/// The writer rests this many times as long as it wrote, so that a text of megabytes is not
/// written again for each key.
const REST_FACTOR: u32 = 20;
const LONGEST_REST: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub enum RecoveryOrder {
    Keep(Snapshot),
    /// Removes the copy of the kernel with this path.
    Forget(PathBuf),
    /// Removes a record of an earlier run.
    Discard(PathBuf),
}

/// Unsaved text from an earlier run.
#[derive(Debug)]
pub struct Recovered {
    /// The file that holds the text.
    pub record: PathBuf,
    pub on_disk: Arc<Parsed>,
    pub text: String,
    /// The kernel's file has changed since the text was made from it.
    pub is_outdated: bool,
    pub difference: Page,
}

/// Dropping it waits until all is written.
pub(super) struct RecoveryWriter {
    orders: Option<mpsc::Sender<RecoveryOrder>>,
    thread: Option<JoinHandle<()>>,
}

impl RecoveryWriter {
    pub fn start(listener: Listener) -> Self {
        let (sender, orders) = mpsc::channel();
        Self {
            orders: Some(sender),
            thread: Some(std::thread::spawn(move || serve(&orders, &listener))),
        }
    }

    pub fn send(&self, order: RecoveryOrder) {
        if let Some(orders) = &self.orders {
            let _ = orders.send(order);
        }
    }
}

impl Drop for RecoveryWriter {
    fn drop(&mut self) {
        // The thread ends once the channel is closed and empty.
        self.orders = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn folder_of_all_runs() -> io::Result<PathBuf> {
    let state = state_dir().ok_or_else(|| io::Error::other("there is no home folder"))?;
    Ok(state.join("unsaved"))
}

fn serve(orders: &mpsc::Receiver<RecoveryOrder>, listener: &Listener) {
    let mut folder = None;
    let mut has_warned = false;
    while let Ok(first) = orders.recv() {
        let started = Instant::now();
        let waiting = std::iter::once(first).chain(orders.try_iter());
        if let Err(error) = carry_out(waiting, &mut folder)
            && !has_warned
        {
            has_warned = true;
            listener(Update::Trouble(format!(
                "unsaved edits will not outlive a kill: {}; set WAVEBENCH_STATE_DIR",
                describe(&error)
            )));
        }
        std::thread::sleep(LONGEST_REST.min(started.elapsed() * REST_FACTOR));
    }
}

/// Only the newest order for each kernel counts. This run's folder is made when it is first needed.
fn carry_out(
    orders: impl Iterator<Item = RecoveryOrder>,
    folder: &mut Option<RecoveryFolder>,
) -> io::Result<()> {
    let mut newest = HashMap::new();
    let mut discarded = Vec::new();
    for order in orders {
        match order {
            RecoveryOrder::Keep(snapshot) => {
                _ = newest.insert(snapshot.path.clone(), Some(snapshot))
            }
            RecoveryOrder::Forget(path) => _ = newest.insert(path, None),
            RecoveryOrder::Discard(record) => discarded.push(record),
        }
    }
    if folder.is_none() && newest.values().any(Option::is_some) {
        *folder = Some(RecoveryFolder::create(&folder_of_all_runs()?)?);
    }
    if let Some(folder) = folder {
        for (path, snapshot) in newest {
            match snapshot {
                Some(snapshot) => folder.put(&path, snapshot.base, &snapshot.text.text())?,
                None => folder.remove(&path),
            }
        }
    }
    // Old records go last, since a restored text must be in one place or the other.
    for record in discarded {
        recovery::discard(&record);
    }
    Ok(())
}

/// Reports the records about kernels under the workspace's paths, whether or not those still exist.
pub(super) async fn offer_abandoned(workspace: Workspace, reporter: Reporter) {
    let Ok(folder) = folder_of_all_runs() else {
        return;
    };
    for record in blocking(move || recovery::abandoned(&folder)).await {
        let record = match record {
            Ok(record) => record,
            Err(file) => {
                let file = file.display();
                let text = format!("{file} holds unsaved text that this wavebench cannot read");
                reporter.update(Update::Trouble(text));
                continue;
            }
        };
        let mut roots = workspace.roots.iter();
        let Some(path) = roots.find_map(|root| path_under(root, &record.kernel)) else {
            continue;
        };
        let loaded = workspace.driver.load(&as_listed(&path)).await;
        if let Some(recovered) = blocking(move || compare_with_file(record, loaded)).await {
            reporter.update(Update::Recovered(recovered.into()));
        }
    }
}

/// The absolute path `kernel` as the list names it, if it is `root` or lies under it.
fn path_under(root: &Path, kernel: &Path) -> Option<PathBuf> {
    if !root.is_dir() {
        return (whole_path(root) == kernel).then(|| root.to_owned());
    }
    let within = kernel.strip_prefix(root.canonicalize().ok()?).ok()?;
    Some(root.join(within))
}

/// A record that holds the file's own text is not worth offering, and is removed.
fn compare_with_file(record: Record, loaded: Arc<Loaded>) -> Option<Recovered> {
    if loaded.kernel.text() == record.text {
        recovery::discard(&record.file);
        return None;
    }
    let mut difference = Page::default();
    difference.add_difference(loaded.kernel.text(), &record.text);
    Some(Recovered {
        record: record.file,
        is_outdated: loaded.hash.hex() != record.base,
        on_disk: Arc::new(Parsed::new(loaded)),
        text: record.text,
        difference,
    })
}
