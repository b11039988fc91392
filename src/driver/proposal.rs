//! A transform's result before it is written, and where it can be written to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Driver, Loaded, Transform, Transformed, is_built};
use crate::diagnostic::Diagnostic;
use crate::inspect::BuiltKernel;
use crate::store;
use crate::text::{Page, Tone, count};

/// A preview shows no more lines than this.
const MAX_PREVIEW: usize = 400;

/// Whether an output's path means a folder, which need not be there yet.
pub fn is_folder(output: &Path) -> bool {
    output.is_dir() || (output.extension().is_none() && !output.exists())
}

/// A transform that has been worked out and not yet written.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub result: Transformed,
    /// The kernel that it was made from. A kernel of a built file has none.
    original: Option<Arc<Loaded>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProposalError {
    /// This kernel cannot be transformed in that way.
    #[error("refused: {0:#}")]
    Refused(anyhow::Error),
    /// There is no such file, or no such kernel in it.
    #[error(transparent)]
    Failed(#[from] anyhow::Error),
}

impl Proposal {
    /// Holds what was made of a kernel of a built file.
    pub fn of_built(result: Transformed) -> Self {
        Self {
            result,
            original: None,
        }
    }

    pub fn changes_nothing(&self) -> bool {
        self.original.as_ref().is_some_and(|original| {
            original.kernel.text() == self.result.text && original.kernel.name == self.result.name
        })
    }

    pub fn has_new_errors(&self) -> bool {
        self.result.new_findings.iter().any(Diagnostic::is_error)
    }

    /// The file's path with the kernel's new name, if the name changes.
    pub fn new_path(&self) -> Option<PathBuf> {
        let original = self.original.as_ref()?;
        if original.kernel.name == self.result.name {
            return None;
        }
        Some(original.path().with_file_name(self.file_name()))
    }

    /// A `.S` file stays one.
    fn file_name(&self) -> String {
        let extension = match &self.original {
            Some(original) if original.path().extension() == Some("S".as_ref()) => "S",
            _ => "s",
        };
        format!("{}.{extension}", self.result.name)
    }

    pub fn difference(&self) -> Page {
        let old = self
            .original
            .as_ref()
            .map_or("", |original| original.kernel.text());
        let mut page = Page::default();
        page.add_difference(old, &self.result.text);
        page
    }

    pub fn preview(&self) -> Page {
        let mut page = Page::new(&self.result.summary);
        for warning in &self.result.warnings {
            page.add(Tone::Prose, format!("warning  {warning}"));
        }
        for note in &self.result.notes {
            page.add(Tone::Prose, format!("note  {note}"));
        }
        for found in &self.result.new_findings {
            let text = format!(
                "{}  line {}: {}",
                found.severity, found.location.line, found.message
            );
            page.add(Tone::Prose, text);
        }
        let mut lines = self.difference().lines;
        let total = lines.len();
        if total > MAX_PREVIEW {
            // Where every line changes, the new ones say more than the old.
            lines.retain(|(tone, _)| *tone != Tone::Removed);
            lines.truncate(MAX_PREVIEW);
            lines.push((Tone::Faint, format!("… of {}", count(total, "line"))));
        }
        page.lines.extend(lines);
        page
    }

    /// Changes the kernel's own file, and its name with it. Returns the file's path.
    pub fn write_in_place(&self) -> Result<PathBuf> {
        let original = self
            .original
            .as_ref()
            .context("a built file cannot be changed; pass -o")?;
        let path = original.path();
        let bytes = self.result.text.as_bytes();
        let Some(new_path) = self.new_path() else {
            store::save(path, Some(original.hash), bytes)
                .with_context(|| format!("cannot write {}", path.display()))?;
            return Ok(path.to_owned());
        };
        store::save_as(path, &new_path, original.hash, bytes).with_context(|| {
            format!("cannot rename {} to {}", path.display(), new_path.display())
        })?;
        Ok(new_path)
    }

    /// `output` is a file, or a folder in which the file gets the kernel's name.
    pub fn write_to(&self, output: &Path, may_overwrite: bool) -> Result<PathBuf> {
        let path = if is_folder(output) {
            output.join(self.file_name())
        } else {
            output.to_owned()
        };
        let shown = path.display();
        ensure!(
            !is_built(&path),
            "{shown} is a built file, and would be overwritten"
        );
        let bytes = self.result.text.as_bytes();
        if !may_overwrite && store::read(&path).is_ok_and(|held| held != bytes) {
            bail!("{shown} exists; --overwrite replaces it");
        }
        store::write_atomically(&path, bytes).with_context(|| format!("cannot write {shown}"))?;
        Ok(path)
    }
}

impl Driver {
    /// `output` is the file or folder that the result will be written to, if that is not the
    /// kernel's own file.
    pub async fn propose(
        self: &Arc<Self>,
        loaded: Arc<Loaded>,
        transform: &Transform,
        output: Option<&Path>,
    ) -> Result<Proposal, ProposalError> {
        let folder = match output {
            Some(file) if !is_folder(file) => Some(store::folder_of(file)),
            folder => folder,
        };
        let result = self
            .transform(&loaded, transform, folder)
            .await
            .map_err(ProposalError::Refused)?;
        if output.is_none() && result.name != loaded.kernel.name {
            store::check_movable(loaded.path())
                .map_err(|cause| ProposalError::Refused(cause.into()))?;
        }
        Ok(Proposal {
            result,
            original: Some(loaded),
        })
    }

    /// As [`Self::propose`], for a file. Of a built file, the kernel whose name holds `wanted` is
    /// lifted.
    pub async fn propose_for_file(
        self: &Arc<Self>,
        path: &Path,
        transform: &Transform,
        wanted: Option<&str>,
        output: Option<&Path>,
    ) -> Result<Proposal, ProposalError> {
        if is_built(path) && *transform == Transform::Lift {
            let kernel = self.only_kernel(path, wanted).await?;
            let result = self
                .lift_built(&kernel, path)
                .await
                .map_err(ProposalError::Refused)?;
            return Ok(Proposal::of_built(result));
        }
        path.metadata()
            .with_context(|| format!("cannot open {}", path.display()))?;
        let loaded = self.load(path).await.for_own_target();
        self.propose(loaded, transform, output).await
    }

    /// The one kernel of a built file that `wanted` and `--arch` select.
    async fn only_kernel(
        self: &Arc<Self>,
        path: &Path,
        wanted: Option<&str>,
    ) -> Result<BuiltKernel> {
        let root = self.inspect(path).await?.root;
        let mut kernels = root.kernels();
        if let Some(wanted) = wanted {
            if kernels.iter().any(|kernel| kernel.name() == wanted) {
                kernels.retain(|kernel| kernel.name() == wanted);
            } else {
                kernels.retain(|kernel| kernel.name().contains(wanted));
            }
        }
        kernels.retain(|kernel| {
            !self
                .settings
                .targets_for(kernel.target().cloned())
                .is_empty()
        });
        let [kernel] = kernels[..] else {
            bail!(
                "{} has {} to choose from; pick one with --kernel NAME or --arch",
                path.display(),
                count(kernels.len(), "kernel")
            );
        };
        Ok(kernel.clone())
    }
}
