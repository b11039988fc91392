//! A workspace that keeps itself up to date: it follows the disk, checks what changed and builds on request.

mod client;
mod drafts;
mod errands;
mod keeper;
mod queries;
mod session;
mod survey;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::mpsc;

pub use client::ClientJob;
pub use errands::{Delivery, Errand, Kind as ErrandKind};
pub use keeper::{Order as Recovery, Recovered};
pub use queries::{Matches, Query, Reply, pattern_of};

use super::{Document, Insight, Runtime, ShortName, Snapshot, Version, Workspace};
use crate::driver::{BuildReport, Checked, Event, RunResults, Summary};
use crate::isa::Target;
use crate::store::Key as Revision;
pub use crate::store::SaveError;
use keeper::Keeper;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One kernel, into a code object of its own.
    Kernel(PathBuf),
    All,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// Loads a kernel for showing, and checks it before the others.
    Open(PathBuf),
    /// Replaces the build that is running. The same build runs again whenever one of its files changes.
    Build(Scope),
    CancelBuild,
    Client(ClientJob),
    CancelClient,
    /// Finds the lines that match.
    Search(Snapshot, String),
    /// Finds out all about a draft, in place of the one before.
    Follow(Snapshot),
    Ask(Snapshot, Query),
    /// Typing is about to start.
    Prepare(Arc<Document>, Target),
    Save(Snapshot),
    /// Saves the text and renames its file, as one step.
    SaveAs(Snapshot, PathBuf),
    /// Its number comes back with the result.
    Run(u64, Box<Errand>),
    /// Looks at the disk now.
    Refresh,
}

#[derive(Debug)]
pub enum Update {
    /// Every kernel, in name order.
    Listed(Vec<(PathBuf, ShortName)>),
    Renamed {
        from: PathBuf,
        to: PathBuf,
    },
    /// The file was read, perhaps again, and its config validated. Earlier results for it no longer hold.
    Summarized(Summary),
    /// A file that this kernel or its unsaved text includes has changed.
    IncludesChanged(PathBuf),
    Checking(PathBuf),
    Checked(PathBuf, Checked),
    Opened(Arc<Document>),
    Found(Version, Matches),
    Insight(PathBuf, Version, Insight),
    Replied(PathBuf, Version, Reply),
    Mnemonics(Target, Vec<String>),
    Saved(PathBuf, Version, Result<Revision, SaveError>),
    SavedAs {
        from: PathBuf,
        to: PathBuf,
        version: Version,
        revision: Revision,
    },
    Delivered(ErrandKind, u64, Result<Delivery, String>),
    Recovered(Recovered),
    Toolchain(String),
    BuildStarted(Scope),
    Progress(Event),
    /// Without a report it was cancelled, or could not start.
    BuildEnded(Option<BuildReport>),
    ClientLine(String),
    ClientEnded(Result<String, String>),
    /// The last run of a kernel, which may be from long ago.
    Measured {
        kernel: PathBuf,
        results: Box<RunResults>,
        is_new: bool,
    },
    Trouble(String),
}

pub type Listener = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Live(mpsc::UnboundedSender<session::Message>, Keeper);

impl Live {
    /// Returns at once. Updates come from other threads, and never one about a text that has since been replaced.
    pub fn start(workspace: Workspace, runtime: &Runtime, listener: Listener) -> Self {
        crate::jobs::put_keys_first();
        let (sender, messages) = mpsc::unbounded_channel();
        runtime.handle().spawn(session::run(
            workspace,
            listener.clone(),
            sender.clone(),
            messages,
        ));
        Self(sender, Keeper::start(listener))
    }

    /// Is carried out even if the workbench ends now.
    pub fn keep(&self, order: Recovery) {
        self.1.order(order);
    }

    pub fn send(&self, command: Command) {
        let _ = self.0.send(session::Message::Command(command));
    }
}
