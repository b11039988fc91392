//! A workspace that keeps itself up to date. It follows the disk, checks what has changed, and
//! answers requests. A front sends it [`Command`]s and gets [`Update`]s.

mod builds;
mod client;
mod drafts;
mod editor_views;
mod folder;
mod jobs;
mod launching;
mod recovery;
mod replace;
mod requests;
mod rescan;
mod scheduling;
mod search;
mod session;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::mpsc;

pub use builds::Scope;
pub use client::{ClientEnd, ClientJob};
pub use drafts::Saved;
pub use launching::{KernelFile, LaunchRequest};
pub use recovery::{Recovered, RecoveryOrder};
pub use replace::Replacement;
pub use requests::{Answer, Request, RequestError, RequestId};
pub use scheduling::Against;
pub use search::{Matches, pattern_of};

use super::{DocumentId, DraftResult, Parsed, Runtime, ShortName, Snapshot, Version, Workspace};
use crate::driver::{BuildReport, Checked, Event, RunResults, Summary};
use recovery::RecoveryWriter;
use session::{Message, Session};

#[derive(Clone, Debug)]
pub enum Command {
    /// Reads a kernel, now and whenever its file changes, and checks it before the others.
    Open(PathBuf),
    Close(PathBuf),
    /// Lists a kernel that was just written, even if the paths that were given do not hold it.
    Add(PathBuf),
    /// Takes an `Add` back.
    Remove(PathBuf),
    /// Finds out all about a document's text, in place of its earlier one.
    Check(Snapshot),
    CancelCheck(DocumentId),
    /// If `path` is not the snapshot's, the file is renamed in the same step.
    Save {
        snapshot: Snapshot,
        path: PathBuf,
    },
    /// This is carried out even if the program ends right after it.
    Recovery(RecoveryOrder),
    /// Exactly one [`Update::Answered`] with this id follows.
    Request(RequestId, Box<Request>),
    Cancel(RequestId),
    /// Replaces the running build. It runs again whenever one of its files changes.
    Build(Scope),
    CancelBuild,
    Client(ClientJob),
    CancelClient,
    /// Looks at the disk now.
    Rescan,
}

#[derive(Debug)]
pub enum Update {
    /// These are all the kernels, in name order.
    Listed(Vec<(PathBuf, ShortName)>),
    Renamed {
        from: PathBuf,
        to: PathBuf,
    },
    /// The file was read and its config validated. Earlier results for it no longer hold.
    Summarized(Summary),
    /// A file that this kernel or its unsaved text includes has changed.
    IncludesChanged(PathBuf),
    Checking(PathBuf),
    Checked(PathBuf, Checked),
    /// The last run of a kernel, which may be from long ago.
    LastRun(PathBuf, Box<RunResults>),
    /// The label of the toolchain that checked the last kernel.
    Toolchain(String),
    Opened(Arc<Parsed>),
    Draft {
        document: DocumentId,
        version: Version,
        result: DraftResult,
    },
    Saved(Saved),
    Recovered(Arc<Recovered>),
    Answered(RequestId, Result<Answer, RequestError>),
    BuildStarted(Scope),
    Progress(Event),
    /// A build that was cancelled, or could not start, has no report.
    BuildEnded(Option<BuildReport>),
    ClientLine(String),
    ClientEnded(ClientEnd),
    /// Something went wrong that belongs to no command.
    Trouble(String),
}

pub type Listener = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Live {
    session: mpsc::UnboundedSender<Message>,
    recovery: RecoveryWriter,
}

impl Live {
    /// Returns at once. `listener` is called from other threads.
    pub fn start(workspace: Workspace, runtime: &Runtime, listener: Listener) -> Self {
        crate::jobs::put_keys_first();
        let (sender, messages) = mpsc::unbounded_channel();
        let session = Session::new(workspace, listener.clone(), sender.clone());
        runtime.handle().spawn(session.run(messages));
        Self {
            session: sender,
            recovery: RecoveryWriter::start(listener),
        }
    }

    pub fn send(&self, command: Command) {
        match command {
            Command::Recovery(order) => self.recovery.send(order),
            command => _ = self.session.send(Message::Command(command)),
        }
    }
}
