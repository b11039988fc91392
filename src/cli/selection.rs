//! The kernels that a command works on: files, or copies of what git holds.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::arguments::Tools;
use super::{Status, kernels_of, tell, tell_error};
use crate::diagnostic::Diagnostic;
use crate::driver::GitCheckout;
use crate::settings::Layer;
use crate::workspace::Workspace;

pub struct Selection {
    pub workspace: Workspace,
    pub kernels: Vec<PathBuf>,
    /// The least status that the run can end with.
    pub status: Status,
    pub checkout: Option<GitCheckout>,
}

impl Selection {
    /// A commit without a kernel is no wrong use, so with `is_staged` there may be none.
    pub async fn open(tools: &Tools, paths: &[PathBuf], is_staged: bool) -> Result<Self> {
        if is_staged {
            return Self::of_index(tools, paths).await;
        }
        let workspace = tools.open(paths.to_vec(), Layer::default()).await?;
        let (kernels, status) = kernels_of(&workspace, paths)?;
        Ok(Self {
            workspace,
            kernels,
            status,
            checkout: None,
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
        let mut remarks = Remarks::default();
        if !checkout.roots().is_empty() {
            let catalogue = workspace.catalogue().map_err(plain_error)?;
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
            status,
            checkout: Some(checkout),
        };
        Ok((selection, remarks))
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
