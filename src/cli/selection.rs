//! The kernels that a command works on: files, or copies of what git holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::arguments::Tools;
use super::{Status, kernels_in, tell, tell_error};
use crate::diagnostic::Diagnostic;
use crate::driver::{GitCheckout, Loaded, ShippedLaunches};
use crate::gemm::ShippedLaunch;
use crate::jobs::blocking;
use crate::settings::Layer;
use crate::store;
use crate::workspace::Workspace;

/// This path stands for stdin.
const STDIN: &str = "-";

/// The flags that say which kernels are taken.
#[derive(clap::Args)]
pub struct Choice {
    /// Take what git's index holds, not the working copy
    #[arg(long)]
    pub staged: bool,
    /// With - as the path: the file that the text on stdin stands for, with its settings and includes
    #[arg(long, value_name = "PATH", conflicts_with = "staged")]
    stdin_filename: Option<PathBuf>,
}

pub fn names_stdin(paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| path.as_os_str() == STDIN)
}

pub struct Selection {
    pub workspace: Workspace,
    pub kernels: Vec<PathBuf>,
    pub logic_files: Vec<PathBuf>,
    /// This is there once the logic files have been read for a test.
    pub shipped: Option<ShippedLaunches>,
    /// The least status that the run can end with.
    pub status: Status,
    pub checkout: Option<GitCheckout>,
    /// This text came on stdin, and takes the place of the only kernel's file.
    pub piped: Option<Arc<Loaded>>,
}

impl Selection {
    /// A commit without a kernel is no wrong use, so with `--staged` there may be none.
    pub async fn open(tools: &Tools, paths: &[PathBuf], choice: &Choice) -> Result<Self> {
        if names_stdin(paths) {
            ensure!(
                paths.len() == 1 && !choice.staged,
                "- takes no other path, and no --staged"
            );
            return Self::of_stdin(tools, choice.stdin_filename.as_deref()).await;
        }
        ensure!(
            choice.stdin_filename.is_none(),
            "--stdin-filename needs - as the path"
        );
        if choice.staged {
            return Self::of_index(tools, paths).await;
        }
        let workspace = tools.open(paths.to_vec(), Layer::default()).await?;
        let mut catalogue = workspace.catalogue()?;
        let logic_files = catalogue.take_logic_files();
        let (kernels, status) = kernels_in(catalogue, paths, !logic_files.is_empty())?;
        Ok(Self {
            workspace,
            kernels,
            logic_files,
            shipped: None,
            status,
            checkout: None,
            piped: None,
        })
    }

    async fn of_stdin(tools: &Tools, path: Option<&Path>) -> Result<Self> {
        let bytes = blocking(store::read_stdin)
            .await
            .context("cannot read stdin")?;
        let roots = Vec::from_iter(path.map(|path| store::folder_of(path).to_owned()));
        let workspace = tools.open(roots, Layer::default()).await?;
        let loaded = workspace.driver.load_piped(path, bytes)?;
        Ok(Self {
            workspace,
            kernels: vec![loaded.path().to_owned()],
            logic_files: Vec::new(),
            shipped: None,
            status: Status::Clean,
            checkout: None,
            piped: Some(loaded),
        })
    }

    async fn of_index(tools: &Tools, paths: &[PathBuf]) -> Result<Self> {
        let (selection, remarks) = Self::of_checkout(tools, GitCheckout::of_index(paths)?).await?;
        if let Some(note) = remarks.note {
            tell(&format!("note: {note}"));
        }
        for failure in remarks.failures {
            tell_error(failure);
        }
        Ok(selection)
    }

    /// What was amiss in an old commit is of no use to the user, and is not told.
    pub async fn of_old_commit(tools: &Tools, checkout: GitCheckout) -> Result<Self> {
        Ok(Self::of_checkout(tools, checkout).await?.0)
    }

    async fn of_checkout(tools: &Tools, checkout: GitCheckout) -> Result<(Self, Remarks)> {
        let plain = |text: &String| checkout.without_scratch_folder(text);
        let plain_error = |error: anyhow::Error| anyhow!(plain(&format!("{error:#}")));
        let workspace = tools.open_checkout(&checkout).await.map_err(plain_error)?;
        let mut kernels = Vec::new();
        let mut logic_files = Vec::new();
        let mut remarks = Remarks::default();
        if !checkout.roots().is_empty() {
            let mut catalogue = workspace.catalogue().map_err(plain_error)?;
            logic_files = catalogue.take_logic_files();
            kernels = catalogue.kernels;
            remarks.note = catalogue.note.as_ref().map(plain);
            remarks.failures = catalogue.failures.iter().map(plain).collect();
        }
        let status = if remarks.failures.is_empty() {
            Status::Clean
        } else {
            Status::Failure
        };
        let selection = Self {
            workspace,
            kernels,
            logic_files,
            shipped: None,
            status,
            checkout: Some(checkout),
            piped: None,
        };
        Ok((selection, remarks))
    }

    /// Learns how the logic files launch their kernels, which thereby join the selection.
    pub async fn read_launches(&mut self) -> Result<()> {
        let driver = &self.workspace.driver;
        let shipped = match driver
            .shipped_launches(&self.logic_files, &self.kernels)
            .await
        {
            Ok(shipped) => shipped,
            Err(mut finding) => {
                self.move_back(std::slice::from_mut(&mut finding));
                bail!("{}: {}", finding.location, finding.message);
            }
        };
        for kernel in shipped.keys() {
            if !self.kernels.contains(kernel) {
                self.kernels.push(kernel.clone());
            }
        }
        self.shipped = Some(shipped);
        Ok(())
    }

    pub fn launches_of(&self, kernel: &Path) -> Option<&Vec<ShippedLaunch>> {
        self.shipped.as_ref()?.get(kernel)
    }

    pub fn all_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.kernels.iter().chain(&self.logic_files)
    }

    /// The name by which the user knows one of the kernels.
    pub fn shown(&self, kernel: &Path) -> PathBuf {
        match &self.checkout {
            Some(checkout) => checkout.shown(kernel),
            None => kernel.to_owned(),
        }
    }

    pub fn move_back(&self, diagnostics: &mut [Diagnostic]) {
        let Some(checkout) = &self.checkout else {
            return;
        };
        for diagnostic in diagnostics {
            checkout.move_back(diagnostic);
        }
    }

    /// Tells how the checkout differed from the work tree, which is known only after the work.
    pub fn tell_notes(&self) {
        for note in self.checkout.iter().flat_map(GitCheckout::notes) {
            tell(&format!("note: {note}"));
        }
    }
}

/// What the search for kernels had to say.
#[derive(Default)]
struct Remarks {
    note: Option<String>,
    failures: Vec<String>,
}
