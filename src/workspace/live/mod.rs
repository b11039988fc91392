//! A workspace that keeps itself up to date: it follows the disk, checks what changed and builds on request.

mod session;
mod survey;

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::mpsc;

use super::{BuildReport, Checked, Document, Event, Runtime, ShortName, Summary, Workspace};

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
    /// Finds the lines of the open kernel that match.
    Search(Arc<Document>, regex::Regex),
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
    Checking(PathBuf),
    Checked(PathBuf, Checked),
    Opened(Arc<Document>),
    Found {
        pattern: String,
        lines: Vec<usize>,
    },
    Toolchain(String),
    BuildStarted(Scope),
    Progress(Event),
    /// Without a report it was cancelled, or could not start.
    BuildEnded(Option<BuildReport>),
    Trouble(String),
}

pub type Listener = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Live(mpsc::UnboundedSender<session::Message>);

impl Live {
    /// Returns at once. Updates come from other threads, and never one about a text that has since been replaced.
    pub fn start(workspace: Workspace, runtime: &Runtime, listener: Listener) -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        runtime.handle().spawn(session::run(workspace, listener, sender.clone(), messages));
        Self(sender)
    }

    pub fn send(&self, command: Command) {
        let _ = self.0.send(session::Message::Command(command));
    }
}
